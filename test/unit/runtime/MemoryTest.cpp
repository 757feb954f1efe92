//===- MemoryTest.cpp - The pool ------------------------------------------===//

#include "Harness.h"

#include <thread>

using namespace trigon::test;

namespace {

TEST(Memory, ASteadyLoopAndARepeatedCallAskTheSystemForNothing) {
  auto loop = [](TrigonContext *context, int64_t *) {
    int32_t *previous = allocate(context, 100000);
    for (int turn = 0; turn < 100; ++turn)
      trigon_rt_release(context,
                        std::exchange(previous, allocate(context, 100000)));
    trigon_rt_release(context, previous);
    return 0;
  };
  Harness f;
  f.call(loop);
  EXPECT_EQ(f.counter("system_allocations"), 2);
  EXPECT_NEAR(f.counter("peak_bytes"), 850000, 50000);
  f.call(loop);
  EXPECT_EQ(f.counter("system_allocations"), 0);
}

TEST(Memory, AnArrayLivesUntilItsLastRelease) {
  Harness().call([](TrigonContext *context, int64_t *) {
    int32_t *array = allocate(context, 10);
    trigon_rt_retain(context, array);
    trigon_rt_release(context, array);
    EXPECT_NE(allocate(context, 10), array);
    trigon_rt_release(context, array);
    EXPECT_EQ(allocate(context, 10), array);
    return 0;
  });
}

TEST(Memory, IsAligned) {
  Harness().call([](TrigonContext *context, int64_t *) {
    int32_t *empty = allocate(context, 0);
    EXPECT_NE(empty, nullptr);
    EXPECT_EQ(std::bit_cast<uintptr_t>(empty) % TRIGON_ALIGNMENT, 0U);
    EXPECT_EQ(std::bit_cast<uintptr_t>(allocate(context, 1 << 20)) % (2 << 20),
              0U);
    return 0;
  });
}

TEST(Memory, AFailedCallGivesAllBackAndIdleStorageIsFreed) {
  auto leak = [](TrigonContext *context, int64_t *) {
    allocate(context, 1000);
    trigon_rt_fail(context, "no", 0, 0, 0);
    return 1;
  };
  Harness f;
  f.call(leak);
  f.call(leak);
  EXPECT_EQ(f.counter("system_allocations"), 0);
  for (int call = 0; call < 20; ++call)
    f.call(doNothing);
  f.call(leak);
  EXPECT_EQ(f.counter("system_allocations"), 1);
}

TEST(Memory, AbsurdSizesAreErrors) {
  for (const char *target : {"cpu", "cuda-sim"}) {
    Harness f;
    f.target = target;
    auto request = [&](std::vector<int64_t> extents) {
      return f.call([&](TrigonContext *context, int64_t *) {
        return !trigon_rt_allocate(context, 4, std::ssize(extents),
                                   extents.data());
      });
    };
    EXPECT_EQ(request({1000000, 100000000}), TRIGON_OUT_OF_MEMORY);
    EXPECT_THAT(f.error(), HasSubstr("400000000000000 bytes"));
    EXPECT_EQ(request({INT64_MAX, 3}), TRIGON_OUT_OF_MEMORY);
    EXPECT_THAT(f.error(), HasSubstr("9223372036854775807 x 3 x 4 bytes"));
    EXPECT_EQ(request({-1}), TRIGON_FAULT);
    EXPECT_EQ(request({INT64_MAX, INT64_MAX, 0}), TRIGON_OK);
  }
}

TEST(Memory, AResultOutlivesItsContextOnAnotherThread) {
  Harness f;
  f.resultTypes = Harness::vector;
  f.call([](TrigonContext *context, int64_t *frame) {
    give(frame, allocate(context, 1 << 20), 1 << 20);
    arrayAt(frame[0])[5] = 5;
    return 0;
  });
  f.context.reset();
  std::jthread([&] {
    EXPECT_EQ(f.result()[5], 5);
    f.releaseResults();
  }).join();
}

} // namespace
