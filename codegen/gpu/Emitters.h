//===- Emitters.h - The GPU's kernel for each op ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_EMITTERS_H
#define TRIGON_CODEGEN_GPU_EMITTERS_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon::cuda {

void emitSweep(KernelBuilder &b, SweepOp op);
void emitPlainSearch(KernelBuilder &b, SearchOp op);

/// A pack gives the handle that replaces it.
mlir::Value emitExactPack(KernelBuilder &b, PackOp op);
void emitTiledSearch(KernelBuilder &b, SearchOp op);

mlir::Value emitBoundPack(KernelBuilder &b, PackOp op);
void emitBoundedSearch(KernelBuilder &b, SearchOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_EMITTERS_H
