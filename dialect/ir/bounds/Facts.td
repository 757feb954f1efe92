//===- Facts.td - What the compiler has proved of a search -*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_FACTS_TD
#define TRIGON_DIALECT_IR_BOUNDS_FACTS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_WindowOp : Trigon_BoundOp<"window"> {
  let summary = "The distances at which a pair's fate is known without them";
  let description = [{
    The score of the search, run backwards. The body takes the row, the column
    and, in a selection, the worst score that can still enter. It yields the
    *reach*, a distance. `direction` says which distances are good: with
    `smallest`, a pair whose distance is above the reach is not kept, or scores
    strictly worse than the limit; with `largest`, one whose distance is below.

    A `store` has a window only if it stores an `i1`. Beyond the reach that is
    false, and the body also yields the distance strictly inside which it is
    true. NaN, in either place, settles no pair.

    If the body does not use the column, whole groups of points can be skipped.

    ```mlir
    func.func @f(%m: index, %n: index, %q: tensor<?x?xf32>, %p: tensor<?x?xf32>,
        %v: tensor<?x?xf32>, %i: tensor<?x?xi64>, %keep: i1) {
      %r:2 = trigon.search smallest l2 [%m] by %n
          ins(%q, %p : tensor<?x?xf32>, tensor<?x?xf32>)
          outs(%v, %i : tensor<?x?xf32>, tensor<?x?xi64>) score {
      ^bb0(%row: index, %column: index, %distance: f32):
        %score = math.sqrt %distance : f32
        trigon.yield %score, %keep : f32, i1
      } bounds {
        %window = trigon.window smallest {
        ^bb0(%row: index, %column: index, %limit: f32):
          %reach = arith.mulf %limit, %limit : f32
          %safe = arith.addf %reach, %reach : f32
          trigon.yield %safe : f32
        }
        trigon.yield %window : none
      }
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Direction:$direction);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$direction $body attr-dict";
  let extraClassDeclaration = [{
    bool isPerPair() { return !getBody().getArgument(1).use_empty(); }
  }];
}

def Trigon_GeometryOp : Trigon_BoundOp<"geometry"> {
  let summary = "The formula of the search is a power of a metric";
  let description = [{
    For a formula that is not built on an inner product. There is a symmetric D
    that obeys the triangle inequality, and whenever D or the formula's root of
    degree `power` is at most `ceiling`, the two differ by at most `relative`
    times D, plus `absolute`. The formula is NaN only if one of the rows has no
    finite distance to any row. An `absolute` of NaN withdraws all this, as when
    a weight turns out to be negative.

    `separable` adds that D does not fall when one coordinate of a row moves
    away from that of the other row, so that a box of points has a nearest and a
    farthest place.
  }];
  let arguments = (ins F64Attr:$power, UnitAttr:$separable, F32:$relative,
                       F32:$absolute, F32:$ceiling);
  let assemblyFormat = [{
    `power` $power (`separable` $separable^)? `relative` $relative
    `absolute` $absolute `ceiling` $ceiling attr-dict
  }];
}

def Trigon_ProxiesOp : Trigon_BoundOp<"proxies"> {
  let summary = "Rows that the other bounds take in place of the search's own";
  let description = [{
    `f32` rows of any one width, such as points on the unit sphere, or a
    projection. Each has an error: it lies within that of an ideal row, and NaN
    means that nothing is known. The Euclidean distance of two ideal rows is
    the true one of the pair, or errs to the good side of the search. For
    `cosine` and `haversine` the true one is the chord. For `dot`, the inner
    product of the ideal rows takes its place, and their lengths are at least
    those of the search's rows. Only `one_sided` proxies err.

    A handle that the search uses is then made of the points' proxies, for `l2`
    or for `dot`.
  }];
  let arguments = (ins Trigon_Array:$queries, Trigon_Array:$query_errors,
                       Trigon_Array:$points, Trigon_Array:$point_errors,
                       UnitAttr:$one_sided);
  let assemblyFormat = [{
    (`one_sided` $one_sided^)?
    `queries` `(` $queries `,` $query_errors `:` type($queries) `,`
                  type($query_errors) `)`
    `points` `(` $points `,` $point_errors `:` type($points) `,`
                 type($point_errors) `)` attr-dict
  }];
}

#endif // TRIGON_DIALECT_IR_BOUNDS_FACTS_TD
