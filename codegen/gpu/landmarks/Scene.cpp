//===- Scene.cpp - The rows of a search by landmarks ----------------------===//

#include "trigon/codegen/gpu/landmarks/Scene.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace trigon::cuda {

Scene::Scene(KernelBuilder &b, SearchOp op)
    : b(b), op(op), type(op.getBound<LandmarksOp>().getGroups().getType()),
      scorer(b, op), evaluator(b, op), window(b, evaluator, op),
      bound(b, op, window.dimensions),
      groups(Groups::get(b, op.getBound<LandmarksOp>())) {
  evaluator.setFoldSchedule({FoldSchedule::Serial});
  auto landmarks = op.getBound<LandmarksOp>();
  lengths = b.array(landmarks.getLengths()).data;
  BoundRows rows = BoundRows::get(op);
  if (rows.queryErrors)
    errors = b.array(rows.queryErrors).data;

  Val count = b.wrap(op.getRows());
  checkRowCount(count);
  Rows given(b.array(rows.queries), rows.isUnsigned);
  queries = given;
  if (!type.has(Refinement::Layout))
    return;
  queries = given.getCopy(
      allocate(b, given.getElementType(), given.getCopySize(count)), count);
  Ptr order = b.array(landmarks.getOrder()).data;
  launchEach(b, "queries", count, [&](Val position) {
    queries.copyRow(given, {position, order[position]});
  });
}

/// Whether the formula is a built-in metric that only folds its rows, in order.
/// Zeros at the end of both then leave its bits as they are.
static bool canReadByQuads(SearchOp op) {
  Region &formula = op.getFormula();
  auto isFolded = [&](memref::LoadOp load) {
    auto fold = dyn_cast<FoldOp>(load->getParentOp());
    return fold && !fold.getInOrder() &&
           load.getMemRef().getParentRegion() == &formula &&
           load.getIndices().front() == fold.getBody().getArgument(0);
  };
  WalkResult result = formula.walk([&](Operation *inner) -> WalkResult {
    if (auto load = dyn_cast<memref::LoadOp>(inner))
      return success(isFolded(load));
    return success(!isa<memref::DimOp>(inner) ||
                   llvm::all_of(inner->getUsers(), llvm::IsaPred<FoldOp>));
  });
  return op.getMetric() != Metric::Custom && !result.wasInterrupted();
}

Val Scene::applyFormula(const Rows &lhs, const RowId &lhsId, const Rows &rhs,
                        const RowId &rhsId) {
  Evaluator::Arguments pair{lhs.locate(lhsId), rhs.locate(rhsId)};
  if (!canReadByQuads(op))
    return scorer.measure(lhs.getStorage(), rhs.getStorage(), pair).front();

  auto applyTo = [&](const Val &extent) {
    return scorer
        .measure(lhs.getQuadStorage(extent), rhs.getQuadStorage(extent), pair,
                 {FoldSchedule::Vector})
        .front();
  };
  Val depth = lhs.getDepth();
  // Whole vectors need no mask, and a single quad only four accumulators.
  return b.ifValue(
      depth <= kQuad, [&] { return applyTo(b.typed(kQuad, b.index)); },
      [&] { return applyTo(roundUp(depth, kFoldAccumulators)); });
}

BlockShape Scene::getBlockShape() const {
  // These get all the registers that a thread can have.
  bool isDemanding = op.getMetric() == Metric::Custom ||
                     op.getBound<ProxiesOp>() ||
                     getStorageBytes(scorer.points.getElementType()) == 8;
  return {kWarpSize, isDemanding ? kLeastResidentWarps : 12};
}

Val Scene::measure(const RowId &query, const RowId &point) {
  if (!op.getBound<ProxiesOp>())
    return applyFormula(queries, query, groups.points, point);
  return applyFormula({scorer.queries, op.getIsUnsigned()}, query,
                      {scorer.points, op.getIsUnsigned()}, point);
}

Evaluator::Results Scene::score(const Val &row, const Val &column,
                                const Val &distance) {
  return evaluator.evaluate(op.getScore(),
                            {row.toIndex(), column.toIndex(), distance});
}

Window::Limits Scene::getLimits(const Val &row, const Val &worst,
                                const Val &column) {
  return window.get(row.toIndex(), worst,
                    column.isNull() ? Lanes() : column.toIndex());
}

Place Scene::locateRow(const Rows &rows, const RowId &id, const Val &group) {
  if (bound.space != Space::Metric)
    return locate(bound, rows, id, groups.landmarks, group, /*isQuery=*/true);
  return {
      bound.toLength(applyFormula(rows, id, groups.landmarks, {group, group}))};
}

} // namespace trigon::cuda
