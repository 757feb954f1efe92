//===- TreeSearch.cpp - Walking a k-d tree --------------------------------===//
//
// Each query walks depth first. It bounds the 16 children of a node at once,
// and takes them best first, for as long as any is within its reach. A leaf's
// 16 points are then measured, scored and offered as one vector.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/builder/Window.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/tree/Gauge.h"
#include "trigon/codegen/cpu/tree/Ranking.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// Queries differ in cost, so each thread gets many tasks.
constexpr int64_t kTasksPerWorker = 16, kLeastRows = 16, kMostRows = 512;
/// The turn of a child that is done with.
constexpr int64_t kNoTurn = INT32_MAX;

static TreeFormat getFormat(KernelBuilder &b, SearchOp op) {
  BoundRows rows = BoundRows::get(op);
  TreeFormat format(b, b.array(rows.points), rows.isUnsigned,
                    static_cast<bool>(rows.pointErrors));
  format.handle = b.addressOf(op.getBound<TreeOp>().getBoxes());
  return format;
}

namespace {
class TreeSearch {
public:
  TreeSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

  void emit();

private:
  /// What a task knows of its query, and has counted so far.
  struct Walk {
    Stream stream;
    Var reach;
    /// A box that ties with `reach` loses if all its indices are above this.
    Var lastColumn;
    Var visited, scored;
  };

  void walkTree(Walk &walk, const Val &isTame);
  void updateReach(Walk &walk);
  Val isBeyond(const Walk &walk, const Val &bounds) const;
  Val getTurns(const Val &bounds);
  void visitLeaf(Walk &walk, const Val &leaf);
  Val measure(const Val &row, const Val &indices, const Val &active);
  void offer(Walk &walk, const Val &indices, const Val &distances,
             const Val &active);

  KernelBuilder &b;
  Search search;
  Window window;
  TreeFormat format;
  Layout scratch;
  Gauge gauge;
  std::unique_ptr<Sink> sink;
  /// The sink, if it selects.
  Ranking *ranking = nullptr;
  bool skipsTies;
  Val rows, columns;
};
} // namespace

TreeSearch::TreeSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu)
    : b(b), search(b, op, /*visitsAll=*/false), window(b, search.evaluator, op),
      format(getFormat(b, op)), scratch(b), gauge(search, format, scratch),
      skipsTies(gauge.isExact && op.selectsByDistance() && !op.getLimit() &&
                !op.getBound<WindowOp>()),
      rows(b.wrap(op.getRows())), columns(b.wrap(op.getColumns()).to(b.i32)) {
  SinkOperands operands = search.getSinkOperands(cpu);
  operands.isUnordered = true;
  if (!isSelection(op.getConsumer())) {
    sink = Sink::create(b, operands, b.typed(1, b.index));
    return;
  }
  auto selection = std::make_unique<Ranking>(b, operands);
  ranking = selection.get();
  sink = std::move(selection);
  rows = select(ranking->k > 0, rows, 0);
}

void TreeSearch::updateReach(Walk &walk) {
  Candidate last = ranking ? ranking->getLast(walk.stream) : Candidate();
  walk.reach = window.get(walk.stream.row, last.value).reach.to(format.real);
  // An infinite bound may hide NaN, which does not tie with it.
  if (skipsTies)
    walk.lastColumn = select(isFinite(last.value), last.index, kNoPoint);
}

Val TreeSearch::isBeyond(const Walk &walk, const Val &bounds) const {
  return window.direction == Direction::Smallest ? bounds > walk.reach
                                                 : bounds < walk.reach;
}

/// Integers that rise with the order in which to take the children, and end in
/// their lanes. Among equals the first goes first, as its indices are lower.
Val TreeSearch::getTurns(const Val &bounds) {
  Val lanes = b.iota(b.i32, kLanes);
  if (!ranking)
    return lanes;
  // Only the bounds of `dot` need an order among those below zero.
  Val keys = bounds.to(b.f32).bitcast(b.i32);
  if (search.op.getMetric() == Metric::Dot)
    keys = getSortKey(Direction::Smallest, keys.bitcast(b.f32));
  if (window.direction == Direction::Largest)
    keys = ~keys;
  return (keys >> 1 & -kLanes) | lanes;
}

void TreeSearch::walkTree(Walk &walk, const Val &isTame) {
  // For each node on the path, the bounds and the turns of its children.
  Ptr allBounds = b.local(format.real, kMostLevels * kLanes);
  Ptr allTurns = b.local(b.i32, kMostLevels * kLanes);
  Var node = b.var(0), top = b.var(0), isNew = b.var(1, b.i1);

  auto open = [&] {
    Val bounds = gauge.boundBoxes(node), turns = getTurns(bounds);
    Val lowest = format.getLowest(node).load(0, kLanes);
    Val holds = (lowest != kWildBox) & isTame;
    allTurns.store(top, select(lowest < columns, turns, kNoTurn));
    allBounds.store(top, select(holds, bounds, kUncovered));
    isNew = 0;
  };
  auto enter = [&](const Val &child) {
    b.ifThen(
        child >= format.firstLeaf, [&] { visitLeaf(walk, child); },
        [&] {
          node = child;
          top += kLanes;
          isNew = 1;
        });
  };
  auto step = [&] {
    b.ifThen(isNew, open);
    Val turns = allTurns.load(top, kLanes);
    Val bounds = allBounds.load(top, kLanes), loses = isBeyond(walk, bounds);
    if (skipsTies) {
      Val isLate = format.getLowest(node).load(0, kLanes) > walk.lastColumn;
      loses = loses | (isLate & (bounds == walk.reach));
    }
    Val waits = turns != kNoTurn;
    waits = waits & !loses;
    b.ifThen(
        any(waits),
        [&] {
          // The choice does not wait for the reach, so that the processor can
          // start on the next leaf while the last one is being ranked.
          Val next = getLeast(turns), lane = (next & (kLanes - 1)).toIndex();
          allTurns.store(top, select(waits & (turns != next), turns, kNoTurn));
          b.ifThen((maskBits(waits) >> lane & 1) != 0,
                   [&] { enter(TreeFormat::getChild(node, lane)); });
        },
        [&] {
          node = TreeFormat::getParent(node);
          top += -kLanes;
        });
  };
  b.whileLoop([&] { return top >= 0; }, step);
}

void TreeSearch::visitLeaf(Walk &walk, const Val &leaf) {
  Val indices = format.getIndices(leaf).load(0, kLanes);
  Val present = indices < columns, bounds = gauge.boundLeaf(leaf);
  Val survives = present & !isBeyond(walk, bounds);
  walk.visited += countLanes(present);
  if (gauge.hasProxies)
    walk.scored += countLanes(survives);
  b.ifThen(any(survives), [&] {
    offer(walk, indices,
          gauge.hasProxies ? measure(walk.stream.row, indices, survives)
                           : bounds,
          survives);
  });
}

/// The distances of the points that proxies stand for.
Val TreeSearch::measure(const Val &row, const Val &indices, const Val &active) {
  Region &formula = search.op.getFormula();
  if (!Evaluator::hasFold(formula)) {
    bool isUnsigned = search.op.getIsUnsigned();
    Val width = search.dimensions, query = row * width;
    search.evaluator.bindRows(formula, {search.queries.data, width, isUnsigned},
                              {search.points.data, width, isUnsigned});
    return search.evaluator.evaluate(
        formula, {query, indices.toIndex() * width}, {kLanes, active})[0];
  }
  Var distances = b.var(0, KernelBuilder::lanesOf(search.distanceType, kLanes));
  b.forEachBit(maskBits(active), [&](Val lane) {
    Val distance = search.measure({{row, indices.lane(lane).toIndex()}})[0];
    Val isOwn = b.iota(b.i32, kLanes) == lane.to(b.i32);
    distances = select(isOwn, distance, distances);
  });
  return distances;
}

void TreeSearch::offer(Walk &walk, const Val &indices, const Val &distances,
                       const Val &active) {
  const Stream &stream = walk.stream;
  Evaluator::Results score = search.evaluator.evaluate(
      search.op.getScore(), {stream.row, indices, distances}, {kLanes, active});
  if (search.op.getConsumer() == Consumer::Fill)
    return b.forEachBit(maskBits(score[1] & active), [&](Val lane) {
      Val column = indices.lane(lane).toIndex(), value = score[0].lane(lane);
      sink->offer(stream, column, value, b.typed(1, b.i1), {});
    });
  sink->offer(stream, indices, score[0], score[1], active);
  if (ranking)
    updateReach(walk);
}

void TreeSearch::emit() {
  // In a self-join the leaves give the queries an order in which each one takes
  // nearly the path of the last.
  auto getAddress = [&](const Array &array) {
    return b.make<LLVM::PtrToIntOp>(b.i64, array.data.getAddress().get());
  };
  Val start = getAddress(search.queries);
  Val isSelfJoin = start == getAddress(search.points);
  isSelfJoin = isSelfJoin & (rows == format.count);
  Ptr order = format.getIndices(format.firstLeaf);
  auto getRow = [&](const Val &place) {
    return b.ifValue(
        isSelfJoin, [&] { return order[place].toIndex(); },
        [&] { return place; });
  };

  Val share = rows / (b.workers() * kTasksPerWorker);
  share = max(min(share, kMostRows), kLeastRows);
  Layout::Field state = scratch.add(b.i8, sink->getStateBytes());
  Layout::Field work = scratch.add(b.i8, sink->getWorkBytes());
  b.parallelFor(
      ceilDiv(rows, share), scratch.getBytes(), [&](Val task, Ptr bytes) {
        Walk walk{{{}, b.typed(0, b.index), state.in(bytes), work.in(bytes)},
                  b.var(0, format.real),
                  b.var(0, b.i32),
                  b.var(0),
                  b.var(0)};
        Val first = task * share;
        b.forRange(first, min(first + share, rows), [&](Val place) {
          walk.stream.row = getRow(place);
          search.queries.row(getRow(min(place + 1, rows - 1))).prefetch(0);
          sink->begin(walk.stream);
          updateReach(walk);
          walkTree(walk, gauge.setQuery(bytes, walk.stream.row));
          sink->end(walk.stream);
        });
        search.countVisited(walk.visited);
        search.countScored(gauge.hasProxies ? walk.scored : walk.visited);
      });
  sink->finish();
}

void cpu::emitTreeSearch(KernelBuilder &b, SearchOp op,
                         const Capabilities &cpu) {
  TreeSearch(b, op, cpu).emit();
}
