//===- MockCuda.h - The state of a stand-in for libcuda.so.1 ----*- C++ -*-===//

#ifndef TRIGON_TEST_UNIT_RUNTIME_MOCKCUDA_H
#define TRIGON_TEST_UNIT_RUNTIME_MOCKCUDA_H

#include <cstddef>
#include <set>
#include <string_view>

/// Device memory is host memory, and every kernel is `increment(to, from)`.
struct MockCuda {
  int version = 12040, startResult = 0;
  size_t largestAllocation = 1 << 20;
  /// The call that fails when this has counted down to zero, and its name.
  int callsUntilFailure = -1;
  std::string_view failed;

  int contextDepth = 0, moduleLoads = 0, modules = 0, allocations = 0;
  size_t uploadedBytes = 0;
  std::set<void *> streams;
};

extern MockCuda mockCuda;

#endif // TRIGON_TEST_UNIT_RUNTIME_MOCKCUDA_H
