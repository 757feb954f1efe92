//===- CudaHeaderCheck.cpp - Our declarations against the toolkit's -------===//

#include "trigon/runtime/core/CudaDriver.h"

#include <cuda.h>
#include <type_traits>

using namespace trigon::runtime::cuda;

/// Whether two types are passed alike.
template <typename Ours, typename Theirs>
constexpr bool alike = sizeof(Ours) == sizeof(Theirs) &&
                       std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;

template <typename... Ours, typename... Theirs>
constexpr bool agree(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  return (alike<Ours, Theirs> && ...);
}

#define TRIGON_CHECK(name, ...)                                                \
  static_assert(agree(Driver().name, decltype(&::name){}));
TRIGON_CUDA_FUNCTIONS(TRIGON_CHECK)

static_assert(success == CUDA_SUCCESS);
static_assert(outOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(unsupportedPtx == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
static_assert(multiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(jitErrorLog == CU_JIT_ERROR_LOG_BUFFER);
static_assert(jitErrorLogBytes == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(noBinaryForGpu == CUDA_ERROR_NO_BINARY_FOR_GPU);
