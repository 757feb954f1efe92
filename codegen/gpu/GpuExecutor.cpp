//===- GpuExecutor.cpp - The primitives on a GPU --------------------------===//

#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/primitives/Executor.h"

using namespace mlir;
using namespace trigon;
using cuda::Thread;

static_assert(kTeamSize == cuda::kWarpSize, "a team is a warp");

/// The lanes that hold the same `key` as this one.
static Val findPeers(const Val &key) {
  KernelBuilder &b = key.getBuilder();
  return b.intrinsic("llvm.nvvm.match.any.sync.i32", b.i32,
                     {b.typed(-1, b.i32), key.to(b.i32)});
}

namespace {
class GpuExecutor final : public Executor {
public:
  explicit GpuExecutor(KernelBuilder &b)
      : Executor(b, {.lanes = 1, .digitBits = 8, .keysPerDealer = 1024}) {}

  Array temporary(Type element, ArrayRef<Val> extents) override {
    Array array{cuda::allocate(b, element, extents), {}};
    for (const Val &extent : extents)
      array.extents.push_back(b.typed(extent, b.index));
    return array;
  }

  void forEach(StringRef name, const Val &count, const Val &cost,
               KernelBuilder::LoopBody body) override {
    cuda::launchEach(b, name, count, body);
  }

  void forEachByTeam(StringRef name, const Val &count, const Val &cost,
                     function_ref<void(Val, const Team &)> body) override {
    cuda::launchWarps(b, name, count, [&](const Thread &thread, Val item) {
      body(item, {.lane = thread.lane.to(b.i32),
                  .offset = thread.lane,
                  .loadsInFlight = 4,
                  .read = std::bind_front(&Thread::shuffle, &thread)});
    });
  }

  void forEachByDealer(StringRef name, const Val &count,
                       function_ref<void(Val, const Dealer &)> body) override;
  void histogram(const Array &labels, const Array &counts) override;
  void regroup(const Regrouping &arrays) override;
};
} // namespace

void GpuExecutor::forEachByDealer(
    StringRef name, const Val &count,
    function_ref<void(Val, const Dealer &)> body) {
  int64_t digits = int64_t{1} << getTuning().digitBits;
  cuda::launchWarps(b, name, count, [&](const Thread &thread, Val item) {
    Ptr counters = thread.shared(b.index, cuda::kBlockWarps * digits) +
                   thread.warp * digits;
    // The lowest of the lanes that share a digit moves its counter for all.
    auto take = [&](Val digit, Val isActive) {
      Val peers = findPeers(select(isActive, digit, -1));
      Val below = thread.countBelow(peers), first = counters[digit];
      thread.syncWarp();
      Val next = first + popCount(peers).toIndex();
      counters.store(digit, next, isActive & (below == 0));
      thread.syncWarp();
      return first + below;
    };
    body(item, {.thread = thread.lane,
                .threads = cuda::kWarpSize,
                .counters = counters,
                .take = take,
                .synchronize = [&] { thread.syncWarp(); }});
  });
}

void GpuExecutor::histogram(const Array &labels, const Array &counts) {
  // Few bins would be fought over, so each block counts them in a table of its
  // own. Integer atomics give the same sums in any order.
  constexpr int64_t kSharedBins = 4096, kLabelsPerBlock = 8192;
  Val count = labels.extents[0], bins = counts.extents[0];
  cuda::launchEach(b, "histogram_clear", bins,
                   [&](Val bin) { counts.data.store(bin, 0); });
  Val sharedBins = select(bins <= kSharedBins, bins, 0);
  Val blocks = ceilDiv(count, kLabelsPerBlock);
  cuda::launch(b, {"histogram", blocks}, [&](const Thread &thread) {
    Ptr table = thread.shared(b.i32, kSharedBins);
    b.forRange(thread.inBlock, sharedBins, thread.threads,
               [&](Val bin) { table.store(bin, 0); });
    thread.syncBlock();

    Val begin = thread.block * kLabelsPerBlock;
    Val end = min(begin + kLabelsPerBlock, count);
    b.forRange(begin + thread.inBlock, end, thread.threads, [&](Val row) {
      Val label = labels.data[row];
      b.ifThen(lessUnsigned(label, bins), [&] {
        b.ifThen(
            sharedBins > 0, [&] { table.atomicAdd(label, 1); },
            [&] { counts.data.atomicAdd(label, 1); });
      });
    });
    thread.syncBlock();

    b.forRange(thread.inBlock, sharedBins, thread.threads, [&](Val bin) {
      Val seen = table[bin];
      b.ifThen(seen != 0, [&] { counts.data.atomicAdd(bin, seen.to(b.i64)); });
    });
  });
}

void GpuExecutor::regroup(const Regrouping &arrays) {
  Val count = arrays.labels.extents[0], groups = arrays.sums.extents[0];
  Val width = product(b, ArrayRef(arrays.sums.extents).drop_front());
  Ptr sums = arrays.sums.data, counts = arrays.counts.data;
  Val size = groups * width;
  cuda::launchEach(b, "regroup_copy", max(size, groups), [&](Val at) {
    sums.store(at, arrays.oldSums.data.load(at, 1, at < size), at < size);
    counts.store(at, arrays.oldCounts.data.load(at, 1, at < groups),
                 at < groups);
  });

  // A warp compares 32 labels, and then moves each changed row together. The
  // sums are exact, so atomics give the same bits in any order.
  Val runs = ceilDiv(count, cuda::kWarpSize);
  cuda::launchWarps(b, "regroup", runs, [&](const Thread &thread, Val run) {
    Val first = run * cuda::kWarpSize, own = first + thread.lane;
    Val now = arrays.labels.data.load(own, 1, own < count);
    Val before = arrays.before.data.load(own, 1, own < count);
    auto ifGroup = [&](const Val &label, KernelBuilder::Body body) {
      b.ifThen(lessUnsigned(label, groups), body);
    };
    b.ifThen(now != before, [&] {
      ifGroup(before, [&] { counts.atomicAdd(before, -1); });
      ifGroup(now, [&] { counts.atomicAdd(now, 1); });
    });
    b.forEachBit(thread.ballot(now != before), [&](Val lane) {
      Val from = thread.shuffle(before, lane), to = thread.shuffle(now, lane);
      Ptr row = arrays.terms.data + (first + lane) * width;
      b.forRange(thread.lane, width, cuda::kWarpSize, [&](Val column) {
        Val term = row[column].to(sums.getElementType());
        ifGroup(from, [&] { sums.atomicAdd(from * width + column, 0 - term); });
        ifGroup(to, [&] { sums.atomicAdd(to * width + column, term); });
      });
    });
  });
}

std::unique_ptr<Executor> trigon::createGpuExecutor(KernelBuilder &b) {
  return std::make_unique<GpuExecutor>(b);
}
