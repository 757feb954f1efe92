//===- Stream.cpp - A warp for each part of each row ----------------------===//

#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/Pairs.h"

using namespace mlir;

namespace trigon::cuda {

/// `score` fills in the values of a row's span, and what it keeps.
static void
streamRows(KernelBuilder &b, StringRef name, BlockShape block, Sweep sweep,
           function_ref<void(const Thread &, Val row, Span &)> score,
           function_ref<void(const Thread &)> finish = nullptr) {
  constexpr int64_t residentWarps = 64;
  sweep.wantedParts = getPartsToFill(b, sweep.rows, residentWarps);
  std::unique_ptr<RowConsumer> consumer = RowConsumer::create(b, sweep);
  Val segments = sweep.rows * consumer->getParts();
  auto stream = [&](const Thread &thread, Val task) {
    // The warps of a block take the same columns, and share them in its cache.
    Val part = task / sweep.rows;
    Segment segment = consumer->getSegment(task - part * sweep.rows, part);
    SmallVector<Var> state = consumer->start(segment);
    b.forRange(segment.begin, segment.end, kSpanColumns, [&](Val first) {
      Span span(thread, first, segment.end);
      score(thread, segment.row, span);
      consumer->take(thread, segment, state, span);
    });
    consumer->finish(thread, segment, state);
    if (finish)
      finish(thread);
  };
  launchWarps(b, name, segments, stream, block);
  consumer->joinParts();
}

void emitSweep(KernelBuilder &b, SweepOp op) {
  Evaluator evaluator(b, op);
  evaluator.setFoldSchedule({FoldSchedule::Serial});
  auto score = [&](const Thread &, Val row, Span &span) {
    SmallVector<Val> indices = delinearize(row, b.wrap(op.getRows()));
    SmallVector<Evaluator::Arguments> replicas;
    for (const Val &column : span.columns)
      replicas.emplace_back(indices.begin(), indices.end()).push_back(column);
    for (auto [kept, results] : llvm::zip_equal(
             span.kept, evaluator.evaluateAll(op.getScore(), replicas))) {
      span.values.push_back(results[0]);
      kept = kept & results[1];
    }
  };
  BlockShape block =
      Evaluator::hasFold(op.getScore()) ? kRoomiestBlock : BlockShape();
  streamRows(b, "sweep", block, describeSweep(b, op), score);
}

void emitPlainSearch(KernelBuilder &b, SearchOp op) {
  PairScorer scorer(b, op);
  auto score = [&](const Thread &thread, Val row, Span &span) {
    scorer.measureAll(thread, row, span);
    scorer.score(row, span);
  };
  streamRows(b, "search", scorer.getBlockShape(), describeSweep(b, op), score,
             [&](const Thread &thread) { scorer.recordAllScored(thread); });
}

} // namespace trigon::cuda
