//===- MergeSort.cpp - A stable sort by any comparator --------------------===//
//
// Bottom up, between two buffers of records. A thread first sorts a block that
// fits its cache. Longer merges are cut into even pieces along the merge path
// of Odeh, Green, Mwassi, Shmueli and Birk (2012).
//
// No step trusts the comparator to be an ordering: each moves every record of
// its input to its output exactly once, whatever the answers are.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/sort/Comparator.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

namespace {
/// Consecutive records of a buffer, as offsets in bytes.
struct Run {
  Val begin, end;
};

class MergeSort {
public:
  MergeSort(KernelBuilder &b, SortOp op)
      : b(b), order(b, op), size(order.getRecordBytes()),
        blockRecords(static_cast<int64_t>(llvm::bit_floor<uint64_t>(
            std::max<int64_t>(kBlockBytes / size, 2)))),
        input(b.array(op.getInput())), result(b.array(op.getOuts())),
        length(input.extents.back()),
        rows(product(b, ArrayRef(input.extents).drop_back())),
        blocks(ceilDiv(length, blockRecords)) {}

  void emit();

private:
  void copy(const Ptr &target, const Ptr &source) {
    target.as(b.i64).store(0, source.as(b.i64).load(0, size / 8));
  }
  void merge(const Ptr &source, const Run &left, const Run &right,
             const Ptr &target);
  Ptr sortBlock(const Val &row, const Val &first, const Val &count,
                const Ptr &scratch);
  void cutMerges(const Ptr &source, const Val &width, const Ptr &cuts);
  void mergeLevel(const Ptr &source, const Val &width, const Ptr &cuts,
                  const Ptr &target);
  void writeResults(const Val &row, const Val &first, const Val &count,
                    const Ptr &records);
  /// Runs `body` on each block of each row, in parallel.
  void forEachBlock(
      const Val &count, const Val &scratchBytes,
      function_ref<void(Val row, Val first, Val records, Ptr scratch)> body);

  KernelBuilder &b;
  Comparator order;
  int64_t size, blockRecords;
  Array input, result;
  Val length, rows, blocks;
};
} // namespace

/// The two ends are merged at once and without branches, since each step waits
/// for the one before it.
void MergeSort::merge(const Ptr &source, const Run &left, const Run &right,
                      const Ptr &target) {
  Var l = b.var(left.begin), r = b.var(right.begin);
  Var lEnd = b.var(left.end), rEnd = b.var(right.end);
  auto takeFirst = [&](const Val &place) {
    Ptr ofLeft = source + l, ofRight = source + r;
    Val takesRight = order.precedes(ofRight, ofLeft);
    copy(target + place, source + select(takesRight, r, l));
    Val step = takesRight.toIndex() * size;
    r += step;
    l += size - step;
  };

  Val leftBytes = left.end - left.begin, rightBytes = right.end - right.begin;
  Val total = leftBytes + rightBytes;
  Var done = b.var(min(leftBytes, rightBytes));
  b.forRange(0, done, size, [&](Val place) {
    takeFirst(place);
    Val lLast = lEnd - size, rLast = rEnd - size;
    Ptr ofLeft = source + lLast, ofRight = source + rLast;
    Val takesLeft = order.precedes(ofRight, ofLeft);
    copy(target + (total - size - place),
         source + select(takesLeft, lLast, rLast));
    Val step = takesLeft.toIndex() * size;
    lEnd = lEnd - step;
    rEnd = rLast + step;
  });
  // Only under a false ordering can both ends take the same record.
  b.ifRarely((l > lEnd) | (r > rEnd), [&] {
    l = left.begin;
    r = right.begin;
    lEnd = left.end;
    rEnd = right.end;
    done = 0;
  });

  b.whileLoop([&] { return (l < lEnd) & (r < rEnd); },
              [&] {
                takeFirst(done);
                done += size;
              });
  Val hasLeft = l < lEnd, rest = select(hasLeft, l, r);
  b.forRange(0, select(hasLeft, lEnd, rEnd) - rest, size,
             [&](Val at) { copy(target + (done + at), source + (rest + at)); });
}

/// Gives the place of the sorted records, in one half of `scratch`.
Ptr MergeSort::sortBlock(const Val &row, const Val &first, const Val &count,
                         const Ptr &scratch) {
  b.forRange(0, count, [&](Val at) {
    order.makeRecord(scratch + at * size, input.row(row)[first + at],
                     first + at);
  });
  Val bytes = count * size;
  Var width = b.var(size), from = b.var(0);
  b.whileLoop([&] { return width < bytes; },
              [&] {
                Val to = bytes - from;
                b.forRange(0, bytes, 2 * width, [&](Val begin) {
                  Val middle = min(begin + width, bytes);
                  Val end = min(middle + width, bytes);
                  merge(scratch + from, {begin, middle}, {middle, end},
                        scratch + (to + begin));
                });
                from = to;
                width = 2 * width;
              });
  return scratch + from;
}

/// For each block of the output, how many records of its merge's left run lie
/// in it or before it.
void MergeSort::cutMerges(const Ptr &source, const Val &width,
                          const Ptr &cuts) {
  Val merges = ceilDiv(length, 2 * width);
  b.parallelFor(rows * merges, [&](Val task) {
    Val row = task / merges, begin = (task - row * merges) * 2 * width;
    Val middle = min(begin + width, length), end = min(middle + width, length);
    Ptr records = source + row * length * size;
    Var before = b.var(0);
    b.forRange(begin, end, blockRecords, [&](Val first) {
      Val count = min(end - first, blockRecords), taken = first + count - begin;
      // Each search starts from the last cut, so that the cuts never cross.
      Var low = b.var(max(before, taken - (end - middle)));
      Var high = b.var(min(before + count, middle - begin));
      b.whileLoop([&] { return low < high; },
                  [&] {
                    Val probe = (low + high) >> 1;
                    Ptr ofLeft = records + (begin + probe) * size;
                    Ptr ofRight = records + (middle + taken - probe - 1) * size;
                    Val isPast = order.precedes(ofRight, ofLeft);
                    high = select(isPast, probe, high);
                    low = select(isPast, low, probe + 1);
                  });
      before = low;
      cuts.store(row * blocks + first / blockRecords, low);
    });
  });
}

void MergeSort::mergeLevel(const Ptr &source, const Val &width, const Ptr &cuts,
                           const Ptr &target) {
  forEachBlock(rows * blocks, 0, [&](Val row, Val first, Val count, Ptr) {
    Val begin = first & -(2 * width), middle = min(begin + width, length);
    Val block = row * blocks + first / blockRecords;
    Val before = cuts.load(block - 1, 1, first != begin), after = cuts[block];
    Val taken = first - begin, start = row * length * size;
    Run left{(begin + before) * size, (begin + after) * size};
    Run right{(middle + taken - before) * size,
              (middle + taken + count - after) * size};
    merge(source + start, left, right, target + (start + first * size));
  });
}

void MergeSort::writeResults(const Val &row, const Val &first, const Val &count,
                             const Ptr &records) {
  Ptr target = result.row(row) + first;
  b.forRange(0, count, [&](Val at) {
    target.store(at, order.getResult(records + at * size));
  });
}

void MergeSort::forEachBlock(const Val &count, const Val &scratchBytes,
                             function_ref<void(Val, Val, Val, Ptr)> body) {
  Val share = ceilDiv(kTaskSteps / 32, length + 1);
  b.parallelFor(
      ceilDiv(count, share), scratchBytes, [&](Val task, Ptr scratch) {
        Val begin = task * share;
        b.forRange(begin, min(begin + share, count), [&](Val block) {
          Val row = block / blocks;
          Val first = (block - row * blocks) * blockRecords;
          body(row, first, min(length - first, blockRecords), scratch);
        });
      });
}

void MergeSort::emit() {
  Val isLong = blocks > 1;
  Val bytes = select(isLong, rows * length * size, 0);
  Ptr buffers = b.temporary(b.i8, {2, bytes}).data;
  Val longBlocks = select(isLong, rows * blocks, 0);
  Ptr cuts = b.temporary(b.index, {longBlocks}).data;

  Val scratchBytes = min(length, blockRecords) * (2 * size);
  forEachBlock(rows * blocks, scratchBytes,
               [&](Val row, Val first, Val count, Ptr scratch) {
                 Ptr sorted = sortBlock(row, first, count, scratch);
                 Ptr target = buffers + (row * length + first) * size;
                 b.ifThen(
                     isLong,
                     [&] {
                       b.forRange(0, count * size, size, [&](Val at) {
                         copy(target + at, sorted + at);
                       });
                     },
                     [&] { writeResults(row, first, count, sorted); });
               });

  Var width = b.var(blockRecords), from = b.var(0);
  b.whileLoop([&] { return width < length; },
              [&] {
                Val now = width, to = bytes - from;
                Ptr source = buffers + from;
                cutMerges(source, now, cuts);
                mergeLevel(source, now, cuts, buffers + to);
                from = to;
                width = 2 * now;
              });
  Ptr sorted = buffers + from;
  forEachBlock(longBlocks, 0, [&](Val row, Val first, Val count, Ptr) {
    writeResults(row, first, count, sorted + (row * length + first) * size);
  });
}

void cpu::emitMergeSort(KernelBuilder &b, SortOp op) {
  MergeSort(b, op).emit();
}
