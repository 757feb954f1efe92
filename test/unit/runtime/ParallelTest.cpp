//===- ParallelTest.cpp - Parallel loops ----------------------------------===//

#include "Harness.h"

#include <atomic>
#include <cfenv>
#include <latch>
#include <limits>
#include <thread>
#include <unistd.h>
#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

using namespace trigon::test;

namespace {

using Task = std::function<void(int64_t task, void *scratch)>;

int32_t forEach(TrigonContext *context, int64_t tasks, Task task) {
  return trigon_rt_parallel_for(
      context, tasks, sizeof(int64_t),
      [](void *task, int64_t number, void *scratch) {
        (*static_cast<Task *>(task))(number, scratch);
      },
      &task);
}

TrigonStatus runTasks(Harness &f, int64_t tasks, const Task &task) {
  return f.call([&](TrigonContext *context, int64_t *) {
    return forEach(context, tasks, task);
  });
}

/// Ends only if that many threads run at once.
TrigonStatus runTogether(Harness &f, int64_t threads, const Task &task) {
  std::latch everyone(threads);
  return runTasks(f, threads, [&](int64_t number, void *scratch) {
    *static_cast<int64_t *>(scratch) = number;
    everyone.arrive_and_wait();
    task(number, scratch);
  });
}

TEST(Parallel, RunsEachTaskOnce) {
  for (int64_t threads : {1, 2, 7}) {
    Harness f(threads);
    for (int64_t tasks : {0, 1, 5, 10007}) {
      std::vector<int> runs(tasks);
      EXPECT_EQ(
          runTasks(f, tasks, [&](int64_t task, void *) { ++runs.at(task); }),
          TRIGON_OK);
      EXPECT_EQ(runs, std::vector<int>(tasks, 1));
    }
  }
}

TEST(Parallel, GivesEachWorkerItsOwnScratch) {
  Harness f(5);
  runTogether(f, 5, [](int64_t task, void *scratch) {
    EXPECT_EQ(std::bit_cast<uintptr_t>(scratch) % TRIGON_ALIGNMENT, 0U);
    EXPECT_EQ(*static_cast<int64_t *>(scratch), task);
  });
}

TEST(Parallel, RunsInlineWhenNestedOrWhenThePoolIsBusy) {
  Harness f, other;
  std::atomic<int> runs = 0;
  runTogether(f, 2, [&](int64_t number, void *) {
    Task inner = [&, self = std::this_thread::get_id()](int64_t, void *) {
      runs += std::this_thread::get_id() == self;
    };
    if (number == 0)
      forEach(f.context.get(), 100, inner);
    else
      runTasks(other, 100, inner);
  });
  EXPECT_EQ(runs, 200);
}

TEST(Parallel, StopsWhenCancelledOrAtAFault) {
  Harness f(1);
  int runs = 0;
  EXPECT_EQ(runTasks(f, 10000,
                     [&](int64_t, void *) {
                       ++runs;
                       trigon_context_cancel(f.context.get());
                     }),
            TRIGON_CANCELLED);
  EXPECT_EQ(runTasks(f, 10000,
                     [&](int64_t, void *) {
                       ++runs;
                       const char *message = "index {} of {}";
                       *trigon_rt_record(f.context.get()) = {
                           std::bit_cast<int64_t>(message), {7, 3}};
                     }),
            TRIGON_FAULT);
  EXPECT_EQ(f.error(), "index 7 of 3");
  EXPECT_EQ(runs, 2);
}

TEST(Parallel, UsesTheDefaultFloatingPointMode) {
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
  Harness f(3);
  runTogether(f, 3, [](int64_t, void *) {
    volatile float tiny = std::numeric_limits<float>::denorm_min();
    EXPECT_EQ(std::bit_cast<int32_t>(tiny + tiny), 2);
    EXPECT_EQ(1 + tiny, 1);
  });
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(FE_DFL_ENV);
}

TEST(Parallel, SurvivesFork) {
  Harness f;
  Task nothing = [](int64_t, void *) {};
  runTogether(f, 2, nothing);
  auto child = [&] {
    alarm(20);
    TrigonStatus status = runTogether(f, 2, nothing);
    f.context.reset();
    _exit(status);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(TRIGON_OK), "");
}

} // namespace
