//===- SortOps.td - Sorting --------------------------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_SORTOPS_TD
#define TRIGON_DIALECT_IR_SORTOPS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_SortOutput : I32EnumAttr<"SortOutput", "what a sort gives", [
    I32EnumAttrCase<"Values", 0, "values">,
    I32EnumAttrCase<"Indices", 1, "indices">]> {
  let cppNamespace = "::trigon";
}

def Trigon_SortMethod : I32EnumAttr<"SortMethod", "how a sort runs", [
    I32EnumAttrCase<"Merge", 0, "merge">,
    I32EnumAttrCase<"Radix", 1, "radix">,
    I32EnumAttrCase<"Warpsort", 2, "warpsort">]> {
  let cppNamespace = "::trigon";
}

def Trigon_SortOp : Trigon_ArrayOp<"sort", [RecursiveMemoryEffects]> {
  let summary = "Sorts each row, stably, and gives its values or `i64` indices";
  let description = [{
    The order is ascending, and values keep their bits. `less` gives another
    order: it takes two elements, and yields whether the first must precede the
    second. It is only ever given elements of the same row, but which pairs is
    up to the method. If it is no strict weak order, the result is some
    permutation of the row.

    `digits`, unless zero, is the bits of the digit by which a CPU deals a long
    row to its threads, from 8 to 16.

    `using` pins the method, which changes only the speed. `radix` takes no
    `less`. `merge` is the CPU's default, and `warpsort` the GPU's.

    ```mlir
    func.func @f(%x: tensor<?xf32>, %init: tensor<?xi64>) {
      %order = trigon.sort indices ins(%x : tensor<?xf32>)
                                   outs(%init : tensor<?xi64>) less {
      ^bb0(%a: f32, %b: f32):
        %first = arith.cmpf ogt, %a, %b : f32
        trigon.yield %first : i1
      }
      return
    }
    ```
  }];
  let arguments = (ins Trigon_SortOutput:$output, Trigon_Array:$input,
                       Trigon_Array:$outs,
                       OptionalAttr<Trigon_SortMethod>:$method,
                       Optional<Index>:$digit_bits);
  let regions = (region MaxSizedRegion<1>:$less);
  let assemblyFormat = [{
    $output (`using` $method^)? (`digits` $digit_bits^)?
    `ins` `(` $input `:` type($input) `)`
  }] # outsFormat # "(`less` $less^)? attr-dict";
}

#endif // TRIGON_DIALECT_IR_SORTOPS_TD
