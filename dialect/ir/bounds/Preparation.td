//===- Preparation.td - Work that searches can share -------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_PREPARATION_TD
#define TRIGON_DIALECT_IR_BOUNDS_PREPARATION_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_HintOp : Trigon_Op<"hint", [Pure,
    AllTypesMatch<["actual", "typical", "result"]>,
    PredOpTrait<"a total is an index",
                CPred<"!getTotal() || getType().isIndex()">>]> {
  let summary = "Either of two values, for a decision that changes only speed";
  let description = [{
    How the points are best prepared depends on the queries, and yet one
    preparation may serve many searches. So planning reads the queries through a
    hint, which gives `actual`, unless `typical` lets the work be shared.

    `total` marks an `index` that counts work, such as queries. Where the turns
    of a loop share a preparation, it counts the work of them all.
  }];
  let arguments = (ins AnyType:$actual, AnyType:$typical, UnitAttr:$total);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    (`total` $total^)? $actual `or` $typical attr-dict `:` type($result)
  }];
}

def Trigon_AbsentOp : Trigon_Op<"absent", [Pure]> {
  let summary = "An array or a handle that nothing will read";
  let description = [{
    What a branch yields in place of the preparation that another would have
    made. It has no memory, and may only be passed on.
  }];
  let results = (outs AnyTypeOf<[Trigon_Array, Trigon_Handle]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Trigon_ByteSpeedOp : Trigon_Op<"byte_speed", [Pure]> {
  let summary = "How many products of bytes take the time of one in `f32`";
  let description = [{
    A plan serves any CPU, and its rule asks this of the one that it is lowered
    for. It changes only the speed.
  }];
  let results = (outs F64:$speed);
  let assemblyFormat = "attr-dict";
}

#endif // TRIGON_DIALECT_IR_BOUNDS_PREPARATION_TD
