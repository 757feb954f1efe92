//===- SearchOps.td - Distance, selection and search -------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_SEARCHOPS_TD
#define TRIGON_DIALECT_IR_SEARCHOPS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_PackedType : Trigon_HandleType<"Packed", "packed"> {
  let summary = "points laid out for a tile kernel";
  let description = [{
    An immutable, reference-counted handle. `exact` holds the coordinates
    themselves. `float` and `int8` hold an approximation from which a matrix
    product gives a sound bound on the metric.
  }];
  let parameters = (ins EnumParameter<Trigon_Encoding>:$encoding,
                        EnumParameter<Trigon_Metric>:$metric);
  let assemblyFormat = "`<` $encoding `,` $metric `>`";
  let genVerifyDecl = 1;
}

def Trigon_DistanceOp : Trigon_ArrayOp<"distance", [RecursiveMemoryEffects]> {
  let summary = "Scores every row of `[m, d]` against every row of `[n, d]`";
  let description = [{
    The result is `f64` for `f64` rows and else `f32`. Rows are converted to it
    before they are scored, except for `bit_hamming`; `unsigned` says how to
    read integers. `dot` is listed with the metrics because it is consumed in
    the same ways.

    A `custom` metric is a region that takes the two converted rows. It may
    hold scalar code and control flow, `trigon.check`, `trigon.for_all`,
    `trigon.map`, `trigon.reduce` and `trigon.scan`; there a reduction is a
    `trigon.fold` in the element type. `triangle` is the author's promise that
    the metric is symmetric and obeys the triangle inequality.

    ```mlir
    func.func @f(%q: tensor<?x?xf32>, %p: tensor<?x?xf32>,
        %init: tensor<?x?xf32>) {
      %d = trigon.distance l2 ins(%q, %p : tensor<?x?xf32>, tensor<?x?xf32>)
                              outs(%init : tensor<?x?xf32>)
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Metric:$metric, Trigon_Array:$queries,
                       Trigon_Array:$points, Trigon_Array:$outs,
                       UnitAttr:$is_unsigned, UnitAttr:$triangle);
  let regions = (region MaxSizedRegion<1>:$formula);
  let assemblyFormat = [{
    $metric (`unsigned` $is_unsigned^)? (`triangle` $triangle^)?
    `ins` `(` $queries `,` $points `:` type($queries) `,` type($points) `)`
  }] # outsFormat # "($formula^)? attr-dict";
}

def Trigon_TopKOp : Trigon_ArrayOp<"topk", [AttrSizedOperandSegments]> {
  let summary = "The k best of each row, best first, and their `i64` indices";
  let description = [{
    k is the last extent of the two `outs`. Only entries under `mask` can be
    chosen. A row with fewer than k of them is padded with index -1 and the
    worst number: an infinity, or the integer type's extreme.

    With `segments` the input is flat, and row r is the stretch from
    `segments[r]` up to `segments[r + 1]`. Indices count from its start. Bounds
    that fall or leave the input give some result, but no stray access.
  }];
  let arguments = (ins Trigon_Direction:$direction, Trigon_Array:$input,
                       Optional<Trigon_Array>:$mask,
                       Variadic<Trigon_Array>:$outs,
                       Optional<Trigon_Array>:$segments);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$results,
      "Direction":$direction, "::mlir::Value":$input, "::mlir::Value":$mask,
      "::mlir::ValueRange":$outs), [{
    build($_builder, $_state, results, direction, input, mask, outs, {});
  }]>];
  let assemblyFormat = [{
    $direction `ins` `(` $input `:` type($input) `)`
    (`where` `(` $mask^ `:` type($mask) `)`)?
    (`segments` `(` $segments^ `:` type($segments) `)`)?
  }] # outsFormat # "attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Trigon_WithinOp : Trigon_Op<"within", [NoMemoryEffect,
    AttrSizedOperandSegments]> {
  let summary = "The entries of each row that are at most `radius`";
  let description = [{
    Row i owns `indices` and `values` from `offsets[i]` up to `offsets[i + 1]`,
    by rising index. NaN is within no radius. Only entries under `mask` count,
    and without a radius all of those do.
  }];
  let arguments = (ins 2DTensorOf<[Trigon_Element]>:$input,
                       Optional<Trigon_Element>:$radius,
                       Optional<2DTensorOf<[I1]>>:$mask);
  let results = (outs 1DTensorOf<[I64]>:$offsets, 1DTensorOf<[I64]>:$indices,
                      1DTensorOf<[Trigon_Element]>:$values);
  let assemblyFormat = [{
    `ins` `(` $input `:` type($input) `)`
    (`radius` `(` $radius^ `:` type($radius) `)`)?
    (`where` `(` $mask^ `:` type($mask) `)`)? attr-dict
    `->` type($offsets) `,` type($indices) `,` type($values)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Trigon_SweepOp : Trigon_ArrayOp<"sweep", [AttrSizedOperandSegments,
    RecursiveMemoryEffects]> {
  let summary = "Consumes rows of scores that are computed and never stored";
  let description = [{
    The fused form of a selection, reduction or compaction. `score` takes a
    row's indices and a column, and yields a value and whether to keep it. The
    consumer takes the kept values of each row:

    | Consumer | `outs` | Meaning |
    |---|---|---|
    | `smallest`, `largest` | values and indices, `[rows..., k]` | as `trigon.topk` |
    | `sum`, `min`, `max` | `[rows...]` | as `trigon.reduce` |
    | `count` | `i64[rows..., parts]` | how many in each part of the row |
    | `fill` | indices, and values if wanted, `[total]` | each part's, from its entry in `starts`, by rising column |
    | `store` | `[rows..., columns]` | every value, kept or not |

    A part is `columns / parts` columns, rounded up to a multiple of 256.

    A selection may have `segments`, as `trigon.topk` does. Then `columns` is
    the length of the flat input, and `score` takes a position in that. `using`
    pins its method, `stream` by default, and `without` turns off parts of
    `radix` on a GPU. `digits` is as for `trigon.sort`. None of these changes the
    result.
  }];
  let arguments = (ins Trigon_Consumer:$consumer, Variadic<Index>:$rows,
                       Index:$columns, Optional<Trigon_Array>:$starts,
                       Variadic<Trigon_Array>:$outs,
                       Optional<Trigon_Array>:$segments,
                       OptionalAttr<Trigon_SelectMethod>:$method,
                       OptionalAttr<Trigon_Technique>:$without,
                       Optional<Index>:$digit_bits);
  let regions = (region SizedRegion<1>:$score);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$results,
      "Consumer":$consumer, "::mlir::ValueRange":$rows, "::mlir::Value":$columns,
      "::mlir::Value":$starts, "::mlir::ValueRange":$outs), [{
    build($_builder, $_state, results, consumer, rows, columns, starts, outs,
          {}, {}, {}, {});
  }]>];
  let assemblyFormat = [{
    $consumer `[` $rows `]` `by` $columns
    (`using` $method^)? (`without` $without^)? (`digits` $digit_bits^)?
    (`segments` `(` $segments^ `:` type($segments) `)`)?
    (`starts` `(` $starts^ `:` type($starts) `)`)?
  }] # outsFormat # "$score attr-dict";
}

def Trigon_SearchOp : Trigon_ArrayOp<"search", [AttrSizedOperandSegments,
    RecursiveMemoryEffects]> {
  let summary = "A sweep over the distances between queries and points";
  let description = [{
    Rows are the first `rows` queries, and columns the first `columns` points.
    `score` takes the row, the column and their distance. The consumers are
    those of `trigon.sweep`, and the metric is that of `trigon.distance`; a
    built-in metric may have its formula spelled out too.

    `packed` is a preparation of the points that selects a tile kernel. If it
    is a bound, the kernel drops the pairs that it rules out and scores the
    rest exactly, so the result keeps its bits. A bound needs a threshold:
    the consumer selects by the distance itself, or no pair farther than
    `limit` is kept, or there is a `trigon.window`. `tile`, unless zero, is the
    most queries that a CPU's tile kernel takes at once.

    `bounds` holds that window, and the other ops that let the kernel skip
    pairs, one of each kind at most. They stack, and none changes the result.

    ```mlir
    func.func @f(%m: index, %n: index, %q: tensor<?x?xf32>, %p: tensor<?x?xf32>,
        %v: tensor<?x?xf32>, %i: tensor<?x?xi64>) {
      %values, %indices = trigon.search smallest l2 [%m] by %n
          ins(%q, %p : tensor<?x?xf32>, tensor<?x?xf32>)
          outs(%v, %i : tensor<?x?xf32>, tensor<?x?xi64>) score {
      ^bb0(%row: index, %column: index, %distance: f32):
        %other = arith.cmpi ne, %row, %column : index
        trigon.yield %distance, %other : f32, i1
      }
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Consumer:$consumer, Trigon_Metric:$metric,
                       Index:$rows, Index:$columns, Trigon_Array:$queries,
                       Trigon_Array:$points,
                       Optional<Trigon_PackedType>:$packed,
                       Optional<AnyFloat>:$limit,
                       Optional<Trigon_Array>:$starts,
                       Variadic<Trigon_Array>:$outs, UnitAttr:$is_unsigned,
                       UnitAttr:$triangle, Optional<Index>:$tile);
  let regions = (region MaxSizedRegion<1>:$formula, SizedRegion<1>:$score,
                        MaxSizedRegion<1>:$bounds);
  let hasRegionVerifier = 1;
  let assemblyFormat = [{
    $consumer $metric (`unsigned` $is_unsigned^)? (`triangle` $triangle^)?
    `[` $rows `]` `by` $columns
    `ins` `(` $queries `,` $points `:` type($queries) `,` type($points) `)`
    (`using` `(` $packed^ `:` qualified(type($packed)) `)`)?
    (`tile` $tile^)? (`limit` `(` $limit^ `:` type($limit) `)`)?
    (`starts` `(` $starts^ `:` type($starts) `)`)?
  }] # outsFormat # [{
    (`formula` $formula^)? `score` $score (`bounds` $bounds^)? attr-dict
  }];
  let extraClassDeclaration = commonDeclarations # [{
    ::mlir::BlockArgument getDistance() { return getScore().getArgument(2); }
    /// Whether the consumer is a selection by the distance itself.
    bool selectsByDistance();
    /// The bound of the given kind, or null.
    template <typename Op>
    Op getBound() {
      auto found = getBounds().getOps<Op>();
      return found.empty() ? Op() : *found.begin();
    }
  }];
}

def Trigon_PackOp : Trigon_PreparationOp<"pack"> {
  let summary = "Prepares points for a tile kernel";
  let description = [{
    Centres, quantises and lays out the points, as the result's type says. It
    depends on the points alone, so searches can share it. `errors` come with
    `trigon.proxies`.
  }];
  let arguments = (ins Trigon_Array:$points, Optional<Trigon_Array>:$errors,
                       UnitAttr:$is_unsigned);
  let results = (outs Trigon_PackedType:$packed);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $points attr-dict `:` type($points)
    (`errors` `(` $errors^ `:` type($errors) `)`)? `->` qualified(type($packed))
  }];
}

#endif // TRIGON_DIALECT_IR_SEARCHOPS_TD
