//===- BoundedSearch.cpp - A product first, the formula on the rest -------===//
//
// A block multiplies its queries by one panel of points after another. The sums
// are never stored: a Sieve compares them with their thresholds, and the few
// pairs that it leaves join their warp's Survivors. When one of those queues is
// full, all warps score theirs by the exact formula, and so wait for memory at
// the same time. That tightens the thresholds for the panels that follow.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/product/Sieve.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

class BoundedTile : TileWork {
public:
  BoundedTile(const Thread &thread, const TileWork &work,
              const TileBound &bound);

  /// `opening` is how many columns a selection takes first, and else null.
  void run(const Val &opening);

private:
  Val getPanel(const Val &column) const { return column & -shape.getColumns(); }
  Val getOwnPairs(const Thread &self, const Val &from, const Val &to) const;
  void visit(const Val &from, const Val &to, const Val &isUrgent);

  KernelBuilder &b;
  const Thread &thread;
  Segment columns;
  std::unique_ptr<TileProduct> product;
  Survivors survivors;
  std::unique_ptr<Sieve> sieve;
};

} // namespace

BoundedTile::BoundedTile(const Thread &thread, const TileWork &work,
                         const TileBound &bound)
    : TileWork(work), b(firstRow.getBuilder()), thread(thread),
      columns(consumer.getSegment(firstRow, part)),
      product((bound.points.isQuantized() ? createTensorProduct
                                          : createFloatProduct)(
          thread, bound.queries.factor, bound.points.factor, firstRow)),
      survivors(thread, work),
      sieve(Sieve::create(thread, work, bound, survivors)) {}

/// The bits of the thread's pairs whose rows exist, in some columns of a panel.
Val BoundedTile::getOwnPairs(const Thread &self, const Val &from,
                             const Val &to) const {
  Val ownColumn =
      getPanel(from) + self.lane % shape.rowLanes * shape.threadColumns;
  auto getBitsBefore = [&](const Val &column) {
    Val count = min(max(column - ownColumn, 0), shape.threadColumns);
    return (1 << count.to(b.i64)) - 1;
  };
  Val before = getBitsBefore(from), ofRow = getBitsBefore(to) ^ before;
  Val ownRow = firstRow + self.inBlock / shape.rowLanes * shape.threadRows;
  Val rows = consumer.getRows() - ownRow, pairs = b.typed(0, b.i64);
  for (int64_t row : llvm::seq(shape.threadRows))
    pairs = pairs | select(row < rows, ofRow << row * shape.threadColumns, 0);
  return pairs;
}

/// Takes some columns of one panel. If `isUrgent`, no survivor stays queued.
void BoundedTile::visit(const Val &from, const Val &to, const Val &isUrgent) {
  Val first = getPanel(from);
  Val next = getPanel(select(to < columns.end, to, from));
  sieve->begin(next);
  Var pairs = b.var(sieve->sift(product->multiply(first, next), first));
  Val isRagged = to - from < shape.getColumns();
  isRagged = isRagged | (firstRow + shape.getRows() > consumer.getRows());
  b.ifRarely(isRagged, [&] {
    Val own = getOwnPairs(thread.getOpaque(), from, to);
    pairs = pairs & own;
  });

  auto isTimeToScore = [&] {
    b.ifThen(thread.anyLane(pairs != 0), [&] { survivors.add(pairs, first); });
    Val isOverdue = isUrgent & !survivors.isEmpty();
    return thread.anyInBlock(isOverdue | survivors.isFull());
  };
  b.whileLoop(isTimeToScore, [&] {
    Thread self = thread.getOpaque();
    survivors.consume(self);
    if (isSelection(op.getConsumer()))
      sieve->tighten(self);
    product->reload();
  });
}

void BoundedTile::run(const Val &opening) {
  b.ifThen(columns.begin < columns.end, [&] {
    sieve->tighten(thread);
    sieve->prefetch(columns.begin);
    product->prefetch(columns.begin);
    Var next = b.var(columns.begin);
    auto takeNext = [&] {
      Val from = next, seen = from - columns.begin;
      Val to = min(getPanel(from) + shape.getColumns(), columns.end);
      Val isUrgent = b.typed(0, b.i1);
      // A selection scores every pair until it has a threshold, and a product
      // costs far less than that. So it takes its first panel in growing bites.
      if (!opening.isNull()) {
        to = min(to, from + max(3 * seen, opening));
        isUrgent = seen < shape.getColumns();
      }
      visit(from, to, isUrgent | (to == columns.end));
      next = to;
    };
    b.whileLoop([&] { return next < columns.end; }, takeNext);
    thread.awaitCopies();
  });
  survivors.finish();
}

void emitBoundedSearch(KernelBuilder &b, SearchOp op) {
  // Each part finds its thresholds anew, and so scores its first columns.
  constexpr int64_t leastColumns = 2048, leastOpening = 4;

  PairScorer scorer(b, op);
  Evaluator evaluator(b, op);
  Window window(b, evaluator, op);
  ProductBound bound(b, getBoundMetric(op), window.dimensions);
  StandIns points = StandIns::ofPoints(b, op);
  StandIns queries = StandIns::ofQueries(b, op, bound, points);
  TileBound tileBound{window, bound, queries, points,
                      points.isQuantized() ? trustsTensorCores(b) : Val()};

  TileShape shape = points.isQuantized() ? kTensorTile : kFloatTile;
  Sweep sweep = describeSweep(b, op);
  Val tiles = ceilDiv(sweep.rows, shape.getRows());
  BlockShape block = scorer.getBlockShape();
  // A window for each pair runs beside the sums, and needs registers of its
  // own.
  if (window.isPerPair || window.isStored)
    block.resident = kRoomyBlock.resident - 1;
  sweep.wantedParts = getPartsToFill(b, tiles, block.resident);
  Val opening;
  if (isSelection(sweep.consumer)) {
    sweep.wantedParts = min(sweep.wantedParts, sweep.columns / leastColumns);
    opening = max(b.array(sweep.outs[0]).extents.back(), leastOpening);
  }
  std::unique_ptr<RowConsumer> consumer = RowConsumer::create(b, sweep);
  TileWork work{op, shape, scorer, *consumer,
                window.isStored ? b.array(sweep.outs[0]) : Array()};

  Launch grid{"product", tiles * consumer->getParts(), block};
  launch(b, grid, [&](const Thread &thread) {
    // Blocks that run together read the same points, from the cache.
    work.part = thread.block / tiles;
    work.firstRow = (thread.block - work.part * tiles) * shape.getRows();
    BoundedTile(thread, work, tileBound).run(opening);
  });
  consumer->joinParts();
}

} // namespace trigon::cuda
