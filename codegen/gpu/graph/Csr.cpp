//===- Csr.cpp - A virtual warp for each vertex ---------------------------===//
//
// From 1 to 32 lanes stride over a vertex's incoming edges (Hong, Kim, Oguntebi
// and Olukotun, 2011). A hub would hold up its warp, so each aligned chunk of
// entries that one vertex has to itself gets a warp of its own first.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/graph/Graphs.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kChunk = TRIGON_CHUNK_ENTRIES;

/// The binary logarithm of a virtual warp's lanes. Each lane should get an edge
/// or two, unless neighbouring channels fill the memory's sectors already.
static Val chooseLaneBits(KernelBuilder &b, AggregateOp op,
                          const Aggregation &program) {
  constexpr int64_t kSectorChannels = 8, kMostBits = 5;
  if (std::optional<uint64_t> lanes = op.getLanes())
    return b.typed(llvm::Log2_64(*lanes), b.index);
  Val degree = program.graph.getFact(TRIGON_EDGES) / max(program.vertices, 1);
  Val bits = (63 - countLeadingZeros((degree | 2).to(b.i64))).toIndex();
  return select(program.channels >= kSectorChannels, 0, min(bits, kMostBits));
}

void emitVirtualWarps(KernelBuilder &b, AggregateOp op) {
  Aggregation program(b, op);
  program.evaluator.setFoldSchedule({FoldSchedule::Serial});
  auto join = std::bind_front(&Aggregation::join, &program);
  EdgeRows rows = program.graph.getRows();
  Val channels = program.channels;
  auto send = [&](const Val &entry, const Val &channel,
                  const Evaluator::Arguments &targets) {
    Val offset = rows.neighbors[entry].toIndex() * channels + channel;
    return program.send(Aggregation::read(program.sent, offset), targets,
                        entry);
  };

  Ptr hubs = program.graph.getPart(TRIGON_HUBS, b.i32);
  Val chunks = program.graph.getFact(TRIGON_EDGES) / kChunk;
  Ptr ofChunks = allocate(b, program.totalType, {chunks, channels});
  auto pullChunk = [&](const Thread &thread, Val item) {
    SmallVector<Val> at = delinearize(item, {chunks, channels});
    Val hub = hubs[at[0]].toIndex();
    b.ifThen(hub >= 0, [&] {
      auto targets = Aggregation::read(program.own, hub * channels + at[1]);
      Var total = b.var(program.getNothing());
      b.forRange(0, kChunk, kWarpSize, [&](Val first) {
        total = join(
            total, send(at[0] * kChunk + first + thread.lane, at[1], targets));
      });
      ofChunks.store(item, thread.reduceWarp(total, join), thread.lane == 0);
    });
  };
  BlockShape block = getBlockShape(op);
  launchWarps(b, "pull_hubs", chunks * channels, pullChunk, block);

  Val bits = chooseLaneBits(b, op, program), lanes = b.typed(1, b.index)
                                                     << bits;
  Val items = program.vertices * channels;
  Launch shape{"pull", ceilDiv(items << bits, block.threads), block};
  launch(b, shape, [&](const Thread &thread) {
    Val item = thread.inGrid() >> bits, lane = thread.lane & (lanes - 1);
    SmallVector<Val> at = delinearize(item, {program.vertices, channels});
    Var total = b.var(program.getNothing());
    b.ifThen(item < items, [&] {
      auto targets = Aggregation::read(program.own, item);
      Val begin = rows.getBegin(at[0]), end = rows.getEnd(at[0]);
      Val firstChunk = ceilDiv(begin, kChunk), endChunk = end / kChunk;
      Val skipped = max(endChunk - firstChunk, 0) * kChunk;
      b.forRange(begin + lane, end - skipped, lanes, [&](Val position) {
        Val entry = select(position < firstChunk * kChunk, position,
                           position + skipped);
        total = join(total, send(entry, at[1], targets));
      });
      b.forRange(firstChunk + lane, endChunk, lanes, [&](Val chunk) {
        total = join(total, ofChunks[chunk * channels + at[1]]);
      });
    });
    b.forRange(0, bits, [&](Val bit) {
      total = join(total, thread.shuffleXor(total, b.typed(1, b.index) << bit));
    });
    b.ifThen((item < items) & (lane == 0),
             [&] { program.finish(total, at[0], at[1]); });
  });
}

} // namespace trigon::cuda
