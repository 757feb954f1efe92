//===- AllocationTest.cpp - Every allocation of the runtime may fail ------===//
//
// This program replaces the allocator, and runs Inputs/everything.tg as
// `trigon build` has compiled it.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "trigon/runtime/Forest.h"
#include "trigon/runtime/Graph.h"

#include <atomic>
#include <dlfcn.h>

using namespace trigon::test;

/// Counts down to the allocation that fails.
static std::atomic<int64_t> untilFailure = -1, liveBlocks = 0;

static void *obtain(size_t bytes, size_t alignment) {
  void *block = nullptr;
  if (untilFailure-- == 0 || posix_memalign(&block, alignment, bytes))
    throw std::bad_alloc();
  ++liveBlocks;
  return block;
}

static void discard(void *block) {
  liveBlocks -= block != nullptr;
  std::free(block);
}

void *operator new(size_t bytes) { return obtain(bytes, alignof(max_align_t)); }
void *operator new(size_t bytes, std::align_val_t alignment) {
  return obtain(bytes, static_cast<size_t>(alignment));
}
void *operator new(size_t bytes, const std::nothrow_t &) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc &) {
  return nullptr;
}
void operator delete(void *block) noexcept { discard(block); }
void operator delete(void *block, size_t) noexcept { discard(block); }
void operator delete(void *block, std::align_val_t) noexcept { discard(block); }
void operator delete(void *block, size_t, std::align_val_t) noexcept {
  discard(block);
}

/// The pool's storage. The pool tries twice, so both fail.
// NOLINTNEXTLINE(readability-identifier-naming): the C library's.
extern "C" void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  static thread_local bool hasJustFailed = false;
  void *block = nullptr;
  if (std::exchange(hasJustFailed, false))
    return nullptr;
  hasJustFailed = untilFailure-- == 0;
  return hasJustFailed || posix_memalign(&block, alignment, bytes) ? nullptr
                                                                   : block;
}

namespace {
/// Repeats `step` if the one failure is in it, to show that nothing is broken.
template <typename Step>
void insist(int64_t &errors, Step step) {
  if (TrigonStatus status = step(); status != TRIGON_OK) {
    ++errors;
    ASSERT_EQ(status, TRIGON_OUT_OF_MEMORY);
    ASSERT_EQ(step(), TRIGON_OK);
  }
}

TrigonStatus statusOf(const void *made) {
  return made ? TRIGON_OK : TRIGON_OUT_OF_MEMORY;
}

/// From making a context to destroying it. Gives the number of errors.
int64_t runJob(const TrigonFunction *function, const char *graphVariant,
               const char *forestVariant) {
  int64_t sources[] = {0, 1}, targets[] = {1, 2}, shape[] = {3, 2};
  TrigonEdges edges{3, 2, sources, targets, nullptr, TRIGON_NO_WEIGHTS, 1};
  TrigonNode nodes[] = {{1, 2, 0, 0, 0.5, 2},
                        {-1, -1, 0, 0, 0, 1, 0, 1, 1},
                        {-1, -1, 0, 0, 0, 1, 1, 1, 2}};
  int64_t treeOffsets[] = {0, 3}, roundOffsets[] = {0, 1}, output = 0;
  double leaves[] = {10, 20}, base = 0;
  TrigonModel model{2,       1,     1,      1,     2, treeOffsets, roundOffsets,
                    &output, nodes, leaves, &base, 1};
  float points[] = {0, 0, 1, 0, 2, 0};

  int64_t errors = 0;
  TrigonContext *context = nullptr;
  TrigonGraph *graph = nullptr;
  TrigonForest *forest = nullptr;
  TrigonValue result{};
  insist(errors, [&] { return statusOf(context = trigon_context_create(2)); });
  insist(errors, [&] { return trigon_graph_create(context, &edges, &graph); });
  insist(errors,
         [&] { return trigon_forest_create(context, &model, &forest); });
  TrigonValue arguments[] = {
      trigon_graph_value(graph),
      trigon_forest_value(forest),
      {{points, {TRIGON_DEVICE_CPU, 0}, 2, {TRIGON_FLOAT, 32, 1}, shape}}};
  insist(errors, [&] {
    trigon_context_force(context, "graph", graphVariant);
    trigon_context_force(context, "forest", forestVariant);
    return trigon_call(context, function, arguments, &result);
  });
  insist(errors, [&] { return statusOf(trigon_context_report(context)); });
  if (const auto *sums = static_cast<float *>(result.tensor.data)) {
    EXPECT_TRUE(sums[0] == 16 && sums[1] == 25 && sums[2] == 25);
    result.release(result.owner);
  }
  trigon_forest_destroy(forest);
  trigon_graph_destroy(graph);
  trigon_context_destroy(context);
  return errors;
}

TEST(Allocation, EachMayFail) {
  void *library = dlopen(TRIGON_EVERYTHING, RTLD_NOW);
  ASSERT_TRUE(library) << dlerror();
  const auto *function = static_cast<const TrigonFunction *>(
      dlsym(library, "trigon_function_everything"));
  for (auto [graph, forest] :
       {std::pair("csr", "walk"), {"frontier", "ranked"}}) {
    ASSERT_EQ(runJob(function, graph, forest), 0);
    int64_t allocations = 0, errors = 0;
    for (bool hasFailed = true; hasFailed; ++allocations) {
      int64_t before = liveBlocks;
      untilFailure = allocations;
      errors += runJob(function, graph, forest);
      hasFailed = untilFailure.exchange(-1) < 0;
      ASSERT_EQ(liveBlocks, before) << "allocation " << allocations;
    }
    // The others only keep something for later, or have a way round.
    EXPECT_GT(errors, allocations * 9 / 10);
    std::printf("%ld errors from %ld allocations\n", errors, allocations);
  }
}
} // namespace
