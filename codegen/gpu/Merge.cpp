//===- Merge.cpp - The best entries of sorted runs ------------------------===//
//
// A merge sort that forgets what falls beyond the first k. Each entry has a
// thread, which finds its place by a binary search in each neighbouring run, so
// the last pass is as parallel as the first.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Merge.h"
#include "trigon/codegen/gpu/Device.h"

using namespace mlir;

namespace trigon::cuda {

/// The runs that one pass joins. More take fewer launches, but more searches.
constexpr int64_t kFanIn = 8;

List List::allocate(KernelBuilder &b, Type element, ArrayRef<Val> extents) {
  return {cuda::allocate(b, element, extents),
          cuda::allocate(b, b.i64, extents)};
}

List List::select(const Val &condition, const List &ifTrue,
                  const List &ifFalse) {
  auto pick = [&](const Ptr &lhs, const Ptr &rhs) -> Ptr {
    return {trigon::select(condition, lhs.getAddress(), rhs.getAddress()),
            lhs.getElementType()};
  };
  return {pick(ifTrue.values, ifFalse.values),
          pick(ifTrue.indices, ifFalse.indices)};
}

static Val precedes(Direction direction, const Candidate &lhs,
                    const Candidate &rhs) {
  Val wins = isBetter(direction, lhs, rhs);
  wins = wins | (rhs.index < 0);
  return wins & (lhs.index >= 0);
}

/// How many of a run's first `count` entries go before `entry`.
static Val countAhead(KernelBuilder &b, Direction direction, const List &run,
                      const Val &count, const Val &winsTies,
                      const Candidate &entry) {
  Var low = b.var(0), high = b.var(count);
  b.whileLoop([&] { return low < high; },
              [&] {
                Val middle = (low + high) >> 1;
                Candidate other = run[middle];
                Val beats = precedes(direction, other, entry);
                Val loses = precedes(direction, entry, other);
                Val isAhead = select(winsTies, !loses, beats);
                low = select(isAhead, middle + 1, low);
                high = select(isAhead, high, middle);
              });
  return low;
}

static void mergeOnce(KernelBuilder &b, Direction direction, const Runs &from,
                      const Runs &to) {
  launchEach(b, "merge", from.rows * from.length, [&](Val position) {
    Val row = position / from.length, offset = position - row * from.length;
    List entries = from.entries + row * from.length;
    Candidate entry = entries[offset];
    Val ownRun = offset / from.run, group = ownRun / kFanIn;
    Var rank = b.var(offset - ownRun * from.run);
    b.forRange(0, kFanIn, [&](Val member) {
      Val run = group * kFanIn + member, first = run * from.run;
      // An entry that has fallen out of the first k searches no further.
      Val count = min(from.length - first, from.run);
      count = min(count, to.run - rank);
      b.ifThen(run != ownRun, [&] {
        rank += countAhead(b, direction, entries + first, count, run < ownRun,
                           entry);
      });
    });
    b.ifThen(rank < to.run, [&] {
      List merged = to.entries + row * to.length;
      (merged + group * to.run).store(rank, entry);
    });
  });
}

void mergeRuns(KernelBuilder &b, Direction direction, const Runs &runs,
               const Val &k, const List &result) {
  Val needsSpare = runs.run * kFanIn < runs.length;
  List spare = List::allocate(b, result.values.getElementType(),
                              {runs.rows, select(needsSpare, runs.length, 0)});
  Var length = b.var(runs.length), run = b.var(runs.run);
  Var isInSpare = b.var(0, b.i1);
  b.whileLoop([&] { return run < length; },
              [&] {
                Runs from{List::select(isInSpare, spare, runs.entries),
                          runs.rows, length, run};
                List free = List::select(isInSpare, runs.entries, spare);
                Val group = from.run * kFanIn, kept = min(group, k);
                Val whole = from.length / group * kept;
                Runs to{List::select(group >= from.length, result, free),
                        runs.rows, whole + min(from.length % group, kept),
                        kept};
                mergeOnce(b, direction, from, to);
                length = to.length;
                run = to.run;
                isInSpare = !isInSpare;
              });
}

} // namespace trigon::cuda
