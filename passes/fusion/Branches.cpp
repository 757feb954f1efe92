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

/// Each step can double the code, so both are bounded.
constexpr int kMaxSteps = 64;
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
          map && countFactors(map.getResult(0)) >= 2)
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

/// Moves `last`, null or an op of the block that defines `matrix`, on to the
/// last reader of `matrix`, unless that has to be stored anyway.
static void extendToReaders(Value matrix, Operation *&last) {
  if (!llvm::all_of(matrix.getUsers(), isLazyUse))
    return;
  if (matrix.use_empty() && !last)
    last = matrix.getDefiningOp();
  for (Operation *user : matrix.getUsers()) {
    Operation *op = matrix.getParentBlock()->findAncestorOpInBlock(*user);
    if (!op->hasTrait<OpTrait::IsTerminator>() &&
        (!last || last->isBeforeInBlock(op)))
      last = op;
  }
}

/// The last op that `branch` must absorb to yield no lazy matrix, or null.
static Operation *findLastReader(scf::IfOp branch,
                                 const DenseSet<Value> &lazy) {
  Operation *last = nullptr;
  for (Value result : branch.getResults())
    if (lazy.contains(result))
      extendToReaders(result, last);
  for (Operation *op = branch; last && op != last;) {
    op = op->getNextNode();
    if (isa<MapOp, DistanceOp>(op) && countFactors(op->getResult(0)) >= 2)
      extendToReaders(op->getResult(0), last);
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
  for (int step = 0;
       step < kMaxSteps && collect<Operation *>(function).size() < kMaxOps;
       ++step) {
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
    simplify(function);
  }
}
