//===- DeviceCode.h - From NVVM to PTX, or to the simulator -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DEVICE_DEVICECODE_H
#define TRIGON_CODEGEN_DEVICE_DEVICECODE_H

#include "trigon/codegen/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace trigon {

/// Translates the module to LLVM IR for the host and, on a GPU target, defines
/// each `<kernel>.info`: with PTX for `cuda`, and for `cuda-sim` with the same
/// optimised NVVM module retargeted to the host and linked in (internal
/// symbols, so that several units can share a JIT). Host code is not optimised
/// here. Errors are diagnostics.
std::unique_ptr<llvm::Module> translateToLLVM(mlir::ModuleOp module,
                                              llvm::LLVMContext &context,
                                              const Target &target,
                                              const llvm::TargetMachine &host);

/// The PTX of every kernel, as one module that ptxas takes as it is (a valid
/// empty one if there are none).
mlir::FailureOr<std::string> translateToPtx(mlir::ModuleOp module,
                                            const Target &target);

void registerTranslations(mlir::DialectRegistry &registry);

} // namespace trigon

#endif // TRIGON_CODEGEN_DEVICE_DEVICECODE_H
