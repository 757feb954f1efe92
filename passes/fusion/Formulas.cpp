//===- Formulas.cpp - A metric as scalar code and folds -------------------===//

#include "trigon/passes/fusion/Fusion.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

/// Nothing is stored in a formula, so this bounds the growth of its code.
constexpr size_t kMaxOps = 10000;

/// Moves the maps that are the same for every pair to the host.
static void hoistInvariantMaps(Region &formula) {
  auto isOutside = [&](Value value) {
    return !formula.isAncestor(value.getParentRegion());
  };
  for (Operation &op : llvm::make_early_inc_range(formula.front())) {
    if (!isa<MapOp, tensor::EmptyOp>(op))
      continue;
    llvm::SetVector<Value> inputs(op.operand_begin(), op.operand_end());
    getUsedValuesDefinedAbove(op.getRegions(), inputs);
    if (llvm::all_of(inputs, isOutside))
      op.moveBefore(formula.getParentOp());
  }
}

/// Folds the axes of the input that `subscripts` does not reach yet.
static Value foldRemainingAxes(ArrayBuilder &b, ReduceOp reduce,
                               SmallVector<Value> subscripts) {
  Value input = reduce.getInput();
  auto *open = llvm::find(subscripts, Value());
  if (open == subscripts.end())
    return convertFloat(b, b.read(input, subscripts),
                        getElementTypeOrSelf(reduce.getOuts()));
  Value extent = b.extent(input, open - subscripts.begin());
  return b.fold(reduce.getCombiner(), extent, [&](Value k) {
    *open = k;
    return foldRemainingAxes(b, reduce, subscripts);
  });
}

static Value foldReduce(ArrayBuilder &b, ReduceOp reduce, ValueRange at) {
  SmallVector<Value> subscripts(at);
  if (std::optional<uint64_t> axis = reduce.getAxis())
    subscripts.insert(subscripts.begin() + *axis, Value());
  else
    subscripts.resize(reduce.getInput().getType().getRank());
  return foldRemainingAxes(b, reduce, subscripts);
}

static Value foldScan(ArrayBuilder &b, ScanOp scan, ValueRange at) {
  Value terms = arith::AddIOp::create(b, at.back(), b.index(1));
  return b.fold(Combiner::Sum, terms, [&](Value k) {
    SmallVector<Value> subscripts(at);
    subscripts.back() = k;
    return b.read(scan.getInput(), subscripts);
  });
}

template <typename Op>
static void replaceByMap(Op op,
                         Value (*element)(ArrayBuilder &, Op, ValueRange)) {
  ArrayBuilder b(op);
  op.getResult(0).replaceAllUsesWith(
      b.map(op.getOuts(), [&](ValueRange at) { return element(b, op, at); }));
  op.erase();
}

static void replaceByLoops(ForAllOp checks) {
  ArrayBuilder b(checks);
  Value zero = b.index(0), one = b.index(1);
  SmallVector<Value> indices;
  for (Value extent : checks.getExtents()) {
    auto loop = scf::ForOp::create(b, zero, extent, one);
    indices.push_back(loop.getInductionVar());
    b.setInsertionPoint(loop.getBody()->getTerminator());
  }
  Block &body = checks.getRegion().front();
  body.getTerminator()->erase();
  IRRewriter(b).inlineBlockBefore(&body, &*b.getInsertionPoint(), indices);
  checks.erase();
}

/// The map that no other map of `formula` reads.
static MapOp findLastMap(Region &formula) {
  MapOp last;
  formula.walk<WalkOrder::PostOrder, ReverseIterator>([&](MapOp map) {
    last = map;
    return WalkResult::interrupt();
  });
  return last;
}

LogicalResult fusion::scalarizeFormula(Operation *owner) {
  Region &formula = owner->getRegion(0);
  if (formula.empty())
    return success();
  hoistInvariantMaps(formula);
  formula.walk([](Operation *op) {
    if (auto reduce = dyn_cast<ReduceOp>(op))
      replaceByMap(reduce, foldReduce);
    else if (auto scan = dyn_cast<ScanOp>(op))
      replaceByMap(scan, foldScan);
    else if (auto checks = dyn_cast<ForAllOp>(op))
      replaceByLoops(checks);
  });
  while (MapOp map = findLastMap(formula)) {
    if (collect<Operation *>(owner).size() > kMaxOps)
      return emitError(map.getLoc())
             << (isa<SortOp>(owner)                 ? "a comparator"
                 : isa<DistanceOp, SearchOp>(owner) ? "a metric"
                                                    : "a message")
             << " stores no arrays, and computing them wherever they "
             << "are read would take more than " << kMaxOps << " operations";
    inlineMap(map);
    mergeEqualOps(owner);
  }
  return success();
}
