//===- Frontier.cpp - The steps of a frontier on a GPU --------------------===//
//
// One atomic gives a vertex both its place in the queue and the number of edges
// that precede its own. So a push needs no scan: it runs a thread for each
// edge, which finds its vertex by bisection, and hubs are shared like all
// others.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/graph/Frontier.h"
#include "trigon/codegen/gpu/graph/Graphs.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cuda;

constexpr int64_t kEdgeBits = 33, kEdgeMask = (int64_t{1} << kEdgeBits) - 1;
/// A launch and a read-back take about as long as this many edges.
constexpr int64_t kLeastEdges = 1 << 15;

namespace {
class GpuFrontier final : public Frontier {
public:
  GpuFrontier(Executor &executor, RelaxOp op);

private:
  /// The first has the queued vertices above the bits of their edges.
  enum Counter : uint8_t { kQueued, kOnPile, kLeast, kCounters };

  /// What a thread has found. `key` matters only if it `isFar`.
  struct Found {
    Var vertex, key, isNear, isFar;
  };

  void start(const Step &step) override;
  void push(const Step &step) override;
  void pull(const Step &step) override;
  void split(const Step &step, const Val &floor) override;
  void resetTally(const Val &piled, const Val &least) override;
  Tally readTally() override;

  Ptr getCounter(Counter counter) const { return counters + int64_t{counter}; }
  /// Runs a thread for each number below `count`, and lists what they find.
  void collect(StringRef name, const Step &step, const Ptr &pile,
               const Val &count, function_ref<void(Val, Found &)> body);
  void enqueue(const Thread &thread, const Step &step, const Found &found);
  void pileUp(const Thread &thread, const Ptr &pile, const Found &found);

  BlockShape block;
  Ptr counters, marks, snapshot;
  /// For two steps in turn: the edges that precede each queued vertex's.
  Array starts;
};
} // namespace

GpuFrontier::GpuFrontier(Executor &executor, RelaxOp op)
    : Frontier(executor, op, kLeastEdges), block(getBlockShape(op)),
      counters(allocate(b, b.index, {int64_t{kCounters}})),
      marks(allocate(b, b.i32, {vertices})),
      starts(executor.temporary(b.index, {2, vertices})) {
  relaxation.evaluator.setFoldSchedule({FoldSchedule::Serial});
  b.create<CheckOp>((edges <= kEdgeMask).get(),
                    "on a GPU, 'frontier' takes fewer than 2^33 edges, not {}",
                    edges.get());
  if (isByRounds)
    snapshot = allocate(b, relaxation.keyType, {vertices});
}

void GpuFrontier::resetTally(const Val &piled, const Val &least) {
  launchEach(b, "reset", 1, [&](Val) {
    getCounter(kQueued).store(0, 0);
    getCounter(kOnPile).store(0, piled);
    getCounter(kLeast).store(0, least);
  });
}

Frontier::Tally GpuFrontier::readTally() {
  Ptr read = readBack(counters, kCounters);
  Val both = read[int64_t{kQueued}];
  return {shiftRightUnsigned(both, kEdgeBits), both & kEdgeMask,
          read[int64_t{kOnPile}], read[int64_t{kLeast}]};
}

/// Adds up what the lanes want with one atomic, and gives each lane its start.
static Val claim(const Thread &thread, const Ptr &counter, const Val &wanted) {
  KernelBuilder &b = wanted.getBuilder();
  Val upTo = thread.scanWarp(wanted, [](Val x, Val y) { return x + y; });
  Var base = b.var(0);
  b.ifThen(thread.lane == kWarpSize - 1,
           [&] { base = counter.atomicAdd(0, upTo); });
  return thread.shuffle(base, kWarpSize - 1) + upTo - wanted;
}

void GpuFrontier::enqueue(const Thread &thread, const Step &step,
                          const Found &found) {
  Val wanted = b.ifValue(
      found.isNear,
      [&] { return rows.getDegree(found.vertex) + (kEdgeMask + 1); },
      [] { return 0; });
  Val both = claim(thread, getCounter(kQueued), wanted);
  b.ifThen(found.isNear, [&] {
    Val position = shiftRightUnsigned(both, kEdgeBits);
    step.next.store(position, found.vertex);
    starts.row(~step.number & 1).store(position, both & kEdgeMask);
  });
}

void GpuFrontier::pileUp(const Thread &thread, const Ptr &pile,
                         const Found &found) {
  b.ifThen(thread.anyLane(found.isFar), [&] {
    Val position =
        claim(thread, getCounter(kOnPile), found.isFar.get().toIndex());
    pile.store(position, found.vertex, found.isFar);
    Val least =
        thread.reduceWarp(select(found.isFar, found.key, getHighestKey()),
                          [](Val x, Val y) { return min(x, y); });
    b.ifThen(thread.lane == 0,
             [&] { getCounter(kLeast).atomicMin(0, least.toIndex()); });
  });
}

void GpuFrontier::collect(StringRef name, const Step &step, const Ptr &pile,
                          const Val &count,
                          function_ref<void(Val, Found &)> body) {
  launch(b, {name, ceilDiv(count, block.threads), block},
         [&](const Thread &thread) {
           Found found{b.var(0, b.i32), b.var(0, relaxation.keyType),
                       b.var(0, b.i1), b.var(0, b.i1)};
           Val position = thread.inGrid();
           b.ifThen(position < count, [&] { body(position, found); });
           b.ifThen(thread.anyLane(found.isNear),
                    [&] { enqueue(thread, step, found); });
           if (isByBuckets)
             pileUp(thread, pile, found);
         });
}

void GpuFrontier::start(const Step &step) {
  collect("start", step, step.pile, vertices, [&](Val vertex, Found &found) {
    Val isActive = relaxation.isActive(vertex);
    found.vertex = vertex.to(b.i32);
    found.key = relaxation.getFirstKey(vertex);
    (isByBuckets ? found.isFar : found.isNear) = isActive;
    relaxation.keys.store(vertex, found.key);
    marks.store(
        vertex,
        select(isActive, b.typed(isByBuckets ? kPiled : 0, b.i32), kUnmarked));
  });
}

void GpuFrontier::split(const Step &step, const Val &floor) {
  collect("split", step, step.queue, step.tally.piled,
          [&](Val position, Found &found) {
            found.vertex = step.pile[position];
            found.key = relaxation.keys[found.vertex];
            found.isFar = found.key > step.limit;
            found.isNear = (found.key >= floor) & !found.isFar;
          });
}

void GpuFrontier::push(const Step &step) {
  if (isByRounds)
    launchEach(b, "snapshot", step.tally.queued, [&](Val position) {
      snapshot.store(position, relaxation.keys[step.queue[position]]);
    });
  collect("push", step, step.pile, step.tally.edges,
          [&](Val edge, Found &found) {
            Ptr before = starts.row(step.number & 1);
            Val position = bisect(before, step.tally.queued, edge);
            Val source = step.queue[position];
            Val entry = rows.getBegin(source) + (edge - before[position]);
            Val target = rows.neighbors[entry];
            Val own = isByRounds ? snapshot[position]
                                 : relaxation.keys.atomicLoad(source);
            Val key = relaxation.send(own, entry, {}, source, target);
            b.ifThen(key < relaxation.keys.atomicLoad(target), [&] {
              relaxation.keys.atomicMin(target, key);
              Val isNear = isByBuckets ? key <= step.limit : b.typed(1, b.i1);
              Val mark = select(isNear, step.wave, kPiled);
              Val isNew = marks.atomicMax(target, mark) < mark;
              found.vertex = target;
              found.key = key;
              found.isNear = isNew & isNear;
              found.isFar = isNew & !isNear;
            });
          });
}

void GpuFrontier::pull(const Step &step) {
  EdgeRows in = relaxation.graph.getReverseRows();
  Ptr leaders = relaxation.graph.getPart(TRIGON_LEADERS, b.i32);
  collect("pull", step, step.pile, vertices, [&](Val vertex, Found &found) {
    auto sends = [&](const Val &source) {
      return marks.atomicLoad(source) == step.wave - 1;
    };
    Val key = getLevelKey(step), leader = leaders[vertex] & INT32_MAX;
    Val isOpen = key < relaxation.keys.atomicLoad(vertex);
    b.ifThen(isOpen & (leader.toIndex() < vertices), [&] {
      found.isNear = sends(leader);
      Var entry = b.var(in.getBegin(vertex));
      Val end = in.getEnd(vertex);
      b.whileLoop([&] { return (entry < end) & !found.isNear; },
                  [&] {
                    found.isNear = sends(in.neighbors[entry]);
                    entry += 1;
                  });
    });
    b.ifThen(found.isNear, [&] {
      found.vertex = vertex.to(b.i32);
      relaxation.keys.atomicStore(vertex, key);
      marks.atomicStore(vertex, step.wave);
    });
  });
}

void cuda::emitFrontier(Executor &executor, RelaxOp op) {
  GpuFrontier(executor, op).emit();
}
