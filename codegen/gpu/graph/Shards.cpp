//===- Shards.cpp - CuSha's kernels ---------------------------------------===//
//
// Khorasani, Vora, Gupta and Bhuyan, HPDC 2014. Each entry of a shard has its
// own copy of its source's value, so that every read of an edge is sequential.
//
//   publish  a block copies its range's values into that range's windows
//   gather   a block combines its shard's messages in shared memory
//
// The paper does both in one launch, so a block sees some of its neighbours'
// new values. Two launches keep the language's rounds, for any message.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/graph/Graphs.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cuda;

constexpr int64_t kMostVertices = TRIGON_MOST_SHARD_VERTICES;

namespace {
/// The loops of a block that has one range of vertices, and that range's shard.
class Shards {
public:
  Shards(KernelBuilder &b, const Arranged &graph, BlockShape block);

  void launchEach(StringRef name,
                  function_ref<void(const Thread &)> body) const {
    launch(b, {name, count, block}, body);
  }
  using Visit = function_ref<void(Val place, Val other)>;
  /// Visits each place in the range, with its vertex.
  void forVertices(const Thread &thread, Visit visit) const;
  /// Visits the shard's entries, each with its target's place.
  void forIncoming(const Thread &thread, Visit visit) const;
  /// Visits the entries of the range's windows, each with its source's place.
  void forOutgoing(const Thread &thread, Visit visit) const;
  /// Visits the shards that have a window of the range.
  void forReaders(const Thread &thread, KernelBuilder::LoopBody visit) const;
  Val getFirstVertex(const Thread &thread) const { return thread.block * size; }

  const Val count, entries;

private:
  KernelBuilder &b;
  BlockShape block;
  Val size, vertices;
  Ptr offsets, sources, targets, windowOffsets, windowShards;
  /// G-Shards has the first, and Concatenated Windows the others.
  Ptr windowBounds, sourceOffsets, mapper;
};
} // namespace

Shards::Shards(KernelBuilder &b, const Arranged &graph, BlockShape block)
    : count(graph.getFact(TRIGON_PIECES)), entries(graph.getFact(TRIGON_EDGES)),
      b(b), block(block), size(graph.getFact(TRIGON_SHARD_SIZE)),
      vertices(graph.getFact(TRIGON_VERTICES)),
      offsets(graph.getPart(TRIGON_OFFSETS, b.index)),
      sources(graph.getPart(TRIGON_SOURCES, b.i16)),
      targets(graph.getPart(TRIGON_TARGETS, b.i16)),
      windowOffsets(graph.getPart(TRIGON_WINDOW_OFFSETS, b.index)),
      windowShards(graph.getPart(TRIGON_WINDOW_SHARDS, b.i32)) {
  if (graph.type.getLayout() == GraphLayout::Shards) {
    windowBounds = graph.getPart(TRIGON_WINDOW_BOUNDS, b.index);
  } else {
    sourceOffsets = graph.getPart(TRIGON_SOURCE_OFFSETS, b.index);
    mapper = graph.getPart(TRIGON_MAPPER, b.i32);
  }
}

void Shards::forVertices(const Thread &thread, Visit visit) const {
  Val first = getFirstVertex(thread);
  b.forRange(thread.inBlock, min(vertices - first, size), thread.threads,
             [&](Val place) { visit(place, first + place); });
}

/// The block's threads stride over its range of `offsets`.
static void forOwn(const Thread &thread, const Ptr &offsets,
                   KernelBuilder::LoopBody visit) {
  Val begin = offsets[thread.block], end = offsets[thread.block + 1];
  begin.getBuilder().forRange(begin + thread.inBlock, end, thread.threads,
                              visit);
}

void Shards::forIncoming(const Thread &thread, Visit visit) const {
  forOwn(thread, offsets,
         [&](Val entry) { visit(targets[entry].toIndex(), entry); });
}

void Shards::forOutgoing(const Thread &thread, Visit visit) const {
  if (!mapper.isNull())
    return forOwn(thread, sourceOffsets, [&](Val position) {
      visit(sources[position].toIndex(), mapper[position].toUnsigned(b.index));
    });
  Val first = windowOffsets[thread.block],
      last = windowOffsets[thread.block + 1];
  b.forRange(
      first + thread.warp, last, thread.threads / kWarpSize, [&](Val window) {
        Val begin = windowBounds[2 * window],
            end = windowBounds[2 * window + 1];
        b.forRange(begin + thread.lane, end, kWarpSize,
                   [&](Val entry) { visit(sources[entry].toIndex(), entry); });
      });
}

void Shards::forReaders(const Thread &thread,
                        KernelBuilder::LoopBody visit) const {
  forOwn(thread, windowOffsets,
         [&](Val window) { visit(windowShards[window]); });
}

/// Copies the value of each vertex of the block's range to its entries.
static void publish(const Shards &shards, const Thread &thread,
                    const Ptr &copies, function_ref<Val(Val)> getValue) {
  Ptr staged = thread.shared(copies.getElementType(), kMostVertices);
  shards.forVertices(thread, [&](Val place, Val vertex) {
    staged.store(place, getValue(vertex));
  });
  thread.syncBlock();
  shards.forOutgoing(thread, [&](Val place, Val entry) {
    copies.store(entry, staged[place]);
  });
}

void cuda::emitShardedAggregate(KernelBuilder &b, AggregateOp op) {
  Aggregation program(b, op);
  program.evaluator.setFoldSchedule({FoldSchedule::Serial});
  Shards shards(b, program.graph, getBlockShape(op));
  auto copies = llvm::map_to_vector(program.sent, [&](const Ptr &array) {
    return allocate(b, array.getElementType(), {shards.entries});
  });
  // Extremes are taken of sort keys, for which there are atomics.
  bool isSum = program.combiner == Combiner::Sum;
  Direction direction = program.combiner == Combiner::Min ? Direction::Smallest
                                                          : Direction::Largest;
  auto encode = [&](const Val &total) {
    return isSum ? total : getSortKey(direction, total);
  };

  b.forRange(0, program.channels, [&](Val channel) {
    auto getOffset = [&](const Val &vertex) {
      return vertex * program.channels + channel;
    };
    for (size_t array : llvm::seq(copies.size()))
      shards.launchEach("publish", [&](const Thread &thread) {
        publish(shards, thread, copies[array], [&](Val vertex) {
          return program.sent[array][getOffset(vertex)];
        });
      });
    shards.launchEach("gather", [&](const Thread &thread) {
      Val nothing = encode(program.getNothing());
      Ptr totals = thread.shared(nothing.getType(), kMostVertices);
      shards.forVertices(thread,
                         [&](Val place, Val) { totals.store(place, nothing); });
      thread.syncBlock();
      shards.forIncoming(thread, [&](Val place, Val entry) {
        Val target = getOffset(shards.getFirstVertex(thread) + place);
        Val message =
            encode(program.send(Aggregation::read(copies, entry),
                                Aggregation::read(program.own, target), entry));
        if (isSum)
          totals.atomicAdd(place, message);
        else
          totals.atomicMin(place, message);
      });
      thread.syncBlock();
      shards.forVertices(thread, [&](Val place, Val vertex) {
        Val total = totals[place];
        program.finish(isSum ? total
                             : fromSortKey(direction, total, program.totalType),
                       vertex, channel);
      });
    });
  });
}

void cuda::emitShardedRounds(Executor &executor, RelaxOp op) {
  KernelBuilder &b = executor.getBuilder();
  Relaxation relaxation(b, op);
  relaxation.evaluator.setFoldSchedule({FoldSchedule::Serial});
  Shards shards(b, relaxation.graph, getBlockShape(op));
  Ptr keys = relaxation.keys;
  Ptr keyCopies = allocate(b, relaxation.keyType, {shards.entries});
  // Once a vertex has sent it goes on, since to repeat a message changes
  // nothing.
  Ptr sends = allocate(b, b.i1, {relaxation.vertices});
  Ptr sendsCopies = allocate(b, b.i1, {shards.entries});
  // The next round that needs each range's windows, each shard, and anything.
  Ptr staleIn = allocate(b, b.i32, {shards.count});
  Ptr dueIn = allocate(b, b.i32, {shards.count});
  Ptr lastDue = allocate(b, b.i32, {1});

  shards.launchEach("start", [&](const Thread &thread) {
    shards.forVertices(thread, [&](Val, Val vertex) {
      keys.store(vertex, relaxation.getFirstKey(vertex));
      sends.store(vertex, relaxation.isActive(vertex));
    });
    b.ifThen(thread.inBlock == 0, [&] {
      staleIn.store(thread.block, 0);
      dueIn.store(thread.block, -1);
      lastDue.atomicStore(0, 0);
    });
  });

  auto refresh = [&](const Thread &thread, const Val &round) {
    publish(shards, thread, keyCopies,
            [&](Val vertex) { return keys[vertex]; });
    publish(shards, thread, sendsCopies,
            [&](Val vertex) { return sends[vertex]; });
    shards.forReaders(thread,
                      [&](Val shard) { dueIn.atomicStore(shard, round); });
  };
  auto gather = [&](const Thread &thread, const Val &round) {
    Ptr best = thread.shared(relaxation.keyType, kMostVertices);
    shards.forVertices(thread, [&](Val place, Val vertex) {
      best.store(place, keys[vertex]);
    });
    thread.syncBlock();
    shards.forIncoming(thread, [&](Val place, Val entry) {
      b.ifThen(sendsCopies[entry], [&] {
        best.atomicMin(place, relaxation.send(keyCopies[entry], entry));
      });
    });
    thread.syncBlock();
    Var hasChanged = b.var(0, b.i1);
    shards.forVertices(thread, [&](Val place, Val vertex) {
      b.ifThen(best[place] < keys[vertex], [&] {
        keys.store(vertex, best[place]);
        sends.store(vertex, 1);
        hasChanged = 1;
      });
    });
    b.ifThen(thread.anyInBlock(hasChanged) & (thread.inBlock == 0), [&] {
      staleIn.store(thread.block, round + 1);
      lastDue.atomicStore(0, round + 1);
    });
  };

  Var rounds = b.var(0), isChanging = b.var(relaxation.vertices > 0);
  b.whileLoop([&] { return isChanging; },
              [&] {
                checkRounds(rounds, relaxation.vertices);
                Val round = rounds.get().to(b.i32);
                shards.launchEach("publish", [&](const Thread &thread) {
                  b.ifThen(staleIn[thread.block] == round,
                           [&] { refresh(thread, round); });
                });
                shards.launchEach("gather", [&](const Thread &thread) {
                  b.ifThen(dueIn[thread.block] == round,
                           [&] { gather(thread, round); });
                });
                isChanging = readBack(lastDue, 1)[0] > round;
                rounds += 1;
              });
  decodeKeys(executor, relaxation);
}
