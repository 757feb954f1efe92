//===- CpuExecutor.cpp - The primitives on a CPU --------------------------===//

#include "trigon/codegen/primitives/Primitives.h"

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
struct Range {
  /// One of `parts` even parts of the numbers below `count`.
  static Range part(const Val &number, const Val &parts, const Val &count) {
    Val share = ceilDiv(count, parts);
    Val begin = min(number * share, count);
    return {begin, min(begin + share, count)};
  }

  Val begin, end;
};

class CpuExecutor final : public Executor {
public:
  // 2048 counters fit in the first level of cache.
  explicit CpuExecutor(KernelBuilder &b)
      : Executor(b,
                 {.lanes = 32, .digitBits = 11, .keysPerDealer = kTaskCost}) {}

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

  void histogram(const Array &labels, const Array &counts) override {
    tally(labels, counts, nullptr);
  }
  void sumByLabel(const Array &terms, const Array &labels,
                  const Array &sums) override;
  void regroup(const Regrouping &arrays) override;

private:
  /// Adds each row of `terms`, or else one, to the row of a table that its
  /// label names. That reads the terms once, and in order.
  void tally(const Array &labels, const Array &sums, const Array *terms);
  /// Visits, in order, the rows of one range whose label lies in another.
  void forEachLabelled(const Array &labels, const Range &rows,
                       const Range &groups,
                       function_ref<void(Val row, Val label)> body);
  void addRow(const Ptr &total, const Ptr &terms, const Val &width,
              bool subtracts = false);
};
} // namespace

void CpuExecutor::forEachLabelled(const Array &labels, const Range &rows,
                                  const Range &groups,
                                  function_ref<void(Val, Val)> body) {
  // A branch on each label could not be predicted.
  constexpr int64_t kLabels = 64;
  b.forRange(rows.begin, rows.end, kLabels, [&](Val first) {
    Val mask = b.firstLanes(rows.end - first, kLabels);
    Val offsets = labels.data.load(first, kLabels, mask) - groups.begin;
    Val isOurs = mask & lessUnsigned(offsets, groups.end - groups.begin);
    b.forEachBit(maskBits(isOurs), [&](Val lane) {
      Val row = first + lane;
      body(row, labels.data[row].toIndex());
    });
  });
}

void CpuExecutor::addRow(const Ptr &total, const Ptr &terms, const Val &width,
                         bool subtracts) {
  constexpr int64_t kTermsAhead = 512;
  auto add = [&](Val at, int64_t lanes) {
    terms.prefetch(at + kTermsAhead, /*level=*/2);
    Val term = terms.load(at, lanes).to(total.getElementType());
    Val sum = total.load(at, lanes);
    total.store(at, subtracts ? sum - term : sum + term);
  };
  // No masks: a load would wait for the masked store of the row before it.
  constexpr int64_t kLanes = 8;
  Val whole = width & -kLanes;
  b.forRange(0, whole, kLanes, [&](Val at) { add(at, kLanes); });
  for (int64_t lanes = kLanes / 2; lanes > 0; lanes /= 2)
    b.ifThen((width & lanes) != 0, [&] { add(width & (-2 * lanes), lanes); });
}

void CpuExecutor::tally(const Array &labels, const Array &sums,
                        const Array *terms) {
  // Each run of rows has a table, and enough rows to pay for it. The shape
  // alone decides that. Spare threads share a table by its groups, which leaves
  // the order of the additions as it is.
  constexpr int64_t kRowsPerGroup = 32, kMostTables = 64;
  Val count = labels.extents[0], groups = sums.extents[0];
  Val width = product(b, ArrayRef(sums.extents).drop_front());
  Val tasks = max(count * width / kTaskCost, 1);
  Val affordable = max(count / max(groups, 1) / kRowsPerGroup, 1);
  Val runs = min(min(tasks, affordable), kMostTables);
  Val stripes = ceilDiv(min(tasks, b.workers()), runs);

  int64_t lanes = getTuning().lanes;
  Val size = groups * width;
  Type wide = getAccumulatorType(b, sums.getElementType());
  Array tables = temporary(wide, {runs, roundUp(size, lanes)});
  b.parallelFor(runs * stripes, [&](Val task) {
    SmallVector<Val> at = delinearize(task, {runs, stripes});
    Range ours = Range::part(at[1], stripes, groups);
    Ptr table = tables.row(at[0]);
    b.forRange(ours.begin * width, ours.end * width,
               [&](Val entry) { table.store(entry, 0); });
    forEachLabelled(
        labels, Range::part(at[0], runs, count), ours, [&](Val row, Val label) {
          if (terms)
            addRow(table + label * width, terms->data + row * width, width);
          else
            table.store(label, table[label] + 1);
        });
  });

  forEach("merge", ceilDiv(size, lanes), runs * lanes, [&](Val item) {
    Val first = item * lanes, mask = b.firstLanes(size - first, lanes);
    Var total = b.var(0, KernelBuilder::lanesOf(wide, lanes));
    b.forRange(0, runs, [&](Val run) {
      total += tables.row(run).load(first, lanes, mask);
    });
    sums.data.store(first, total.get().to(sums.getElementType()), mask);
  });
}

void CpuExecutor::sumByLabel(const Array &terms, const Array &labels,
                             const Array &sums) {
  // Sorting pays once the rows are wide, and a table outgrows the cache.
  constexpr int64_t kWideRow = 32, kCachedEntries = 1 << 17;
  if (terms.getRank() == 1)
    return tally(labels, sums, &terms);
  Val isWide = sums.extents[1] >= kWideRow;
  b.ifThen(
      isWide & (product(b, sums.extents) > kCachedEntries),
      [&] { Executor::sumByLabel(terms, labels, sums); },
      [&] { tally(labels, sums, &terms); });
}

void CpuExecutor::regroup(const Regrouping &arrays) {
  constexpr int64_t kLabels = 64, kLeastRows = 4096;
  Val count = arrays.labels.extents[0], groups = arrays.sums.extents[0];
  Val width = product(b, ArrayRef(arrays.sums.extents).drop_front());
  Val words = ceilDiv(count, kLabels);
  Ptr changed = temporary(b.i64, {words}).data;
  forEach("changes", words, 2 * kLabels, [&](Val word) {
    Val first = word * kLabels, mask = b.firstLanes(count - first, kLabels);
    Val now = arrays.labels.data.load(first, kLabels, mask);
    Val before = arrays.before.data.load(first, kLabels, mask);
    changed.store(word, maskBits(now != before));
  });

  // Each thread owns some of the groups.
  Val stripes = min(ceilDiv(count + 1, kLeastRows), b.workers());
  b.parallelFor(stripes, [&](Val stripe) {
    Range ours = Range::part(stripe, stripes, groups);
    Ptr sums = arrays.sums.data, counts = arrays.counts.data;
    int64_t lanes = getTuning().lanes;
    b.forVectors(
        ours.begin * width, ours.end * width, lanes, [&](Val at, Val mask) {
          sums.store(at, arrays.oldSums.data.load(at, lanes, mask), mask);
        });
    b.forRange(ours.begin, ours.end, [&](Val group) {
      counts.store(group, arrays.oldCounts.data[group]);
    });
    auto move = [&](Val row, const Array &labels, bool leaves) {
      Val group = labels.data[row].toIndex();
      b.ifThen(lessUnsigned(group - ours.begin, ours.end - ours.begin), [&] {
        addRow(sums + group * width, arrays.terms.data + row * width, width,
               leaves);
        counts.store(group, counts[group] + (leaves ? -1 : 1));
      });
    };
    b.forRange(0, words, [&](Val word) {
      b.forEachBit(changed[word], [&](Val bit) {
        move(word * kLabels + bit, arrays.before, /*leaves=*/true);
        move(word * kLabels + bit, arrays.labels, /*leaves=*/false);
      });
    });
  });
}

std::unique_ptr<Executor> trigon::createCpuExecutor(KernelBuilder &b) {
  return std::make_unique<CpuExecutor>(b);
}
