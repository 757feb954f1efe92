//===- Pool.h - Storage that is reused --------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_POOL_H
#define TRIGON_RUNTIME_CORE_POOL_H

#include "trigon/runtime/core/Device.h"

#include <utility>
#include <vector>

namespace trigon::runtime {

class Pool;

/// Owns one array, and returns it to its pool from whichever thread drops it.
class Buffer {
public:
  Buffer() = default;
  Buffer(Buffer &&other) noexcept { *this = std::move(other); }
  Buffer &operator=(Buffer &&other) noexcept;
  ~Buffer();

  void *address() const { return array; }
  size_t size() const { return bytes; }

private:
  friend class Pool;
  std::shared_ptr<Pool> pool;
  void *array = nullptr;
  void *storage = nullptr;
  size_t bytes = 0, capacity = 0;
  uint64_t call = 0;
};

/// Keeps freed storage by size class, so that a steady loop or a repeated call
/// asks the system for nothing.
class Pool : public std::enable_shared_from_this<Pool> {
public:
  struct Usage {
    int64_t systemAllocations = 0;
    size_t bytes = 0;
    size_t peakBytes = 0;
  };

  explicit Pool(std::shared_ptr<Memory> memory) : memory(std::move(memory)) {}

  Buffer allocate(size_t bytes);

  void beginCall();
  /// Frees what has long been idle, and what is too much to keep.
  Usage endCall();
  /// Frees all idle storage, and keeps none from now on.
  void close();

private:
  friend class Buffer;
  struct Idle {
    void *storage;
    size_t capacity;
    uint64_t lastCall;
  };

  void *reuse(size_t capacity);
  void recycle(const Buffer &buffer) noexcept;
  void trim(size_t keptBytes) noexcept;

  std::shared_ptr<Memory> memory;
  /// Oldest first.
  std::vector<Idle> idle;
  size_t idleBytes = 0;
  uint64_t call = 0;
  Usage usage;
  bool inCall = false;
  bool closed = false;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_POOL_H
