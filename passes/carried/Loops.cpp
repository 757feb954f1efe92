//===- Loops.cpp - State that lasts from turn to turn ---------------------===//

#include "trigon/passes/carried/Loops.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

SmallVector<Operation *> trigon::getLoopsAround(Operation *op) {
  SmallVector<Operation *> loops;
  for (op = op->getParentOp(); isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
       op = op->getParentOp())
    if (!isa<scf::IfOp>(op))
      loops.push_back(op);
  if (!isa<func::FuncOp>(op))
    loops.clear();
  return loops;
}

static Values getArguments(Operation *loop) {
  Values arguments;
  for (Region &region : loop->getRegions())
    llvm::append_range(arguments, region.getArguments());
  return arguments;
}

Dependence trigon::findMoving(Operation *loop) {
  return {loop, getArguments(loop)};
}

Dependence trigon::findEvolving(Operation *loop) {
  Values arrays = getArguments(loop);
  llvm::erase_if(arrays,
                 [](Value value) { return !isa<TensorType>(value.getType()); });
  return {loop, arrays};
}

namespace {
class Threader {
public:
  Threader(ArrayRef<Operation *> sites, Transition transition)
      : transition(transition) {
    for (Operation *site : sites)
      for (Operation *op = site; op; op = op->getParentOp())
        isSite[op] = op == site;
  }

  /// Both give the state afterwards.
  Values threadFrom(Operation *op, Values state);
  Values threadThrough(Operation *op, ValueRange state);

private:
  Transition transition;
  /// The sites, and the ops that hold one.
  DenseMap<Operation *, bool> isSite;
};
} // namespace

Values Threader::threadFrom(Operation *op, Values state) {
  for (Operation *next; op; op = next) {
    next = op->getNextNode();
    auto found = isSite.find(op);
    if (found == isSite.end())
      continue;
    state = found->second ? transition(op, state) : threadThrough(op, state);
    isSite.erase(found);
  }
  return state;
}

Values Threader::threadThrough(Operation *op, ValueRange state) {
  bool isLoop = !isa<scf::IfOp>(op);
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, state.getTypes());
  Values operands(op->getOperands());
  if (isLoop)
    llvm::append_range(operands, state);
  OpBuilder builder(op);
  Operation *wider = builder.insert(Operation::create(
      op->getLoc(), op->getName(), types, operands,
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage(),
      /*successors=*/{}, op->getNumRegions()));

  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), wider->getRegions())) {
    to.takeBody(from);
    scf::IfOp::ensureTerminator(to, builder, op->getLoc());
    Values entering(state);
    if (isLoop)
      for (Value &value : entering)
        value = to.addArgument(value.getType(), op->getLoc());
    Operation *terminator = to.front().getTerminator();
    Values leaving = threadFrom(&to.front().front(), entering);
    terminator->insertOperands(terminator->getNumOperands(), leaving);
  }
  op->replaceAllUsesWith(wider->getResults().drop_back(state.size()));
  op->erase();
  return Values(wider->getResults().take_back(state.size()));
}

void trigon::carryState(Operation *first, ArrayRef<Operation *> sites,
                        TypeRange types, Transition transition) {
  ArrayBuilder b(first);
  Values state;
  for (Type type : types)
    state.push_back(type.isIntOrIndexOrFloat() ? b.constant(b.getZeroAttr(type))
                                               : AbsentOp::create(b, type));
  Threader(sites, transition).threadFrom(first, state);
}
