//===- Pipelines.h - A program's way down -----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_PIPELINES_H
#define TRIGON_CODEGEN_PIPELINES_H

#include "trigon/codegen/Target.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace trigon {

/// Registers the dialects, and their extensions, that the pipelines use.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers every pass and named pipeline of Trigon.
void registerPassesAndPipelines();

/// From the front end's module to units of compilation: each function stays,
/// with its signature's attributes, and calls the functions that hold its
/// variants through `trigon.dispatch`. No unit calls another directly.
void buildPlanningPipeline(mlir::OpPassManager &pm, const Target &target);

/// From a module of some or all of those units to the LLVM dialect. A function
/// keeps its name and becomes a TrigonUnit; declarations are dropped. On a GPU
/// target, kernels are left in the NVVM dialect in one `gpu.module`, and the
/// host refers to each through an external TrigonKernel named `<kernel>.info`.
void buildLoweringPipeline(mlir::OpPassManager &pm, const Target &target);

} // namespace trigon

#endif // TRIGON_CODEGEN_PIPELINES_H
