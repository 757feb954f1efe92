//===- Grid.cpp - Sharing rows and columns among threads ------------------===//

#include "trigon/codegen/cpu/Grid.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// With several tasks each, threads that run at different speeds end together.
constexpr int64_t kTasksPerWorker = 4;

Grid::Grid(KernelBuilder &b, const SinkOperands &operands,
           const BlockShape &shape)
    : b(b), rows(operands.rows), columns(operands.columns), order(shape.order) {
  Val workers = b.workers();
  Val rowSteps = max(columns * shape.steps, 1);
  Val worthwhileTasks = max(rows * rowSteps / kTaskSteps, 1);
  Val wanted =
      min(select(workers == 1, 1, workers * kTasksPerWorker), worthwhileTasks);

  Val count = max(min(wanted, rows / shape.leastRows), 1);
  count = max(count, ceilDiv(rows, max(shape.mostRows, shape.granule)));
  count = select(count > workers, roundUp(count, workers), count);
  blockRows = roundUp(max(ceilDiv(rows, count), 1), shape.granule);
  blocks = ceilDiv(rows, blockRows);

  // Each part starts its selection afresh, so there are as few as will do.
  Val parts = select(blocks < workers, min(workers, wanted), 1);
  parts = select(blocks * kTasksPerWorker > workers, parts,
                 ceilDiv(parts, max(blocks, 1)));
  sink = Sink::create(b, operands,
                      operands.isUnordered ? b.typed(1, b.index) : parts);
}

void Grid::run(Layout scratch, function_ref<void(const Task &)> body) {
  Val stateBytes = sink->getStateBytes();
  Layout::Field states = scratch.add(b.i8, blockRows * stateBytes);
  Layout::Field work = scratch.add(b.i8, sink->getWorkBytes());
  Val partColumns = sink->getPartColumns();
  b.parallelFor(blocks * sink->getParts(), scratch.getBytes(),
                [&](Val number, Ptr bytes) {
                  // Neighbouring tasks share their columns.
                  Val part = number / blocks;
                  Val firstRow = (number - part * blocks) * blockRows;
                  Val firstColumn = min(part * partColumns, columns);
                  Task task{firstRow,
                            min(blockRows, rows - firstRow),
                            part,
                            firstColumn,
                            min(firstColumn + partColumns, columns),
                            bytes,
                            states.in(bytes),
                            work.in(bytes),
                            stateBytes,
                            order};
                  b.forRange(0, task.rows, [&](Val slot) {
                    sink->begin(task.getStream(slot));
                  });
                  body(task);
                  b.forRange(0, task.rows, [&](Val slot) {
                    sink->end(task.getStream(slot));
                  });
                });
  sink->finish();
}
