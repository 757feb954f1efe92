//===- BoundedSearch.cpp - A product first, the formula on the rest -------===//
//
// A block multiplies 64 queries by one panel of points after another, as a
// matrix product does: slabs pass through shared memory, and each thread keeps
// 8 x 8 sums in registers. Those are never stored. They are compared with their
// rows' thresholds, and the few pairs that survive are scored by the exact
// formula and consumed, which tightens the thresholds for the next panel.
//
// Each half of a warp holds eight whole rows of the tile, so all that follows
// the product stays inside a warp and needs no barrier.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/codegen/gpu/StandIns.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// Along either axis of the tile, a thread has two groups of four positions.
/// Its rows are consecutive. Its groups of columns are half a panel apart, so
/// that the lanes' wide loads meet no bank conflict.
constexpr int64_t kGroup = kSlots, kGroups = 2, kSide = kGroup * kGroups;
constexpr int64_t kGroupBytes = kGroup * sizeof(float);
constexpr int64_t kColumnPitch = kPanelRows / kGroups;
constexpr int64_t kRowThreads = kPanelRows / kSide;

constexpr int64_t kThreads = kRoomyBlock.threads;
constexpr int64_t kTileRows = kThreads / kRowThreads * kSide;
constexpr int64_t kWarpRows = kWarpSize / kRowThreads * kSide;

/// A buffer holds a slab of the queries and then one of the points. The block
/// copies it in rounds of a group for each thread.
constexpr int64_t kQuerySlab = kSlabDepth * kTileRows;
constexpr int64_t kBuffer = kQuerySlab + (kSlabDepth * kPanelRows);
constexpr int64_t kRound = kThreads * kGroup;
static_assert(kQuerySlab == kRound && kBuffer % kRound == 0);

/// What the host has prepared for the kernel.
struct Operands {
  SearchOp op;
  PairScorer &scorer;
  RowConsumer &consumer;
  const StandIns &queries, &points;
};

/// One block's queries, and its part of the points.
class BoundedTile : Operands {
public:
  BoundedTile(KernelBuilder &b, const Thread &thread, const Operands &operands,
              const Val &firstRow, const Val &part);

  void run();

private:
  /// For each of the thread's rows, a vector for each group of columns.
  using Sums = SmallVector<SmallVector<Var, kGroups>, kSide>;
  using Slabs = SmallVector<Val, kBuffer / kRound>;

  /// One of the warp's rows: its place in the tile, and in the search.
  struct Row {
    Val position, number;
  };

  Row getRow(const Thread &holder, const Val &inWarp) const;
  Val exists(const Row &row) const { return row.number < consumer.getRows(); }
  void startRows();
  void save(const Row &row, RowConsumer::State state);
  void visit(const Row &row,
             function_ref<void(const Segment &, RowConsumer::State)> body);

  Slabs fetch(const Val &firstColumn, const Val &k) const;
  void stage(const Slabs &slabs);
  void multiplySlabs(Sums &sums) const;
  Sums multiplyPanel(const Val &first, const Val &next);

  Val findSurvivors(const Sums &sums, const Val &first) const;
  void consumeSurvivors(const Val &survivors, const Val &first);
  void consumeSpan(const Thread &self, const Row &row, Span &span);

  KernelBuilder &b;
  const Thread &thread;
  Val firstRow, part;
  /// The first position of this thread's rows and of its columns.
  Val ownRows, ownColumns;
  ProductBound bound;
  Direction direction;

  /// Two buffers; one is read while the other is written.
  Ptr staged;
  Var current, scored;
  /// For each row of the tile.
  Ptr thresholds, weights;
  SmallVector<Ptr> states;
};

} // namespace

/// The vectors of a thread's groups, from the address of its first position.
static SmallVector<Val, kGroups> loadGroups(const Ptr &first, int64_t pitch) {
  SmallVector<Val, kGroups> groups;
  for (int64_t group : llvm::seq(kGroups))
    groups.push_back(first.aligned(kGroupBytes).load(group * pitch, kGroup));
  return groups;
}

static Val getMember(ArrayRef<Val> groups, size_t member) {
  return groups[member / kGroup].lane(member % kGroup);
}

BoundedTile::BoundedTile(KernelBuilder &b, const Thread &thread,
                         const Operands &operands, const Val &firstRow,
                         const Val &part)
    : Operands(operands), b(b), thread(thread), firstRow(firstRow), part(part),
      ownRows(thread.inBlock / kRowThreads * kSide),
      ownColumns(thread.inBlock % kRowThreads * kGroup),
      bound(b, op.getMetric(), scorer.points.extents[1]),
      direction(getBoundDirection(op)),
      staged(thread.shared(b.f32, 2 * kBuffer)), current(b.var(0)),
      scored(b.var(0)), thresholds(thread.shared(b.f32, kTileRows)),
      weights(thread.shared(b.f32, kTileRows)) {}

//===----------------------------------------------------------------------===//
// The state of each row, in shared memory
//===----------------------------------------------------------------------===//

/// The lower half of the warp has the first eight rows.
BoundedTile::Row BoundedTile::getRow(const Thread &holder,
                                     const Val &inWarp) const {
  Val position = holder.warp * kWarpRows + inWarp;
  return {position, firstRow + position};
}

void BoundedTile::startRows() {
  Row row = getRow(thread, thread.lane % kWarpRows);
  Val number = min(row.number, consumer.getRows() - 1);
  SmallVector<Var> state = consumer.start(consumer.getSegment(number, part));
  for (const Var &variable : state)
    states.push_back(thread.shared(variable.get().getType(), kTileRows));
  b.ifThen(thread.lane < kWarpRows, [&] { save(row, state); });
}

void BoundedTile::save(const Row &row, RowConsumer::State state) {
  for (auto [array, variable] : llvm::zip_equal(states, state))
    array.store(row.position, variable);

  RowConsumer::Threshold limit = consumer.getThreshold(state);
  if (op.getLimit())
    limit = {b.wrap(op.getLimit()), b.typed(1, b.i1)};
  RowSummary query{queries.squaredNorms[row.number]};
  QueryTerms terms = bound.getQueryTerms(query, direction, limit.value);
  constexpr double never = -std::numeric_limits<double>::infinity();
  thresholds.store(row.position, select(limit.isKnown, terms.threshold, never));
  weights.store(row.position, terms.normWeight);
}

void BoundedTile::visit(
    const Row &row,
    function_ref<void(const Segment &, RowConsumer::State)> body) {
  SmallVector<Var> state;
  for (const Ptr &array : states)
    state.push_back(b.var(array[row.position]));
  body(consumer.getSegment(row.number, part), state);
}

//===----------------------------------------------------------------------===//
// The product
//===----------------------------------------------------------------------===//

BoundedTile::Slabs BoundedTile::fetch(const Val &firstColumn,
                                      const Val &k) const {
  Val own = thread.inBlock * kGroup;
  Val inPanel = firstRow % kPanelRows;
  Ptr querySlab = queries.panels.getSlab(firstRow - inPanel, k) + inPanel;
  querySlab = querySlab + own / kTileRows * kPanelRows;
  Slabs slabs{querySlab.aligned(kGroupBytes).load(own % kTileRows, kGroup)};
  Ptr pointSlab = points.panels.getSlab(firstColumn, k) + own;
  for (int64_t round = 0; slabs.size() < kBuffer / kRound; ++round)
    slabs.push_back(
        pointSlab.aligned(kGroupBytes).load(round * kRound, kGroup));
  return slabs;
}

/// Writes the buffer that no thread reads, and then makes it the current one.
void BoundedTile::stage(const Slabs &slabs) {
  current = current ^ kBuffer;
  Ptr own = staged + current + thread.inBlock * kGroup;
  for (auto [round, group] : llvm::enumerate(slabs))
    own.aligned(kGroupBytes).store(round * kRound, group);
  thread.syncBlock();
}

void BoundedTile::multiplySlabs(Sums &sums) const {
  Ptr buffer = staged + current;
  Ptr querySlab = buffer + ownRows,
      pointSlab = buffer + kQuerySlab + ownColumns;
  for (int64_t k : llvm::seq(kSlabDepth)) {
    auto rows = loadGroups(querySlab + k * kTileRows, kGroup);
    auto columns = loadGroups(pointSlab + k * kPanelRows, kColumnPitch);
    for (auto [row, rowSums] : llvm::enumerate(sums)) {
      Val factor = getMember(rows, row).spread(kGroup);
      for (auto [sum, group] : llvm::zip_equal(rowSums, columns))
        sum = fma(factor, group, sum);
    }
  }
}

/// Finds the panel's first slab staged, and leaves that of the `next` panel.
BoundedTile::Sums BoundedTile::multiplyPanel(const Val &first,
                                             const Val &next) {
  Sums sums(kSide);
  for (auto &rowSums : sums)
    while (rowSums.size() < kGroups)
      rowSums.push_back(b.var(0, KernelBuilder::lanesOf(b.f32, kGroup)));
  Val depth = points.panels.depth;
  b.forRange(0, depth, kSlabDepth, [&](Val k) {
    Val following = k + kSlabDepth, isLast = following == depth;
    Val panel = select(isLast, next, first);
    Slabs ahead = fetch(panel, select(isLast, 0, following));
    multiplySlabs(sums);
    stage(ahead);
  });
  return sums;
}

//===----------------------------------------------------------------------===//
// The survivors
//===----------------------------------------------------------------------===//

/// An `i64` with a byte for each of the thread's rows, and a bit for each pair.
Val BoundedTile::findSurvivors(const Sums &sums, const Val &first) const {
  auto normTerms =
      loadGroups(points.squaredNorms + first + ownColumns, kColumnPitch);
  for (Val &term : normTerms)
    term = bound.getNormTerm({term}, direction);
  auto limits = loadGroups(thresholds + ownRows, kGroup);
  auto scales = loadGroups(weights + ownRows, kGroup);

  Val words = b.typed(0, KernelBuilder::lanesOf(b.i32, 2));
  for (auto [row, rowSums] : llvm::enumerate(sums)) {
    Val limit = getMember(limits, row), scale = getMember(scales, row);
    Val word = words.lane(row / kGroup), zero = b.typed(0, b.i32);
    for (auto [group, sum] : llvm::enumerate(rowSums)) {
      Val isDropped = fma(scale, normTerms[group], sum) < limit;
      for (size_t slot : llvm::seq<size_t>(kGroup)) {
        size_t bit = (row % kGroup * kSide) + (group * kGroup) + slot;
        word = word | select(isDropped.lane(slot), zero, int64_t{1} << bit);
      }
    }
    words = words.withLane(row / kGroup, word);
  }
  return words.bitcast(b.i64);
}

void BoundedTile::consumeSurvivors(const Val &survivors, const Val &first) {
  // Through a shuffle, or all that follows from the thread's number would be
  // hoisted, and would hold registers throughout the product.
  Thread self(b, thread.block, thread.blocks,
              thread.shuffle(thread.inBlock.to(b.i32), thread.lane)
                      .toUnsigned(b.index) %
                  kThreads,
              kThreads);
  Val end = consumer.getSegment(firstRow, part).end;
  b.forRange(0, kWarpRows, [&](Val inWarp) {
    // Each lane takes the bits of its own columns from the row's half.
    Val byte = (survivors >> inWarp % kSide * kSide).to(b.i32);
    Val source = inWarp / kSide * kRowThreads;
    byte = thread.shuffle(byte, source + self.lane % kRowThreads);
    Val group = self.lane / kRowThreads;
    Val bits = (byte >> (group * kGroup).to(b.i32)) & ((1 << kGroup) - 1);

    Row row = getRow(self, inWarp);
    Val hasAny = thread.anyLane(bits != 0);
    b.ifRarely(hasAny & exists(row), [&] {
      Span span(self, first, end);
      for (auto [slot, kept] : llvm::enumerate(span.kept))
        kept = kept & ((bits & (1 << slot)) != 0);
      consumeSpan(self, row, span);
    });
  });
}

void BoundedTile::consumeSpan(const Thread &self, const Row &row, Span &span) {
  if (hasIndependentMask(op)) {
    span.values.assign(kSlots, b.typed(0, op.getDistance().getType()));
    scorer.score(row.number, span);
  }
  for (const Val &kept : span.kept)
    scored += kept.to(b.index);
  scorer.measureKept(self, row.number, span);
  scorer.score(row.number, span);
  visit(row, [&](const Segment &segment, RowConsumer::State state) {
    consumer.take(self, segment, state, span);
    thread.syncWarp();
    b.ifThen(self.lane == 0, [&] { save(row, state); });
  });
}

void BoundedTile::run() {
  startRows();
  Segment columns = consumer.getSegment(firstRow, part);
  b.ifThen(columns.begin < columns.end, [&] {
    stage(fetch(columns.begin, b.typed(0, b.index)));
    b.forRange(columns.begin, columns.end, kPanelRows, [&](Val first) {
      Val next = first + kPanelRows;
      Sums sums = multiplyPanel(first, select(next < columns.end, next, first));
      Val survivors = findSurvivors(sums, first);
      b.ifThen(thread.anyLane(survivors != 0),
               [&] { consumeSurvivors(survivors, first); });
    });
  });

  thread.syncWarp();
  b.forRange(0, kWarpRows, [&](Val inWarp) {
    Row row = getRow(thread, inWarp);
    b.ifThen(exists(row), [&] {
      visit(row, [&](const Segment &segment, RowConsumer::State state) {
        consumer.finish(thread, segment, state);
      });
    });
  });
  Val total = thread.reduceWarp(scored, std::plus());
  b.ifThen(thread.lane == 0, [&] { scorer.recordScored(total); });
}

void emitBoundedSearch(KernelBuilder &b, SearchOp op) {

  // A part has no threshold at first, and so scores its first panel in full.
  constexpr int64_t leastColumns = 16 * kPanelRows;

  PairScorer scorer(b, op);
  StandIns points = StandIns::inHandle(b, op.getPacked(), scorer.points);
  StandIns queries = StandIns::ofQueries(b, op, points);
  Sweep sweep = describeSweep(b, op);
  Val tiles = ceilDiv(sweep.rows, kTileRows);
  BlockShape block = scorer.getBlockShape();
  Val filling = getPartsToFill(b, tiles, block.resident);
  sweep.wantedParts = min(filling, sweep.columns / leastColumns);
  std::unique_ptr<RowConsumer> consumer = RowConsumer::create(b, sweep);

  Launch shape{"product", tiles * consumer->getParts(), block};
  launch(b, shape, [&](const Thread &thread) {
    // Blocks that run together read the same points, from the cache.
    Val part = thread.block / tiles;
    Val firstRow = (thread.block - part * tiles) * kTileRows;
    BoundedTile(b, thread, {op, scorer, *consumer, queries, points}, firstRow,
                part)
        .run();
  });
  consumer->joinParts();
}

} // namespace trigon::cuda
