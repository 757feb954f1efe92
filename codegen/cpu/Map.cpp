//===- Map.cpp - A region at every index of a box -------------------------===//

#include "trigon/codegen/cpu/Emitters.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// Evaluates the region of `op` over the box, and stores what it yields in
/// `result` unless that is null.
static void emitBox(KernelBuilder &b, Operation *op, ArrayRef<Val> extents,
                    const Ptr &result) {
  Region &body = op->getRegion(0);
  Evaluator evaluator(b, op);
  RegionCost cost = RegionCost::get(body);
  Val size = product(b, extents), zero = b.typed(0, b.index);

  // Vectors run along the last axis that is not known to be 1.
  ArrayRef<Val> axes = extents;
  while (!axes.empty() && axes.back().getConstant() == 1)
    axes = axes.drop_back();
  auto evaluate = [&](Val position, Evaluator::Arguments indices,
                      const Activity &activity) {
    indices.resize(extents.size(), zero);
    Evaluator::Results values = evaluator.evaluate(body, indices, activity);
    if (!result.isNull())
      result.store(position, values.front(), activity.mask);
  };
  if (axes.empty())
    return b.parallelFor(1, [&](Val) { evaluate(zero, {}, {}); });

  int64_t share = kTaskSteps / cost.steps;
  Val width = axes.back();
  b.parallelFor(ceilDiv(size, share), [&](Val task) {
    Val begin = task * share, end = min(begin + share, size);
    b.forRange(begin / width, ceilDiv(end, width), [&](Val row) {
      SmallVector<Val> outer = delinearize(row, axes.drop_back());
      Val start = row * width, first = max(begin - start, 0);
      b.forVectors(first, min(end - start, width), cost.lanes,
                   [&](Val column, Val mask) {
                     Evaluator::Arguments indices(outer.begin(), outer.end());
                     indices.push_back(Lanes::consecutive(column));
                     evaluate(start + column, indices, {cost.lanes, mask});
                   });
    });
  });
}

void cpu::emitMap(KernelBuilder &b, MapOp op) {
  Array result = b.array(op.getOuts());
  emitBox(b, op, result.extents, result.data);
}

void cpu::emitForAll(KernelBuilder &b, ForAllOp op) {
  emitBox(b, op, b.wrap(op.getExtents()), {});
}
