//===- Carried.h - The nearest of points that move --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_CARRIED_CARRIED_H
#define TRIGON_CODEGEN_CPU_CARRIED_CARRIED_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon::cpu {

/// A search with `trigon.group_bounds`. The other ops have their uses
/// replaced.
void emitStartBounds(KernelBuilder &b, StartBoundsOp op,
                     const Capabilities &cpu);
void emitGroupSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);
void emitVisited(KernelBuilder &b, VisitedOp op);

/// A search with `trigon.bisectors`.
void emitBox(KernelBuilder &b, BoxOp op);
void emitBoxSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

inline Val leastLane(const Val &vector) {
  return reduceLanes(vector, [](Val lhs, Val rhs) { return min(lhs, rhs); });
}

inline Val greatestLane(const Val &vector) {
  return reduceLanes(vector, [](Val lhs, Val rhs) { return max(lhs, rhs); });
}

/// The first lane of a mask that has one.
inline Val firstLane(const Val &mask) {
  return countTrailingZeros(maskBits(mask)).toIndex();
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_CARRIED_CARRIED_H
