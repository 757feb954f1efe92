//===- Landmarks.td - Edge and angular bounds --------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_LANDMARKS_TD
#define TRIGON_DIALECT_IR_BOUNDS_LANDMARKS_TD

include "trigon/dialect/ir/TrigonBase.td"
include "trigon/dialect/ir/bounds/Enums.td"

def Trigon_GroupsType : Trigon_HandleType<"Groups", "groups"> {
  let summary = "points in groups, each around a landmark";
  let description = [{
    An immutable handle. `without` names the refinements that are left out, for
    an ablation; none of them changes a result.
  }];
  let parameters = (ins EnumParameter<Trigon_Space>:$space,
      DefaultValuedParameter<"::trigon::Refinement",
                             "::trigon::Refinement::None">:$without);
  let assemblyFormat = "`<` $space (`without` $without^)? `>`";
  let extraClassDeclaration = [{
    bool has(Refinement refinement) const {
      bool needsVectors = refinement == Refinement::Angular ||
                          refinement == Refinement::Product;
      return !bitEnumContainsAny(getWithout(), refinement) &&
             !(needsVectors && getSpace() == Space::Metric);
    }
  }];
}

def Trigon_GroupOp : Trigon_PreparationOp<"group"> {
  let summary = "Lays out the points of each landmark side by side";
  let description = [{
    Group g holds the points `order[i]`, for i from `offsets[g]` up to
    `offsets[g + 1]`, by rising length, with NaN last. `lengths` is by point:
    its distance to its landmark, which is its nearest. That is `l2`, or in a
    `metric` space the search's formula, whose root of degree `power` is a
    metric. `errors` come with proxies.
  }];
  let arguments = (ins Trigon_Array:$points, Trigon_Array:$landmarks,
                       Trigon_Array:$order, Trigon_Array:$offsets,
                       Trigon_Array:$lengths, Optional<Trigon_Array>:$errors,
                       UnitAttr:$is_unsigned,
                       DefaultValuedAttr<F64Attr, "1.0">:$power);
  let results = (outs Trigon_GroupsType:$groups);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $points `:` type($points)
    `around` `(` $landmarks `:` type($landmarks) `)`
    `by` `(` $order `,` $offsets `,` $lengths `:` type($order) `,`
             type($offsets) `,` type($lengths) `)`
    (`errors` `(` $errors^ `:` type($errors) `)`)? attr-dict
    `->` qualified(type($groups))
  }];
}

def Trigon_LandmarksOp : Trigon_BoundOp<"landmarks"> {
  let summary = "Skips groups, and pairs, by their distances to landmarks";
  let description = [{
    The edge and angular bounds of Ding, Ning, Guan and Shen (PLDI 2017), in the
    two levels of Chen, Ding and Shen (ICDE 2017). `order`, `offsets` and
    `lengths` sort the queries of the search around the same landmarks, as those
    of `trigon.group` sort the points. A `count` or a `fill` has one part a row.
  }];
  let arguments = (ins Trigon_GroupsType:$groups, Trigon_Array:$landmarks,
                       Trigon_Array:$order, Trigon_Array:$offsets,
                       Trigon_Array:$lengths);
  let assemblyFormat = [{
    $groups `:` qualified(type($groups))
    `around` `(` $landmarks `:` type($landmarks) `)`
    `queries` `(` $order `,` $offsets `,` $lengths `:` type($order) `,`
                  type($offsets) `,` type($lengths) `)` attr-dict
  }];
}

#endif // TRIGON_DIALECT_IR_BOUNDS_LANDMARKS_TD
