//===- GroupSearch.cpp - Group bounds around a tile kernel ----------------===//
//
// Each task takes a block of queries:
//
//   if it has no bounds yet, seed them from the whole product
//   loosen all bounds by the drifts, and list the queries that are in doubt
//   measure each of those against its own point; frame it if it stays in doubt
//   for each group:
//     list the queries that the group may have come within reach of
//     for each tile of 16 of them:  multiply, which gives the new lower bounds
//       where one of those is within reach, let the exact formula decide
//
// So the product runs on gathered, full tiles, with no branch on the data, and
// only the exact formula ever changes a query's nearest point. Singles, where
// there are any, filter twice more: before a query is read, and before it is
// framed, which is not worth it for a few points.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/Search.h"
#include "trigon/codegen/cpu/carried/Carried.h"
#include "trigon/codegen/cpu/carried/GroupState.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The reach of a slot that has no query. Every lower bound is beyond it.
constexpr double kNoReach = -1;
/// The formula on this many points costs less than finding out which to skip.
constexpr int64_t kFewPoints = 8;
/// How far down a list its queries are prefetched.
constexpr int64_t kRowsAhead = 2, kBytesAhead = 1024;

namespace {
class GroupSearch {
public:
  GroupSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu)
      : b(b), cpu(cpu), search(b, op, /*visitsAll=*/false),
        options(op.getBound<GroupBoundsOp>()),
        state(b, op.getMetric(), search.queries, b.wrap(op.getColumns()), cpu),
        bound(state.bound), floats(KernelBuilder::lanesOf(b.f32, kLanes)),
        scratch(b), encoder(state.format, op.getIsUnsigned(), scratch) {
    state.open(b.addressOf(options.getBounds()));
  }

  void emit();

private:
  /// Visits the block's slots by vectors.
  void forSlots(KernelBuilder::LoopBody body) {
    b.forRange(0, rows, kLanes, body);
  }
  /// Lists the slots whose entry of `bounds` is within reach, and counts them.
  Val listInDoubt(const Ptr &bounds);
  Val measure(const Val &slot, const Val &place);
  void setNearest(const Val &slot, const Val &distance);

  /// The places of a panel, as a vector.
  Val getPlaces(const Val &panel) {
    return b.iota(b.i32, kLanes) + (panel * kLanes).to(b.i32);
  }
  /// The lower bounds from the sums of one query of the tile.
  Val getBounds(const Val &inTile) {
    return bound.getLowerOfSum(sums.load(inTile * kLanes, kLanes));
  }
  Ptr getSingles(const Val &slot) { return singles + slot * state.singleCount; }
  Val loadSingles(const Val &slot, const Val &panel);
  void saveSingles(const Val &slot, const Val &place, const Val &bounds);
  void saveTile(const Ptr &slots, const Val &count, const Val &panel);
  void forgetSingles(const Val &panel);
  void filterBySingles(const Val &hasMoved);
  Val settleBySingles(const Val &slot);

  void frame(const Val &slot);
  void seed();
  void loosen(const Val &hasMoved);
  void prefetchAhead(const Val &number, const Val &count);
  void measureAll();
  void tighten();
  void visitGroup(const Val &group);
  void multiply(const Ptr &slots, const Val &count, const Val &panel);
  Val findGreatestSums(bool isMarked = false);
  Val settle(const Val &slot, const Val &panel, const Val &bounds,
             const Ptr &floor);
  void report(const Ptr &values, const Ptr &indices);

  KernelBuilder &b;
  const Capabilities &cpu;
  Search search;
  GroupBoundsOp options;
  GroupState state;
  const CarriedBound &bound;
  Type floats;
  Layout scratch;
  RowEncoder encoder;

  // The task's block, whose queries are its *slots*.
  Val firstRow, rows;
  Ptr nearest, uppers, lowers, singles;
  std::optional<Var> visited, scored;
  /// For each slot. `floors` has the least of the lower bounds. Distances,
  /// terms and framed rows are there only for slots in doubt.
  Ptr reaches, floors, distances, terms, framed, listed;
  /// For each query of a tile: its sums with a panel, its reach, and the lower
  /// bound for the points of the group that it has measured in vain.
  Ptr sums, tileReaches, beaten;
};
} // namespace

void GroupSearch::emit() {
  SearchOp op = search.op;
  Val known = b.wrap(options.getKnown()), allRows = b.wrap(op.getRows());
  b.ifThen(known == 0,
           [&] { state.groupPoints(search.points, op.getIsUnsigned()); });
  state.movePoints(search.points, op.getIsUnsigned());
  state.counts.store(0, 0);
  state.counts.store(1, allRows * state.columns);

  Val slots = state.blockRows;
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&reaches, scratch.add(b.f32, slots)},
      {&floors, scratch.add(b.f32, slots)},
      {&distances, scratch.add(search.distanceType, slots)},
      {&terms, scratch.add(b.f32, slots)},
      {&listed, scratch.add(b.i32, slots + kLanes)},
      {&sums, scratch.add(b.f32, kLanes * kLanes)},
      {&tileReaches, scratch.add(b.f32, kLanes)},
      {&beaten, scratch.add(b.f32, kLanes)},
      {&framed, scratch.add(b.f32, slots * state.rowStride)}};
  Ptr values = b.array(op.getOuts()[0]).data;
  Ptr indices = b.array(op.getOuts()[1]).data;

  b.parallelFor(
      ceilDiv(allRows, slots), scratch.getBytes(), [&](Val task, Ptr bytes) {
        for (auto &[array, field] : arrays)
          *array = field.in(bytes);
        encoder.begin(bytes);
        firstRow = task * slots;
        rows = min(allRows - firstRow, slots);
        nearest = state.nearest + firstRow;
        uppers = state.uppers + firstRow;
        lowers = state.lowers + firstRow * state.groups;
        singles = state.singles + firstRow * state.singleCount;
        visited.emplace(b.var(0));
        scored.emplace(b.var(0));

        Val isKnown = firstRow + rows <= known;
        b.ifThen(!isKnown, [&] { seed(); });
        loosen(isKnown);
        b.ifThen(state.singleCount != 0, [&] { filterBySingles(isKnown); });
        b.ifThen(state.columns <= kFewPoints, [&] { measureAll(); });
        tighten();
        b.forRange(0, state.groups, [&](Val group) { visitGroup(group); });
        *visited = select(isKnown, *visited, rows * state.columns);
        report(values + firstRow, indices + firstRow);
      });
}

Val GroupSearch::listInDoubt(const Ptr &bounds) {
  Var count = b.var(0);
  forSlots([&](Val slot) {
    Val lower = bounds.load(slot, kLanes);
    Val isInDoubt = !(lower > reaches.load(slot, kLanes));
    Val numbers = b.iota(b.i32, kLanes) + slot.to(b.i32);
    storeCompressed(cpu, listed + count, numbers, isInDoubt);
    count += countLanes(isInDoubt);
  });
  return count;
}

Val GroupSearch::measure(const Val &slot, const Val &place) {
  *scored += 1;
  Val row = firstRow + slot;
  return search.measure({{row, state.members[place].toIndex()}}).front();
}

void GroupSearch::setNearest(const Val &slot, const Val &distance) {
  Val upper = bound.getUpper(distance);
  distances.store(slot, distance);
  uppers.store(slot, upper);
  reaches.store(slot, bound.getReach(upper));
}

//===----------------------------------------------------------------------===//
// Singles. With them, a group is one panel.
//===----------------------------------------------------------------------===//

Val GroupSearch::loadSingles(const Val &slot, const Val &panel) {
  Val first = panel * kLanes, saved = getSingles(slot).load(first, kLanes);
  Val isHidden = state.getPanel(panel).load(0, kLanes) == -kUnbounded;
  return select(
      isHidden | (getPlaces(panel) == nearest[slot]), kUnbounded,
      CarriedBound::loosenLower(saved, state.travels.load(first, kLanes)));
}

void GroupSearch::saveSingles(const Val &slot, const Val &place,
                              const Val &bounds) {
  b.ifThen(state.singleCount != 0, [&] {
    getSingles(slot).store(
        place, bounds + state.travels.load(place, bounds.getLanes()));
  });
}

void GroupSearch::saveTile(const Ptr &slots, const Val &count,
                           const Val &panel) {
  b.forRange(0, select(state.singleCount != 0, count, 0), [&](Val inTile) {
    saveSingles(slots[inTile].toIndex(), panel * kLanes, getBounds(inTile));
  });
}

void GroupSearch::forgetSingles(const Val &panel) {
  b.forRange(0, rows, [&](Val slot) {
    getSingles(slot).store(panel * kLanes, b.typed(0, floats));
  });
}

/// A group's bound has lost its largest drift in every turn, and each single
/// only its own.
void GroupSearch::filterBySingles(const Val &hasMoved) {
  b.forRange(0, state.groups, [&](Val group) {
    b.ifRarely(hasMoved & (state.groupDrifts[group] == kUnbounded),
               [&] { forgetSingles(group); });
  });
  Val count = listInDoubt(floors);
  b.forRange(0, count, [&](Val number) {
    Val slot = listed[number].toIndex();
    Ptr ahead =
        getSingles(listed[min(number + kRowsAhead, count - 1)].toIndex());
    Var floor = b.var(kUnbounded, b.f32);
    b.forRange(0, state.groups, [&](Val group) {
      ahead.prefetch(group * kLanes, 2);
      Val lower = leastLane(loadSingles(slot, group));
      lowers.store(group * state.blockRows + slot, lower);
      floor = min(lower, floor);
    });
    floors.store(slot, floor);
  });
}

/// Settles the slot's doubts one by one if that is the cheaper way, and tells
/// whether it was.
Val GroupSearch::settleBySingles(const Val &slot) {
  // A product with a panel takes as long as the formula does for this many.
  constexpr int64_t kPairsPerPanel = 2;
  Var saving = b.var(0);
  b.forRange(0, state.groups, [&](Val group) {
    Val pairs = countLanes(!(loadSingles(slot, group) > reaches[slot]));
    saving += select(pairs != 0, kPairsPerPanel - pairs, 0);
  });
  // Only framing finds out whether the bounds cover a query. Those that they do
  // not cover never have a positive one.
  Val isCheaper = (saving >= 0) & (floors[slot] > 0);
  b.ifThen(isCheaper, [&] {
    terms.store(slot, 0);
    Val before = *scored;
    b.forRange(0, state.groups, [&](Val group) {
      Ptr entry = lowers + (group * state.blockRows + slot);
      b.ifThen(!(entry[0] > reaches[slot]), [&] {
        beaten.store(0, kUnbounded);
        Val lower = settle(slot, group, loadSingles(slot, group), beaten);
        entry.store(0, min(beaten[0], lower));
      });
    });
    *visited += *scored - before;
    // Ties are still within reach, but need no second look.
    reaches.store(slot, kNoReach);
  });
  return isCheaper;
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

void GroupSearch::frame(const Val &slot) {
  RowEncoder::Source source{search.queries.row(firstRow + slot), state.centre};
  Ptr words = framed + slot * state.rowStride;
  terms.store(slot,
              bound.getTerm(encoder.encode(source, words, false, 0).summary));
}

/// Takes the first lower bounds from the whole product, and guesses that the
/// highest sum is the nearest point's. The guess is then tested like any other,
/// which spares the formula each point that would only be the nearest so far.
void GroupSearch::seed() {
  // More than the mark can add to a sum's size.
  constexpr double kMark = 0x1p-18;
  b.forRange(0, rows, [&](Val slot) { frame(slot); });
  forSlots([&](Val slot) {
    nearest.store(slot, b.typed(-1, b.i32).spread(kLanes));
    uppers.store(slot, b.typed(kUnbounded, floats));
    floors.store(slot, b.typed(kUnbounded, floats));
    listed.store(slot, min(b.iota(b.i32, kLanes) + slot.to(b.i32),
                           (rows - 1).to(b.i32)));
  });
  // Until the end, `distances` has the guesses, or the product would skip them.
  Ptr guesses = distances.as(b.i32);
  b.forRange(0, state.panels, [&](Val panel) {
    Val group = state.homes[panel].toIndex();
    Ptr ofGroup = lowers + group * state.blockRows;
    Val isFirst = panel == group * state.groupPanels;
    forSlots([&](Val slot) {
      multiply(listed + slot, b.typed(kLanes, b.index), panel);
      saveTile(listed + slot, min(rows - slot, kLanes), panel);
      Val sum = findGreatestSums(/*isMarked=*/true);
      Val lower = bound.getLowerOfSum(sum * (1 - kMark));
      Val others = select(isFirst, kUnbounded, ofGroup.load(slot, kLanes));
      ofGroup.store(slot, min(lower, others));

      Val place =
          (sum.bitcast(b.i32) & (kLanes - 1)) + (panel * kLanes).to(b.i32);
      Val isBest = (-sum < floors.load(slot, kLanes)) | (panel == 0);
      floors.store(slot, -sum, isBest);
      guesses.store(slot, min(place, (state.columns - 1).to(b.i32)), isBest);
    });
  });
  forSlots([&](Val slot) { nearest.store(slot, guesses.load(slot, kLanes)); });
}

void GroupSearch::loosen(const Val &hasMoved) {
  forSlots([&](Val slot) {
    Val drift = state.drifts[nearest.load(slot, kLanes)];
    Val upper = CarriedBound::loosenUpper(uppers.load(slot, kLanes), drift);
    uppers.store(slot, upper);
    // A query whose distance is wanted has to be measured anyway.
    Val reach = options.getIndicesOnly() ? bound.getReach(upper)
                                         : b.typed(kUnbounded, floats);
    reaches.store(slot,
                  select(b.firstLanes(rows - slot, kLanes), reach, kNoReach));
    floors.store(slot, b.typed(kUnbounded, floats));
  });
  b.forRange(0, state.groups, [&](Val group) {
    Ptr ofGroup = lowers + group * state.blockRows;
    Val drift = select(hasMoved, state.groupDrifts[group], 0);
    forSlots([&](Val slot) {
      Val lower = CarriedBound::loosenLower(ofGroup.load(slot, kLanes), drift);
      ofGroup.store(slot, lower);
      floors.store(slot, min(lower, floors.load(slot, kLanes)));
    });
  });
}

void GroupSearch::prefetchAhead(const Val &number, const Val &count) {
  Val rowBytes =
      search.dimensions * getStorageBytes(search.queries.getElementType());
  Val rowsAhead =
      max(kBytesAhead / max(rowBytes, TRIGON_ALIGNMENT), kRowsAhead);
  Val later = listed[min(number + rowsAhead, count - 1)].toIndex();
  Ptr ahead = search.queries.row(firstRow + later).as(b.i8);
  // A row need not start on a cache line.
  ahead.prefetch(rowBytes - 1, 2);
  b.forRange(0, rowBytes, TRIGON_ALIGNMENT,
             [&](Val offset) { ahead.prefetch(offset, 2); });
}

/// Settles the doubts about few points, which are one group.
void GroupSearch::measureAll() {
  constexpr int64_t kTogether = 4;
  Ptr table = b.local(search.distanceType, kFewPoints * kLanes);
  Val count = listInDoubt(floors), last = state.columns - 1;
  *visited += count * state.columns;
  *scored += count * state.columns;
  b.forRange(0, count, kLanes, [&](Val first) {
    b.forRange(first, min(first + kLanes, count), [&](Val number) {
      prefetchAhead(number, count);
      Val row = firstRow + listed[number].toIndex();
      b.forRange(0, state.columns, kTogether, [&](Val column) {
        SmallVector<std::pair<Val, Val>> pairs;
        for (int64_t next : llvm::seq(kTogether))
          pairs.emplace_back(row,
                             state.members[min(column + next, last)].toIndex());
        for (auto [next, distance] : llvm::enumerate(search.measure(pairs)))
          table.store((column + next) * kLanes + (number - first), distance);
      });
    });

    Var least = b.var(table.load(0, kLanes)),
        owner = b.var(0, b.lanesOf(b.i32, kLanes));
    Var column = b.var(state.members[0].spread(kLanes));
    Var second = b.var(
        getWorst(b, Direction::Smallest, search.distanceType).spread(kLanes));
    b.forRange(1, state.columns, [&](Val place) {
      Candidate rival{table.load(place * kLanes, kLanes), state.members[place]};
      Val wins = isBetter(Direction::Smallest, rival, {least, column});
      second = combine(Combiner::Min, second, select(wins, least, rival.value));
      least = select(wins, rival.value, least);
      column = select(wins, rival.index, column);
      owner = select(wins, place.to(b.i32), owner);
    });
    // Only a query that the bounds cover has a positive one.
    Val slots = listed.load(first, kLanes),
        isPresent = b.firstLanes(count - first, kLanes);
    Val isCovered = floors.load(slots, kLanes, isPresent) > 0;
    nearest.store(slots, owner, isCovered);
    uppers.store(slots, bound.getUpper(least), isCovered);
    lowers.store(slots, bound.getLower(second, b.typed(0, floats)), isCovered);
    reaches.store(slots, kNoReach, isCovered);
    if (!options.getIndicesOnly())
      distances.store(slots, least, isCovered);
  });
}

void GroupSearch::tighten() {
  Val count = listInDoubt(floors);
  b.forRange(0, count, [&](Val number) {
    prefetchAhead(number, count);
    Val slot = listed[number].toIndex(), floor = floors[slot];
    setNearest(slot, measure(slot, nearest[slot].toIndex()));
    Var isInDoubt = b.var(!(floor > reaches[slot]));
    b.ifThen(isInDoubt & (state.singleCount != 0),
             [&] { isInDoubt = !settleBySingles(slot); });
    b.ifThen(isInDoubt, [&] { frame(slot); });
  });
}

void GroupSearch::visitGroup(const Val &group) {
  Ptr ofGroup = lowers + group * state.blockRows;
  Val count = listInDoubt(ofGroup), firstPanel = group * state.groupPanels;
  Val endPanel = min(firstPanel + state.groupPanels, state.panels);
  Val endPlace = min(endPanel * kLanes, state.columns);
  *visited += count * (endPlace - firstPanel * kLanes);
  // The last tile is filled with copies of the first query.
  listed.store(count, listed[0].spread(kLanes));

  b.forRange(0, count, kLanes, [&](Val first) {
    Ptr tile = listed + first;
    Val slots = tile.load(0, kLanes), left = min(count - first, kLanes);
    Val isPresent = b.firstLanes(left, kLanes);
    Var least = b.var(kUnbounded, floats);
    beaten.store(0, least);
    b.forRange(firstPanel, endPanel, [&](Val panel) {
      multiply(tile, left, panel);
      saveTile(tile, left, panel);
      Var found = b.var(bound.getLowerOfSum(findGreatestSums()));
      Val isInDoubt = !(found > tileReaches.load(0, kLanes));
      b.forEachBit(maskBits(isInDoubt & isPresent), [&](Val inTile) {
        Val lower = settle(tile[inTile].toIndex(), panel, getBounds(inTile),
                           beaten + inTile);
        found = select(b.iota(b.i32, kLanes) == inTile.to(b.i32), lower, found);
      });
      least = min(found, least);
    });
    ofGroup.store(slots, min(beaten.load(0, kLanes), least), isPresent);
  });
}

/// Sets `sums` for the first `count` of `slots`. A query's nearest point gets
/// the lowest sum, and NaN becomes the highest that can occur.
void GroupSearch::multiply(const Ptr &slots, const Val &count,
                           const Val &panel) {
  // Eight registers of sums hide the latency of their additions.
  int64_t together = 8 * cpu.getWordLanes() / kLanes;
  Ptr points = state.getPanel(panel);
  Val places = getPlaces(panel);
  b.forRange(0, count, together, [&](Val first) {
    Val pointTerms = points.load(0, kLanes);
    SmallVector<Ptr> queries;
    SmallVector<Var> totals;
    for (int64_t row : llvm::seq(together)) {
      Val slot = slots[first + row].toIndex();
      Val isNearest = places == nearest[slot];
      queries.push_back(framed + slot * state.rowStride);
      tileReaches.store(first + row, reaches[slot]);
      totals.push_back(b.var(pointTerms + terms[slot]));
      sums.store((first + row) * kLanes,
                 select(isNearest, b.typed(-kUnbounded, floats), 0));
    }
    b.forRange(0, search.dimensions, [&](Val k) {
      Val ofPoints = points.aligned(4 * kLanes).load((k + 1) * kLanes, kLanes);
      for (auto [query, total] : llvm::zip_equal(queries, totals))
        total = mulAdd(ofPoints, query[k], total);
    });
    for (auto [row, total] : llvm::enumerate(totals)) {
      Ptr ofRow = sums + (first + row) * kLanes;
      ofRow.store(0, min(total, ofRow.load(0, kLanes)));
    }
  });
}

/// The greatest of each query's sums, in that query's lane. If `isMarked`,
/// its low bits say which of the panel's points it belongs to.
Val GroupSearch::findGreatestSums(bool isMarked) {
  SmallVector<int64_t> positions[2];
  for (int64_t lane : llvm::seq(2 * kLanes))
    positions[lane % 2].push_back(lane);
  SmallVector<Val> vectors;
  for (int64_t row : llvm::seq(kLanes)) {
    Val ofRow = sums.load(row * kLanes, kLanes);
    if (isMarked) {
      // Finite, as a marked infinity is NaN, and not so small as to be slow.
      ofRow = min(max(ofRow, -kLargestSquare), -0.5 * kLostSquare);
      ofRow = ((ofRow.bitcast(b.i32) & -kLanes) | b.iota(b.i32, kLanes))
                  .bitcast(b.f32);
    }
    vectors.push_back(ofRow);
  }
  for (size_t next = 0; next + 1 < vectors.size(); next += 2) {
    Val even = shuffleLanes(vectors[next], vectors[next + 1], positions[0]);
    Val odd = shuffleLanes(vectors[next], vectors[next + 1], positions[1]);
    vectors.push_back(max(even, odd));
  }
  return vectors.back();
}

/// Measures the panel's points, the most promising first, until `bounds` put
/// the rest out of reach, and gives the lower bound for that rest. Each point
/// of the same group that loses lowers `floor`.
Val GroupSearch::settle(const Val &slot, const Val &panel, const Val &bounds,
                        const Ptr &floor) {
  Val places = getPlaces(panel), term = terms[slot];
  // Infinity marks a place that has no point, or has been measured.
  Var waiting =
      b.var(select(places < state.columns.to(b.i32), bounds, kUnbounded));
  Var next = b.var(leastLane(waiting));
  auto isWithinReach = [&] {
    Val isAny = next < kUnbounded;
    return isAny & !(next > reaches[slot]);
  };
  b.whileLoop(isWithinReach, [&] {
    Val place = panel * kLanes + firstLane(waiting == next);
    waiting = select(places == place.to(b.i32), kUnbounded, waiting);
    next = leastLane(waiting);

    Val held = nearest[slot].toIndex();
    Candidate holder{distances[slot], state.members[held]};
    Candidate rival{measure(slot, place), state.members[place]};
    Val wins = isBetter(Direction::Smallest, rival, holder);
    nearest.store(slot, select(wins, place, held).to(b.i32));
    setNearest(slot, select(wins, rival.value, holder.value));

    Val loser = select(wins, held, place);
    Val lower = bound.getLower(select(wins, holder.value, rival.value), term);
    Val home = state.homes[loser / kLanes];
    Ptr entry = lowers + (home.toIndex() * state.blockRows + slot);
    entry.store(0, min(lower, entry[0]));
    Val isHome = home == state.homes[panel];
    floor.store(0, min(select(isHome, lower, kUnbounded), floor[0]));
    saveSingles(slot, loser, lower);
  });
  return next;
}

void GroupSearch::report(const Ptr &values, const Ptr &indices) {
  forSlots([&](Val slot) {
    Val isPresent = b.firstLanes(rows - slot, kLanes);
    Val columns = state.members[nearest.load(slot, kLanes)];
    indices.store(slot, columns.to(b.i64), isPresent);
    if (!options.getIndicesOnly())
      values.store(slot, distances.load(slot, kLanes), isPresent);
  });
  // For few points no other variant is faster, so the bounds never rest.
  state.counts.atomicAdd(0, select(state.columns <= kFewPoints, 0, *visited));
  search.countVisited(*visited);
  search.countScored(*scored);
}

void cpu::emitGroupSearch(KernelBuilder &b, SearchOp op,
                          const Capabilities &cpu) {
  GroupSearch(b, op, cpu).emit();
}
