//===- Tree.td - Bounds from nested boxes ------------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_TREE_TD
#define TRIGON_DIALECT_IR_BOUNDS_TREE_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_BoxesType : Trigon_HandleType<"Boxes", "boxes"> {
  let summary = "points in a tree of nested boxes";
  let description = [{
    An immutable handle, which serves any metric that a box can bound.
  }];
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

def Trigon_SubdivideOp : Trigon_PreparationOp<"subdivide"> {
  let summary = "Sorts points into a k-d tree";
  let description = [{
    Halves the points again and again, along the coordinate in which they vary
    most, and notes the box around each piece. `errors` come with proxies.

    ```mlir
    func.func @f(%points: tensor<?x?xf32>) {
      %boxes = trigon.subdivide %points : tensor<?x?xf32> -> !trigon.boxes<f32>
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Array:$points, Optional<Trigon_Array>:$errors,
                       UnitAttr:$is_unsigned);
  let results = (outs Trigon_BoxesType:$boxes);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $points attr-dict `:` type($points)
    (`errors` `(` $errors^ `:` type($errors) `)`)? `->` qualified(type($boxes))
  }];
}

def Trigon_TreeOp : Trigon_BoundOp<"tree"> {
  let summary = "Skips the boxes whose best place is not good enough";
  let description = [{
    `boxes` holds the points of the search, or for `cosine` and `haversine`
    their proxies. Any other metric must be built on an inner product, or have a
    `separable` geometry. The search selects, counts or fills, and has one
    threshold a row. A `count` or a `fill` has one part a row.
  }];
  let arguments = (ins Trigon_BoxesType:$boxes);
  let assemblyFormat = "$boxes `:` qualified(type($boxes)) attr-dict";
  let extraClassDeclaration = [{
    /// Why boxes cannot bound a search that has a threshold, even given its
    /// proxies; empty if they can.
    static ::llvm::StringRef explainUnsuited(SearchOp search);
  }];
}

#endif // TRIGON_DIALECT_IR_BOUNDS_TREE_TD
