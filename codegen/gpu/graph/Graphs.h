//===- Graphs.h - Vertex programs on a GPU ----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_GRAPH_GRAPHS_H
#define TRIGON_CODEGEN_GPU_GRAPH_GRAPHS_H

#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/graph/Graphs.h"

namespace trigon::cuda {

void emitVirtualWarps(KernelBuilder &b, AggregateOp op);
void emitFrontier(Executor &executor, RelaxOp op);

/// On the layouts `shards` and `windows`.
void emitShardedAggregate(KernelBuilder &b, AggregateOp op);
void emitShardedRounds(Executor &executor, RelaxOp op);

/// Leaves registers for the folds that the regions of `op` may have.
inline BlockShape getBlockShape(mlir::Operation *op) {
  return llvm::any_of(op->getRegions(), Evaluator::hasFold) ? kRoomyBlock
                                                            : BlockShape();
}

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_GRAPH_GRAPHS_H
