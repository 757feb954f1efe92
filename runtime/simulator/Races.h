//===- Races.h - Finding accesses that nothing orders -----------*- C++ -*-===//
//
// Each word of memory remembers its last writer and two of its readers. Time
// advances when threads meet, and an access is ordered before another if a
// chain of meetings lies between them.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_SIMULATOR_RACES_H
#define TRIGON_RUNTIME_SIMULATOR_RACES_H

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace trigon::simulator {

constexpr uint32_t warpSize = 32, maxThreads = 1024, wordBytes = 4;
constexpr uint32_t maxSerial = (1U << 28) - 1, maxTime = (1U << 21) - 1;

/// One access to one word.
struct Stamp {
  /// The block's number among all that the device has run; zero for no access.
  uint64_t serial : 28;
  uint64_t thread : 10;
  uint64_t time : 21;
  /// Which bytes of the word.
  uint64_t bytes : 4;
  uint64_t atomic : 1;
};

/// Blocks on other host threads use a word's history at the same time. A lost
/// update can hide a race, but never invents one.
struct History {
  std::atomic<Stamp> writer;
  std::array<std::atomic<Stamp>, 2> readers;
};

struct Race {
  Stamp earlier = {};
  bool wrote = false;

  explicit operator bool() const { return earlier.serial != 0; }
};

/// The order among the accesses of one block's threads.
class Clock {
public:
  void start(uint32_t blockSerial) {
    serial = blockSerial;
    now = blockMet = 0;
    for (Warp &warp : warps) {
      warp.met = 0;
      warp.hasSplit = false;
    }
  }

  /// Whether the block has met too often for a Stamp to tell the time.
  bool hasRunOut() const { return now == maxTime; }

  void joinBlock() { blockMet = tick(); }
  void joinWarp(uint32_t warp) { warps[warp].met = tick(); }

  void joinLanes(uint32_t number, uint32_t mask) {
    Warp &warp = warps[number];
    if (!std::exchange(warp.hasSplit, true))
      warp.seen = {};
    std::array<uint32_t, warpSize> joined{};
    uint32_t time = tick();
    for (uint32_t lane = 0; lane < warpSize; ++lane) {
      if (!(mask >> lane & 1))
        continue;
      for (uint32_t other = 0; other < warpSize; ++other)
        joined[other] = std::max(joined[other], warp.seen[lane][other]);
      joined[lane] = time;
    }
    for (uint32_t lane = 0; lane < warpSize; ++lane)
      if (mask >> lane & 1)
        warp.seen[lane] = joined;
  }

  Stamp stamp(uint32_t thread, uint32_t bytes, bool atomic) const {
    return {serial, thread, now, bytes, atomic};
  }

  /// Adds an access to a word's history, and gives one that it races with.
  /// Blocks before `firstRival` have finished with the word.
  Race record(History &history, Stamp access, bool writes,
              uint32_t firstRival) const {
    constexpr auto relaxed = std::memory_order_relaxed;
    auto isSettled = [&](Stamp earlier) {
      return earlier.serial < firstRival || precedes(earlier, access.thread);
    };
    auto conflicts = [&](Stamp earlier) {
      return !isSettled(earlier) && (earlier.bytes & access.bytes) &&
             !(earlier.atomic && access.atomic);
    };
    if (Stamp writer = history.writer.load(relaxed); conflicts(writer))
      return {writer, true};
    Stamp first = history.readers[0].load(relaxed);
    Stamp second = history.readers[1].load(relaxed);
    if (writes) {
      history.writer.store(access, relaxed);
      if (conflicts(first))
        return {first};
      return conflicts(second) ? Race{second} : Race{};
    }
    // Keep the two readers that a later writer is least likely to have met.
    if (isSettled(first))
      history.readers[0].store(access, relaxed);
    else if (isSettled(second) ||
             distance(first, access) > distance(first, second))
      history.readers[1].store(access, relaxed);
    return {};
  }

private:
  struct Warp {
    /// When all of its lanes last met.
    uint32_t met = 0;
    /// Whether only some lanes have ever met, so that `seen` is in use.
    bool hasSplit = false;
    /// A vector clock for each lane.
    std::array<std::array<uint32_t, warpSize>, warpSize> seen;
  };

  uint32_t tick() { return hasRunOut() ? now : ++now; }

  static int distance(Stamp one, Stamp other) {
    if (one.serial != other.serial)
      return 2;
    return one.thread / warpSize != other.thread / warpSize;
  }

  bool precedes(Stamp earlier, uint32_t thread) const {
    if (earlier.serial != serial)
      return false;
    uint32_t other = earlier.thread, time = earlier.time;
    if (other == thread || time < blockMet)
      return true;
    const Warp &warp = warps[thread / warpSize];
    return other / warpSize == thread / warpSize &&
           (time < warp.met ||
            (warp.hasSplit &&
             time < warp.seen[thread % warpSize][other % warpSize]));
  }

  uint32_t serial = 0, now = 0, blockMet = 0;
  std::array<Warp, maxThreads / warpSize> warps;
};

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_RACES_H
