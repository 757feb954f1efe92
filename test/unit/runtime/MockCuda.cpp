//===- MockCuda.cpp - A stand-in for libcuda.so.1 -------------------------===//

#include "MockCuda.h"

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

MockCuda mockCuda;

constexpr int noContext = 201, outOfMemory = 2, invalidPtx = 218,
              unknownError = 999;

static bool isFailing(const char *name) {
  if (mockCuda.callsUntilFailure-- != 0)
    return false;
  mockCuda.failed = name;
  return true;
}

static int enqueue(void *stream) {
  mockCuda.streams.insert(stream);
  return mockCuda.contextDepth ? 0 : noContext;
}

static int copy(void *to, const void *from, size_t bytes, void *stream) {
  std::memcpy(to, from, bytes);
  return enqueue(stream);
}

template <typename T>
static int answer(T *place, T value) {
  *place = value;
  return 0;
}

// NOLINTBEGIN(readability-identifier-naming): the driver's names.
extern "C" {
int cuInit(unsigned) {
  if (isFailing(__func__))
    return unknownError;
  return mockCuda.startResult;
}
int cuDriverGetVersion(int *version) {
  if (isFailing(__func__))
    return unknownError;
  return answer(version, mockCuda.version);
}
int cuGetErrorString(int, const char **text) {
  return answer(text, "mock error");
}
int cuDeviceGet(int *device, int ordinal) {
  if (isFailing(__func__))
    return unknownError;
  return answer(device, ordinal);
}
int cuDeviceGetAttribute(int *value, int, int) {
  if (isFailing(__func__))
    return unknownError;
  return answer(value, 108);
}
int cuDevicePrimaryCtxRetain(void **context, int) {
  if (isFailing(__func__))
    return unknownError;
  return answer<void *>(context, &mockCuda);
}
int cuCtxGetDevice(int *) { return noContext; }
int cuCtxPushCurrent_v2(void *) {
  if (isFailing(__func__))
    return unknownError;
  return ++mockCuda.contextDepth, 0;
}
int cuCtxPopCurrent_v2(void **) { return --mockCuda.contextDepth, 0; }

int cuMemAlloc_v2(void **address, size_t bytes) {
  if (isFailing(__func__))
    return unknownError;
  if (bytes > mockCuda.largestAllocation)
    return outOfMemory;
  ++mockCuda.allocations;
  return mockCuda.contextDepth ? answer(address, std::malloc(bytes))
                               : noContext;
}
int cuMemFree_v2(void *address) {
  std::free(address);
  mockCuda.allocations -= mockCuda.contextDepth != 0;
  return 0;
}
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes, void *stream) {
  if (isFailing(__func__))
    return unknownError;
  mockCuda.uploadedBytes += bytes;
  return copy(to, from, bytes, stream);
}
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream) {
  if (isFailing(__func__))
    return unknownError;
  return copy(to, from, bytes, stream);
}
int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t bytes, void *stream) {
  if (isFailing(__func__))
    return unknownError;
  return copy(to, from, bytes, stream);
}

int cuModuleLoadDataEx(void **module, const char *ptx, unsigned, int *,
                       void **values) {
  if (isFailing(__func__))
    return unknownError;
  if (!std::string_view(ptx).starts_with(".version")) {
    std::strncpy(static_cast<char *>(values[0]), "line 1: no version",
                 std::bit_cast<size_t>(values[1]));
    return invalidPtx;
  }
  ++mockCuda.moduleLoads;
  ++mockCuda.modules;
  return answer<void *>(module, &mockCuda);
}
int cuModuleUnload(void *) { return --mockCuda.modules, 0; }
int cuModuleGetFunction(void **function, void *module, const char *) {
  if (isFailing(__func__))
    return unknownError;
  return answer(function, module);
}

int cuLaunchKernel(void *, unsigned blocks, unsigned, unsigned,
                   unsigned threads, unsigned, unsigned, unsigned, void *stream,
                   void **arguments, void **) {
  if (isFailing(__func__))
    return unknownError;
  int32_t *to = *static_cast<int32_t **>(arguments[0]);
  int32_t *from = *static_cast<int32_t **>(arguments[1]);
  for (unsigned index = 0; index < blocks * threads; ++index)
    to[index] = from[index] + 1;
  return enqueue(stream);
}
int cuStreamSynchronize(void *stream) {
  if (isFailing(__func__))
    return unknownError;
  return enqueue(stream);
}
}
// NOLINTEND(readability-identifier-naming)
