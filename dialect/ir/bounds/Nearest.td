//===- Nearest.td - The nearest of points that move --------*- tablegen -*-===//
//
// Both bounds here serve a search for the one nearest point, with no mask, that
// runs many times with the same queries.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_NEAREST_TD
#define TRIGON_DIALECT_IR_BOUNDS_NEAREST_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_GroupBoundsType : Trigon_HandleType<"GroupBounds", "group_bounds"> {
  let summary = "what the last search found out about each query";
  let description = [{
    The points as they then were, in groups, and for each query its nearest
    point, an upper bound on their distance, and a lower bound for the others of
    each group.

    The handle is *linear*: one search takes it and updates it in place, and from
    then on it goes by the name that `trigon.tightened` gives it.
  }];
  let parameters = (ins EnumParameter<Trigon_Metric>:$metric);
  let assemblyFormat = "`<` $metric `>`";
}

def Trigon_StartBoundsOp : Trigon_Op<"start_bounds"> {
  let summary = "Room for the bounds of these queries and of `columns` points";
  let description = [{
    Nothing is known yet. The op allocates on tensors too, as no two searches
    may share its result.
  }];
  let arguments = (ins Trigon_Array:$queries, Index:$columns);
  let results = (outs Res<Trigon_GroupBoundsType, "", [MemAlloc]>:$bounds);
  let assemblyFormat = [{
    $queries `by` $columns attr-dict `:` type($queries)
    `->` qualified(type($bounds))
  }];
  let hasVerifier = 1;
}

def Trigon_GroupBoundsOp : Trigon_BoundOp<"group_bounds"> {
  let summary = "Skips the groups of points that cannot have come near enough";
  let description = [{
    The group filter of Yinyang k-means (Ding, Zhao, Shen, Musuvathi and
    Mytkowicz, ICML 2015). The search measures how far each point has moved,
    loosens the bounds by that, and tightens those of the groups that it visits.

    `known` is the number of rows of the last search that took `bounds`, or zero.
    There must be a column. With `indices_only`, the search leaves its values
    undefined, and so need not read a query whose bounds hold.
  }];
  let arguments = (ins Trigon_GroupBoundsType:$bounds, Index:$known,
                       UnitAttr:$indices_only);
  let assemblyFormat = [{
    $bounds `known` $known (`indices_only` $indices_only^)? attr-dict `:`
    qualified(type($bounds))
  }];
}

def Trigon_TightenedOp : Trigon_PreparationOp<"tightened",
    [AllTypesMatch<["before", "bounds"]>]> {
  let summary = "The bounds as the search that found `indices` has left them";
  let arguments = (ins Trigon_GroupBoundsType:$before, Trigon_Array:$indices);
  let results = (outs Trigon_GroupBoundsType:$bounds);
  let assemblyFormat = [{
    $before `by` $indices attr-dict `:` qualified(type($before)) `,`
    type($indices)
  }];
}

def Trigon_VisitedOp : Trigon_Op<"visited"> {
  let summary = "The share of its pairs that the last search had to visit";
  let description = [{
    It reads the handle on the host, and so exists for the CPU only.
  }];
  let arguments = (ins Arg<Trigon_GroupBoundsType, "", [MemRead]>:$bounds);
  let results = (outs F32:$share);
  let assemblyFormat = "$bounds attr-dict `:` qualified(type($bounds))";
}

def Trigon_QueryBoxesType : Trigon_HandleType<"QueryBoxes", "query_boxes"> {
  let summary = "queries in nested boxes; an immutable handle";
}

def Trigon_BoxOp : Trigon_PreparationOp<"box"> {
  let summary = "Cuts queries into runs, and finds the box around each";
  let description = [{
    The queries have from one to four coordinates. `order` is a permutation of
    the rows of the search, which should keep near ones together.
  }];
  let arguments = (ins Trigon_Array:$queries, Trigon_Array:$order,
                       UnitAttr:$is_unsigned);
  let results = (outs Trigon_QueryBoxesType:$boxes);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $queries `in` $order attr-dict `:`
    type($queries) `,` type($order)
  }];
}

def Trigon_BisectorsOp : Trigon_BoundOp<"bisectors"> {
  let summary = "Skips the points that lose to another throughout a box";
  let description = [{
    The filter of Kanungo, Mount, Netanyahu, Piatko, Silverman and Wu (2002), for
    `l2` and `sq_l2` on the CPU. There must be a column. With `indices_only`, the
    search leaves its values undefined.
  }];
  let arguments = (ins Trigon_QueryBoxesType:$boxes, UnitAttr:$indices_only);
  let assemblyFormat = "$boxes (`indices_only` $indices_only^)? attr-dict";
}

#endif // TRIGON_DIALECT_IR_BOUNDS_NEAREST_TD
