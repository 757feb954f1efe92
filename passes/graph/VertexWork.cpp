//===- VertexWork.cpp - Work for each vertex, around the edges ------------===//

#include "trigon/passes/graph/VertexWork.h"
#include "trigon/passes/Dataflow.h"
#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace trigon;

/// The values that depend on `ends` alone among the arguments of `message`, and
/// that something else uses.
static SmallVector<Value> findLastOwnValues(Region &message, ValueRange ends) {
  SmallVector<Value> others;
  for (Value argument : message.getArguments())
    if (!llvm::is_contained(ends, argument))
      others.push_back(argument);
  llvm::SetVector<Value> mixed = findDependents(message, others);
  auto isMixed = [&](Operation *user) {
    user = message.front().findAncestorOpInBlock(*user);
    return user->getNumResults() == 0 || mixed.contains(user->getResult(0));
  };
  SmallVector<Value> last;
  for (Value value : findDependents(message, ends))
    if (value.getParentRegion() == &message && !mixed.contains(value) &&
        llvm::any_of(value.getUsers(), isMixed))
      last.push_back(value);
  return last;
}

/// Whether `value` costs more to compute than to fetch.
static bool isDear(Region &message, Value value) {
  return llvm::any_of(findSlice(message, value, {}), [](Operation *op) {
    return op->getNumRegions() || isa<arith::DivFOp, arith::DivSIOp>(op) ||
           (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp>(op));
  });
}

/// `arrays` are the operands whose elements are the arguments from `first` on.
static bool hoistEnd(AggregateOp op, MutableOperandRange arrays,
                     unsigned first) {
  Region &message = op.getMessage();
  SmallVector<Value> old = llvm::to_vector(arrays.getAsOperandRange());
  SmallVector<Value> ends(message.getArguments().slice(first, old.size()));
  SmallVector<Value> read = llvm::filter_to_vector(
      ends, [](Value argument) { return !argument.use_empty(); });
  SmallVector<Value> kept = findLastOwnValues(message, ends);
  auto isElement = [](Value value) { return value.getType().isIntOrFloat(); };
  // A map would run for vertices that have no edge too, so it must not fault.
  if (canFault(message) || !llvm::all_of(kept, isElement) ||
      (kept.size() > read.size() &&
       llvm::none_of(kept, std::bind_front(isDear, std::ref(message)))))
    kept = read;

  ArrayBuilder b(op);
  SmallVector<Value> fresh;
  bool hasHoisted = false;
  for (Value value : kept) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      fresh.push_back(old[argument.getArgNumber() - first]);
      continue;
    }
    hasHoisted = true;
    auto type = cast<ShapedType>(op.getOuts().getType()).clone(value.getType());
    fresh.push_back(
        b.map(b.emptyOfType(type, b.extents(op.getOuts())), [&](ValueRange at) {
          IRMapping mapping;
          for (auto [argument, array] : llvm::zip_equal(ends, old))
            mapping.map(argument, b.read(array, at));
          return cloneSlice(b, message, value, mapping);
        }));
  }
  unsigned next = first + old.size();
  for (Value value : kept)
    value.replaceAllUsesWith(
        message.insertArgument(next++, value.getType(), value.getLoc()));
  for (Operation &step :
       llvm::make_early_inc_range(llvm::reverse(message.front())))
    if (isOpTriviallyDead(&step))
      step.erase();
  message.front().eraseArguments(first, old.size());
  arrays.assign(fresh);
  return hasHoisted;
}

bool trigon::hoistVertexWork(AggregateOp op) {
  bool hasHoisted = hoistEnd(op, op.getSentMutable(), 0);
  return hoistEnd(op, op.getOwnMutable(), op.getSent().size()) || hasHoisted;
}

/// The map that is the one user of `array`, and reads it at its own indices.
static MapOp findElementwiseReader(Value array) {
  if (array.use_empty() || fusion::findStoringUser(array))
    return nullptr;
  auto map = dyn_cast<MapOp>((*array.user_begin())->getParentOp());
  if (!map || map->getBlock() != array.getParentBlock() ||
      !isEqualConstantIntOrValueArray(fusion::getIndexSpace(map),
                                      fusion::getSizes(array)))
    return nullptr;
  for (tensor::ExtractOp read : fusion::getReads(array))
    if (!llvm::equal(read.getIndices(), map.getBody().getArguments()))
      return nullptr;
  return map;
}

void trigon::fuseApply(AggregateOp op) {
  MapOp map = findElementwiseReader(op.getResult(0));
  // Faults must keep their order.
  if (!map || canFault(op.getMessage()) || canFault(op.getApply()))
    return;
  remarkPassed(op, "Apply", "the elementwise code that follows is fused in");
  Block &apply = op.getApply().front();
  Operation *yield = apply.getTerminator();
  for (tensor::ExtractOp read : fusion::getReads(op.getResult(0))) {
    read.replaceAllUsesWith(yield->getOperand(0));
    read.erase();
  }
  yield->erase();
  IRRewriter(op.getContext())
      .mergeBlocks(&map.getBody().front(), &apply,
                   apply.getArguments().drop_front());
  op->moveBefore(map);
  op.getOutsMutable().assign(map.getOuts());
  op.getResult(0).setType(cast<RankedTensorType>(map.getOuts().getType()));
  map->replaceAllUsesWith(op);
  map.erase();
}
