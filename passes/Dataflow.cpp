//===- Dataflow.cpp - What scalar code depends on -------------------------===//

#include "trigon/passes/Dataflow.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;

llvm::SetVector<Value> trigon::findDependents(Region &region,
                                              ValueRange sources) {
  llvm::SetVector<Value> dependents(sources.begin(), sources.end());
  for (size_t next = 0; next < dependents.size(); ++next)
    for (Operation *user : dependents[next].getUsers())
      for (; user != region.getParentOp(); user = user->getParentOp())
        dependents.insert_range(user->getResults());
  return dependents;
}

SmallVector<Operation *> trigon::findSlice(Region &region, Value value,
                                           const IRMapping &known) {
  llvm::SetVector<Value> needed;
  needed.insert(value);
  DenseSet<Operation *> members;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (!op || known.contains(needed[next]) ||
        !region.isAncestor(op->getParentRegion()))
      continue;
    members.insert(op);
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  SmallVector<Operation *> slice;
  region.walk([&](Operation *op) {
    if (members.contains(op))
      slice.push_back(op);
  });
  return slice;
}

Value trigon::cloneSlice(OpBuilder &builder, Region &region, Value value,
                         IRMapping &mapping) {
  for (Operation *op : findSlice(region, value, mapping))
    builder.clone(*op, mapping);
  return mapping.lookupOrDefault(value);
}

static bool isExtentByConstruction(Value size, Value array, int64_t axis) {
  auto type = cast<ShapedType>(array.getType());
  if (!type.isDynamicDim(axis))
    return getConstantIntValue(size) == type.getDimSize(axis);
  auto dim = size.getDefiningOp<tensor::DimOp>();
  return size == findDynamicSize(array, axis) ||
         (dim && dim.getSource() == array && dim.getConstantIndex() == axis);
}

bool trigon::isExtentOf(Value size, Value array, int64_t axis,
                        Operation *user) {
  auto provesIt = [&](Operation *op) {
    auto test = dyn_cast<arith::CmpIOp>(op);
    if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
      return false;
    Value other = test.getLhs() == size ? test.getRhs() : test.getLhs();
    return isExtentByConstruction(other, array, axis) &&
           llvm::any_of(test->getUses(), [&](OpOperand &use) {
             auto check = dyn_cast<CheckOp>(use.getOwner());
             return check && check.getCondition() == use.get() &&
                    DominanceInfo().properlyDominates(check, user);
           });
  };
  return isExtentByConstruction(size, array, axis) ||
         llvm::any_of(size.getUsers(), provesIt);
}
