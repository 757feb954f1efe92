//===- Dependence.cpp - What moves, and what stays fixed ------------------===//

#include "trigon/passes/preparation/Dependence.h"
#include "trigon/passes/Support.h"

using namespace mlir;
using namespace trigon;

Dependence::Dependence(Operation *scope, ValueRange arguments) {
  values.insert_range(arguments);
  visitRegions(scope);
}

/// Whether `op` does more than compute and check, its regions aside.
static bool hasOtherEffects(Operation *op) {
  return !isa<CheckOp>(op) &&
         !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
         !isMemoryEffectFree(op);
}

/// Returns whether `op` moves.
bool Dependence::visit(Operation *op) {
  bool isMoving = anyMoves(op->getOperands()) || hasOtherEffects(op);
  if (auto hint = dyn_cast<HintOp>(op))
    isMoving = moves(choose(hint));
  if (auto check = dyn_cast<CheckOp>(op); check && !getKernelRegion(op))
    useEquality(check);

  // What an inner loop carries is taken as fixed until the loop is seen to
  // move.
  if (isMoving)
    markArguments(op);
  isMoving |= visitRegions(op);
  if (!isMoving)
    return false;
  if (markArguments(op))
    visitRegions(op);
  ops.insert(op);
  values.insert_range(op->getResults());
  return true;
}

/// Returns whether they yield or check something that moves.
bool Dependence::visitRegions(Operation *op) {
  bool isMoving = false;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      isMoving |= visit(&inner) && !wouldOpBeTriviallyDead(&inner);
  return isMoving;
}

/// Returns whether that is news.
bool Dependence::markArguments(Operation *op) {
  size_t known = values.size();
  for (Region &region : op->getRegions())
    values.insert_range(region.getArguments());
  return values.size() != known;
}

void Dependence::useEquality(CheckOp check) const {
  auto compare = check.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !compare.getLhs().getType().isIndex())
    return;
  // Of two that move, one is kept too, for it may equal a fixed one later.
  Value kept = compare.getLhs(), dropped = compare.getRhs();
  if (!moves(dropped))
    std::swap(kept, dropped);
  if (!moves(dropped) || kept == dropped)
    return;
  dropped.replaceUsesWithIf(kept, [&](OpOperand &use) {
    Operation *user = check->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && check->isBeforeInBlock(user);
  });
}
