//===- Context.h - The state behind the C interface -------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_CONTEXT_H
#define TRIGON_RUNTIME_CORE_CONTEXT_H

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/Pool.h"
#include "trigon/runtime/core/Progress.h"
#include "trigon/runtime/core/Report.h"
#include "trigon/runtime/core/Workers.h"

#include <chrono>
#include <mutex>
#include <span>

namespace trigon::runtime {

/// The memory of one target, and its GPU if it has one.
struct Place {
  std::shared_ptr<Pool> pool;
  std::shared_ptr<Device> device;
};

/// An array that compiled code allocated, or else an object that it holds.
struct CountedArray {
  Buffer buffer;
  std::shared_ptr<const void> object;
  int64_t references = 1;
};

/// The state of a running call. Dropping it frees all that the call held.
struct Call {
  const TrigonFunction *function = nullptr;
  Place place;
  /// Copies of arguments, which compiled code borrows as it would those.
  std::vector<Buffer> staged;
  /// Few are alive at once and the newest die first, so a list beats a map.
  std::vector<CountedArray> arrays;
  /// Copies on the device of arrays that the host keeps.
  std::map<std::shared_ptr<Buffer>, Buffer> uploaded;
  TrigonRecord hostRecord = {};
  Buffer deviceRecord;
  /// Whether a parallel loop is running, so that another is nested in it.
  bool isInLoop = false;

  /// Null for a borrowed array.
  CountedArray *find(const void *address);
};

/// The size of an array; fails if it is negative or overflows.
size_t arrayBytes(size_t elementBytes, std::span<const int64_t> extents);

/// Puts the values in a message's `{}` places.
std::string formatMessage(std::string_view message,
                          std::span<const int64_t> values);

} // namespace trigon::runtime

struct TrigonContext {
  using Failure = trigon::runtime::Failure;
  using Place = trigon::runtime::Place;
  using Signature = trigon::runtime::Signature;
  using TargetKind = trigon::runtime::TargetKind;

  explicit TrigonContext(int64_t threads);
  ~TrigonContext();

  std::shared_ptr<const Signature> signatureOf(const char *description);
  /// Opens the target's device on first use.
  Place placeFor(TargetKind target, int32_t ordinal);

  /// Runs a unit, which is compiled first if its slot is empty.
  void runUnit(int64_t site, int64_t unit, int64_t *frame);
  /// Waits for the device, and fails if a kernel has recorded a fault.
  void checkRecord();
  void checkCancelled() const;

  /// Runs `work`, and turns what it throws into the call's error and status.
  template <typename Work>
  TrigonStatus guard(Work &&work) noexcept {
    try {
      work();
      return TRIGON_OK;
    } catch (Failure &failure) {
      return setError(std::move(failure));
    } catch (const std::bad_alloc &) {
      return setError({TRIGON_OUT_OF_MEMORY, "out of memory"});
    } catch (const std::length_error &) {
      return setError({TRIGON_OUT_OF_MEMORY, "out of memory"});
    }
  }

  /// Runs a setter, which has no status: if it fails, the next call does.
  template <typename Setter>
  void configure(Setter &&setter) noexcept {
    try {
      setter();
    } catch (const std::bad_alloc &) {
      hasLostSetting = true;
    }
  }

  std::shared_ptr<trigon::runtime::Workers> workers;
  std::shared_ptr<trigon::runtime::Pool> hostPool;
  trigon::runtime::Choices forced;
  std::vector<int64_t> settings;
  /// When compiled code last read one of those.
  std::chrono::steady_clock::time_point settingTime;
  void *stream = nullptr;
  bool isLending = false, hasLostSetting = false;
  std::atomic<bool> cancelled = false;
  trigon::runtime::Progress progress;

  /// Guards `call`, `report` and `error` against the tasks of a parallel loop.
  std::mutex mutex;
  trigon::runtime::Call *call = nullptr;
  trigon::runtime::Report report;
  Failure error;
  /// Whether `error` is set, for tasks that do not hold the mutex.
  std::atomic<bool> failed = false;
  std::string reportText;

private:
  /// The first error of a call stands.
  TrigonStatus setError(Failure failure);

  /// Most recently used last.
  std::vector<std::shared_ptr<const Signature>> signatures;
  std::map<std::pair<TargetKind, int32_t>, Place> devices;
};

#endif // TRIGON_RUNTIME_CORE_CONTEXT_H
