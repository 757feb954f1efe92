//===- Kernels.h - The CPU's kernels ----------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_KERNELS_H
#define TRIGON_CODEGEN_CPU_KERNELS_H

#include "trigon/codegen/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace trigon::cpu {

/// Replaces each array op of a planned module by parallel loops.
mlir::LogicalResult emitKernels(mlir::ModuleOp module, const Target &target);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_KERNELS_H
