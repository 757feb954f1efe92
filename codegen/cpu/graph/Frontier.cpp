//===- Frontier.cpp - The steps of a frontier on a CPU --------------------===//
//
// A push has three stages, so that no branch depends on a value:
//
//   expand  write the messages of many vertices' edges into a batch
//   filter  keep those that beat their targets, a vector at a time
//   commit  store each of those, and list its target unless that is marked
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/graph/Frontier.h"
#include "trigon/codegen/cpu/graph/Graphs.h"
#include "trigon/codegen/cpu/sort/Compress.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// Most vertices have few edges.
constexpr int64_t kEdgeLanes = 8;
/// The messages that are filtered together.
constexpr int64_t kBatch = 512;
/// Smaller tasks lose more by atomics, and by lines that move between the
/// cores, than they gain.
constexpr int64_t kTaskEdges = 8192;
/// The vertices of a task that reads a few words of each.
constexpr int64_t kTaskVertices = 4096;
/// How far down a list, and down a row, memory is prefetched.
constexpr int64_t kVerticesAhead = 8, kEdgesAhead = 128;

namespace {
class CpuFrontier final : public Frontier {
public:
  CpuFrontier(Executor &executor, RelaxOp op, const Capabilities &cpu);

private:
  enum Counter : uint8_t { kQueued, kEdges, kOnPile, kLeast, kCounters };

  /// A task's part of a list.
  struct Found {
    void add(const Capabilities &cpu, const Val &vertices, const Val &mask) {
      storeCompressed(cpu, list + count, vertices, mask);
      count += countLanes(mask);
    }

    Ptr list;
    Var count;
  };

  /// A task's messages.
  struct Batch {
    Ptr targets, keys;
    Var count;
  };

  void start(const Step &step) override;
  void push(const Step &step) override;
  void pull(const Step &step) override;
  void split(const Step &step, const Val &floor) override;
  void resetTally(const Val &piled, const Val &least) override;
  Tally readTally() override;

  Ptr getCounter(Counter counter) const { return counters + int64_t{counter}; }
  /// Runs tasks over the numbers below `count`, each with two empty lists.
  void forRanges(const Val &count,
                 function_ref<void(Val begin, Val end, Found &, Found &)> body);
  void append(const Ptr &list, Counter counter, const Found &found);
  void enqueue(const Step &step, const Found &near);
  void pileUp(const Ptr &pile, const Found &far, const Val &least);

  void prefetchEntries(const Val &entry, ArrayRef<int64_t> distances,
                       int level = 1);
  void filter(Batch &batch);
  void commit(const Step &step, const Batch &batch, const Ptr &spare,
              const Val &isShared);
  Val hasSourceIn(const Ptr &bitmap, const EdgeRows &in, const Val &vertex);

  const Capabilities &cpu;
  Ptr counters, marks, snapshot;
  /// For pulling: two sets of vertices, and the step that last made one.
  Array bitmaps;
  Var lastPull;
};
} // namespace

CpuFrontier::CpuFrontier(Executor &executor, RelaxOp op,
                         const Capabilities &cpu)
    : Frontier(executor, op, /*leastEdges=*/0), cpu(cpu),
      counters(b.local(b.index, kCounters)), lastPull(b.var(-1)) {
  // A level improves no vertex twice, so none is listed twice.
  if (isByLevels)
    bitmaps = b.temporary(b.i32, {2, (vertices >> 5) + 1});
  else
    marks = b.temporary(b.i32, {vertices}).data;
  if (isByRounds)
    snapshot = b.temporary(relaxation.keyType, {vertices}).data;
}

//===----------------------------------------------------------------------===//
// Lists
//===----------------------------------------------------------------------===//

void CpuFrontier::resetTally(const Val &piled, const Val &least) {
  getCounter(kQueued).store(0, 0);
  getCounter(kEdges).store(0, 0);
  getCounter(kOnPile).store(0, piled);
  getCounter(kLeast).store(0, least);
}

Frontier::Tally CpuFrontier::readTally() {
  return {getCounter(kQueued)[0], getCounter(kEdges)[0], getCounter(kOnPile)[0],
          getCounter(kLeast)[0]};
}

void CpuFrontier::forRanges(
    const Val &count, function_ref<void(Val, Val, Found &, Found &)> body) {
  b.parallelFor(ceilDiv(count, kTaskVertices), [&](Val task) {
    auto makeList = [&] {
      return Found{b.local(b.i32, kTaskVertices + kLanes), b.var(0)};
    };
    Found near = makeList(), far = makeList();
    Val begin = task * kTaskVertices;
    body(begin, min(begin + kTaskVertices, count), near, far);
  });
}

void CpuFrontier::append(const Ptr &list, Counter counter, const Found &found) {
  Ptr target = list + getCounter(counter).atomicAdd(0, found.count);
  b.forRange(0, found.count, kLanes, [&](Val first) {
    target.store(first, found.list.load(first, kLanes),
                 b.firstLanes(found.count - first, kLanes));
  });
}

void CpuFrontier::enqueue(const Step &step, const Found &near) {
  append(step.next, kQueued, near);
  Var total = b.var(0);
  b.forRange(0, near.count, [&](Val position) {
    Val vertex = near.list[position];
    total += rows.getDegree(vertex);
    prefetchEntries(rows.getBegin(vertex), {0, kEdgeLanes - 1}, /*level=*/2);
  });
  getCounter(kEdges).atomicAdd(0, total);
}

void CpuFrontier::pileUp(const Ptr &pile, const Found &far, const Val &least) {
  append(pile, kOnPile, far);
  Val lowest = reduceLanes(least, [](Val x, Val y) { return min(x, y); });
  getCounter(kLeast).atomicMin(0, lowest.toIndex());
}

void CpuFrontier::start(const Step &step) {
  forRanges(vertices, [&](Val begin, Val end, Found &found, Found &) {
    Var least = b.var(getHighestKey(), b.lanesOf(relaxation.keyType, kLanes));
    b.forRange(begin, end, kLanes, [&](Val first) {
      Activity some{kLanes, b.firstLanes(end - first, kLanes)};
      Val keys = relaxation.getFirstKey(first, some);
      Val isActive = relaxation.isActive(first, some);
      relaxation.keys.store(first, keys, some.mask);
      if (!isByLevels)
        marks.store(first,
                    select(isActive, b.typed(isByBuckets ? kPiled : 0, b.i32),
                           kUnmarked),
                    some.mask);
      found.add(cpu, b.iota(b.i32, kLanes) + first.to(b.i32), isActive);
      least = select(isActive, min(keys, least), least);
    });
    if (isByBuckets)
      pileUp(step.pile, found, least);
    else
      enqueue(step, found);
  });
}

void CpuFrontier::split(const Step &step, const Val &floor) {
  forRanges(step.tally.piled, [&](Val begin, Val end, Found &near, Found &far) {
    Var least = b.var(getHighestKey(), b.lanesOf(relaxation.keyType, kLanes));
    b.forRange(begin, end, kLanes, [&](Val first) {
      Val mask = b.firstLanes(end - first, kLanes);
      Val listed = step.pile.load(first, kLanes);
      Val keys = relaxation.keys.load(listed, kLanes, mask);
      Val isFar = mask & (keys > step.limit);
      near.add(cpu, listed, mask & (keys >= floor) & !isFar);
      far.add(cpu, listed, isFar);
      least = select(isFar, min(keys, least), least);
    });
    enqueue(step, near);
    pileUp(step.queue, far, least);
  });
}

//===----------------------------------------------------------------------===//
// Pushing
//===----------------------------------------------------------------------===//

void CpuFrontier::prefetchEntries(const Val &entry, ArrayRef<int64_t> distances,
                                  int level) {
  for (const Ptr &array : {rows.neighbors, rows.weights})
    if (!array.isNull())
      for (int64_t distance : distances)
        (array + entry).prefetch(distance, level);
}

/// Keeps the messages that beat their targets' values.
void CpuFrontier::filter(Batch &batch) {
  Var kept = b.var(0);
  batch.targets.store(batch.count, b.typed(0, b.i32).spread(kLanes));
  b.forRange(0, batch.count, kLanes, [&](Val first) {
    Val mask = b.firstLanes(batch.count - first, kLanes);
    Val targets = batch.targets.load(first, kLanes);
    Val keys = batch.keys.load(first, kLanes);
    Val wins = mask & (keys < loadEach(relaxation.keys, batch.targets + first,
                                       kLanes));
    storeCompressed(cpu, batch.targets + kept, targets, wins);
    storeCompressed(cpu, batch.keys + kept, keys, wins);
    kept += countLanes(wins);
  });
  batch.count = kept;
}

void CpuFrontier::commit(const Step &step, const Batch &batch, const Ptr &spare,
                         const Val &isShared) {
  Found near{batch.targets, b.var(0)}, far{spare, b.var(0)};
  Var least = b.var(getHighestKey(), relaxation.keyType);
  b.forRange(0, batch.count, [&](Val position) {
    Val vertex = batch.targets[position];
    rows.offsets.prefetch(vertex);
    if (!isByLevels)
      marks.prefetch(vertex);
  });
  auto commitAll = [&](bool isAtomic) {
    auto update = [&](const Ptr &slot, const Val &value, bool takesLess) {
      if (isAtomic)
        return takesLess ? slot.atomicMin(0, value) : slot.atomicMax(0, value);
      Val old = slot[0];
      slot.store(0, takesLess ? min(old, value) : max(old, value));
      return old;
    };
    auto add = [&](Found &found, const Val &vertex, const Val &isTaken) {
      found.list.store(found.count, vertex);
      found.count += isTaken.toIndex();
    };
    b.forRange(0, batch.count, [&](Val position) {
      Val vertex = batch.targets[position], key = batch.keys[position];
      Val old = update(relaxation.keys + vertex, key, /*takesLess=*/true);
      if (isByLevels)
        return add(near, vertex, key < old);
      Val isNear = isByBuckets ? key <= step.limit : b.typed(1, b.i1);
      Val mark = select(isNear, step.wave, kPiled);
      Val isNew = update(marks + vertex, mark, /*takesLess=*/false) < mark;
      add(near, vertex, isNew & isNear);
      add(far, vertex, isNew & !isNear);
      least = min(select(isNear, getHighestKey(), key), least);
    });
  };
  b.ifThen(isShared, [&] { commitAll(true); }, [&] { commitAll(false); });
  enqueue(step, near);
  if (isByBuckets)
    pileUp(step.pile, far, least);
}

void CpuFrontier::push(const Step &step) {
  Val count = step.tally.queued;
  if (isByRounds)
    executor.forEach("snapshot", count, 4, [&](Val position) {
      snapshot.store(position, relaxation.keys[step.queue[position]]);
    });
  Val tasks = min((step.tally.edges + count) / kTaskEdges, count);
  tasks = select(b.workers() > 1, max(tasks, 1), 1);
  b.parallelFor(tasks, [&](Val task) {
    constexpr int64_t kRoom = 2 * kBatch + 2 * kLanes;
    Batch batch{b.local(b.i32, kRoom), b.local(relaxation.keyType, kRoom),
                b.var(0)};
    Ptr spare = b.local(b.i32, kRoom);
    Val end = (task + 1) * count / tasks;
    auto getVertex = [&](const Val &position) {
      return step.queue[min(position, end - 1)];
    };
    // A hub may take many batches, so the place among its edges is kept.
    Var position = b.var(task * count / tasks), done = b.var(0);
    auto expand = [&] {
      Val ahead = rows.getBegin(getVertex(position + kVerticesAhead));
      rows.offsets.prefetch(getVertex(position + 2 * kVerticesAhead));
      prefetchEntries(ahead, {0, kLanes, 2 * kLanes});

      Val vertex = step.queue[position];
      Val key =
          isByRounds ? snapshot[position] : relaxation.keys.atomicLoad(vertex);
      Val begin = rows.getBegin(vertex) + done;
      Val left = rows.getEnd(vertex) - begin, taken = min(left, kBatch);
      b.forRange(0, taken, kEdgeLanes, [&](Val edge) {
        Activity some{kEdgeLanes, b.firstLanes(taken - edge, kEdgeLanes)};
        Val targets = rows.neighbors.load(begin + edge, kEdgeLanes);
        prefetchEntries(begin + edge, kEdgesAhead);
        batch.targets.store(batch.count + edge, targets);
        batch.keys.store(
            batch.count + edge,
            relaxation.send(key, begin + edge, some, vertex, targets));
      });
      batch.count += taken;
      b.ifThen(
          left > kBatch, [&] { done += taken; },
          [&] {
            done = 0;
            position += 1;
          });
    };
    b.whileLoop([&] { return position < end; },
                [&] {
                  batch.count = 0;
                  b.whileLoop(
                      [&] { return (position < end) & (batch.count < kBatch); },
                      expand);
                  filter(batch);
                  b.ifThen(batch.count > 0,
                           [&] { commit(step, batch, spare, tasks > 1); });
                });
  });
}

//===----------------------------------------------------------------------===//
// Pulling
//===----------------------------------------------------------------------===//

static Val isInSet(const Ptr &bitmap, const Val &vertices, const Val &mask) {
  Val words = bitmap.load(vertices >> 5, vertices.getLanes(), mask);
  return ((words >> (vertices & 31)) & 1) != 0;
}

Val CpuFrontier::hasSourceIn(const Ptr &bitmap, const EdgeRows &in,
                             const Val &vertex) {
  Var entry = b.var(in.getBegin(vertex)), isFound = b.var(0, b.i1);
  Val end = in.getEnd(vertex);
  b.whileLoop([&] { return (entry < end) & !isFound; },
              [&] {
                isFound =
                    any(isInSet(bitmap, in.neighbors.load(entry, kEdgeLanes),
                                b.firstLanes(end - entry, kEdgeLanes)));
                entry += kEdgeLanes;
              });
  return isFound;
}

void CpuFrontier::pull(const Step &step) {
  Ptr sending = bitmaps.row(step.number & 1);
  Ptr improved = bitmaps.row(~step.number & 1);
  Val words = bitmaps.extents[1], followsPull = lastPull == step.number - 1;
  lastPull = step.number;
  b.parallelFor(1, [&](Val) {
    improved.store(words - 1, 0);
    b.ifThen(!followsPull, [&] {
      b.forRange(0, words, [&](Val word) { sending.store(word, 0); });
      b.forRange(0, step.tally.queued, [&](Val position) {
        Val vertex = step.queue[position], bit = b.typed(1, b.i32)
                                                 << (vertex & 31);
        sending.store(vertex >> 5, sending[vertex >> 5] | bit);
      });
    });
  });

  EdgeRows in = relaxation.graph.getReverseRows();
  Ptr leaders = relaxation.graph.getPart(TRIGON_LEADERS, b.i32);
  forRanges(vertices, [&](Val begin, Val end, Found &found, Found &doubtful) {
    Val key = getLevelKey(step);
    Ptr bits = improved.as(b.i16);
    // A vertex's likeliest source lies beside it, and settles most.
    b.forRange(begin, end, kLanes, [&](Val first) {
      Val mask = b.firstLanes(end - first, kLanes);
      Val isOpen = mask & (key < relaxation.keys.load(first, kLanes, mask));
      Val leader = leaders.load(first, kLanes);
      Val isHit = isInSet(sending, leader & INT32_MAX, isOpen);
      Val numbers = b.iota(b.i32, kLanes) + first.to(b.i32);
      relaxation.keys.store(first, key, isHit);
      bits.store(first / kLanes, maskBits(isHit).to(b.i16));
      found.add(cpu, numbers, isHit);
      doubtful.add(cpu, numbers, isOpen & (leader < 0) & !isHit);
    });
    b.forRange(0, doubtful.count, [&](Val position) {
      Val later =
          doubtful.list[min(position + kVerticesAhead, doubtful.count - 1)];
      in.neighbors.prefetch(in.getBegin(later));
      Val vertex = doubtful.list[position], word = vertex >> 4;
      Val isHit = hasSourceIn(sending, in, vertex);
      relaxation.keys.store(vertex,
                            select(isHit, key, relaxation.keys[vertex]));
      bits.store(word,
                 bits[word] | (isHit.to(b.i32) << (vertex & 15)).to(b.i16));
      found.list.store(found.count, vertex);
      found.count += isHit.toIndex();
    });
    append(step.next, kQueued, found);
    // A guess spares reading the offsets.
    getCounter(kEdges).atomicAdd(0, found.count * ceilDiv(2 * edges, vertices));
  });
}

void cpu::emitFrontier(Executor &executor, RelaxOp op,
                       const Capabilities &cpu) {
  CpuFrontier(executor, op, cpu).emit();
}
