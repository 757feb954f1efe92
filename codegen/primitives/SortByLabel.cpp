//===- SortByLabel.cpp - A stable sort of rows by label -------------------===//
//
// Each pass is a counting sort by one digit, from the lowest:
//
//   for each chunk:  table[digit, chunk] = how many of its entries have `digit`
//   scan the table
//   for each chunk:  deal its entries the positions that follow those sums
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/primitives/Primitives.h"
#include "trigon/dialect/ir/TrigonOps.h"

using namespace mlir;
using namespace trigon;

Val Grouping::getRow(const Val &position) const {
  return entries[position] & ((1 << rowBits) - 1);
}

Val Grouping::getLabel(const Val &position) const {
  return entries[position] >> rowBits;
}

/// The bits that hold every number up to `largest`, and at least one.
static Val getBitsFor(const Val &largest) {
  return 64 -
         countLeadingZeros(largest.to(largest.getBuilder().i64) | 1).toIndex();
}

namespace {
/// One counting sort.
struct DigitPass {
  void emit(Executor &executor, const Ptr &sorted) const;
  /// Gives each entry of a chunk the next value of its digit's counter.
  void
  deal(const Dealer &dealer, const Val &chunk,
       function_ref<void(Val entry, Val position, Val isActive)> use) const;

  Val count, chunkLength;
  /// The entry at a position, unless the mask is false.
  function_ref<Val(Val position, Val mask)> load;
  Val shift, digits;
};
} // namespace

void DigitPass::deal(const Dealer &dealer, const Val &chunk,
                     function_ref<void(Val, Val, Val)> use) const {
  Val begin = chunk * chunkLength, end = min(begin + chunkLength, count);
  dealer.synchronize();
  chunk.getBuilder().forRange(begin, end, dealer.threads, [&](Val first) {
    Val at = first + dealer.thread;
    Val isActive = dealer.threads == 1 ? Val() : at < end;
    Val entry = load(at, isActive);
    Val position = dealer.take((entry >> shift) & (digits - 1), isActive);
    if (use)
      use(entry, position, isActive);
  });
}

void DigitPass::emit(Executor &executor, const Ptr &sorted) const {
  KernelBuilder &b = executor.getBuilder();
  Val chunks = ceilDiv(count, chunkLength);
  Array table = executor.temporary(b.index, {digits * chunks});
  auto forDigits = [&](const Dealer &dealer, KernelBuilder::LoopBody body) {
    b.forRange(dealer.thread, digits, dealer.threads, body);
  };

  executor.forEachByDealer(
      "digit_count", chunks, [&](Val chunk, const Dealer &dealer) {
        forDigits(dealer, [&](Val digit) { dealer.counters.store(digit, 0); });
        deal(dealer, chunk, nullptr);
        forDigits(dealer, [&](Val digit) {
          table.data.store(digit * chunks + chunk, dealer.counters[digit]);
        });
      });
  scan(executor, table, table);
  executor.forEachByDealer(
      "digit_scatter", chunks, [&](Val chunk, const Dealer &dealer) {
        forDigits(dealer, [&](Val digit) {
          Val at = digit * chunks + chunk;
          dealer.counters.store(digit, table.data.load(at - 1, 1, at > 0));
        });
        deal(dealer, chunk, [&](Val entry, Val position, Val isActive) {
          sorted.store(position, entry, isActive);
        });
      });
}

/// Searches for where each group starts, so that empty groups cost no more.
static void findOffsets(Executor &executor, const Grouping &grouping,
                        const Val &count, const Val &groups) {
  KernelBuilder &b = executor.getBuilder();
  executor.forEach(
      "group_offsets", groups + 1, grouping.rowBits, [&](Val group) {
        Var first = b.var(0), span = b.var(count + 1);
        b.whileLoop([&] { return span > 1; },
                    [&] {
                      Val half = span >> 1, probe = first + half;
                      Val isPast = grouping.getLabel(probe - 1) < group;
                      first = select(isPast, probe, first);
                      span = span - half;
                    });
        grouping.offsets.store(group, first);
      });
}

Grouping trigon::sortByLabel(Executor &executor, const Array &labels,
                             const Val &groups) {
  KernelBuilder &b = executor.getBuilder();
  const Executor::Tuning &tuning = executor.getTuning();
  Val count = labels.extents.front();
  Val rowBits = getBitsFor(count), labelBits = getBitsFor(groups);
  b.create<CheckOp>((rowBits + labelBits < 64).get(),
                    "{} rows in {} groups are too many: their two numbers must "
                    "fit in 63 bits together",
                    ValueRange{count.get(), groups.get()});
  Val passes = ceilDiv(labelBits, tuning.digitBits);
  Val digitBits = ceilDiv(labelBits, passes);

  // Passes alternate between two buffers, and the first reads the labels.
  Array buffers = executor.temporary(b.index, {min(passes, 2), count});
  b.forRange(0, passes, [&](Val pass) {
    Val isFirst = pass == 0;
    Ptr source(select(isFirst, labels.data.getAddress(),
                      buffers.row(~pass & 1).getAddress()),
               b.index);
    auto load = [&](Val position, Val mask) {
      Val word = source.load(position, 1, mask);
      Val label = select(lessUnsigned(word, groups), word, groups);
      return select(isFirst, (label << rowBits) | position, word);
    };
    DigitPass{count, tuning.keysPerDealer, load, rowBits + pass * digitBits,
              1 << digitBits}
        .emit(executor, buffers.row(pass & 1));
  });

  Grouping grouping{executor.temporary(b.index, {groups + 1}).data,
                    buffers.row(~passes & 1), rowBits};
  findOffsets(executor, grouping, count, groups);
  return grouping;
}
