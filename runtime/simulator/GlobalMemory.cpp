//===- GlobalMemory.cpp - The simulated device's arrays -------------------===//

#include "trigon/runtime/simulator/GlobalMemory.h"

#include "trigon/runtime/core/Failure.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace trigon::simulator {

using runtime::concat;

/// Histories take six times the memory that they watch.
constexpr size_t maxWatchedBytes = size_t{64} << 20;

namespace {
/// Starts a piece of storage; the data and the histories follow.
struct alignas(std::max_align_t) Header {
  History *histories;
};
} // namespace

void *GlobalMemory::allocate(size_t bytes) {
  if (bytes >= bias ||
      bytes / getpagesize() > static_cast<size_t>(sysconf(_SC_PHYS_PAGES)))
    return nullptr;
  size_t words = bytes <= maxWatchedBytes ? bytes / wordBytes : 0;
  auto *header = static_cast<Header *>(
      std::calloc(sizeof(Header) + bytes + (words * sizeof(History)), 1));
  if (header && words != 0)
    header->histories = reinterpret_cast<History *>(
        reinterpret_cast<char *>(header + 1) + bytes);
  return header;
}

void GlobalMemory::free(void *storage) { std::free(storage); }

void *GlobalMemory::expose(void *storage, size_t bytes) {
  for (size_t tries = 0; tries < maxArrays; ++tries) {
    size_t number = nextNumber++ % maxArrays;
    if (number == arrays.size())
      arrays.emplace_back();
    if (arrays[number].data)
      continue;
    auto *header = static_cast<Header *>(storage);
    arrays[number] = {reinterpret_cast<char *>(header + 1), header->histories,
                      static_cast<int64_t>(bytes)};
    std::memset(arrays[number].data, garbage, bytes);
    return std::bit_cast<void *>((firstNumber + number) << offsetBits | bias);
  }
  runtime::fail(TRIGON_OUT_OF_MEMORY, "the simulator holds at most ", maxArrays,
                " arrays at once");
}

void GlobalMemory::withdraw(const void *address) {
  arrays[arrayOf(std::bit_cast<uint64_t>(address)) - arrays.data()].data =
      nullptr;
}

std::string GlobalMemory::describeStray(uint64_t address, uint64_t bytes,
                                        const char *action) const {
  const Array *array = arrayOf(address);
  if (!array)
    return concat("stray ", action, " of ", bytes, " bytes at 0x", std::hex,
                  address, ", which is not device memory");
  return concat(array->data ? "out-of-bounds " : "stray ", action, " of ",
                bytes, " bytes at offset ", offsetOf(address), " of a ",
                array->data ? "" : "freed ", "global array of ", array->size,
                " bytes");
}

} // namespace trigon::simulator
