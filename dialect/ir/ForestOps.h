//===- ForestOps.h - Decision forests ---------------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_FORESTOPS_H
#define TRIGON_DIALECT_IR_FORESTOPS_H

#include "trigon/dialect/ir/TrigonOps.h"

#include "trigon/dialect/ir/ForestEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/ForestTypes.h.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/ForestOps.h.inc"

namespace trigon {

/// The layout that a strategy runs on.
ForestLayout getLayoutFor(ForestStrategy strategy);

inline bool isForGpu(ForestStrategy strategy) {
  return strategy >= ForestStrategy::Direct;
}

} // namespace trigon

#endif // TRIGON_DIALECT_IR_FORESTOPS_H
