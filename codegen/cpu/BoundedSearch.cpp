//===- BoundedSearch.cpp - Bound, then verify -----------------------------===//
//
// Each task encodes a block of queries, and passes every panel of points by it.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/ProductFilter.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

void cpu::emitBoundedSearch(KernelBuilder &b, SearchOp op,
                            const Capabilities &cpu) {
  Search search(b, op);
  Window window(b, search.evaluator, op);
  ProductFormat format(b, op.getPacked().getType(),
                       b.array(BoundRows::get(op).points), cpu);
  Ptr handle = b.addressOf(op.getPacked());
  BlockShape shape = ProductFilter::getBlockShape(format);
  if (op.getTile()) {
    Val tile = b.wrap(op.getTile());
    shape.mostRows = select(tile > 0, tile, shape.mostRows);
  }
  Grid grid(b, search.getSinkOperands(cpu), shape);
  Layout scratch(b);
  Verifier verifier(search, window, grid, format.panelPoints, scratch, cpu);
  ProductFilter filter(search, window, grid, verifier, format, scratch);

  grid.run(scratch, [&](const Task &task) {
    verifier.begin(task);
    filter.begin(task);
    b.forRange(0, task.rows, [&](Val slot) {
      filter.encode(task, slot, format.centre.in(handle));
    });
    Var scored = b.var(0);
    b.forRange(task.firstColumn, task.endColumn, format.panelPoints,
               [&](Val first) {
                 Val points = min(task.endColumn - first, format.panelPoints);
                 scored += filter.visit({task, task.rows, points, first},
                                        format.getPanel(handle, first),
                                        first == task.firstColumn);
               });
    search.countScored(scored);
  });
}
