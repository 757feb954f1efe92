//===- Pool.cpp - Storage that is reused ----------------------------------===//

#include "trigon/runtime/core/Pool.h"

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/Fork.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

namespace trigon::runtime {

constexpr size_t hugePageBytes = size_t{2} << 20;
/// No machine has this much, and rounding it up cannot overflow.
constexpr size_t absurdBytes = size_t{1} << 56;
constexpr size_t maxIdleBytes = size_t{1} << 30;
constexpr size_t maxIdleBlocks = 512;
constexpr uint64_t maxIdleCalls = 16;

static size_t roundUp(size_t bytes, size_t step) {
  return (bytes + step - 1) / step * step;
}

/// There are eight classes between one power of two and the next.
static size_t sizeClass(size_t bytes) {
  size_t step = bytes > hugePageBytes / 2 ? hugePageBytes : TRIGON_ALIGNMENT;
  return roundUp(std::max<size_t>(bytes, 1),
                 std::max(step, std::bit_floor(bytes) / 8));
}

namespace {
class HostMemory final : public Memory {
public:
  void *allocate(size_t bytes) override {
    if (bytes < hugePageBytes)
      return std::aligned_alloc(TRIGON_ALIGNMENT, bytes);
    // The kernel may promise more than exists, and kill whoever touches it.
    if (bytes / getpagesize() > static_cast<size_t>(sysconf(_SC_PHYS_PAGES)))
      return nullptr;
    size_t mapped = bytes + hugePageBytes;
    void *base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
      return nullptr;
    size_t head = -reinterpret_cast<uintptr_t>(base) % hugePageBytes;
    char *start = static_cast<char *>(base) + head;
    if (head)
      munmap(base, head);
    munmap(start + bytes, hugePageBytes - head);
    madvise(start, bytes, MADV_HUGEPAGE);
    return start;
  }

  void free(void *storage, size_t bytes) noexcept override {
    if (bytes < hugePageBytes)
      std::free(storage);
    else
      munmap(storage, bytes);
  }
};
} // namespace

std::shared_ptr<Memory> hostMemory() { return std::make_shared<HostMemory>(); }

Buffer &Buffer::operator=(Buffer &&other) noexcept {
  std::swap(pool, other.pool);
  std::swap(array, other.array);
  std::swap(storage, other.storage);
  std::swap(bytes, other.bytes);
  std::swap(capacity, other.capacity);
  std::swap(call, other.call);
  return *this;
}

Buffer::~Buffer() {
  if (pool)
    pool->recycle(*this);
}

void *Pool::reuse(size_t capacity) {
  std::lock_guard lock(processMutex());
  auto newest =
      std::ranges::find(idle.rbegin(), idle.rend(), capacity, &Idle::capacity);
  if (newest == idle.rend())
    return nullptr;
  void *storage = newest->storage;
  idle.erase(std::next(newest).base());
  idleBytes -= capacity;
  return storage;
}

Buffer Pool::allocate(size_t bytes) {
  Buffer buffer;
  bool fresh = false;
  if (bytes < absurdBytes) {
    buffer.capacity = sizeClass(bytes);
    buffer.storage = reuse(buffer.capacity);
    fresh = !buffer.storage;
    if (fresh)
      buffer.storage = memory->allocate(buffer.capacity);
    if (!buffer.storage) {
      trim(0);
      buffer.storage = memory->allocate(buffer.capacity);
    }
  }
  if (!buffer.storage)
    fail(TRIGON_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes,
         " bytes", memory->explainShortage());
  buffer.pool = shared_from_this();
  buffer.bytes = bytes;
  {
    std::lock_guard lock(processMutex());
    buffer.call = call;
    usage.systemAllocations += fresh;
    usage.bytes += buffer.capacity;
    usage.peakBytes = std::max(usage.peakBytes, usage.bytes);
  }
  buffer.array = memory->expose(buffer.storage, bytes);
  return buffer;
}

void Pool::recycle(const Buffer &buffer) noexcept {
  if (buffer.array)
    memory->withdraw(buffer.array);
  size_t keptBytes = 0;
  try {
    std::lock_guard lock(processMutex());
    if (buffer.call == call)
      usage.bytes -= buffer.capacity;
    idle.push_back({buffer.storage, buffer.capacity, call});
    idleBytes += buffer.capacity;
    // A running loop may need again as much as it has ever held.
    if (!closed)
      keptBytes = std::max(maxIdleBytes, inCall ? usage.peakBytes : 0);
  } catch (const std::bad_alloc &) {
    memory->free(buffer.storage, buffer.capacity);
  }
  trim(keptBytes);
}

void Pool::trim(size_t keptBytes) noexcept {
  std::unique_lock lock(processMutex());
  while (!idle.empty() &&
         (idleBytes > keptBytes || idle.size() > maxIdleBlocks ||
          call - idle.front().lastCall > maxIdleCalls)) {
    Idle oldest = idle.front();
    idle.erase(idle.begin());
    idleBytes -= oldest.capacity;
    lock.unlock();
    memory->free(oldest.storage, oldest.capacity);
    lock.lock();
  }
}

void Pool::beginCall() {
  std::lock_guard lock(processMutex());
  ++call;
  usage = {};
  inCall = true;
}

Pool::Usage Pool::endCall() {
  trim(maxIdleBytes);
  std::lock_guard lock(processMutex());
  inCall = false;
  return usage;
}

void Pool::close() {
  {
    std::lock_guard lock(processMutex());
    closed = true;
  }
  trim(0);
}

} // namespace trigon::runtime
