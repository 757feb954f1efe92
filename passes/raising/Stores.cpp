//===- Stores.cpp - Where the stores of a nest land -----------------------===//
//
// A nest becomes one array op for each store, in the order of its text. That is
// loop distribution, and it is legal if two accesses to a buffer can meet only
// in one turn of each loop around both.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/raising/Stores.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

using Loops = SmallVector<scf::ForOp>;

Loops raising::getLoops(Operation *op, scf::ForOp nest) {
  Loops loops;
  while (op != nest)
    if (auto loop = dyn_cast<scf::ForOp>(op = op->getParentOp()))
      loops.insert(loops.begin(), loop);
  return loops;
}

/// Splits `row * width + column`, where the column's loop has that width.
static Values findDigits(Value subscript) {
  subscript = skipCasts(subscript);
  auto sum = subscript.getDefiningOp<arith::AddIOp>();
  for (unsigned side = 0; sum && side < 2; ++side) {
    auto product =
        skipCasts(sum.getOperand(side)).getDefiningOp<arith::MulIOp>();
    Value column = skipCasts(sum.getOperand(1 - side));
    scf::ForOp loop = scf::getForInductionVarOwner(column);
    for (unsigned factor = 0; product && loop && factor < 2; ++factor)
      if (isSameExtent(product.getOperand(factor), loop.getUpperBound())) {
        Values digits = findDigits(product.getOperand(1 - factor));
        digits.push_back(column);
        return digits;
      }
  }
  return {subscript};
}

static Placement findPlacement(Operation *access) {
  return llvm::map_to_vector(getSubscripts(access), findDigits);
}

/// The axis and the place of `digit`, if it occurs.
static std::optional<std::pair<size_t, size_t>>
locate(const Placement &placement, Value digit) {
  for (auto [axis, digits] : llvm::enumerate(placement))
    if (const auto *found = llvm::find(digits, digit); found != digits.end())
      return std::pair<size_t, size_t>(axis, found - digits.begin());
  return std::nullopt;
}

/// Whether two accesses can meet only in one turn of `loop`.
static bool meetInOneTurn(const Placement &one, const Placement &other,
                          scf::ForOp loop) {
  auto place = locate(one, loop.getInductionVar());
  if (!place || place != locate(other, loop.getInductionVar()))
    return false;
  return llvm::all_of_zip(
      ArrayRef(one[place->first]).drop_front(),
      ArrayRef(other[place->first]).drop_front(), [](Value a, Value b) {
        return isSameExtent(scf::getForInductionVarOwner(a).getUpperBound(),
                            scf::getForInductionVarOwner(b).getUpperBound());
      });
}

namespace {
class Analysis {
public:
  Analysis(Attempt &attempt, scf::ForOp nest) : attempt(attempt), nest(nest) {}

  LogicalResult analyze(Value buffer, SmallVector<Operation *> accesses);

  NestStores result;

private:
  bool varies(Value value) const {
    return !findArguments(nest->getRegion(0), value).empty();
  }
  Loops findOwners(Value buffer, ArrayRef<Operation *> accesses);
  bool isPlain(memref::StoreOp store, ArrayRef<Operation *> accesses,
               size_t owners) const;
  bool sumsByLabel(memref::StoreOp store, ArrayRef<Operation *> accesses,
                   Store &plan) const;

  Attempt &attempt;
  scf::ForOp nest;
};
} // namespace

Loops Analysis::findOwners(Value buffer, ArrayRef<Operation *> accesses) {
  if (Operation *alloc = buffer.getDefiningOp();
      alloc && nest->isAncestor(alloc))
    return getLoops(alloc, nest);
  bool isScratch = isa<memref::StoreOp>(accesses.front()) &&
                   llvm::all_of(buffer.getUsers(), [&](Operation *user) {
                     return nest->isAncestor(user) ||
                            !attempt.getHolder()->isAncestor(user) ||
                            isa<memref::DeallocOp, memref::DimOp>(user);
                   });
  Loops owners;
  for (scf::ForOp loop :
       isScratch ? getLoops(accesses.front(), nest) : Loops()) {
    if (llvm::any_of(getSubscripts(accesses.front()),
                     [&](Value subscript) {
                       return findArguments(nest.getRegion(), subscript)
                           .contains(loop.getInductionVar());
                     }) ||
        !llvm::all_of(accesses, [&](Operation *access) {
          return loop->isAncestor(access);
        }))
      break;
    owners.push_back(loop);
  }
  return owners;
}

bool Analysis::isPlain(memref::StoreOp store, ArrayRef<Operation *> accesses,
                       size_t owners) const {
  Placement placement = findPlacement(store);
  Loops loops = getLoops(store, nest);
  Values unplaced;
  for (scf::ForOp loop : ArrayRef(loops).drop_front(owners)) {
    unplaced.push_back(loop.getInductionVar());
    for (Operation *other : accesses)
      if (loop->isAncestor(other) &&
          !meetInOneTurn(placement, findPlacement(other), loop))
        return false;
  }
  for (const Values &digits : placement)
    for (Value digit : digits) {
      if (auto *axis = llvm::find(unplaced, digit); axis != unplaced.end())
        unplaced.erase(axis);
      else if (digits.size() > 1 || varies(digit))
        return false;
    }
  return true;
}

bool Analysis::sumsByLabel(memref::StoreOp store,
                           ArrayRef<Operation *> accesses, Store &plan) const {
  Operation *load = accesses.front(), *sum = store.getValue().getDefiningOp();
  Loops loops = getLoops(store, nest);
  Values digits;
  for (const Values &some : plan.placement)
    digits.append(some);
  if (accesses.size() != 2 || !isa<memref::LoadOp>(load) ||
      !load->hasOneUse() || *load->user_begin() != sum ||
      !isa<arith::AddFOp, arith::AddIOp>(sum) || !sum->hasOneUse() ||
      findPlacement(load) != plan.placement || loops.size() > 2 ||
      digits.size() != loops.size() || store->getParentOp() != loops.back() ||
      loops.back()->getParentOp() !=
          (loops.size() == 2 ? nest : nest->getParentOp()) ||
      (loops.size() == 2 && digits[1] != loops[1].getInductionVar()))
    return false;
  plan.kind = Store::ByLabel;
  plan.label = digits.front();
  plan.term = sum->getOperand(sum->getOperand(0) == load->getResult(0) ? 1 : 0);
  return true;
}

/// Whether `store` puts a constant where a loop of its block has found the
/// best.
static bool isRemoval(memref::StoreOp store) {
  if (store.getIndices().empty() || !getNumber(store.getValue()))
    return false;
  auto search =
      skipCasts(store.getIndices().back()).getDefiningOp<scf::ForOp>();
  return search && search->getBlock() == store->getBlock() &&
         isa<scf::ForOp>(store->getParentOp());
}

LogicalResult Analysis::analyze(Value buffer,
                                SmallVector<Operation *> accesses) {
  if (auto last = dyn_cast<memref::StoreOp>(accesses.back());
      last && isRemoval(last)) {
    // Its rounds may only look for the best.
    Operation *search = skipCasts(last.getIndices().back()).getDefiningOp();
    accesses.pop_back();
    if (!accesses.empty() && llvm::all_of(accesses, [&](Operation *access) {
          return !last->getParentOp()->isAncestor(access) ||
                 search->isAncestor(access);
        }))
      result.stores[last] = {Store::Removal};
    else
      accesses.push_back(last);
  }
  Loops owners = result.owners[buffer] = findOwners(buffer, accesses);
  for (Operation *access : accesses) {
    auto store = dyn_cast<memref::StoreOp>(access);
    if (!store)
      continue;
    if (store->getParentOfType<scf::WhileOp>() &&
        nest->isAncestor(store->getParentOfType<scf::WhileOp>()))
      return attempt.miss("a store inside the nest is in a 'while' loop, as "
                          "that of a sorted list is");
    Store plan{.placement = findPlacement(store)};
    if (!isPlain(store, accesses, owners.size()) &&
        !(owners.empty() && sumsByLabel(store, accesses, plan)))
      return attempt.miss("a store inside the nest may write what another turn "
                          "reads or writes");
    result.stores[store] = plan;
  }
  return success();
}

FailureOr<NestStores> raising::analyzeStores(Attempt &attempt,
                                             scf::ForOp nest) {
  llvm::MapVector<Value, SmallVector<Operation *>> accesses;
  nest.walk([&](Operation *op) {
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      accesses[op->getOperand(isa<memref::StoreOp>(op) ? 1 : 0)].push_back(op);
  });
  Analysis analysis(attempt, nest);
  for (auto &[buffer, own] : accesses)
    if (failed(analysis.analyze(buffer, own)))
      return failure();
  return std::move(analysis.result);
}
