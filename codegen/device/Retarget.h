//===- Retarget.h - Kernels as host code for the simulator ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DEVICE_RETARGET_H
#define TRIGON_CODEGEN_DEVICE_RETARGET_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace trigon {

/// Replaces each kernel of an optimised NVVM module with a function of the same
/// name that runs one of its threads, as runtime/simulator/Hooks.h describes.
/// Fails on an instruction that the simulator lacks.
llvm::Error retargetToSimulator(llvm::Module &kernels,
                                const llvm::Module &host);

} // namespace trigon

#endif // TRIGON_CODEGEN_DEVICE_RETARGET_H
