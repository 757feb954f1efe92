//===- Emitters.h - One emitter for each algorithm --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_EMITTERS_H
#define TRIGON_CODEGEN_CPU_EMITTERS_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/cpu/Capabilities.h"

namespace trigon::cpu {

/// The lanes of elementwise code, on any instruction set.
constexpr int64_t kLanes = 16;

/// A task of fewer elementary steps costs more to hand out than to run.
constexpr int64_t kTaskSteps = 1 << 15;

/// The lanes with which `region` runs best, and a guess at the elementary steps
/// of one evaluation.
struct RegionCost {
  int64_t lanes, steps;

  static RegionCost get(mlir::Region &region) {
    return Evaluator::hasFold(region) ? RegionCost{1, 64}
                                      : RegionCost{kLanes, 1};
  }
};

/// The lanes under both masks, either of which may be null.
inline Val intersect(const Val &mask, const Val &other) {
  if (mask.isNull())
    return other;
  return other.isNull() ? mask : mask & other;
}

/// The module that `b` emits into, for what its kernels share.
inline mlir::ModuleOp getModule(KernelBuilder &b) {
  return b.getOpBuilder()
      .getInsertionBlock()
      ->getParent()
      ->getParentOfType<mlir::ModuleOp>();
}

void emitMap(KernelBuilder &b, MapOp op);
void emitForAll(KernelBuilder &b, ForAllOp op);
void emitSweep(KernelBuilder &b, SweepOp op);

/// A sweep whose consumer is a selection.
void emitSelect(KernelBuilder &b, SweepOp op, const Capabilities &cpu);
void emitRadixSort(KernelBuilder &b, SortOp op, const Capabilities &cpu);
void emitMergeSort(KernelBuilder &b, SortOp op);

/// Scores every pair from the rows as they are.
void emitPlainSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

/// Scores every pair, a register tile at a time.
mlir::Value emitExactPack(KernelBuilder &b, PackOp op);
void emitTiledSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

/// Scores the pairs that a matrix product cannot rule out.
mlir::Value emitBoundPack(KernelBuilder &b, PackOp op, const Capabilities &cpu);
void emitBoundedSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_EMITTERS_H
