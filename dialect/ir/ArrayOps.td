//===- ArrayOps.td - Maps, reductions and primitives -------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_ARRAYOPS_TD
#define TRIGON_DIALECT_IR_ARRAYOPS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_YieldOp : Trigon_Op<"yield", [Pure, ReturnLike, Terminator]> {
  let summary = "Ends a region of a Trigon op";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Trigon_MapOp : Trigon_ArrayOp<"map", [RecursiveMemoryEffects]> {
  let summary = "An array whose elements are a function of their indices";
  let description = [{
    Elementwise code, broadcasts, slices, transposes, reshapes and gathers are
    all maps that read their operands with `tensor.extract`. The body must have
    no effects, so it can be evaluated wherever, and as often as, an element is
    read. Its checks belong in a `trigon.for_all`.

    ```mlir
    func.func @f(%init: tensor<?x?xf32>, %x: tensor<?x?xf32>) {
      %t = trigon.map outs(%init : tensor<?x?xf32>) {
      ^bb0(%i: index, %j: index):
        %v = tensor.extract %x[%j, %i] : tensor<?x?xf32>
        trigon.yield %v : f32
      }
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Array:$outs);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "::mlir::Value":$init, "ElementFn":$element)>];
  let assemblyFormat = outsFormat # "$body attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Trigon_ForAllOp : Trigon_Op<"for_all", [RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Runs the checks in its body at every index, in any order";
  let arguments = (ins Variadic<Index>:$extents);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$extents,
      "::llvm::function_ref<void(::mlir::OpBuilder &, ::mlir::Location, "
      "::mlir::ValueRange)>":$checks)>];
  let assemblyFormat = "`(` $extents `)` $body attr-dict";
  let hasVerifier = 1;
}

def Trigon_FoldOp : Trigon_Op<"fold", [RecursiveMemoryEffects]> {
  let summary = "Reduces `extent` terms to a scalar, in the one exact order";
  let description = [{
    This is the loop of a metric. Term k goes to accumulator k mod 16, in rising
    k, in the result's type; a float sum whose term is an `arith.mulf`, or the
    `math.absf` of one, uses a fused multiply-add. Then accumulator i takes in
    accumulator i + 8, and likewise for 4, 2 and 1. A float result of zero is
    +0. So the result has the same bits on every target. No terms give the
    combiner's identity.

    `in_order` has one accumulator and fuses nothing, as a raised loop does.
  }];
  let arguments = (ins Trigon_Combiner:$combiner, Index:$extent,
                       UnitAttr:$in_order);
  let results = (outs Trigon_Element:$result);
  let regions = (region SizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "Combiner":$combiner, "::mlir::Value":$extent,
                                 "ElementFn":$term)>];
  let assemblyFormat = [{
    $combiner (`in_order` $in_order^)? $extent `->` type($result) $body attr-dict
  }];
  let hasVerifier = 1;
}

def Trigon_ReduceOp : Trigon_ArrayOp<"reduce"> {
  let summary = "Reduces an array along one axis, or to rank 0";
  let description = [{
    Floats are summed in `f64` and rounded once to the result's type, in an
    order that depends on the shape alone. Otherwise the element type is kept;
    `min` and `max` of `i1` are `all` and `any`. Reducing nothing gives the
    combiner's identity, which is NaN for the `min` of floats.
  }];
  let arguments = (ins Trigon_Combiner:$combiner, Trigon_Array:$input,
                       Trigon_Array:$outs, OptionalAttr<I64Attr>:$axis);
  let assemblyFormat = [{
    $combiner (`axis` $axis^)? `ins` `(` $input `:` type($input) `)`
  }] # outsFormat # "attr-dict";
}

def Trigon_ScanOp : Trigon_ArrayOp<"scan"> {
  let summary = "Inclusive running sums along the last axis";
  let description = [{
    Floats are accumulated in `f64`, in an order that depends on the shape
    alone. Integers wrap.
  }];
  let arguments = (ins Trigon_Array:$input, Trigon_Array:$outs);
  let assemblyFormat = "`ins` `(` $input `:` type($input) `)`" # outsFormat #
                       "attr-dict";
}

def Trigon_HistogramOp : Trigon_ArrayOp<"histogram"> {
  let summary = "How often each `i64` label occurs";
  let description = [{A label outside the result is skipped.}];
  let arguments = (ins Trigon_Array:$labels, Trigon_Array:$outs);
  let assemblyFormat = "`ins` `(` $labels `:` type($labels) `)`" # outsFormat #
                       "attr-dict";
}

def Trigon_GroupSumOp : Trigon_ArrayOp<"group_sum"> {
  let summary = "Sums the rows that share a label";
  let description = [{
    The input is `[n]` or `[n, d]`, and the result `[groups]` or `[groups, d]`.
    A label outside the result is skipped. Floats are summed in `f64`, in an
    order that depends only on the labels, the shapes and the target, and
    rounded once to the result's type. Integers are `i64`.
  }];
  let arguments = (ins Trigon_Array:$input, Trigon_Array:$labels,
                       Trigon_Array:$outs);
  let assemblyFormat = [{
    `ins` `(` $input `,` $labels `:` type($input) `,` type($labels) `)`
  }] # outsFormat # "attr-dict";
}

def Trigon_CompactOp : Trigon_Op<"compact", [NoMemoryEffect]> {
  let summary = "The rising positions at which a mask is true";
  let arguments = (ins 1DTensorOf<[I1]>:$mask);
  let results = (outs 1DTensorOf<[I64]>:$positions);
  let assemblyFormat = "$mask attr-dict `:` type($mask) `->` type($positions)";
}

#endif // TRIGON_DIALECT_IR_ARRAYOPS_TD
