// The loops by which limits.py finds what one core can do.

#include <stdint.h>

#if defined(__AVX512F__)
enum { kLanes = 16 };
#elif defined(__AVX__)
enum { kLanes = 8 };
#else
enum { kLanes = 4 };
#endif

/// Enough independent sums to hide the latency, and few enough for registers.
enum { kChains = 12 };

typedef float Vector
    __attribute__((vector_size(kLanes * sizeof(float)), aligned(4)));

static volatile Vector sink;

/// Runs multiply-adds on registers, and returns the number of operations.
int64_t multiplyAdd(int64_t turns, float factor) {
  Vector sums[kChains];
  for (int chain = 0; chain < kChains; ++chain)
    sums[chain] = sink + (float)chain;
  for (int64_t turn = 0; turn < turns; ++turn) {
#pragma clang loop unroll(full)
    for (int chain = 0; chain < kChains; ++chain)
      sums[chain] = sums[chain] * factor + factor;
  }
  for (int chain = 0; chain < kChains; ++chain)
    sink = sums[chain];
  return 2 * turns * kChains * kLanes;
}

/// Reads the array as several streams at once, which the prefetchers like best,
/// and returns the number of bytes.
int64_t readOnce(const Vector *array, int64_t bytes) {
  int64_t length = bytes / (int64_t)sizeof(Vector) / kChains;
  Vector sum = {0};
  for (int64_t at = 0; at < length; ++at) {
    Vector part = {0};
    for (int stream = 0; stream < kChains; ++stream)
      part += array[stream * length + at];
    sum += part;
  }
  sink = sum;
  return length * kChains * (int64_t)sizeof(Vector);
}
