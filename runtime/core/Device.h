//===- Device.h - Memory, and the GPUs that own some ------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_DEVICE_H
#define TRIGON_RUNTIME_CORE_DEVICE_H

#include "trigon/runtime/Abi.h"

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace trigon::runtime {

/// Where a pool gets its storage.
class Memory {
public:
  virtual ~Memory() = default;

  /// Null if there is not that much.
  virtual void *allocate(size_t bytes) = 0;
  virtual void free(void *storage, size_t bytes) noexcept = 0;
  /// The end of the message of an allocation that has failed.
  virtual const char *explainShortage() const { return ""; }

  /// Starts the life of an array in `storage`, and gives the array's address.
  /// These two let the simulator see through the pool's rounding and reuse.
  virtual void *expose(void *storage, size_t bytes) { return storage; }
  virtual void withdraw(void *address) noexcept {}
};

using Counters = std::map<std::string, int64_t>;

/// A GPU, real or simulated. Work runs in the order in which it was queued.
/// Errors are thrown as Failure.
class Device : public Memory {
public:
  virtual void beginCall(void *stream) = 0;
  /// `host` may be reused as soon as this returns.
  virtual void upload(void *device, const void *host, size_t bytes) = 0;
  /// Waits for the copy, and so for all earlier work.
  virtual void download(void *host, const void *device, size_t bytes) = 0;
  virtual void copy(void *to, const void *from, size_t bytes) = 0;
  virtual void launch(const TrigonKernel &kernel, int64_t blocks,
                      int64_t threads, void **arguments) = 0;
  virtual void synchronize() = 0;
  virtual int64_t multiprocessors() = 0;

  /// CUDA's number for this device.
  virtual int32_t ordinal() const { return 0; }
  /// What the device has measured since `beginCall`.
  virtual Counters counters() const { return {}; }
  /// Waits for all work, and gives the time in nanoseconds.
  virtual double readClock() {
    synchronize();
    return std::chrono::duration<double, std::nano>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  TrigonVerdict tensorVerdict = TRIGON_UNTESTED;
  /// By TrigonRate.
  std::array<double, 3> rates = {};
};

std::shared_ptr<Memory> hostMemory();

/// The number of the calling thread's current CUDA device, or else zero.
int32_t currentCudaDevice();
std::shared_ptr<Device> openCudaDevice(int32_t ordinal);

/// What the simulator borrows from its context.
struct SimulatorHost {
  int64_t workers;
  /// Calls `work` with each number below `count`, in parallel if it can.
  std::function<void(int64_t count, const std::function<void(int64_t)> &work)>
      run;
  const std::atomic<bool> *cancelled;
};

} // namespace trigon::runtime

/// The one entry of libTrigonSimulator.so, which the core loads on demand.
extern "C" [[gnu::visibility("default")]] trigon::runtime::Device *
trigon_simulator_create(const trigon::runtime::SimulatorHost *host);

#endif // TRIGON_RUNTIME_CORE_DEVICE_H
