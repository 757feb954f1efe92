//===- Workers.h - The threads of parallel loops ----------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_WORKERS_H
#define TRIGON_RUNTIME_CORE_WORKERS_H

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

struct pthreadpool;

namespace trigon::runtime {

/// A thread pool, shared by all contexts that ask for the same count. Its
/// threads start on first use, and again after a fork.
class Workers {
public:
  /// Zero means every core that the process may use.
  static std::shared_ptr<Workers> get(int64_t threads);

  explicit Workers(int64_t threads) : threads(threads) {}
  Workers(const Workers &) = delete;
  ~Workers();

  int64_t count() const { return threads; }

  /// Calls `work` with each number below `jobs`: on this thread alone if there
  /// is one job or the pool is in use, as it is in a nested loop.
  void run(int64_t jobs, const std::function<void(int64_t)> &work);

  /// Threads spin between the loops of a call; this puts them to sleep.
  void rest();

private:
  bool acquire();
  void release() { user.store(0, std::memory_order_release); }

  int64_t threads;
  pthreadpool *pool = nullptr;
  uint64_t poolGeneration = 0;
  /// One more than the fork generation of the thread that is using the pool,
  /// so that a user left behind in the parent does not count.
  std::atomic<uint64_t> user = 0;
  bool spinning = false;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_WORKERS_H
