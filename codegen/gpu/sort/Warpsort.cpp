//===- Warpsort.cpp - A comparison sort by independent warps --------------===//
//
// After Ye, Fan, Lin, Yuan and Ienne, "High performance comparison-based
// sorting algorithm on many-core GPUs" (2010):
//
//   1. Each warp sorts a tile.
//   2. Each warp merges two runs, for as long as there are enough pairs.
//   3. Splitters cut the runs into columns.
//   4. Warps merge the pieces of each column, as in step 2.
//
// A present-day GPU needs thousands of warps, and one split of that many runs
// would leave pieces of a few items. So steps 3 and 4 repeat, on a few runs at
// a time. Step 2 is the same level with two ways and one column.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/sort/Warpsort.h"
#include "trigon/codegen/gpu/sort/Network.h"
#include "trigon/codegen/gpu/sort/Split.h"

using namespace mlir;

namespace trigon::cuda {

/// The warps that keep a multiprocessor busy.
constexpr int64_t kBusyWarps = 16;
/// A shorter merge is over before a split would pay for its launches.
constexpr int64_t kShortestColumn = 2048;
/// Small blocks spread few warps over many multiprocessors. A thread may take
/// 168 registers, which leaves room for wide items and for a comparator.
constexpr BlockShape kSmallBlock{2 * kWarpSize, 6};

/// The least power of two that is at least `value`.
static Val ceilPowerOfTwo(const Val &value) {
  KernelBuilder &b = value.getBuilder();
  Val bits = 64 - countLeadingZeros(max(value - 1, 0).to(b.i64));
  return (1 << bits).toIndex();
}

namespace {
/// Two sorted spans of a row, and the place where their merge begins.
struct Merge {
  Stretch left, right;
  Val target;
};

class Warpsort {
public:
  Warpsort(KernelBuilder &b, Sorting &sorting)
      : b(b), sorting(sorting), length(sorting.length),
        total(sorting.rows * length) {}

  void run();

private:
  using Store = function_ref<void(Val column, const Item &)>;

  void store(const Val &isLast, const ItemArray &target, const Val &start,
             const Val &column, const Item &item);

  void sortTiles(const ItemArray &target);
  Merge findMerge(const Level &level, const Val &row, const Val &column,
                  const Val &firstWay, const Val &pieces);
  void mergeSpans(const Thread &thread, const ItemArray &row,
                  const Merge &merge, Store emit);
  void mergeRound(const Level &level, const Val &pieces,
                  const ItemArray &source, const ItemArray &target);

  KernelBuilder &b;
  Sorting &sorting;
  Val length, total;
};
} // namespace

/// The last kernel writes the result itself.
void Warpsort::store(const Val &isLast, const ItemArray &target,
                     const Val &start, const Val &column, const Item &item) {
  b.ifThen(
      isLast, [&] { sorting.write(start, column, item); },
      [&] { target.store(start + column, item); });
}

/// A long row takes several tiles, and short rows share one.
void Warpsort::sortTiles(const ItemArray &target) {
  Val width = min(ceilPowerOfTwo(length), kTileItems);
  Val widthBits = countTrailingZeros(width);
  SmallVector<Val> tiles = {ceilDiv(sorting.rows * width, kTileItems),
                            ceilDiv(length, kTileItems)};
  Val isLast = length <= kTileItems;
  auto sortTile = [&](const Thread &thread, Val task) {
    Network network(b, thread, sorting);
    Tile tile = network.createTile();
    SmallVector<Val> at = delinearize(task, tiles);
    SmallVector<std::array<Val, 3>> places;
    for (int64_t slot : llvm::seq(kTileSlots)) {
      Val place = network.getPlace(slot);
      Val row = (at[0] * kTileItems + place) >> widthBits;
      Val column = at[1] * kTileItems + (place & (width - 1));
      Val isInRow = column < length;
      Val exists = isInRow & (row < sorting.rows);
      Val start = min(row, sorting.rows - 1) * length;
      Item item = sorting.read(start, min(column, length - 1));
      tile[slot].set(network.orFiller(exists, item));
      places.push_back({start, column, exists});
    }
    network.sort(tile, width);
    // The result may take the place of the input.
    thread.syncWarp();
    for (auto [slot, place] : llvm::zip_equal(tile, places)) {
      const auto &[start, column, exists] = place;
      b.ifThen(exists,
               [&] { store(isLast, target, start, column, slot.get()); });
    }
  };
  launchWarps(b, "sort_tiles", product(b, tiles), sortTile, kSmallBlock);
}

/// The merge of a column's `pieces` pieces from `firstWay` on with as many
/// after them. The first round gathers each column from the runs into its own
/// part of the row, where later rounds find it.
Merge Warpsort::findMerge(const Level &level, const Val &row, const Val &column,
                          const Val &firstWay, const Val &pieces) {
  Stretch group = level.getGroup(column * level.columnLength);
  Var target = b.var(group.begin), leftSize = b.var(0), rightSize = b.var(0);
  Var leftBegin = b.var(0), rightBegin = b.var(0);
  b.forRange(0, level.ways, [&](Val way) {
    Stretch piece = level.getPiece(row, column, way);
    Val side = (way - firstWay) & -pieces;
    Val runBegin = level.getRun(group, way).begin;
    target += select(side < 0, piece.end, piece.begin) - runBegin;
    auto addTo = [&](Var &begin, Var &size, const Val &belongs) {
      begin = select(belongs, piece.begin, begin);
      size += select(belongs, piece.size(), 0);
    };
    addTo(leftBegin, leftSize, side == 0);
    addTo(rightBegin, rightSize, side == pieces);
  });
  Val isGathered = pieces > 1;
  Val left = select(isGathered, target, leftBegin);
  Val leftEnd = left + leftSize;
  Val right = select(isGathered, leftEnd, rightBegin);
  return {{left, leftEnd}, {right, right + rightSize}, target};
}

/// Merges through a buffer of two tiles: the lower one is finished, and is
/// refilled from the span whose last item so far comes first. That choice needs
/// no result of the network, so the next tile loads while the network runs.
void Warpsort::mergeSpans(const Thread &thread, const ItemArray &row,
                          const Merge &merge, Store emit) {
  Network network(b, thread, sorting);
  Tile lower = network.createTile(), upper = network.createTile();
  Tile next = network.createTile();
  auto load = [&](const Tile &tile, const Stretch &span, bool isFalling) {
    Val last = max(span.end - 1, 0);
    for (int64_t slot : llvm::seq(kTileSlots)) {
      Val place = network.getPlace(slot);
      Val at = span.begin + (isFalling ? kTileItems - 1 - place : place);
      tile[slot].set(network.orFiller(at < span.end, row[min(at, last)]));
    }
  };
  auto broadcast = [&](const ItemVar &slot, int64_t lane) -> Item {
    Item item = slot.get();
    return {thread.shuffle(item.key, lane), thread.shuffle(item.tag, lane)};
  };
  Val leftSize = merge.left.size(), rightSize = merge.right.size();
  Val size = leftSize + rightSize;
  auto finish = [&](const Tile &tile, const Val &first) {
    for (int64_t slot : llvm::seq(kTileSlots)) {
      Val at = first + network.getPlace(slot);
      b.ifThen(at < size, [&] { emit(merge.target + at, tile[slot].get()); });
    }
  };

  load(upper, merge.left, /*isFalling=*/false);
  load(next, merge.right, /*isFalling=*/true);
  Var left = b.var(merge.left.begin + kTileItems);
  Var right = b.var(merge.right.begin + kTileItems);
  // Where `next` came from, and the last item taken from the other span.
  Var isFromLeft = b.var(0, b.i1);
  ItemVar otherLast(b, sorting);
  otherLast.set(broadcast(upper.back(), kWarpSize - 1));

  Val leftLoads = roundUp(max(leftSize, 1), kTileItems);
  Val looped = leftLoads + roundUp(max(rightSize, 1), kTileItems) - kTileItems;
  b.forRange(0, looped, kTileItems, [&](Val first) {
    for (int64_t slot : llvm::seq(kTileSlots)) {
      lower[slot].set(upper[slot].get());
      upper[slot].set(next[slot].get());
    }
    Item last = broadcast(upper.front(), 0), other = otherLast.get();
    Val wasLeft = isFromLeft;
    Val prefersLeft = sorting.precedes(last, other) == wasLeft;
    Val hasLeft = left < merge.left.end, hasRight = right < merge.right.end;
    Val takesLeft = hasLeft & (prefersLeft | !hasRight);
    otherLast.set(choose(takesLeft == wasLeft, other, last));
    isFromLeft = takesLeft;
    Stretch rest{select(takesLeft, left, right),
                 select(takesLeft, merge.left.end, merge.right.end)};
    load(next, rest, /*isFalling=*/true);
    left += select(takesLeft, kTileItems, 0);
    right += select(takesLeft, 0, kTileItems);

    network.merge(lower, upper);
    finish(lower, first);
  });
  finish(upper, looped);
}

void Warpsort::mergeRound(const Level &level, const Val &pieces,
                          const ItemArray &source, const ItemArray &target) {
  Val joined = 2 * pieces;
  SmallVector<Val> merges = {sorting.rows, level.countColumns(),
                             level.ways / joined};
  Val isLast = level.runLength * joined >= length;
  auto mergePair = [&](const Thread &thread, Val task) {
    SmallVector<Val> at = delinearize(task, merges);
    Val start = at[0] * length;
    Merge merge = findMerge(level, at[0], at[1], at[2] * joined, pieces);
    mergeSpans(thread, source + start, merge,
               [&](Val column, const Item &item) {
                 store(isLast, target, start, column, item);
               });
  };
  launchWarps(b, "sort_merge", product(b, merges), mergePair, kSmallBlock);
}

void Warpsort::run() {
  // Rounds go back and forth between the halves of one buffer, each of which
  // starts on a cache line.
  Val half = select(length > kTileItems, roundUp(total, kTileItems), 0);
  ItemArray buffer{allocate(b, sorting.keyType, {2, half}),
                   allocate(b, sorting.tagType, {2, half})};
  sortTiles(buffer);

  // The longest merges that still fill the device.
  Val share = total / (b.workers() * kBusyWarps);
  Val longest = max(ceilPowerOfTwo(share + 1) / 2, kShortestColumn);
  Splitter splitter(b, sorting, longest);

  Var runLength = b.var(kTileItems), side = b.var(0);
  auto mergeLevel = [&] {
    Val run = runLength;
    Val isLong = run >= longest;
    Val isSplit = isLong & (length > 2 * longest);
    Val mostWays = min(ceilPowerOfTwo(ceilDiv(length, run)), kMostWays);
    Level level{run, select(isSplit, mostWays, 2),
                select(isSplit, longest, 2 * run), length, splitter.getCuts()};
    b.ifThen(isSplit, [&] { splitter.split(level, buffer + side); });
    b.forRange(0, countTrailingZeros(level.ways), [&](Val round) {
      Val source = side;
      side = half - source;
      ItemArray from = buffer + source;
      mergeRound(level, 1 << round, from, buffer + side);
    });
    runLength = run * level.ways;
  };
  b.whileLoop([&] { return runLength < length; }, mergeLevel);
}

void warpsort(KernelBuilder &b, Sorting &sorting) {
  b.ifThen(sorting.rows * sorting.length > 0,
           [&] { Warpsort(b, sorting).run(); });
}

} // namespace trigon::cuda
