//===- Projection.td - Rows in fewer coordinates -----------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_PROJECTION_TD
#define TRIGON_DIALECT_IR_BOUNDS_PROJECTION_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_ProjectOp : Trigon_ArrayOp<"project", [AttrSizedOperandSegments]> {
  let summary = "Multiplies rows by a basis, and measures what that leaves out";
  let description = [{
    Let x be a row, scaled to unit length if `normalized`, less the `centre`.
    The first of `outs` takes y = x B in `f32`, for as many of the first rows,
    and of the first columns of the basis B, as it has room for. Its bits may
    differ between targets.

    With a second of `outs` the two are those of `trigon.proxies`, and B must
    lengthen no vector. The last coordinate is then the root of |x|² - |y|²,
    which is `negated` on request. Such a row has the length of x. Two of them
    have an inner product of at least that of their originals, or of at most
    that if just one is negated.

    ```mlir
    func.func @f(%rows: tensor<?x?xf16>, %basis: tensor<?x?xf32>,
        %mean: tensor<?xf32>, %p: tensor<?x?xf32>, %e: tensor<?xf32>) {
      %proxies, %errors = trigon.project %rows : tensor<?x?xf16>
          onto(%basis : tensor<?x?xf32>) centre(%mean : tensor<?xf32>)
          outs(%p, %e : tensor<?x?xf32>, tensor<?xf32>)
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Array:$rows, Trigon_Array:$basis,
                       Optional<Trigon_Array>:$centre,
                       Variadic<Trigon_Array>:$outs, UnitAttr:$is_unsigned,
                       UnitAttr:$normalized, UnitAttr:$negated);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? (`normalized` $normalized^)?
    (`negated` $negated^)? $rows `:` type($rows)
    `onto` `(` $basis `:` type($basis) `)`
    (`centre` `(` $centre^ `:` type($centre) `)`)?
  }] # outsFormat # "attr-dict";
}

#endif // TRIGON_DIALECT_IR_BOUNDS_PROJECTION_TD
