//===- GlobalMemory.h - The simulated device's arrays -----------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_SIMULATOR_GLOBALMEMORY_H
#define TRIGON_RUNTIME_SIMULATOR_GLOBALMEMORY_H

#include "trigon/runtime/simulator/Races.h"

#include <cstddef>
#include <string>
#include <vector>

namespace trigon::simulator {

/// Fills memory that nothing has written: large and negative in every type.
constexpr int garbage = 0xCD;

/// A device address is the number of an array and an offset from it. It is no
/// host address, so the host cannot use it, and it always says which array an
/// access was meant for.
class GlobalMemory {
public:
  struct Array {
    char *data = nullptr;
    /// One for each word; null if the array is too large to watch for races.
    History *histories = nullptr;
    int64_t size = 0;
  };

  static void *allocate(size_t bytes);
  static void free(void *storage);
  void *expose(void *storage, size_t bytes);
  void withdraw(const void *address);

  /// The array that an address belongs to, freed or not; null if there is none.
  const Array *arrayOf(uint64_t address) const {
    uint64_t number = (address >> offsetBits) - firstNumber;
    return number < arrays.size() ? &arrays[number] : nullptr;
  }

  static int64_t offsetOf(uint64_t address) {
    return static_cast<int64_t>(address % (2 * bias)) - bias;
  }

  /// The host address of a range, or null if it is not within a live array.
  char *resolve(uint64_t address, uint64_t bytes) const {
    const Array *array = arrayOf(address);
    int64_t offset = offsetOf(address);
    if (!array || !array->data || !isWithin(offset, bytes, array->size))
      return nullptr;
    return array->data + offset;
  }

  /// Why `resolve` gave null.
  std::string describeStray(uint64_t address, uint64_t bytes,
                            const char *action) const;

  static bool isWithin(int64_t offset, uint64_t bytes, int64_t size) {
    return offset >= 0 && offset <= size &&
           std::cmp_less_equal(bytes, size - offset);
  }

private:
  static constexpr int offsetBits = 40;
  static constexpr int64_t bias = int64_t{1} << (offsetBits - 1);
  /// Sets address bits 55 and 56, which no process's address has.
  static constexpr uint64_t firstNumber = 0x18000, maxArrays = 0x8000;

  std::vector<Array> arrays;
  /// Numbers go round, so that a freed one stays freed for a long time.
  size_t nextNumber = 0;
};

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_GLOBALMEMORY_H
