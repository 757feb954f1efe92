//===- Aggregate.cpp - Each vertex pulls its messages ---------------------===//
//
// A task owns its vertices, so there are no atomics, and the layout alone fixes
// the order of each sum.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/graph/Graphs.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

static_assert(kLanes == TRIGON_SLICE_LANES, "a slice is a vector wide");

constexpr int64_t kEntriesAhead = 512;

/// Copies what is sent into the order of the layout's sources, if it has one.
static void renumberSenders(Executor &executor, Aggregation &program) {
  KernelBuilder &b = executor.getBuilder();
  Val senders = program.graph.getFact(TRIGON_SENDERS);
  Ptr order = program.graph.getPart(TRIGON_ORDER, b.i32);
  for (Ptr &array : program.sent) {
    Ptr copy = executor.temporary(array.getElementType(), {senders}).data;
    executor.forVectors(
        "renumber", senders, [&](Val first, const Activity &some) {
          copy.store(first, loadEach(array, order + first, some.lanes),
                     some.mask);
        });
    array = {select(senders > 0, copy.getAddress(), array.getAddress()),
             array.getElementType()};
  }
}

/// The lanes are vertices, or the entries of one long row.
static void pullSlices(Executor &executor, Aggregation &program) {
  KernelBuilder &b = executor.getBuilder();
  const Arranged &graph = program.graph;
  EdgeRows slices = graph.getRows();
  Ptr blocks = graph.getPart(TRIGON_BLOCKS, b.index);
  Ptr rows = graph.getPart(TRIGON_ROWS, b.i16);
  Ptr places = graph.getPart(TRIGON_PLACES, b.i16);
  renumberSenders(executor, program);

  auto pull = [&](const Val &slice, const Evaluator::Arguments &targets) {
    Var total = b.var(program.getNothing(kLanes));
    b.forRange(
        slices.getBegin(slice), slices.getEnd(slice), kLanes, [&](Val entry) {
          Activity some{kLanes, slices.neighbors.load(entry, kLanes) >= 0};
          for (const Ptr &array : {slices.neighbors, slices.weights})
            if (!array.isNull())
              array.prefetch(entry + kEntriesAhead, /*level=*/2);
          Evaluator::Arguments sources;
          for (const Ptr &array : program.sent)
            sources.push_back(
                loadEach(array, slices.neighbors + entry, kLanes));
          Val message =
              program.send(sources, targets, entry, some, /*isAcross=*/true);
          total = select(some.mask, program.join(total, message), total);
        });
    return total.get();
  };
  constexpr int64_t kNoPlace = TRIGON_NO_PLACE;
  int64_t bytes = (kNoPlace + 1) * getStorageBytes(program.totalType);
  b.parallelFor(
      graph.getFact(TRIGON_PIECES), bytes, [&](Val task, Ptr scratch) {
        Ptr block = blocks + 3 * task, totals = scratch.as(program.totalType);
        Val first = block[0], firstSlice = block[1], longRows = block[2];
        Val end = block[3], endSlice = block[4];
        b.forRange(0, longRows, [&](Val place) {
          Val vertex = first + rows[first + place].toIndex();
          Val lanes =
              pull(firstSlice + place, Aggregation::read(program.own, vertex));
          totals.store(place,
                       reduceLanes(lanes, std::bind_front(&Aggregation::join,
                                                          &program)));
        });
        b.forRange(firstSlice + longRows, endSlice, [&](Val slice) {
          Val place = longRows + (slice - firstSlice - longRows) * kLanes;
          Val vertices =
              rows.load(first + place, kLanes).to(b.i32) + first.to(b.i32);
          Activity some{kLanes, b.firstLanes(end - first - place, kLanes)};
          totals.store(place, pull(slice, Aggregation::read(program.own,
                                                            vertices, some)));
        });

        totals.store(kNoPlace, program.getNothing());
        b.forRange(first, end, kLanes, [&](Val vertex) {
          program.finish(totals[places.load(vertex, kLanes).to(b.i32)],
                         Lanes::consecutive(vertex), {},
                         {kLanes, b.firstLanes(end - vertex, kLanes)});
        });
      });
}

/// The lanes are channels.
static void pullRows(KernelBuilder &b, Aggregation &program) {
  EdgeRows rows = program.graph.getRows();
  Val vertices = program.vertices, channels = program.channels;
  // Tasks take equal shares of the edges.
  Val edges = program.graph.getFact(TRIGON_EDGES);
  Val tasks = ceilDiv((edges + vertices) * channels, kTaskSteps * kLanes / 4);
  b.parallelFor(tasks, [&](Val task) {
    auto getFirstVertex = [&](const Val &number) {
      Val vertex =
          bisect(rows.offsets, vertices, number * ceilDiv(edges, tasks));
      return select(number == 0, 0, select(number == tasks, vertices, vertex));
    };
    Val begin = getFirstVertex(task), end = getFirstVertex(task + 1);
    b.forRange(begin, end, [&](Val vertex) {
      b.forRange(0, channels, kLanes, [&](Val channel) {
        Activity some{kLanes, b.firstLanes(channels - channel, kLanes)};
        auto read = [&](ArrayRef<Ptr> arrays, const Val &row) {
          return Aggregation::read(arrays, row * channels + channel, some);
        };
        Evaluator::Arguments targets = read(program.own, vertex);
        Var total = b.var(program.getNothing(kLanes));
        b.forRange(rows.getBegin(vertex), rows.getEnd(vertex), [&](Val entry) {
          Val source = rows.neighbors[entry].toIndex();
          total = program.join(total, program.send(read(program.sent, source),
                                                   targets, entry, some));
        });
        program.finish(total, vertex, Lanes::consecutive(channel), some);
      });
    });
  });
}

void cpu::emitAggregate(Executor &executor, AggregateOp op) {
  Aggregation program(executor.getBuilder(), op);
  if (program.graph.type.getLayout() == GraphLayout::Slices)
    pullSlices(executor, program);
  else
    pullRows(executor.getBuilder(), program);
}
