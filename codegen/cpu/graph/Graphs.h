//===- Graphs.h - Vertex programs on a CPU ----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H
#define TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/codegen/graph/Graphs.h"

namespace trigon::cpu {

/// The elements of `array` at the `i32`s at `indices`, less their sign bits. A
/// load for each lane is as fast as a gather on Zen 5, or a tenth faster.
inline Val loadEach(const Ptr &array, const Ptr &indices, int64_t lanes) {
  KernelBuilder &b = array.getAddress().getBuilder();
  Val elements =
      b.typed(0, KernelBuilder::lanesOf(array.getElementType(), lanes));
  for (int64_t lane : llvm::seq(lanes))
    elements = elements.withLane(lane, array[indices[lane] & INT32_MAX]);
  return elements;
}

void emitAggregate(Executor &executor, AggregateOp op);
void emitFrontier(Executor &executor, RelaxOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H
