//===- CpuExecutor.cpp - The primitives on a CPU --------------------------===//

#include "trigon/codegen/primitives/Executor.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace trigon;

/// The elements that make a task worth waking a thread for.
constexpr int64_t kTaskCost = 32768;

static Val readLanes(Val value, Val source) {
  if (!source.isVector())
    return value.lane(source);
  DenseIntElementsAttr lanes;
  if (!matchPattern(source.get(), m_Constant(&lanes)))
    llvm_unreachable("a team's shuffle is a constant");
  return shuffleLanes(value, value,
                      llvm::to_vector_of<int64_t>(lanes.getValues<int32_t>()));
}

namespace {
class CpuExecutor final : public Executor {
public:
  // 2048 counters fit in the first level of cache.
  explicit CpuExecutor(KernelBuilder &b)
      : Executor(b,
                 {.lanes = 16, .digitBits = 11, .keysPerDealer = kTaskCost}) {}

  Array temporary(Type element, ArrayRef<Val> extents) override {
    return b.temporary(element, extents);
  }

  void forEach(StringRef name, const Val &count, const Val &cost,
               KernelBuilder::LoopBody body) override {
    Val share = ceilDiv(kTaskCost, max(b.typed(cost, b.index), 1));
    b.parallelFor(ceilDiv(count, share), [&](Val task) {
      Val begin = task * share;
      b.forRange(begin, min(begin + share, count), body);
    });
  }

  void forEachByTeam(StringRef name, const Val &count, const Val &cost,
                     function_ref<void(Val, const Team &)> body) override {
    forEach(name, count, cost, [&](Val item) {
      body(item, {.lane = b.iota(b.i32, kTeamSize),
                  .offset = 0,
                  .loadsInFlight = 1,
                  .read = readLanes});
    });
  }

  void forEachByDealer(StringRef name, const Val &count,
                       function_ref<void(Val, const Dealer &)> body) override {
    int64_t bytes = getStorageBytes(b.index) << getTuning().digitBits;
    b.parallelFor(count, bytes, [&](Val item, Ptr scratch) {
      Ptr counters = scratch.as(b.index);
      auto take = [&](Val digit, Val) {
        Val position = counters[digit];
        counters.store(digit, position + 1);
        return position;
      };
      body(item, {.thread = 0,
                  .threads = 1,
                  .counters = counters,
                  .take = take,
                  .synchronize = [] {}});
    });
  }

  void histogram(const Array &labels, const Array &counts) override;
};
} // namespace

void CpuExecutor::histogram(const Array &labels, const Array &counts) {
  // Each task has a table of its own, and enough labels to pay for it. The
  // first counts straight into the result.
  Val count = labels.extents[0], bins = counts.extents[0];
  Val tasks = max(min(count / max(bins, kTaskCost), b.workers()), 1);
  Val share = ceilDiv(count, tasks);
  Array others = temporary(b.i64, {tasks - 1, roundUp(bins, 8)});
  b.parallelFor(tasks, [&](Val task) {
    Ptr table(select(task == 0, counts.data.getAddress(),
                     others.row(task - 1).getAddress()),
              b.i64);
    b.forRange(0, bins, [&](Val bin) { table.store(bin, 0); });
    Val begin = task * share;
    b.forRange(begin, min(begin + share, count), [&](Val row) {
      Val label = labels.data[row];
      b.ifThen(lessUnsigned(label, bins),
               [&] { table.store(label, table[label] + 1); });
    });
  });
  forEach("histogram_merge", select(tasks > 1, bins, 0), tasks, [&](Val bin) {
    Var total = b.var(counts.data[bin]);
    b.forRange(0, tasks - 1, [&](Val task) { total += others.row(task)[bin]; });
    counts.data.store(bin, total);
  });
}

std::unique_ptr<Executor> trigon::createCpuExecutor(KernelBuilder &b) {
  return std::make_unique<CpuExecutor>(b);
}
