//===- Sweep.cpp - Scores that go straight to their consumer --------------===//

#include "trigon/codegen/cpu/Grid.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The rows of a block take turns by this many columns, so that a sweep down an
/// array's first axis uses all of each cache line that it fetches.
constexpr int64_t kChunkColumns = 1024;
constexpr int64_t kLeastRows = 16, kMostRows = 256;

void cpu::emitSweep(KernelBuilder &b, SweepOp op) {
  Evaluator evaluator(b, op);
  RegionCost cost = RegionCost::get(op.getScore());
  SmallVector<Val> rows = b.wrap(op.getRows());
  Grid grid(b,
            {op.getConsumer(), product(b, rows), b.wrap(op.getColumns()),
             op.getStarts(), op.getOuts()},
            {1, kLeastRows, b.typed(kMostRows, b.index), cost.steps});

  grid.run(Layout(b), [&](const Task &task) {
    b.forRange(task.firstColumn, task.endColumn, kChunkColumns, [&](Val first) {
      Val end = min(first + kChunkColumns, task.endColumn);
      b.forRange(0, task.rows, [&](Val slot) {
        Stream stream = task.getStream(slot);
        SmallVector<Val> outer = delinearize(stream.row, rows);
        b.forVectors(first, end, cost.lanes, [&](Val column, Val mask) {
          Evaluator::Arguments indices(outer.begin(), outer.end());
          indices.push_back(Lanes::consecutive(column));
          Evaluator::Results score =
              evaluator.evaluate(op.getScore(), indices, {cost.lanes, mask});
          grid.getSink().offer(stream, column, score[0], score[1], mask);
        });
      });
    });
  });
}
