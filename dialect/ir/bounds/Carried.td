//===- Carried.td - Work that starts from the last turn's --*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_CARRIED_TD
#define TRIGON_DIALECT_IR_BOUNDS_CARRIED_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_AddsExactlyOp : Trigon_ArrayOp<"adds_exactly"> {
  let summary = "Whether no sum of some of a column's floats is rounded in f64";
  let description = [{
    The input is `[n]` or `[n, d]`, and the result `i1[1]` or `i1[d]`. It is
    true if the column holds only multiples of one power of two, and their
    magnitudes sum to less than 2^53 times that. Such a sum has the same bits in
    any order, and a term can be taken out of it again.
  }];
  let arguments = (ins Trigon_Array:$input, Trigon_Array:$outs);
  let assemblyFormat = "`ins` `(` $input `:` type($input) `)`" # outsFormat #
                       "attr-dict";
}

def Trigon_RegroupOp : Trigon_ArrayOp<"regroup"> {
  let summary = "Moves the rows whose label has changed to their new groups";
  let description = [{
    `sums` and `counts` are the `trigon.group_sum`, in `f64` or `i64`, and the
    `trigon.histogram` under the labels `before`. The two `outs` get the same
    under `labels`, and no other row is read. The order of the additions is not
    defined, so floats must pass `trigon.adds_exactly`.

    ```mlir
    func.func @f(%rows: tensor<?x?xf32>, %labels: tensor<?xi64>,
        %before: tensor<?xi64>, %sums: tensor<?x?xf64>, %counts: tensor<?xi64>,
        %s: tensor<?x?xf64>, %c: tensor<?xi64>) {
      %next:2 = trigon.regroup ins(%rows, %labels : tensor<?x?xf32>, tensor<?xi64>)
          from(%before, %sums, %counts : tensor<?xi64>, tensor<?x?xf64>, tensor<?xi64>)
          outs(%s, %c : tensor<?x?xf64>, tensor<?xi64>)
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Array:$input, Trigon_Array:$labels,
                       Trigon_Array:$before, Trigon_Array:$sums,
                       Trigon_Array:$counts, Variadic<Trigon_Array>:$outs);
  let assemblyFormat = [{
    `ins` `(` $input `,` $labels `:` type($input) `,` type($labels) `)`
    `from` `(` $before `,` $sums `,` $counts `:` type($before) `,` type($sums)
               `,` type($counts) `)`
  }] # outsFormat # "attr-dict";
}

def Trigon_CountPairsOp : Trigon_Op<"count_pairs",
    [MemoryEffects<[MemWrite]>]> {
  let summary = "Reports pairs that were settled without a search";
  let arguments = (ins Index:$pairs, Index:$scored);
  let assemblyFormat = "$pairs `scored` $scored attr-dict";
}

#endif // TRIGON_DIALECT_IR_BOUNDS_CARRIED_TD
