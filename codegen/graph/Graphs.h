//===- Graphs.h - What both targets do alike with graphs --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GRAPH_GRAPHS_H
#define TRIGON_CODEGEN_GRAPH_GRAPHS_H

#include "trigon/codegen/graph/Programs.h"
#include "trigon/codegen/primitives/Executor.h"

namespace trigon {

bool isGraphOp(mlir::Operation *op);

/// Emits such an op unless it needs a kernel of the target's own, and tells
/// whether it has.
bool emitPortableGraphOp(Executor &executor, mlir::Operation *op);

/// Gives each vertex the best value of its component.
void emitUnionFind(Executor &executor, RelaxOp op);

/// Turns the keys into the values.
void decodeKeys(Executor &executor, const Relaxation &relaxation);

/// Fails the call unless a round may follow the `done` that have run.
void checkRounds(const Val &done, const Val &vertices);

} // namespace trigon

#endif // TRIGON_CODEGEN_GRAPH_GRAPHS_H
