//===- Nvptx.h - Kernels as LLVM IR for NVIDIA's GPUs -----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DEVICE_NVPTX_H
#define TRIGON_CODEGEN_DEVICE_NVPTX_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace trigon {

/// Fails on a name that is no GPU's.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createNvptxMachine(llvm::StringRef gpu);

/// Inlines all else into the kernels and optimises them. Fails on an operation
/// that would need libdevice, or whose bits would differ from the CPU's.
llvm::Error optimizeKernels(llvm::Module &module, llvm::TargetMachine &machine);

/// Turns masked loads, stores, gathers and scatters into branches.
void scalarizeMaskedAccesses(llvm::Module &module);

/// Before sm_80, `mma.m16n8k32` becomes shuffles and `dp4a`, and `cp.async` a
/// load and a store.
void expandForOldGpus(llvm::Module &module);

std::string emitPtx(llvm::Module &module, llvm::TargetMachine &machine);

bool isKernel(const llvm::Function &function);

/// Where the shared arrays that one kernel uses lie in its block's memory.
struct SharedLayout {
  struct Array {
    llvm::GlobalVariable *global;
    uint64_t start, size;
  };

  explicit SharedLayout(llvm::Function &kernel);

  llvm::SmallVector<Array> arrays;
  uint64_t bytes = 0;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_DEVICE_NVPTX_H
