//===- Multiprocessor.h - Runs one block at a time, on fibers ---*- C++ -*-===//

#ifndef TRIGON_RUNTIME_SIMULATOR_MULTIPROCESSOR_H
#define TRIGON_RUNTIME_SIMULATOR_MULTIPROCESSOR_H

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/simulator/GlobalMemory.h"
#include "trigon/runtime/simulator/Hooks.h"
#include "trigon/runtime/simulator/Traffic.h"

#include <boost/context/detail/fcontext.hpp>
#include <span>

namespace trigon::simulator {

/// What the blocks of one launch share.
struct Launch {
  const TrigonKernel &kernel;
  void **arguments;
  uint32_t blocks, threads;
  /// The serial number of block 0.
  uint32_t firstSerial;
  const GlobalMemory &memory;
  const std::atomic<bool> &cancelled;
  bool hasFaultyTensorCores;
  /// Set at the first defect, since other blocks may wait for the broken one.
  std::atomic<bool> stopped = false;
  /// Fences order accesses in ways that the race check does not follow.
  std::atomic<bool> fenced = false;
};

class Multiprocessor {
public:
  Multiprocessor();
  Multiprocessor(const Multiprocessor &) = delete;
  ~Multiprocessor();

  /// Gives the block's first defect, or an empty string.
  std::string run(Launch &launch, uint32_t block);

  Traffic traffic;
  /// The most global requests that any warp has made since this was cleared.
  int64_t longestWarp = 0;

private:
  /// Plain contexts, because a thread with a defect is dropped where it stands,
  /// and a kernel's frames cannot be unwound.
  using Context = boost::context::detail::fcontext_t;
  enum class State : uint8_t { Ready, Waiting, Exited };

  /// An asynchronous copy on its way to shared memory.
  struct Copy {
    int64_t offset;
    std::array<char, 16> bytes;
  };

  struct Thread : SimulatedThread {
    Multiprocessor *owner = nullptr;
    Context context = nullptr;
    char *stack = nullptr;
    State state = State::Exited;
    /// Where it waits, and with what.
    Meeting meeting = Meeting::BlockBarrier;
    uint32_t site = 0, mask = 0, value = 0, lane = 0, clamp = 0;
    Fragments *fragments = nullptr;
    uint64_t result = 0;
    std::vector<Copy> copies;

    /// Whether it waits for the same thing as `other`.
    bool meets(const Thread &other) const;
  };

  // On the scheduler's stack (Multiprocessor.cpp).
  void start(Thread &thread, uint32_t number, uint32_t block);
  bool advanceWarp(std::span<Thread> warp);
  bool completeMeeting(std::span<Thread> warp, const Thread &first);
  void completeProduct(std::span<Thread> warp) const;
  bool completeBarrier(std::span<Thread> block);
  static uint64_t resultOf(std::span<const Thread> warp, const Thread &thread);
  static std::string describe(const Thread &thread);

  // On a thread's stack (Hooks.cpp).
  static SimulatedThread hooks();
  static void threadMain(boost::context::detail::transfer_t from);
  void suspend();
  void *access(Thread &thread, uint64_t address, uint64_t bytes,
               uint32_t alignment, uint32_t flags, uint32_t site);
  void startCopy(Thread &thread, uint64_t to, uint64_t from, uint32_t site);
  void awaitCopies(Thread &thread);
  void watch(Thread &thread, History *histories, int64_t offset, uint64_t bytes,
             uint32_t flags, bool shared);
  void noteRace(Thread &thread, Race race, int64_t offset, bool writes,
                bool shared);

  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] void note(const Thread &thread, Parts... parts) {
    defect = runtime::concat("kernel '", launch->kernel.name, "', block ",
                             thread.block, ", thread ", thread.thread, ": ",
                             parts...);
  }
  /// Leaves the running thread for good, once its defect is noted.
  /// As `[[noreturn]]`, it would make ASan search a stack that it does not
  /// know.
  void abandon() { suspend(); }

  static constexpr size_t maxSharedBytes = 48 << 10, maxLocalBytes = 512 << 10;
  static constexpr size_t stackBytes = 2 * maxLocalBytes;
  /// A lane makes way after this many accesses: it may be waiting for another.
  static constexpr int accessesPerTurn = 1024;

  Launch *launch = nullptr;
  std::string defect;
  Context scheduler = nullptr;
  int accessesLeft = 0;
  bool fenced = false;
  std::vector<Thread> threads;
  /// The global requests of each warp of the block.
  std::vector<int64_t> warpRequests;
  Clock clock;
  alignas(16) std::array<char, maxSharedBytes> shared;
  std::vector<History> sharedHistories;
};

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_MULTIPROCESSOR_H
