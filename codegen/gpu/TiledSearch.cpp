//===- TiledSearch.cpp - Every pair of any metric, in register tiles ------===//
//
// A warp scores a few queries against a panel of points, and each thread runs
// the formula for its pairs in lock step, so that a coordinate is loaded once
// for a row or a column of its tile. A formula may read its rows anywhere, and
// they may be of any length, so panels are not copied to shared memory: the
// warps of a block read the same one, through their multiprocessor's cache.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/codegen/gpu/Panels.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace trigon::cuda {

static void packRows(const Panels &panels, const Array &rows, const Val &count,
                     bool isUnsigned, Panels::Order order) {
  Type type = panels.data.getElementType();
  panels.pack(count, order, [&](Val row, Val k) {
    Val stored = rows.row(row)[k];
    return isUnsigned ? stored.toUnsigned(type) : stored.to(type);
  });
}

Value emitExactPack(KernelBuilder &b, PackOp op) {
  Array points = b.array(op.getPoints());
  Val count = points.extents[0], depth = points.extents[1];
  Type type =
      getRowElementType(op.getType().getMetric(), points.getElementType());
  Val bytes = Panels::getSize(count, depth) * getStorageBytes(type);
  Value handle = b.create<AllocOp>(op.getType(), bytes.get());
  packRows({b.addressOf(handle).as(type), depth}, points, count,
           op.getIsUnsigned(), Panels::BySlot);
  return handle;
}

/// The storage of the rows that start at `position` of the panel at `first`.
/// Their offsets from it are small constants, which lets their loads merge.
static RowStorage getRows(const Panels &panels, const Val &first,
                          const Val &position, int64_t rows) {
  KernelBuilder &b = first.getBuilder();
  Type type = panels.data.getElementType();
  Ptr start = panels.getSlab(first, 0) + position;
  Val alignment = b.typed(rows * getStorageBytes(type), b.i64);
  b.create<LLVM::AssumeOp>(b.typed(1, b.i1).get(), LLVM::AssumeAlignTag(),
                           start.getAddress().get(), alignment.get());
  return {start, panels.depth, /*isUnsigned=*/false,
          [](Val k) { return k * kPanelRows; }};
}

namespace {
/// One warp's queries, and its part of the points.
class Tile {
public:
  Tile(KernelBuilder &b, RowConsumer &consumer, const Val &firstRow,
       const Val &part, int64_t rows)
      : b(b), consumer(consumer), firstRow(firstRow), part(part), rows(rows) {
    Val lastRow = consumer.getRows() - 1;
    for (int64_t row : llvm::seq(rows))
      for (const Var &variable : consumer.start(
               consumer.getSegment(min(firstRow + row, lastRow), part)))
        states.push_back(variable);
  }

  /// Visits the rows that exist, with their shares of `values` at the front.
  /// Unrolling would copy the consumer for each of them.
  void
  forEachRow(MutableArrayRef<Var> values,
             function_ref<void(const Segment &, RowConsumer::State)> body) {
    size_t share = states.size() / rows;
    b.forRange(firstRow, firstRow + rows, [&](Val row) {
      b.ifThen(row < consumer.getRows(), [&] {
        body(consumer.getSegment(row, part),
             MutableArrayRef(states).take_front(share));
      });
      rotate(states, share);
      rotate(values, values.size() / rows);
    });
  }

private:
  KernelBuilder &b;
  RowConsumer &consumer;
  Val firstRow, part;
  int64_t rows;
  SmallVector<Var> states;
};
} // namespace

void emitTiledSearch(KernelBuilder &b, SearchOp op) {
  // A fold keeps five partial totals for each pair, and all are registers.
  int64_t tileRows = op.getDistance().getType().isF64() ? 2 : 4;
  constexpr int64_t residentWarps = 16;

  PairScorer scorer(b, op);
  Sweep sweep = describeSweep(b, op);
  Type type = getElementTypeOrSelf(op.getFormula().getArgument(0));
  Val depth = scorer.points.extents[1];
  Panels points{b.addressOf(op.getPacked()).as(type), depth};
  Panels queries{allocate(b, type, Panels::getSize(sweep.rows, depth)), depth};
  packRows(queries, scorer.queries, sweep.rows, op.getIsUnsigned(),
           Panels::Natural);

  Val groups = ceilDiv(sweep.rows, tileRows);
  sweep.wantedParts = getPartsToFill(b, groups, residentWarps);
  std::unique_ptr<RowConsumer> consumer = RowConsumer::create(b, sweep);
  Val tasks = groups * consumer->getParts();
  auto scoreTile = [&](const Thread &thread, Val task) {
    Val part = task / groups, firstRow = (task - part * groups) * tileRows;
    Tile tile(b, *consumer, firstRow, part, tileRows);
    Val position = firstRow % kPanelRows;
    RowStorage queryRows =
        getRows(queries, firstRow - position, position, tileRows);
    SmallVector<Val> offsets;
    for (int64_t offset : llvm::seq(std::max(tileRows, kSlots)))
      offsets.push_back(b.typed(offset, b.index));
    SmallVector<Evaluator::Arguments> pairs;
    for (int64_t row : llvm::seq(tileRows))
      for (int64_t slot : llvm::seq(kSlots))
        pairs.push_back({offsets[row], offsets[slot]});

    Segment columns = consumer->getSegment(firstRow, part);
    b.forRange(columns.begin, columns.end, kSpanColumns, [&](Val first) {
      RowStorage pointRows =
          getRows(points, first, thread.lane * kSlots, kSlots);
      SmallVector<Var> distances;
      for (const Val &distance : scorer.measure(queryRows, pointRows, pairs))
        distances.push_back(b.var(distance));
      tile.forEachRow(distances, [&](const Segment &segment, auto state) {
        Span span(thread, first, segment.end);
        span.values.append(distances.begin(), distances.begin() + kSlots);
        scorer.score(segment.row, span);
        consumer->take(thread, segment, state, span);
      });
    });
    tile.forEachRow({}, [&](const Segment &segment, auto state) {
      consumer->finish(thread, segment, state);
    });
    scorer.recordAllScored(thread);
  };
  launchWarps(b, "tiles", tasks, scoreTile, {kBlockThreads, /*resident=*/1});
  consumer->joinParts();
}

} // namespace trigon::cuda
