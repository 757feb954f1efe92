//===- Verifier.cpp - The last stage of every bound -----------------------===//

#include "trigon/codegen/cpu/Verifier.h"
#include "trigon/codegen/builder/Bound.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// A survivor is its query's slot, and below that its place in the panel.
constexpr int64_t kPlaceBits = 6;
/// Queries whose bits are scanned at once.
constexpr int64_t kScannedRows = 64;

Verifier::Verifier(Search &search, const Window &window, Grid &grid,
                   int64_t panelPoints, Layout &scratch,
                   const Capabilities &cpu)
    : b(search.b), search(search), window(window), sink(grid.getSink()),
      panelPoints(panelPoints),
      together(std::min<int64_t>(search.getLockStep(cpu), 2)) {
  Val rows = grid.getBlockRows(), pairs = rows * panelPoints + together;
  aliveField = scratch.add(b.getOpBuilder().getIntegerType(panelPoints),
                           rows + kScannedRows);
  survivorsField = scratch.add(b.i32, pairs);
  distancesField = scratch.add(search.distanceType, pairs);
}

void Verifier::begin(const Task &task) {
  alive = aliveField.in(task.scratch);
  survivors = survivorsField.in(task.scratch);
  distances = distancesField.in(task.scratch);
  if (!window.isStored)
    return;
  // A pair that is dropped stays false.
  b.forRange(0, task.rows, [&](Val slot) {
    Stream stream = task.getStream(slot);
    b.forVectors(
        task.firstColumn, task.endColumn, kLanes, [&](Val column, Val mask) {
          sink.offer(stream, column, b.typed(0, b.i1).spread(kLanes), {}, mask);
        });
  });
}

Val Verifier::getReach(const Stream &stream) const {
  return window.get(stream.row, sink.getLimit(stream)).reach;
}

Val Verifier::testPairs(const Visit &visit, const Val &slot,
                        PairTest loses) const {
  int64_t lanes = std::min(kLanes, panelPoints);
  Stream stream = visit.task.getStream(slot);
  Val worst = sink.getLimit(stream);
  Var open = b.var(0, b.i64);
  b.forRange(0, visit.points, lanes, [&](Val place) {
    Val present = b.firstLanes(visit.points - place, lanes);
    Lanes columns = visit.getColumns(place, lanes);
    auto [reach, sure] =
        window.get(stream.row, worst, columns, {lanes, present});
    Val isOpen = present & !loses(window.direction, place, lanes, reach);
    if (window.isTwoSided) {
      Val isTrue =
          present & loses(getOpposite(window.direction), place, lanes, sure);
      sink.offer(stream, columns.value, isTrue, {}, isTrue);
      isOpen = isOpen & !isTrue;
    }
    open = open | maskBits(isOpen) << place;
  });
  return open.get().to(getBitsType());
}

/// Clears the bits of the pairs that the score would not keep.
Val Verifier::applyMask(const Visit &visit, const Val &slot, const Val &bits) {
  Region &score = search.op.getScore();
  int64_t lanes = std::min(RegionCost::get(score).lanes, panelPoints);
  Val row = visit.task.getRow(slot);
  Var kept = b.var(0, b.i64);
  b.forRange(0, panelPoints, lanes, [&](Val place) {
    Val some = shiftRightUnsigned(bits, place)
                   .to(b.getOpBuilder().getIntegerType(lanes));
    b.ifThen(some != 0, [&] {
      Val active = some.bitcast(b.i1);
      Val keep =
          search.evaluator.evaluate(score,
                                    {row, visit.getColumns(place, lanes),
                                     b.typed(0, search.distanceType)},
                                    {lanes, lanes == 1 ? Val() : active})[1];
      kept = kept | maskBits(keep & active) << place;
    });
  });
  return kept;
}

Val Verifier::listSurvivors(const Visit &visit) {
  alive.store(visit.queries, b.typed(0, getBitsType()).spread(kScannedRows));
  Val present = shiftRightUnsigned(-1, 64 - visit.points.to(b.i64));
  Var count = b.var(0), wanted = b.var(0, b.i64);
  b.forRange(0, visit.queries, kScannedRows, [&](Val first) {
    b.forEachBit(maskBits(alive.load(first, kScannedRows) != 0), [&](Val next) {
      Val slot = visit.getSlot(first + next);
      Val bits = alive[first + next].toUnsigned(b.i64) & present;
      if (!window.isStored && hasIndependentMask(search.op))
        bits = applyMask(visit, slot, bits);
      wanted = wanted | bits;
      b.forEachBit(bits, [&](Val place) {
        survivors.store(count, (slot << kPlaceBits | place).to(b.i32));
        count += 1;
      });
    });
  });

  // The start of a row is enough to set the hardware's prefetcher going.
  constexpr int64_t kPrefetchedBytes = 512;
  Val bytes =
      search.dimensions * getStorageBytes(search.points.getElementType());
  b.forEachBit(wanted, [&](Val place) {
    Ptr point = search.points.row(visit.getColumn(place)).as(b.i8);
    b.forRange(0, min(bytes, kPrefetchedBytes), TRIGON_ALIGNMENT,
               [&](Val offset) { point.prefetch(offset, 2); });
  });
  return count;
}

Val Verifier::verify(const Visit &visit, KernelBuilder::LoopBody tighten) {
  Val count = listSurvivors(visit);
  auto getPair = [&](const Val &number) {
    Val survivor = survivors[number].toIndex(), slot = survivor >> kPlaceBits;
    return std::pair(slot, visit.getColumn(survivor & ((1 << kPlaceBits) - 1)));
  };
  b.forRange(0, count, together, [&](Val number) {
    SmallVector<std::pair<Val, Val>> pairs;
    for (int64_t next : llvm::seq(together)) {
      auto [slot, point] = getPair(min(number + next, count - 1));
      pairs.emplace_back(visit.task.getRow(slot), point);
    }
    for (auto [next, distance] : llvm::enumerate(search.measure(pairs)))
      distances.store(number + next, distance);
  });

  // A query's survivors are neighbours, so its bounds are tightened once.
  survivors.store(count, -1);
  b.forRange(0, count, [&](Val number) {
    auto [slot, point] = getPair(number);
    Stream stream = visit.task.getStream(slot);
    Evaluator::Results score = search.evaluator.evaluate(
        search.op.getScore(), {stream.row, point, distances[number]});
    sink.offer(stream, point, score[0], score[1], {});
    if (isSelection(search.op.getConsumer()) && !isPerPair())
      b.ifThen((survivors[number + 1].toIndex() >> kPlaceBits) != slot,
               [&] { tighten(slot); });
  });
  return count;
}
