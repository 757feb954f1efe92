//===- Pairs.cpp - The exact score of a search's pairs --------------------===//

#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/passes/Passes.h"
#include "trigon/runtime/Abi.h"

#include <cstddef>

using namespace mlir;

namespace trigon::cuda {

static SmallVector<Var> declareDistances(KernelBuilder &b, SearchOp op) {
  SmallVector<Var> distances;
  while (distances.size() < kSlots)
    distances.push_back(b.var(0, op.getDistance().getType()));
  return distances;
}

PairScorer::PairScorer(KernelBuilder &b, SearchOp op)
    : queries(b.array(op.getQueries())), points(b.array(op.getPoints())), b(b),
      op(op), evaluator(b, op) {
  if (op->hasAttr(kUncountedAttrName))
    return;
  allPairs = product(b, b.wrap({op.getRows(), op.getColumns()}));
  bool skips = op.getBound<LandmarksOp>() || op.getBound<GroupBoundsOp>();
  Val visited = skips ? 0 : allPairs;
  b.callRuntime("trigon_rt_count_pairs", {}, {allPairs, visited});
  Ptr record(b.callRuntime("trigon_rt_record", b.pointer), b.i8);
  pairsScored = (record + offsetof(TrigonRecord, pairsScored)).as(b.i64);
  pairsVisited = (record + offsetof(TrigonRecord, pairsVisited)).as(b.i64);
}

BlockShape PairScorer::getBlockShape() const {
  // Such a coordinate holds two registers until it has been converted.
  if (points.getElementType() == b.i64)
    return kRoomiestBlock;
  return kRoomyBlock;
}

void PairScorer::recordScored(const Val &pairs) {
  if (!pairsScored.isNull())
    pairsScored.atomicAdd(0, pairs);
}

void PairScorer::recordVisited(const Val &pairs) {
  if (!pairsVisited.isNull())
    pairsVisited.atomicAdd(0, pairs);
}

void PairScorer::recordAllScored(const Thread &thread) {
  b.ifThen(thread.inGrid() == 0, [&] { recordScored(allPairs); });
}

SmallVector<Val> PairScorer::measure(const RowStorage &queryRows,
                                     const RowStorage &pointRows,
                                     ArrayRef<Evaluator::Arguments> pairs,
                                     const FoldSchedule &schedule) {
  evaluator.bindRows(op.getFormula(), queryRows, pointRows);
  evaluator.setFoldSchedule(schedule);
  return llvm::map_to_vector(
      evaluator.evaluateAll(op.getFormula(), pairs),
      [](const Evaluator::Results &results) { return results.front(); });
}

Slots PairScorer::measureColumns(ArrayRef<Val> rows, ArrayRef<Val> columns,
                                 const Val &depth,
                                 const FoldSchedule &schedule) {
  // Replicas share what they load from equal addresses.
  SmallVector<Evaluator::Arguments> pairs;
  Val query;
  for (auto [number, column] : llvm::enumerate(columns)) {
    if (number < rows.size())
      query = rows[number] * depth;
    pairs.push_back({query, column * depth});
  }
  return measure({queries.data, depth, op.getIsUnsigned()},
                 {points.data, depth, op.getIsUnsigned()}, pairs, schedule);
}

void PairScorer::measureAll(const Thread &thread, const Val &row, Span &span) {
  // Rows this short would leave most lanes of a shared fold idle.
  constexpr int64_t longestForOneLane = 8;
  Val depth = points.extents[1], isShort = b.typed(1, b.i1);
  if (Evaluator::hasFold(op.getFormula())) {
    isShort = depth <= longestForOneLane;
    // This tells LLVM that no term needs a second turn of the fold's loop.
    depth = depth & (kFoldAccumulators - 1);
  }
  SmallVector<Var> distances = declareDistances(b, op);
  auto measureByLanes = [&] {
    b.forRange(0, kSlots, [&](Val slot) {
      distances.front() = measureColumns(row, pick(span.columns, slot), depth,
                                         {FoldSchedule::Vector})
                              .front();
      rotate(distances, 1);
    });
  };
  b.ifThen(isShort, measureByLanes, [&] {
    measureKept(thread, row, span);
    for (auto [distance, value] : llvm::zip_equal(distances, span.values))
      distance = value;
  });
  span.values = Slots(distances.begin(), distances.end());
}

/// The lanes of this thread's half of its warp.
static Val getHalf(const Thread &thread) {
  Val first = thread.lane & kFoldAccumulators;
  return ((1 << kFoldAccumulators) - 1) << first.to(first.getBuilder().i32);
}

/// Half a warp has a lane for each of a fold's accumulators, and so reads a row
/// in whole sectors.
static FoldSchedule shareFolds(const Thread &thread, const Val &half) {
  return {FoldSchedule::Shared, thread.lane & (kFoldAccumulators - 1),
          [&thread, half](Val value, int64_t bit) {
            return thread.shuffleXor(value, bit, half);
          }};
}

void PairScorer::measureListed(const Thread &thread, const Val &count,
                               function_ref<std::pair<Val, Val>(Val)> getPair,
                               const Ptr &distances) {
  bool isShared = Evaluator::hasFold(op.getFormula());
  int64_t lanes = isShared ? kFoldAccumulators : 1;
  int64_t together = isShared ? kSlots : 1;
  Val own = thread.lane / lanes * together;
  b.forRange(0, count, kWarpSize / lanes * together, [&](Val first) {
    first = first + own;
    Slots rows, columns;
    for (int64_t slot : llvm::seq(together))
      std::tie(rows.emplace_back(), columns.emplace_back()) =
          getPair(min(first + slot, count - 1));
    Slots measured = measureColumns(rows, columns, points.extents[1],
                                    shareFolds(thread, getHalf(thread)));
    b.ifThen(thread.lane % lanes == 0, [&] {
      for (auto [slot, distance] : llvm::enumerate(measured))
        distances.store(first + slot, distance, first + slot < count);
    });
  });
}

void PairScorer::measureKept(const Thread &thread, const Val &row, Span &span) {
  // Each half of the warp works through the columns of its own lanes.
  Val half = getHalf(thread);
  FoldSchedule shared = shareFolds(thread, half);
  SmallVector<Var> waiting, distances = declareDistances(b, op);
  for (const Val &kept : span.kept)
    waiting.push_back(b.var(thread.ballot(kept) & half));
  auto isAnyWaiting = [&] {
    Val lanes = b.typed(0, b.i32);
    for (const Var &slot : waiting)
      lanes = lanes | slot;
    return thread.anyLane(lanes != 0);
  };
  b.whileLoop(isAnyWaiting, [&] {
    Slots owners, columns;
    for (int64_t slot : llvm::seq(kSlots)) {
      Val lanes = waiting[slot];
      waiting[slot] = lanes & (lanes - 1);
      owners.push_back(countTrailingZeros(lanes).toIndex());
      Val offset = owners.back() + slot * kWarpSize;
      columns.push_back(span.first + select(lanes != 0, offset, 0));
    }
    for (auto [distance, owner, measured] : llvm::zip_equal(
             distances, owners,
             measureColumns(row, columns, points.extents[1], shared))) {
      Val isOwner = thread.lane == owner;
      distance = select(isOwner, measured, distance);
    }
  });
  span.values = Slots(distances.begin(), distances.end());
}

void PairScorer::score(const Slots &rows, Span &span) {
  Region &region = op.getScore();
  evaluator.setFoldSchedule({FoldSchedule::Serial});
  Type type = region.front().getTerminator()->getOperand(0).getType();
  for (int64_t slot : llvm::seq(kSlots)) {
    Var value = b.var(0, type), kept = b.var(0, b.i1);
    // A column that is not kept has no distance, and must not fail a check.
    b.ifThen(canFault(region) ? span.kept[slot] : b.typed(1, b.i1), [&] {
      Evaluator::Results results = evaluator.evaluate(
          region, {rows[slot], span.columns[slot], span.values[slot]});
      value = results[0];
      kept = results[1] & span.kept[slot];
    });
    span.values[slot] = value;
    span.kept[slot] = kept;
  }
}

} // namespace trigon::cuda
