//===- Graphs.h - Vertex programs on a CPU ----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H
#define TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/codegen/graph/Graphs.h"

namespace trigon::cpu {

void emitAggregate(Executor &executor, AggregateOp op);
void emitFrontier(Executor &executor, RelaxOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_GRAPH_GRAPHS_H
