//===- Workers.cpp - The threads of parallel loops ------------------------===//

#include "trigon/runtime/core/Workers.h"

#include "trigon/runtime/core/Fork.h"

#include <algorithm>
#include <map>
#include <pthreadpool.h>
#include <sched.h>
#include <thread>

// ThreadSanitizer cannot see into pthreadpool, so it is told of the order that
// the library keeps.
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
static void noteAcquire(void *address) { __tsan_acquire(address); }
static void noteRelease(void *address) { __tsan_release(address); }
#else
static void noteAcquire(void *) {}
static void noteRelease(void *) {}
#endif

namespace trigon::runtime {

constexpr int64_t maxThreads = 1024;

namespace {
struct Handover {
  const std::function<void(int64_t)> *work;
  char start, end;
};
} // namespace

static int64_t usableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

std::shared_ptr<Workers> Workers::get(int64_t threads) {
  threads = std::min(threads > 0 ? threads : usableCores(), maxThreads);
  std::lock_guard lock(processMutex());
  static std::map<int64_t, std::weak_ptr<Workers>> byCount;
  std::shared_ptr<Workers> workers = byCount[threads].lock();
  if (!workers)
    byCount[threads] = workers = std::make_shared<Workers>(threads);
  return workers;
}

Workers::~Workers() {
  if (pool && poolGeneration == forkGeneration())
    pthreadpool_destroy(pool);
}

bool Workers::acquire() {
  uint64_t generation = forkGeneration();
  if (user.exchange(generation + 1, std::memory_order_acquire) ==
      generation + 1)
    return false;
  // Destroying a parent's pool would wait for threads that are not here.
  if (poolGeneration != generation) {
    pool = nullptr;
    spinning = false;
    poolGeneration = generation;
  }
  return true;
}

void Workers::run(int64_t jobs, const std::function<void(int64_t)> &work) {
  if (jobs <= 1 || threads == 1 || !acquire()) {
    for (int64_t job = 0; job < jobs; ++job)
      work(job);
    return;
  }
  // Threads inherit their floating-point mode, which in a call is the default.
  if (!pool)
    pool = pthreadpool_create(threads);
  // With more threads than cores, one that spins keeps another from its work.
  static const int64_t cores = usableCores();
  spinning = threads <= cores;
  Handover handover{&work};
  noteRelease(&handover.start);
  pthreadpool_parallelize_1d(
      pool,
      [](void *erased, size_t job) {
        auto *given = static_cast<Handover *>(erased);
        noteAcquire(&given->start);
        (*given->work)(static_cast<int64_t>(job));
        noteRelease(&given->end);
      },
      &handover, jobs, spinning ? 0 : PTHREADPOOL_FLAG_YIELD_WORKERS);
  noteAcquire(&handover.end);
  release();
}

void Workers::rest() {
  if (!acquire())
    return;
  if (spinning)
    pthreadpool_parallelize_1d(
        pool, [](void *, size_t) {}, nullptr, threads,
        PTHREADPOOL_FLAG_YIELD_WORKERS);
  spinning = false;
  release();
}

} // namespace trigon::runtime
