//===- Split.cpp - Cutting merges into independent columns ----------------===//
//
// Regular sampling (Shi and Schaeffer, 1992). With w ways and columns of c
// items, every (c / w)-th item of each run is a sample, and every w-th sample
// of a group, in order, is a splitter. A run has fewer than c / w items between
// two samples, so a cut misses its ideal place by less than c in all.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/sort/Split.h"
#include "trigon/codegen/gpu/Device.h"

using namespace mlir;

namespace trigon::cuda {

Stretch Level::getGroup(const Val &place) const {
  Val size = runLength * ways;
  Val begin = place & -size;
  return {begin, min(begin + size, rowLength)};
}

Stretch Level::getRun(const Stretch &group, const Val &way) const {
  Val begin = min(group.begin + way * runLength, group.end);
  return {begin, min(begin + runLength, group.end)};
}

Ptr Level::getCuts(const Val &row, const Val &column) const {
  return cuts + (row * countColumns() + column) * kMostWays;
}

Stretch Level::getPiece(const Val &row, const Val &column,
                        const Val &way) const {
  Val place = column * columnLength;
  Stretch group = getGroup(place), run = getRun(group, way);
  Ptr own = getCuts(row, column) + way;
  auto cutOr = [&](const Val &isCut, int64_t offset, const Val &edge) {
    return select(isCut, own.load(offset, 1, isCut), edge);
  };
  return {cutOr(place > group.begin, 0, run.begin),
          cutOr(place + columnLength < group.end, kMostWays, run.end)};
}

/// The distance from one sample to the next.
static Val getSpacing(const Level &level) {
  return level.columnLength >> countTrailingZeros(level.ways);
}

/// The numbers, within their row, of the samples in a run.
static Stretch getSamples(const Stretch &run, const Val &spacing) {
  return {ceilDiv(run.begin, spacing), ceilDiv(run.end, spacing)};
}

/// The first place of `span` that is not `isBefore`, by bisection.
static Val findFirst(const Stretch &span, function_ref<Val(Val)> isBefore) {
  KernelBuilder &b = span.begin.getBuilder();
  Var low = b.var(span.begin), high = b.var(span.end);
  auto halve = [&] {
    Val first = low, last = high;
    Val middle = (first + last) >> 1;
    Val goesUp = isBefore(middle);
    low = select(goesUp, middle + 1, first);
    high = select(goesUp, last, middle);
  };
  b.whileLoop([&] { return low.get() < high; }, halve);
  return low;
}

namespace {
/// One of kMostWays neighbouring lanes that share a task, with a run each.
struct WayLane {
  const Thread &thread;
  Val row, task, way;
  /// The lanes past the last task repeat it, and must store nothing.
  Val isActive;

  Val reduce(Val value, Thread::Combine combine) const {
    for (int64_t bit = 1; bit < kMostWays; bit *= 2)
      value = combine(value, thread.shuffleXor(value, bit));
    return value;
  }
};
} // namespace

static void launchByWay(KernelBuilder &b, StringRef name, const Val &rows,
                        const Val &tasksPerRow,
                        function_ref<void(const WayLane &)> body) {
  Val tasks = rows * tasksPerRow;
  Val blocks = ceilDiv(tasks, kBlockThreads / kMostWays);
  launch(b, {name, blocks}, [&](const Thread &thread) {
    Val task = thread.inGrid() / kMostWays;
    SmallVector<Val> at =
        delinearize(min(task, tasks - 1), {rows, tasksPerRow});
    body({thread, at[0], at[1], thread.lane % kMostWays, task < tasks});
  });
}

Splitter::Splitter(KernelBuilder &b, Sorting &sorting, const Val &columnLength)
    : b(b), sorting(sorting) {
  Val columns = select(sorting.length > columnLength,
                       ceilDiv(sorting.length, columnLength), 0);
  ranks = allocate(b, b.index, {sorting.rows, columns, kMostWays});
  cuts = allocate(b, b.index, {sorting.rows, columns, kMostWays});
}

/// The samples of each run are in order already, so ranking them among those of
/// the other runs sorts them, all at once.
void Splitter::rankSamples(const Level &level, const ItemArray &items) const {
  Val spacing = getSpacing(level);
  Val perRow = ceilDiv(level.rowLength, spacing);
  launchByWay(b, "sort_rank", sorting.rows, perRow, [&](const WayLane &lane) {
    ItemArray row = items + lane.row * level.rowLength;
    Val place = lane.task * spacing;
    Item sample = row[place];
    Stretch others =
        getSamples(level.getRun(level.getGroup(place), lane.way), spacing);
    Val next = findFirst(others, [&](Val other) {
      return sorting.precedes(row[other * spacing], sample);
    });
    Val rank = lane.reduce(next - others.begin, std::plus());
    ranks.store(lane.row * perRow + lane.task, rank,
                lane.isActive & (lane.way == 0));
  });
}

void Splitter::locateSplitters(const Level &level,
                               const ItemArray &items) const {
  Val spacing = getSpacing(level);
  Val perRow = ceilDiv(level.rowLength, spacing);
  auto locate = [&](const WayLane &lane) {
    ItemArray row = items + lane.row * level.rowLength;
    Ptr rowRanks = ranks + lane.row * perRow;
    Val place = lane.task * level.columnLength;
    Stretch group = level.getGroup(place), run = level.getRun(group, lane.way);
    Stretch samples = getSamples(run, spacing);

    // One run has the sample of the wanted rank.
    Val wanted = (place - group.begin) / spacing;
    Val next =
        findFirst(samples, [&](Val other) { return rowRanks[other] < wanted; });
    Val exists = next < samples.end;
    Val owns = exists & (rowRanks.load(next, 1, exists) == wanted);
    Val offer = select(owns, next * spacing, group.begin);
    Item splitter = row[lane.reduce(offer, max)];

    // In each run, it falls between the sample `next` and the one before.
    Stretch window{max((next - 1) * spacing, run.begin),
                   min(next * spacing, run.end)};
    Val cut = findFirst(window, [&](Val other) {
      return sorting.precedes(row[other], splitter);
    });
    level.getCuts(lane.row, lane.task).store(lane.way, cut, lane.isActive);
  };
  launchByWay(b, "sort_locate", sorting.rows, level.countColumns(), locate);
}

/// Takes the running maximum of each run's cuts, which changes them only if the
/// order is not transitive.
void Splitter::orderCuts(const Level &level) const {
  constexpr int64_t kLoadsInFlight = 4;
  Val groupLength = level.runLength * level.ways;
  SmallVector<Val> tasks = {sorting.rows, ceilDiv(level.rowLength, groupLength),
                            level.ways};
  auto order = [&](const Thread &thread, Val task) {
    SmallVector<Val> at = delinearize(task, tasks);
    Stretch group = level.getGroup(at[1] * groupLength);
    Val columns = ceilDiv(group.size(), level.columnLength);
    Ptr own = level.getCuts(at[0], group.begin / level.columnLength) + at[2];
    Var highest = b.var(0);
    b.forRange(0, columns, kLoadsInFlight * kWarpSize, [&](Val first) {
      SmallVector<std::array<Val, 3>> loads;
      for (int64_t load : llvm::seq(kLoadsInFlight)) {
        Val column = first + load * kWarpSize + thread.lane;
        Val offset = column * kMostWays, exists = column < columns;
        loads.push_back({offset, exists, own.load(offset, 1, exists)});
      }
      for (const auto &[offset, exists, cut] : loads) {
        Val raised = thread.scanWarp(max(cut, highest), max);
        own.store(offset, raised, exists & (raised != cut));
        highest = thread.shuffle(raised, kWarpSize - 1);
      }
    });
  };
  launchWarps(b, "sort_order_cuts", product(b, tasks), order);
}

void Splitter::split(const Level &level, const ItemArray &items) const {
  rankSamples(level, items);
  locateSplitters(level, items);
  orderCuts(level);
}

} // namespace trigon::cuda
