//===- Branches.cpp - A branch that picks a distance takes its readers ----===//
//
// `d = a if c else b; use(d)` would have to store d. As `use(a) if c else
// use(b)`, each distance meets its reader.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/fusion/Fusion.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

/// Each step can double the code, so the steps end at this many ops.
constexpr size_t kMaxOps = 10000;

/// The matrices that may hold distances, or a function of them.
static DenseSet<Value> findLazyMatrices(func::FuncOp function) {
  DenseSet<Value> lazy;
  function.walk([&](Operation *op) {
    if (isa<DistanceOp>(op))
      lazy.insert(op->getResult(0));
    auto read = dyn_cast<tensor::ExtractOp>(op);
    if (read && lazy.contains(read.getTensor()))
      if (auto map = op->getParentOfType<MapOp>();
          map && map.getOuts().getType().getRank() >= 2)
        lazy.insert(map.getResult(0));
    if (isa<scf::YieldOp>(op) && isa<scf::IfOp>(op->getParentOp()))
      for (auto [yielded, result] :
           llvm::zip_equal(op->getOperands(), op->getParentOp()->getResults()))
        if (lazy.contains(yielded))
          lazy.insert(result);
  });
  return lazy;
}

/// Whether `user` needs no matrix in memory, or passes it to another branch.
static bool isLazyUse(Operation *user) {
  return isa<tensor::ExtractOp, tensor::DimOp>(user) ||
         (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()));
}

/// The last op after `branch` that reads a lazy matrix that it picks, or null.
static Operation *findLastReader(scf::IfOp branch,
                                 const DenseSet<Value> &lazy) {
  Operation *last = nullptr;
  for (Value result : branch.getResults()) {
    if (!lazy.contains(result) || !llvm::all_of(result.getUsers(), isLazyUse))
      continue;
    for (Operation *user : result.getUsers()) {
      Operation *op = branch->getBlock()->findAncestorOpInBlock(*user);
      if (!op->hasTrait<OpTrait::IsTerminator>() &&
          (!last || last->isBeforeInBlock(op)))
        last = op;
    }
  }
  return last;
}

/// Appends the ops after `branch`, up to `last`, to both of its arms.
static void absorb(scf::IfOp branch, Operation *last) {
  OpGroup group(llvm::from_range,
                llvm::make_pointer_range(llvm::make_range(
                    branch->getIterator(), std::next(last->getIterator()))));
  SmallVector<Value> results = findResults(group);
  ArrayBuilder b(branch);
  auto longer = scf::IfOp::create(b, ValueRange(results).getTypes(),
                                  branch.getCondition());
  for (auto [from, to] :
       llvm::zip_equal(branch->getRegions(), longer->getRegions())) {
    to.takeBody(from);
    Operation *yield = to.front().getTerminator();
    IRMapping mapping;
    mapping.map(branch.getResults(), yield->getOperands());
    b.setInsertionPoint(yield);
    for (Operation *op : llvm::drop_begin(group))
      b.clone(*op, mapping);
    yield->setOperands(llvm::map_to_vector(
        results, [&](Value result) { return mapping.lookup(result); }));
  }
  replaceGroup(group, results, longer.getResults());
}

void fusion::moveReadersIntoBranches(func::FuncOp function) {
  while (collect<Operation *>(function).size() < kMaxOps) {
    DenseSet<Value> lazy = findLazyMatrices(function);
    WalkResult search = function.walk([&](scf::IfOp branch) {
      Operation *last = findLastReader(branch, lazy);
      if (!last)
        return WalkResult::advance();
      absorb(branch, last);
      return WalkResult::interrupt();
    });
    if (!search.wasInterrupted())
      return;
  }
}
