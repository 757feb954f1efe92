//===- Simulator.cpp - The device behind the cuda-sim target --------------===//

#include "trigon/runtime/simulator/Multiprocessor.h"

#include <bit>
#include <cstdlib>
#include <cstring>

namespace trigon::simulator {
namespace {

/// Runs each launch to its end at once, with blocks spread over host threads.
class Simulator final : public runtime::Device {
public:
  explicit Simulator(runtime::SimulatorHost host)
      : host(std::move(host)),
        processors(std::min(this->host.workers, maxHostThreads)) {}

  void *allocate(size_t bytes) override {
    return GlobalMemory::allocate(bytes);
  }
  void free(void *storage, size_t) noexcept override {
    GlobalMemory::free(storage);
  }
  void *expose(void *storage, size_t bytes) override {
    return memory.expose(storage, bytes);
  }
  void withdraw(void *address) noexcept override { memory.withdraw(address); }

  void beginCall(void *) override {
    longestWarps = 0;
    for (auto &processor : processors)
      if (processor)
        processor->traffic.reset();
  }

  void upload(void *device, const void *from, size_t bytes) override {
    if (bytes != 0)
      std::memcpy(resolve(device, bytes, "write"), from, bytes);
  }
  void download(void *to, const void *device, size_t bytes) override {
    if (bytes != 0)
      std::memcpy(to, resolve(device, bytes, "read"), bytes);
  }
  void copy(void *to, const void *from, size_t bytes) override {
    if (bytes != 0)
      upload(to, resolve(from, bytes, "read"), bytes);
  }

  void launch(const TrigonKernel &kernel, int64_t blocks, int64_t threads,
              void **arguments) override;
  void synchronize() override {}

  /// Fixed, so that launches and counters are the same on every host.
  int64_t multiprocessors() override { return 4; }

  runtime::Counters counters() const override {
    runtime::Counters counters;
    Traffic().addTo(counters);
    counters["longest_warp_requests"] = longestWarps;
    for (const auto &processor : processors)
      if (processor)
        processor->traffic.addTo(counters);
    return counters;
  }

  /// Nominal, so that what is chosen by it is the same on every host.
  double readClock() override {
    runtime::Counters sofar = counters();
    return static_cast<double>(sofar["global_sectors"] +
                               sofar["shared_requests"] +
                               sofar["shared_bank_conflicts"]);
  }

private:
  /// Each may map two thousand regions, and Linux gives a process 65530.
  static constexpr int64_t maxHostThreads = 8;

  char *resolve(const void *device, size_t bytes, const char *action) const {
    auto address = std::bit_cast<uint64_t>(device);
    char *data = memory.resolve(address, bytes);
    if (!data)
      runtime::fail(TRIGON_DEVICE_ERROR, "in a copy: ",
                    memory.describeStray(address, bytes, action));
    return data;
  }

  runtime::SimulatorHost host;
  bool hasFaultyTensorCores = std::getenv("TRIGON_SIMULATE_FAULTY_MMA");
  GlobalMemory memory;
  std::vector<std::unique_ptr<Multiprocessor>> processors;
  uint32_t nextSerial = 1;
  /// The global requests of the busiest warp, summed over the launches.
  int64_t longestWarps = 0;
};

void Simulator::launch(const TrigonKernel &kernel, int64_t blocks,
                       int64_t threads, void **arguments) {
  if (blocks > maxSerial - nextSerial)
    runtime::fail(TRIGON_DEVICE_ERROR, "kernel '", kernel.name,
                  "': one context can simulate at most ", maxSerial, " blocks");
  Launch launch{kernel,
                arguments,
                static_cast<uint32_t>(blocks),
                static_cast<uint32_t>(threads),
                nextSerial,
                memory,
                *host.cancelled,
                hasFaultyTensorCores};
  nextSerial += blocks;

  int64_t workers = std::min<int64_t>(blocks, std::ssize(processors));
  for (auto &processor : std::span(processors).first(workers))
    if (!processor)
      processor = std::make_unique<Multiprocessor>();

  // Blocks start in order, so one that waits for an earlier one will go on.
  std::atomic<uint32_t> nextBlock = 0;
  std::string defect;
  host.run(workers, [&](int64_t worker) {
    for (uint32_t block; !launch.stopped && !launch.cancelled &&
                         (block = nextBlock++) < launch.blocks;) {
      std::string found = processors[worker]->run(launch, block);
      if (!found.empty() && !launch.stopped.exchange(true))
        defect = std::move(found);
    }
  });
  int64_t longest = 0;
  for (auto &processor : std::span(processors).first(workers))
    longest = std::max(longest, std::exchange(processor->longestWarp, 0));
  longestWarps += longest;
  if (!defect.empty())
    runtime::fail(TRIGON_DEVICE_ERROR, defect);
  if (launch.cancelled)
    runtime::fail(TRIGON_CANCELLED, "the call was cancelled");
}

} // namespace
} // namespace trigon::simulator

trigon::runtime::Device *
trigon_simulator_create(const trigon::runtime::SimulatorHost *host) {
  return new trigon::simulator::Simulator(*host);
}
