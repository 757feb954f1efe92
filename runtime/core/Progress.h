//===- Progress.h - How far a call is ---------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_PROGRESS_H
#define TRIGON_RUNTIME_CORE_PROGRESS_H

#include "trigon/runtime/Runtime.h"

#include <algorithm>
#include <atomic>

namespace trigon::runtime {

/// The calling thread writes it, and any other may read it. It has its own
/// cache line, away from the flags that the workers poll.
class alignas(TRIGON_ALIGNMENT) Progress {
public:
  void reset() {
    beginStage(0);
    stage.store(0, kRelaxed);
  }
  void beginStage(int64_t tasks) {
    reach(0);
    total.store(tasks, kRelaxed);
    stage.store(stage.load(kRelaxed) + 1, kRelaxed);
  }
  void reach(int64_t task) { done.store(task, kRelaxed); }

  TrigonProgress read() const {
    int64_t tasks = total.load(kRelaxed);
    return {stage.load(kRelaxed), std::min(done.load(kRelaxed), tasks), tasks};
  }

private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;
  std::atomic<int64_t> stage = 0, done = 0, total = 0;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_PROGRESS_H
