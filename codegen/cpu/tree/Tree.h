//===- Tree.h - Searching a k-d tree ----------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_TREE_TREE_H
#define TRIGON_CODEGEN_CPU_TREE_TREE_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon::cpu {

/// Scores the pairs in the leaves whose boxes a query cannot rule out.
mlir::Value emitSubdivide(KernelBuilder &b, SubdivideOp op,
                          const Capabilities &cpu);
void emitTreeSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_TREE_TREE_H
