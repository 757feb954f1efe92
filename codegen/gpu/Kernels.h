//===- Kernels.h - The GPU's kernels ----------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_KERNELS_H
#define TRIGON_CODEGEN_GPU_KERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace trigon::cuda {

/// Replaces each array op of the planned module by launches.
mlir::LogicalResult emitKernels(mlir::ModuleOp module);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_KERNELS_H
