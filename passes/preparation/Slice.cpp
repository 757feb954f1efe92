//===- Slice.cpp - The work that can be done ahead ------------------------===//

#include "trigon/passes/preparation/Slice.h"
#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/passes/Scalar.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace trigon;

//===----------------------------------------------------------------------===//
// Whether a region will run
//===----------------------------------------------------------------------===//

/// The values that decide whether `region` runs at least once; none if it takes
/// more than arithmetic to tell.
static std::optional<SmallVector<Value>> getEntryInputs(Region &region) {
  Operation *op = region.getParentOp();
  if (isa<ChoiceOp, scf::IfOp>(op))
    return {{op->getOperand(0)}};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {{loop.getLowerBound(), loop.getUpperBound()}};
  SmallVector<Value> inputs;
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop || &region == &loop.getBefore())
    return inputs;

  auto add = [&](Value value) {
    if (value.getParentRegion() != &loop.getBefore())
      inputs.push_back(value);
    else if (auto carried = dyn_cast<BlockArgument>(value))
      inputs.push_back(loop.getInits()[carried.getArgNumber()]);
  };
  add(loop.getConditionOp().getCondition());
  for (Operation &step : loop.getBeforeBody()->without_terminator()) {
    if (!isa<arith::ArithDialect>(step.getDialect()))
      return std::nullopt;
    llvm::for_each(step.getOperands(), add);
  }
  return inputs;
}

/// Whether `region`, a loop's, has a first turn; null if it always runs.
static Value buildFirstTurn(ArrayBuilder &b, Region &region) {
  if (auto loop = dyn_cast<scf::ForOp>(region.getParentOp()))
    return arith::CmpIOp::create(b,
                                 loop.getUnsignedCmp()
                                     ? arith::CmpIPredicate::ult
                                     : arith::CmpIPredicate::slt,
                                 loop.getLowerBound(), loop.getUpperBound());
  auto loop = dyn_cast<scf::WhileOp>(region.getParentOp());
  if (!loop || &region == &loop.getBefore())
    return nullptr;
  IRMapping first;
  first.map(loop.getBeforeArguments(), loop.getInits());
  for (Operation &step : loop.getBeforeBody()->without_terminator())
    b.clone(step, first);
  return first.lookupOrDefault(loop.getConditionOp().getCondition());
}

//===----------------------------------------------------------------------===//
// Finding the slice
//===----------------------------------------------------------------------===//

/// Whether `op` is worth moving for its own sake: it holds a kernel or a loop.
static bool isWork(Operation *op) {
  auto visit = [](Operation *part) {
    bool isFree = isa<AbsentOp, CheckOp, ChoiceOp, ForcedOp, HintOp, ObserveOp,
                      SettingOp, YieldOp>(part) ||
                  !isa<TrigonDialect>(part->getDialect());
    return WalkResult(success(isFree && !isa<scf::ForOp, scf::WhileOp>(part)));
  };
  return op->walk(visit).wasInterrupted();
}

/// About how many turns `loop` takes.
static Scalar estimateTurns(ArrayBuilder &b, Operation *loop) {
  constexpr int64_t kLikelyTurns = 8, kMostTurns = 1 << 20;
  auto counted = dyn_cast<scf::ForOp>(loop);
  if (!counted)
    return {b, b.index(kLikelyTurns)};
  Scalar span =
      Scalar(b, counted.getUpperBound()) - Scalar(b, counted.getLowerBound());
  Scalar turns = (span / Scalar(b, counted.getStep())).to(b.getIndexType());
  return min(max(turns, 1), kMostTurns);
}

/// The value that `hint` stands for in work that all of `scope` shares.
static Value settle(HintOp hint, Value chosen, Operation *scope) {
  if (!hint.getTotal() || chosen != hint.getActual() ||
      isa<func::FuncOp>(scope))
    return chosen;
  ArrayBuilder b(hint);
  return Scalar(b, chosen) * estimateTurns(b, scope);
}

Slice::Slice(Operation *scope, ValueRange moving)
    : scope(scope), dependence(scope, moving) {
  searchRegions(scope, {.isCertain = true, .isInVariant = false});
}

Slice Slice::find(Operation *scope, ValueRange moving) {
  while (true) {
    // A fixed op may still hold what fed the other side of a hint.
    scope->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (op != scope && isOpTriviallyDead(op))
        op->erase();
    });
    Slice slice(scope, moving);
    if (slice.hints.empty())
      return slice;
    for (HintOp hint : slice.hints)
      hint.replaceAllUsesWith(
          settle(hint, slice.dependence.choose(hint), scope));
  }
}

void Slice::take(Operation *op) {
  taken.insert(op);
  op->walk([&](Operation *part) {
    if (dependence.moves(part))
      return;
    auto hint = dyn_cast<HintOp>(part);
    if (!hint)
      return needed.insert_range(part->getOperands());
    hints.push_back(hint);
    needed.insert(dependence.choose(hint));
  });
}

bool Slice::preparesHandle(Operation *op) const {
  return llvm::any_of(collect<Operation *>(op), [&](Operation *part) {
    return !dependence.moves(part) &&
           llvm::any_of(part->getResultTypes(), isHandle);
  });
}

/// Returns whether the regions of `op`, which stays, hold some of the slice.
bool Slice::searchRegions(Operation *op, Place place) {
  if (!isa<ChoiceOp, func::FuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(op))
    return false;
  bool isChoice = isa<ChoiceOp>(op), hasFound = false;
  for (Region &region : llvm::reverse(op->getRegions())) {
    std::optional<SmallVector<Value>> inputs = getEntryInputs(region);
    bool isDecided = inputs && !dependence.anyMoves(*inputs);
    // The user's ops bring their own checks, but a variant's may rely on the
    // conditions that they are under.
    if (!isDecided && (isChoice || (place.isInVariant && isa<scf::IfOp>(op) &&
                                    !op->hasAttr(kEitherWayAttrName)))) {
      if (preparesHandle(op))
        losers.push_back(op);
      return false;
    }
    if (region.empty() ||
        !searchBlock(region.front(), {place.isCertain && isDecided,
                                      place.isInVariant || isChoice}))
      continue;
    hasFound = true;
    entered[&region] = isDecided;
    if (isDecided)
      needed.insert_range(*inputs);
  }
  if (hasFound && isChoice && !place.isInVariant)
    gainers.push_back(op);
  return hasFound;
}

/// Goes backwards, so that an op is seen after all that may need it.
bool Slice::searchBlock(Block &block, Place place) {
  // Checks in a region give no condition by which to guard what follows.
  auto isBarrier = [&](Operation &op) {
    return !place.isCertain && !dependence.moves(&op) &&
           llvm::any_of(op.getRegions(), canFault);
  };
  auto ops = block.without_terminator();
  auto end = llvm::find_if(ops, isBarrier);
  for (Operation &op : llvm::make_range(end, ops.end()))
    if (isa<ChoiceOp>(op) && preparesHandle(&op))
      losers.push_back(&op);

  // What is wrong with a bound argument is best told when it is bound.
  bool takesEveryCheck = isa<func::FuncOp>(block.getParentOp());
  bool hasFound = false;
  for (Operation &op : llvm::reverse(llvm::make_range(ops.begin(), end))) {
    bool isFixed = !dependence.moves(&op);
    auto check = dyn_cast<CheckOp>(op);
    if (check && !(isFixed && place.isCertain)) {
      if (hasFound && !dependence.moves(check.getCondition())) {
        guards.insert(check);
        needed.insert(check.getCondition());
      }
      continue;
    }
    if (!isFixed) {
      hasFound |= searchRegions(&op, place);
      continue;
    }
    bool gains = isWork(&op) && (place.isCertain || place.isInVariant);
    bool protects = !isMemoryEffectFree(&op) && (hasFound || takesEveryCheck);
    bool isNeeded = llvm::any_of(
        op.getResults(), [&](Value result) { return needed.contains(result); });
    if (!gains && !protects && !isNeeded)
      continue;
    take(&op);
    hasFound = true;
    if (gains && !place.isInVariant)
      gainers.push_back(&op);
  }
  return hasFound;
}

//===----------------------------------------------------------------------===//
// Moving it
//===----------------------------------------------------------------------===//

SmallVector<Value> trigon::findEscapingValues(Block &block) {
  auto escapes = [&](OpOperand &use) {
    return !block.findAncestorOpInBlock(*use.getOwner());
  };
  for (Operation &op : llvm::reverse(block)) {
    if (!isa<arith::ConstantOp, tensor::EmptyOp>(op))
      continue;
    for (OpOperand &use : llvm::make_early_inc_range(op.getUses())) {
      if (!escapes(use))
        continue;
      Operation *user = use.getOwner();
      OpBuilder b(user->hasTrait<BoundTrait>() ? user->getParentOp() : user);
      use.set(b.clone(op)->getResult(0));
    }
  }
  SmallVector<Value> values;
  for (Operation &op : block)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), escapes))
        values.push_back(result);
  return values;
}

static Value buildAbsent(ArrayBuilder &b, Type type) {
  return type.isIntOrIndexOrFloat() ? b.constant(b.getZeroAttr(type))
                                    : AbsentOp::create(b, type);
}

/// Replaces `twin`, which has no results, by one that yields all that escapes
/// from its regions. As only one of them runs, they can share the results.
static void yieldEscapingValues(Operation *twin) {
  SmallVector<Type> types;
  SmallVector<SmallVector<Value>> yields;
  for (Region &region : twin->getRegions()) {
    SmallVector<Value> &yielded = yields.emplace_back(types.size());
    for (Value value : findEscapingValues(region.front())) {
      size_t slot = 0;
      while (slot < types.size() &&
             (yielded[slot] || types[slot] != value.getType()))
        ++slot;
      if (slot == types.size()) {
        types.push_back(value.getType());
        yielded.emplace_back();
      }
      yielded[slot] = value;
    }
  }

  Operation *whole = OpBuilder(twin).insert(Operation::create(
      twin->getLoc(), twin->getName(), types, twin->getOperands(),
      twin->getDiscardableAttrDictionary(), twin->getPropertiesStorage(),
      /*successors=*/{}, twin->getNumRegions()));
  for (auto [from, to, yielded] :
       llvm::zip_equal(twin->getRegions(), whole->getRegions(), yields)) {
    to.takeBody(from);
    Block &block = to.front();
    ArrayBuilder b(block.getTerminator());
    yielded.resize(types.size());
    for (auto [value, result] : llvm::zip_equal(yielded, whole->getResults())) {
      if (!value)
        value = buildAbsent(b, result.getType());
      value.replaceUsesWithIf(result, [&](OpOperand &use) {
        return !block.findAncestorOpInBlock(*use.getOwner());
      });
    }
    block.getTerminator()->setOperands(yielded);
  }
  twin->erase();
}

/// Builds a twin that branches on `condition`. `fill` builds each way.
static void buildBranch(ArrayBuilder &b, Value condition,
                        function_ref<void(ArrayBuilder &, unsigned)> fill) {
  auto twin = scf::IfOp::create(b, condition, /*withElseRegion=*/true);
  for (Region &way : twin->getRegions()) {
    ArrayBuilder inside(way.front().getTerminator());
    fill(inside, way.getRegionNumber());
  }
  yieldEscapingValues(twin);
}

/// The same with one way, or no branch at all if `condition` is null.
static void buildGuarded(ArrayBuilder &b, Value condition,
                         function_ref<void(ArrayBuilder &)> fill) {
  if (!condition)
    return fill(b);
  buildBranch(b, condition, [&](ArrayBuilder &inside, unsigned way) {
    if (way == 0)
      fill(inside);
  });
}

/// Moves the slice's part of a block, from `first` on.
void Slice::moveOps(ArrayBuilder &b, Operation *first) {
  for (Operation *op = first, *next; op; op = next) {
    next = op->getNextNode();
    if (guards.contains(op))
      return buildGuarded(b, cast<CheckOp>(op).getCondition(),
                          [&](ArrayBuilder &inside) { moveOps(inside, next); });
    if (taken.contains(op))
      op->moveBefore(b.getBlock(), b.getInsertionPoint());
    else
      moveRegions(b, op);
  }
}

void Slice::moveRegions(ArrayBuilder &b, Operation *op) {
  auto regions = llvm::make_pointer_range(op->getRegions());
  auto first = llvm::find_if(
      regions, [&](Region *region) { return entered.contains(region); });
  if (first == regions.end())
    return;
  auto moveRegion = [&](ArrayBuilder &inside, unsigned number) {
    if (Region &region = op->getRegion(number); entered.contains(&region))
      moveOps(inside, &region.front().front());
  };

  b.setLoc(op->getLoc());
  if (auto choice = dyn_cast<ChoiceOp>(op)) {
    auto twin = ChoiceOp::create(b, TypeRange(), choice.getFamily(),
                                 choice.getPreferred(), choice.getNames(),
                                 choice.getDeclinedAttr(), op->getNumRegions());
    twin->setDiscardableAttr(kPreparesAttrName, b.getUnitAttr());
    for (Region &variant : twin.getVariants()) {
      ArrayBuilder inside(twin);
      inside.createBlock(&variant);
      inside.setInsertionPoint(YieldOp::create(inside));
      moveRegion(inside, variant.getRegionNumber());
    }
    return yieldEscapingValues(twin);
  }
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && entered.at(*first))
    return buildBranch(b, branch.getCondition(), moveRegion);
  for (Region *region : regions)
    if (entered.contains(region))
      buildGuarded(b, entered.at(region) ? buildFirstTurn(b, *region) : nullptr,
                   [&](ArrayBuilder &inside) {
                     moveRegion(inside, region->getRegionNumber());
                   });
}

void Slice::moveTo(ArrayBuilder &b, StringRef when) {
  for (Operation *op : llvm::reverse(gainers))
    remarkPassed(op, "Preparation",
                 (taken.contains(op)
                      ? "what is fixed here is computed once, "
                      : "the side that is fixed is prepared once, ") +
                     when);
  for (Operation *op : losers)
    remarkMissed(op, "Preparation",
                 "this is not prepared " + when +
                     ": whether it will run is not known then");
  moveRegions(b, scope);
}
