//===- GroupSearch.cpp - Group bounds around the tensor cores -------------===//
//
// Each warp takes a block of queries, and never waits for another warp:
//
//   loosen all bounds by the drifts, and list the queries that are in doubt
//   measure each of those against its own point
//   for each group:
//     list the queries that the group may have come within reach of
//     for each tile of 32 of them:  multiply, which gives the new lower bounds
//       where one of those is within reach, let the exact formula decide
//
// The lists keep the lanes busy, and a group with an empty one is skipped
// whole. A tile's products are turned in shared memory, so that from there on
// each query has a lane to itself.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/codegen/gpu/carried/Carried.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// An odd pitch lets the lanes read their rows of a tile with no bank conflict.
constexpr int64_t kPitch = kWarpSize + 1;
/// The reach of a slot that has no query. Every lower bound is beyond it.
constexpr double kNoReach = -1;

/// What the host has prepared for the kernel.
struct Operands {
  GroupBoundsOp options;
  PairScorer &scorer;
  const GroupState &state;
  StandIns points;
  /// If false, the products bound nothing.
  Val isTrusted;
  Val allRows;
  Ptr values, indices;
};

/// One warp's block, whose queries are its *slots*.
class GroupSearch : Operands {
public:
  GroupSearch(const Thread &thread, const Operands &operands, const Val &block);

  void run();

private:
  /// A lane's query in a tile. Spare lanes repeat the last, and write nothing.
  struct Query {
    Val slot, isPresent;
  };

  Ptr share(Type element, int64_t count) const {
    return thread.shared(element, count * (thread.threads / kWarpSize)) +
           thread.warp * count;
  }
  /// Visits the block's slots, a lane for each.
  void forSlots(KernelBuilder::LoopBody body) const {
    b.forRange(0, rows, kWarpSize,
               [&](Val first) { body(first + thread.lane); });
  }
  /// Lists the slots for which `getLower` is within reach, and counts them.
  Val listInDoubt(function_ref<Val(Val slot)> getLower);
  void setNearest(const Val &slot, const Val &distance);

  Val loosen(const Val &slot);
  void tighten(const Val &count);
  void visitGroup(const Val &group);
  void multiply(const Val &first, const Val &count, const Val &panel);
  void settle(const Query &query, const Val &panel, const Val &group,
              Var &least);
  Val measure(const Val &slot, const Val &column, const Val &isWanted);

  KernelBuilder &b;
  const Thread &thread;
  const CarriedBound &bound;
  Type real;
  Val firstRow, rows;
  Ptr nearest, uppers, lowers;
  Var visited, scored;

  // In shared memory.
  /// For each slot. Only those in doubt have a distance.
  Ptr reaches, distances, listed;
  /// A tile. Between tiles, it holds the distances of the listed slots.
  Ptr products;
  /// For each place of a panel.
  Ptr scales, terms;
  /// For up to a pair from each lane.
  Ptr pairSlots, pairColumns, pairDistances;
};

} // namespace

GroupSearch::GroupSearch(const Thread &thread, const Operands &operands,
                         const Val &block)
    : Operands(operands), b(state.b), thread(thread), bound(state.bound),
      real(values.getElementType()), firstRow(block * kBlockRows),
      rows(min(allRows - firstRow, kBlockRows)),
      nearest(state.nearest + firstRow), uppers(state.uppers + firstRow),
      lowers(state.lowers + firstRow * state.groups), visited(b.var(0)),
      scored(b.var(0)), reaches(share(b.f32, kBlockRows)),
      distances(share(real, kBlockRows)), listed(share(b.i32, kBlockRows)),
      products(share(b.i32, kWarpSize * kPitch)),
      scales(share(b.f32, kWarpSize)), terms(share(b.f32, kWarpSize)),
      pairSlots(share(b.i32, kWarpSize)), pairColumns(share(b.i32, kWarpSize)),
      pairDistances(share(real, kWarpSize)) {}

Val GroupSearch::listInDoubt(function_ref<Val(Val)> getLower) {
  Var count = b.var(0);
  thread.syncWarp();
  forSlots([&](Val slot) {
    Val lower = getLower(slot), isInDoubt = !(lower > reaches[slot]);
    Val lanes = thread.ballot(isInDoubt);
    listed.store(count + thread.countBelow(lanes), slot.to(b.i32), isInDoubt);
    count += popCount(lanes).toIndex();
  });
  thread.syncWarp();
  return count;
}

void GroupSearch::setNearest(const Val &slot, const Val &distance) {
  Val upper = bound.getUpper(distance);
  distances.store(slot, distance);
  uppers.store(slot, upper);
  reaches.store(slot, bound.getReach(upper));
}

/// Gives the least of the slot's lower bounds.
Val GroupSearch::loosen(const Val &slot) {
  Val isKnown = firstRow + rows <= b.wrap(options.getKnown());
  Val place = nearest.load(slot, 1, isKnown);
  Val upper = CarriedBound::loosenUpper(uppers[slot],
                                        state.drifts[state.members[place]]);
  upper = select(isKnown, upper, kUnbounded);
  nearest.store(slot, place, !isKnown);
  uppers.store(slot, upper);
  // A query whose distance is wanted has to be measured anyway.
  Val reach = options.getIndicesOnly() ? bound.getReach(upper)
                                       : b.typed(kUnbounded, b.f32);
  reaches.store(slot, select(slot < rows, reach, kNoReach));

  // Loads first, so that several are in flight.
  constexpr int64_t together = 8;
  Var least = b.var(kUnbounded, b.f32);
  b.forRange(0, state.groups, together, [&](Val first) {
    SmallVector<Val, together> loosened;
    for (int64_t next : llvm::seq(together)) {
      Val group = min(first + next, state.groups - 1);
      Val lower = select(isKnown, lowers[group * kBlockRows + slot], 0);
      loosened.push_back(
          CarriedBound::loosenLower(lower, state.groupDrifts[group]));
    }
    for (auto [next, lower] : llvm::enumerate(loosened)) {
      Val group = first + next;
      lowers.store(group * kBlockRows + slot, lower, group < state.groups);
      least = min(lower, least);
    }
  });
  return least;
}

void GroupSearch::tighten(const Val &count) {
  auto getPair = [&](Val number) {
    Val slot = listed[number].toIndex();
    return std::pair(firstRow + slot, state.members[nearest[slot]].toIndex());
  };
  Ptr measured = products.as(real);
  scorer.measureListed(thread, count, getPair, measured);
  scored += count;
  thread.syncWarp();
  b.forRange(thread.lane, count, kWarpSize,
             [&](Val number) { setNearest(listed[number], measured[number]); });
}

/// Sets `products` for the listed slots from `first` on. Lane 4g + t loads
/// words 2t and 2t + 1 of each step, of rows and columns g, and the columns are
/// dealt so that its products are those of places 8t to 8t + 7.
void GroupSearch::multiply(const Val &first, const Val &count,
                           const Val &panel) {
  constexpr int64_t quads = kWarpSize / 4, fragments = kWarpSize / quads;
  Val g = thread.lane / 4, t = thread.lane % 4, depth = points.factor.depth;
  SmallVector<Ptr, fragments> ofRows, ofColumns;
  for (int64_t fragment : llvm::seq(fragments)) {
    Val slot = listed[min(first + g + fragment * quads, count - 1)].toIndex();
    Val place = panel * kWarpSize + g / 2 * 8 + (g % 2 + 2 * fragment);
    ofRows.push_back(state.queries.factor.words + (firstRow + slot) * depth);
    ofColumns.push_back(points.factor.words +
                        state.members[place].toIndex() * depth);
  }
  SmallVector<Var, 2 * fragments> sums;
  while (sums.size() < 2 * fragments)
    sums.push_back(b.var(0, KernelBuilder::lanesOf(b.i32, kGroup)));

  b.forRange(0, depth, kStepWords, [&](Val step) {
    auto load = [&](const Ptr &words) {
      return words.aligned(2 * sizeof(int32_t)).load(step + t * 2, 2);
    };
    auto left = llvm::map_to_vector(ofRows, load);
    auto right = llvm::map_to_vector(ofColumns, load);
    for (auto [number, sum] : llvm::enumerate(sums)) {
      size_t upper = number / fragments * 2;
      sum = multiplyFragments(
          shuffleLanes(left[upper], left[upper + 1], {0, 2, 1, 3}),
          right[number % fragments], sum);
    }
  });

  thread.syncWarp();
  Ptr own = products + (g * kPitch + t * 8);
  for (auto [number, sum] : llvm::enumerate(sums))
    for (size_t lane : llvm::seq<size_t>(kGroup)) {
      size_t row = ((number / fragments * 2) + (lane / 2)) * quads;
      own.store((row * kPitch) + (number % fragments * 2) + (lane % 2),
                sum.get().lane(lane));
    }
}

/// The distance of each lane's pair, if it is wanted.
Val GroupSearch::measure(const Val &slot, const Val &column,
                         const Val &isWanted) {
  Val lanes = thread.ballot(isWanted), count = popCount(lanes).toIndex();
  Val own = thread.countBelow(lanes);
  b.ifThen(isWanted, [&] {
    pairSlots.store(own, slot.to(b.i32));
    pairColumns.store(own, column);
  });
  thread.syncWarp();
  auto getPair = [&](Val number) {
    Val row = firstRow + pairSlots[number].toIndex();
    return std::pair(row, pairColumns[number].toIndex());
  };
  scorer.measureListed(thread, count, getPair, pairDistances);
  scored += count;
  thread.syncWarp();
  return pairDistances.load(own, 1, isWanted);
}

/// Lowers `least` to the bounds on the panel's points, and measures those that
/// are within reach.
void GroupSearch::settle(const Query &query, const Val &panel, const Val &group,
                         Var &least) {
  Val first = panel * kWarpSize, slot = query.slot;
  Val ownColumn = state.members[first + thread.lane];
  RowSummary point = points.getSummary(ownColumn);
  scales.store(thread.lane, points.getScale(ownColumn));
  terms.store(thread.lane, select(isTrusted, bound.getTerm(point), kUncovered));
  Val residual =
      thread.reduceWarp(select(isNaN(point.squaredNorm), 0, point.residual),
                        [](Val x, Val y) { return max(x, y); });
  thread.syncWarp();

  RowSummary summary = state.queries.getSummary(firstRow + slot);
  Val scale = state.queries.getScale(firstRow + slot);
  Val term = bound.getTerm(summary);
  residual = residual + summary.residual;
  // NaN becomes the highest sum that can occur.
  auto getSum = [&](const Val &inPanel) {
    Val product = products[thread.lane * kPitch + inPanel].to(b.f32);
    product = product * scales[inPanel];
    return min(fma(product, scale, terms[inPanel]) + term, 0.0);
  };

  Val limit = bound.getSumLimit(reaches[slot], residual);
  Val skipped = nearest[slot] - first.to(b.i32);
  Var waiting = b.var(0, b.i32), greatest = b.var(-kUnbounded, b.f32);
  Val places = min(state.columns - first, kWarpSize).to(b.i32);
  b.forRange(0, places, [&](Val inPanel) {
    Val sum = getSum(inPanel.toIndex()), isOther = inPanel != skipped;
    Val isNear = isOther & query.isPresent & !(sum < limit);
    waiting = waiting | isNear.to(b.i32) << inPanel;
    greatest = select(isOther & !isNear, max(sum, greatest), greatest);
  });
  least = min(bound.getLowerOfSum(greatest, residual), least);

  b.whileLoop(
      [&] { return thread.anyLane(waiting != 0); },
      [&] {
        Val isWaiting = waiting != 0;
        Val inPanel =
            select(isWaiting, countTrailingZeros(waiting), 0).toIndex();
        waiting = waiting & (waiting - 1);
        Val lower = bound.getLowerOfSum(getSum(inPanel), residual);
        Val isInDoubt = isWaiting & !(lower > reaches[slot]);
        Val column = state.members[first + inPanel];
        Candidate rival{measure(slot, column, isInDoubt), column};
        Var loser = b.var(select(isWaiting, lower, kUnbounded));
        b.ifThen(isInDoubt, [&] {
          Val held = nearest[slot];
          Candidate holder{distances[slot], state.members[held]};
          loser = bound.getLower(rival.value, term);
          b.ifThen(isBetter(Direction::Smallest, rival, holder), [&] {
            Val home =
                (held / (state.groupPanels * kWarpSize).to(b.i32)).toIndex();
            Val demoted = bound.getLower(holder.value, term);
            Ptr entry = lowers + (home * kBlockRows + slot);
            entry.store(0, min(demoted, entry[0]));
            loser = select(home == group, demoted, kUnbounded);
            nearest.store(slot, (first + inPanel).to(b.i32));
            setNearest(slot, rival.value);
          });
        });
        least = min(loser, least);
      });
}

void GroupSearch::visitGroup(const Val &group) {
  Ptr ofGroup = lowers + group * kBlockRows;
  Val count = listInDoubt([&](Val slot) { return ofGroup[slot]; });
  Val firstPanel = group * state.groupPanels;
  Val endPanel = min(firstPanel + state.groupPanels, state.panels);
  Val endPlace = min(endPanel * kWarpSize, state.columns);
  visited += min(roundUp(count, kWarpSize), rows) *
             (endPlace - firstPanel * kWarpSize);
  b.forRange(0, count, kWarpSize, [&](Val first) {
    Val number = first + thread.lane;
    Query query{listed[min(number, count - 1)].toIndex(), number < count};
    Var least = b.var(kUnbounded, b.f32);
    b.forRange(firstPanel, endPanel, [&](Val panel) {
      multiply(first, count, panel);
      settle(query, panel, group, least);
    });
    ofGroup.store(query.slot, least, query.isPresent);
  });
}

void GroupSearch::run() {
  Val count = listInDoubt([&](Val slot) { return loosen(slot); });
  b.ifThen(count != 0, [&] {
    tighten(count);
    b.forRange(0, state.groups, [&](Val group) { visitGroup(group); });
  });
  thread.syncWarp();
  b.forRange(thread.lane, rows, kWarpSize, [&](Val slot) {
    indices.store(firstRow + slot, state.members[nearest[slot]].to(b.i64));
    if (!options.getIndicesOnly())
      values.store(firstRow + slot, distances[slot]);
  });
  b.ifThen(thread.lane == 0, [&] {
    scorer.recordVisited(visited);
    scorer.recordScored(scored);
  });
}

void emitGroupSearch(KernelBuilder &b, SearchOp op) {
  auto options = op.getBound<GroupBoundsOp>();
  PairScorer scorer(b, op);
  Val rows = b.wrap(op.getRows()), columns = b.wrap(op.getColumns());
  GroupState state(
      b, op.getMetric(),
      {scorer.queries, scorer.queries.extents[0], op.getIsUnsigned()}, columns);
  state.open(b.addressOf(options.getBounds()));
  Operands operands{
      options,
      scorer,
      state,
      state.movePoints({scorer.points, columns, op.getIsUnsigned()},
                       b.wrap(options.getKnown()) == 0),
      trustsTensorCores(b),
      rows,
      b.array(op.getOuts()[0]).data,
      b.array(op.getOuts()[1]).data};
  launchWarps(
      b, "groups", ceilDiv(rows, kBlockRows),
      [&](const Thread &thread, Val block) {
        GroupSearch(thread, operands, block).run();
      },
      kRoomiestBlock);
}

} // namespace trigon::cuda
