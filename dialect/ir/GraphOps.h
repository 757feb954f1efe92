//===- GraphOps.h - Graphs and vertex programs ------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_GRAPHOPS_H
#define TRIGON_DIALECT_IR_GRAPHOPS_H

#include "trigon/dialect/ir/TrigonOps.h"

#include "trigon/dialect/ir/GraphEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/GraphTypes.h.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/GraphOps.h.inc"

namespace trigon {

/// The fault of a relaxation that does not end.
constexpr llvm::StringLiteral kUnsettledMessage =
    "values are still changing after {} rounds, as on a negative cycle";

/// The combiner that keeps the best value.
inline Combiner getCombiner(Direction direction) {
  return direction == Direction::Smallest ? Combiner::Min : Combiner::Max;
}

} // namespace trigon

#endif // TRIGON_DIALECT_IR_GRAPHOPS_H
