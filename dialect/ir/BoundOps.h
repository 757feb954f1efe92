//===- BoundOps.h - What lets a search skip pairs ---------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDOPS_H
#define TRIGON_DIALECT_IR_BOUNDOPS_H

#include "trigon/dialect/ir/TrigonOps.h"

#include "trigon/dialect/ir/BoundEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/BoundTypes.h.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/BoundOps.h.inc"

namespace trigon {

/// The `trigon.yield` of the bounds of `search`, which is made if need be.
YieldOp getBoundsYield(SearchOp search);

/// Gives `search` a bound, whose operands must be defined before the search.
template <typename Op, typename... Args>
Op addBound(SearchOp search, Args &&...args) {
  YieldOp yield = getBoundsYield(search);
  mlir::OpBuilder builder(yield);
  Op bound = Op::create(builder, search.getLoc(), builder.getNoneType(),
                        std::forward<Args>(args)...);
  yield.getValuesMutable().append(bound.getToken());
  return bound;
}

/// Whether `search` says which pairs may be dropped: it selects by the distance
/// itself, or has a limit or a window.
bool hasThreshold(SearchOp search);

/// Whether the threshold of `search` differs from column to column.
bool hasThresholdPerPair(SearchOp search);

/// Whether `search` selects the one nearest point, with no mask.
bool findsOneNearest(SearchOp search);

/// The longest rows that `trigon.box` takes.
constexpr int64_t kMostBoxedCoordinates = 4;

/// Which distances are good. `Smallest` drops the pairs that are too far.
Direction getBoundDirection(SearchOp search);

/// The metric of the rows that the bounds of `search` take.
Metric getBoundMetric(SearchOp search);

/// Those rows. Only proxies have errors.
struct BoundRows {
  static BoundRows get(SearchOp search);

  mlir::Value queries, points, queryErrors, pointErrors;
  bool isUnsigned;
};

} // namespace trigon

#endif // TRIGON_DIALECT_IR_BOUNDOPS_H
