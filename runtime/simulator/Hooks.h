//===- Hooks.h - What a kernel and the simulator agree on -------*- C++ -*-===//
//
// TrigonKernel::simulate is given two pointers: a SimulatedThread, and the
// launch's arguments. The kernel reaches the simulator through the first alone,
// so whoever links it needs no symbol of the simulator's.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_SIMULATOR_HOOKS_H
#define TRIGON_RUNTIME_SIMULATOR_HOOKS_H

#include <cstdint>

namespace trigon::simulator {

enum AccessFlags : uint8_t { Writes = 1, Atomic = 2 };

/// What a thread does together with others.
enum class Meeting : uint8_t {
  /// Gives the number of threads whose value is not zero.
  BlockBarrier,
  WarpBarrier,
  Ballot,
  MatchAny,
  /// These give the value, and in bit 32 whether its lane was in range.
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  MatrixProduct,
};

/// One lane's registers of a MatrixProduct, which adds to `c` and may wrap.
struct Fragments {
  int8_t a[16], b[8];
  uint32_t c[4];
};

struct SimulatedThread {
  /// Starts a kernel that was compiled for blocks of `leastThreads` to
  /// `mostThreads`, and whose allocas take `localBytes`.
  void (*enter)(SimulatedThread *, uint32_t leastThreads, uint32_t mostThreads,
                uint64_t localBytes);
  /// Checks and counts an access, and gives the host address to use for it.
  /// `site` numbers the kernel's instructions.
  void *(*access)(SimulatedThread *, uint64_t address, uint64_t bytes,
                  uint32_t alignment, uint32_t flags, uint32_t site);
  /// Waits for the other threads of a Meeting, and gives this one's result.
  uint64_t (*meet)(SimulatedThread *, uint32_t meeting, uint32_t site,
                   uint32_t mask, uint32_t value, uint32_t lane,
                   uint32_t clamp);
  /// Waits for the whole warp at a MatrixProduct.
  void (*multiply)(SimulatedThread *, uint32_t site, Fragments *fragments);
  /// Starts a copy of 16 bytes to shared memory. It has two access sites, from
  /// `site` on, and is done when the thread awaits its copies.
  void (*startCopy)(SimulatedThread *, uint64_t to, uint64_t from,
                    uint32_t site);
  void (*awaitCopies)(SimulatedThread *);
  void (*fence)(SimulatedThread *);
  void (*trap)(SimulatedThread *);
  uint32_t thread, block, threads, blocks;
};

/// An address in shared memory carries the place and size of its array, so that
/// running from one array into the next is noticed. From the top bit down: a
/// tag (8 bits), the array's start (16), its size (16) and a biased offset.
struct SharedAddress {
  static constexpr uint64_t tag = 2;
  static constexpr int64_t bias = int64_t{1} << 23;

  static constexpr uint64_t encode(uint16_t start, uint16_t size) {
    return tag << 56 | uint64_t{start} << 40 | uint64_t{size} << 24 | bias;
  }

  bool isValid() const { return bits >> 56 == tag; }
  int64_t start() const { return static_cast<uint16_t>(bits >> 40); }
  int64_t size() const { return static_cast<uint16_t>(bits >> 24); }
  int64_t offset() const {
    return static_cast<int64_t>(bits % (2 * bias)) - bias;
  }

  uint64_t bits;
};

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_HOOKS_H
