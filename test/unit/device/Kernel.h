//===- Kernel.h - NVVM kernels that are written by hand ---------*- C++ -*-===//

#ifndef TRIGON_TEST_UNIT_DEVICE_KERNEL_H
#define TRIGON_TEST_UNIT_DEVICE_KERNEL_H

#include "trigon/runtime/Abi.h"

#include <memory>
#include <string>

namespace trigon::test {

/// A kernel `k(%out, %in)` on i32 arrays. Its body may use %tid, %bid, %id (the
/// number in the grid), %x (`in[id]`), %to (`&out[id]`), %full (the mask of all
/// lanes), %c0 to %c64, and `@tile(index)`, an address in 64 shared words.
struct Kernel {
  /// Compiles it for the simulator; null if that gave a diagnostic.
  const TrigonKernel *simulated();
  /// Empty if there was a diagnostic.
  std::string ptx(const std::string &gpu);
  /// The host's LLVM IR for the `cuda` target.
  std::string hostCode();

  std::string body, attributes, diagnostics;
  std::shared_ptr<void> jit;
};

/// The PTX of a module without kernels.
std::string emptyPtx(const std::string &gpu);

} // namespace trigon::test

#endif // TRIGON_TEST_UNIT_DEVICE_KERNEL_H
