//===- CudaDriver.h - The CUDA driver, loaded at run time -------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_CUDADRIVER_H
#define TRIGON_RUNTIME_CORE_CUDADRIVER_H

#include <cstddef>
#include <cstdint>

namespace trigon::runtime::cuda {

using Result = int;
using Handle = void *;
using Address = unsigned long long;

constexpr Result success = 0, outOfMemory = 2, noBinaryForGpu = 209,
                 unsupportedPtx = 222;
constexpr int multiprocessorCount = 16;
constexpr int jitErrorLog = 5, jitErrorLogBytes = 6;
/// CUDA 12.0, the first to read PTX 8.0.
constexpr int oldestDriver = 12000;

/// Each function that we use: its symbol in libcuda, and its parameters.
#define TRIGON_CUDA_FUNCTIONS(X)                                               \
  X(cuInit, unsigned)                                                          \
  X(cuDriverGetVersion, int *)                                                 \
  X(cuGetErrorString, Result, const char **)                                   \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDevicePrimaryCtxRetain, Handle *, int)                                   \
  X(cuCtxGetDevice, int *)                                                     \
  X(cuCtxPushCurrent_v2, Handle)                                               \
  X(cuCtxPopCurrent_v2, Handle *)                                              \
  X(cuMemAlloc_v2, Address *, size_t)                                          \
  X(cuMemFree_v2, Address)                                                     \
  X(cuMemcpyHtoDAsync_v2, Address, const void *, size_t, Handle)               \
  X(cuMemcpyDtoHAsync_v2, void *, Address, size_t, Handle)                     \
  X(cuMemcpyDtoDAsync_v2, Address, Address, size_t, Handle)                    \
  X(cuModuleLoadDataEx, Handle *, const void *, unsigned, int *, void **)      \
  X(cuModuleUnload, Handle)                                                    \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                       \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, Handle, void **, void **)                              \
  X(cuStreamSynchronize, Handle)

struct Driver {
#define TRIGON_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  // NOLINTNEXTLINE(readability-identifier-naming): the driver's names.
  TRIGON_CUDA_FUNCTIONS(TRIGON_DECLARE)
#undef TRIGON_DECLARE
};

} // namespace trigon::runtime::cuda

#endif // TRIGON_RUNTIME_CORE_CUDADRIVER_H
