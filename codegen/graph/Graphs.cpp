//===- Graphs.cpp - What both targets do alike with graphs ----------------===//

#include "trigon/codegen/graph/Graphs.h"

using namespace mlir;
using namespace trigon;

static void emitTable(Executor &executor, TabulateOp op) {
  KernelBuilder &b = executor.getBuilder();
  EdgeRows rows = Arranged(b, op.getGraph()).getRows();
  Array table = b.array(op.getOuts());
  executor.forVectors(
      "tabulate", table.extents[0], [&](Val first, const Activity &some) {
        auto read = [&](const Ptr &array) {
          return array.load(first, some.lanes, some.mask);
        };
        table.data.store(first,
                         op.getGivesWeights()
                             ? read(rows.weights)
                             : read(rows.offsets + 1) - read(rows.offsets),
                         some.mask);
      });
}

bool trigon::isGraphOp(Operation *op) {
  return isa<AggregateOp, ArrangeOp, GraphOp, PropertyOp, RelaxOp, TabulateOp,
             ViewOp>(op);
}

bool trigon::emitPortableGraphOp(Executor &executor, Operation *op) {
  if (auto relax = dyn_cast<RelaxOp>(op)) {
    if (relax.getSchedule() != RelaxSchedule::UnionFind)
      return false;
    emitUnionFind(executor, relax);
  } else if (auto table = dyn_cast<TabulateOp>(op)) {
    emitTable(executor, table);
  } else if (!isa<AggregateOp>(op)) {
    op->getResult(0).replaceAllUsesWith(
        emitHandleOp(executor.getBuilder(), op));
  }
  return !isa<AggregateOp>(op);
}

void trigon::decodeKeys(Executor &executor, const Relaxation &relaxation) {
  if (!relaxation.needsDecoding())
    return;
  executor.forVectors(
      "decode", relaxation.vertices, [&](Val first, const Activity &some) {
        Val keys = relaxation.keys.load(first, some.lanes, some.mask);
        relaxation.values.store(first, relaxation.getValue(keys), some.mask);
      });
}

void trigon::checkRounds(const Val &done, const Val &vertices) {
  done.getBuilder().create<CheckOp>((done < vertices).get(), kUnsettledMessage,
                                    done.get());
}
