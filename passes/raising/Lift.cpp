//===- Lift.cpp - Loops in maps become array ops --------------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/raising/Raising.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// From here on, a float that a search starts from stands for infinity.
constexpr double kSentinel = 1e9, kHugeSentinel = 1e30;

//===----------------------------------------------------------------------===//
// Selections
//===----------------------------------------------------------------------===//

static Direction reverse(Direction direction) {
  return direction == Direction::Smallest ? Direction::Largest
                                          : Direction::Smallest;
}

static Value negate(ArrayBuilder &host, Value array) {
  return host.map(host.empty(host.extents(array), getElementTypeOrSelf(array)),
                  [&](ValueRange at) -> Value {
                    return -Scalar(host, host.read(array, at));
                  });
}

Values raising::selectBest(Attempt &attempt, ArrayBuilder &host,
                           Direction direction, Value scores, Value mask,
                           Value k) {
  // The largest of the negated distances are the nearest, but for NaN.
  auto map = scores.getDefiningOp<MapOp>();
  auto minus = map && map->use_empty() && attempt.isInexact
                   ? map.getBody()
                         .front()
                         .back()
                         .getOperand(0)
                         .getDefiningOp<arith::NegFOp>()
                   : nullptr;
  if (minus) {
    map.getBody().front().back().setOperand(0, minus.getOperand());
    Values best = selectBest(attempt, host, reverse(direction),
                             liftLoops(attempt, map), mask, k);
    return {negate(host, best[0]), best[1]};
  }
  ++attempt.selections;
  Values shape = host.extents(scores);
  shape.back() = k;
  Values outs{host.empty(shape, getElementTypeOrSelf(scores)),
              host.empty(shape, host.getI64Type())};
  return TopKOp::create(host, ValueRange(outs).getTypes(), direction, scores,
                        mask, outs)
      .getResults();
}

Value raising::liftSelection(Attempt &attempt, const IndexSpace &space,
                             scf::ForOp loop, unsigned result, Value k,
                             Value rank) {
  std::string why;
  std::optional<Selection> selection = matchSelection(loop, result, why);
  Value extent = selection ? space.getExtent(loop) : nullptr;
  if (!extent) {
    (void)attempt.miss(why);
    return nullptr;
  }
  auto [direction, isExact, nanWins] = selection->ordering;
  bool wantsSmall = direction == Direction::Smallest;
  Value initial = loop.getInitArgs()[selection->valueSlot];
  double reach = getNumber(initial).value_or(0) * (wantsSmall ? 1 : -1);
  if (!(reach >= kSentinel))
    why = "the best value starts from an unusual one, not from the worst";
  else if (!isExact && !attempt.isInexact)
    why =
        "it orders NaN or the two zeros in its own way, which needs 'inexact'";
  if (!why.empty()) {
    (void)attempt.miss(why);
    return nullptr;
  }

  ArrayBuilder host(space.place), b(loop);
  host.setLoc(loop.getLoc());
  bool isReal = isa<FloatType>(initial.getType());
  // Trigon's NaN is the highest value. Negation puts it at the other end.
  bool negates = isReal && !attempt.isInexact && wantsSmall == nanWins;
  IndexSpace pairs = space.with(loop.getInductionVar(), extent);
  Value scores = pairs.tabulate(attempt, selection->candidate),
        mask = selection->mask;
  if (mask) {
    ArrayBuilder inside(loop.getBody()->getTerminator());
    mask = pairs.tabulate(attempt, selection->isMaskInverted
                                       ? !Scalar(inside, mask)
                                       : Scalar(inside, mask));
  }
  Values best =
      selectBest(attempt, host, negates ? reverse(direction) : direction,
                 negates ? negate(host, scores) : scores, mask, k);
  bool trusts = attempt.isInexact && isReal && reach >= kHugeSentinel;
  attempt.found(
      loop.getLoc(),
      Twine("this selects the ") + stringifyEnum(direction) +
          (isReal && attempt.isInexact
               ? "; a row with NaN or a huge value may get another answer"
               : ""));

  Values at = space.axes;
  at.push_back(rank);
  Scalar value(b, b.read(best[0], at)), index(b, b.read(best[1], at)),
      start(b, initial);
  value = negates ? -value : value;
  Scalar isFound = index >= 0;
  if (!trusts)
    isFound = isFound & ((wantsSmall ? value < start : value > start) |
                         (nanWins ? value != value : Scalar(0).like(isFound)));
  return select(isFound,
                selection->position ? index.to(selection->position.getType())
                                    : value,
                Scalar(b, loop.getInitArgs()[result]));
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static bool readsCarried(scf::ForOp loop, Value value) {
  return llvm::any_of(
      findArguments(loop.getRegion(), value),
      [&](Value argument) { return argument != loop.getInductionVar(); });
}

Value raising::matchSum(scf::ForOp loop, unsigned result) {
  Value total = loop.getRegionIterArg(result),
        next = loop.getYieldedValues()[result];
  auto guard = next.getDefiningOp<arith::SelectOp>();
  if (guard && (guard.getFalseValue() != total ||
                readsCarried(loop, guard.getCondition())))
    return nullptr;
  Operation *sum = (guard ? guard.getTrueValue() : next).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      total.getType().isInteger(1) ||
      !llvm::is_contained(sum->getOperands(), total))
    return nullptr;
  Value term = sum->getOperand(sum->getOperand(0) == total ? 1 : 0);
  if (readsCarried(loop, term))
    return nullptr;
  ArrayBuilder b(loop.getBody()->getTerminator());
  return guard ? Value(select({b, guard.getCondition()}, {b, term}, 0)) : term;
}

Value raising::sumByLabel(Attempt &attempt, const IndexSpace &space,
                          Value label, Value term, Value groups) {
  ArrayBuilder host(space.place);
  Type i64 = host.getI64Type();
  auto widen = [&](Value array) {
    if (!isa<IntegerType, IndexType>(getElementTypeOrSelf(array)) ||
        getElementTypeOrSelf(array) == i64)
      return array;
    return host.map(host.empty(host.extents(array), i64),
                    [&](ValueRange at) -> Value {
                      return Scalar(host, host.read(array, at)).to(i64);
                    });
  };
  Value labels = widen(space.keep(0).tabulate(attempt, skipCasts(label)));
  bool isReal = isa<FloatType>(term.getType());
  attempt.found(term.getLoc(), Twine("this sums by label") +
                                   (isReal ? ", in another order" : ""));
  if (getNumber(term) == 1) {
    Value init = host.empty(groups, i64);
    return HistogramOp::create(host, init.getType(), labels, init).getResult(0);
  }
  Value terms = widen(space.tabulate(attempt, term));
  Values shape = space.extents;
  shape.front() = groups;
  Value init = host.empty(shape, isReal ? host.getF64Type() : i64);
  return GroupSumOp::create(host, init.getType(), terms, labels, init)
      .getResult(0);
}

/// The condition under which `value` is 1, where it is otherwise 0; or null.
static Value matchIndicator(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto choice = dyn_cast_if_present<arith::SelectOp>(op))
    return getNumber(choice.getTrueValue()) == 1 &&
                   getNumber(choice.getFalseValue()) == 0
               ? choice.getCondition()
               : nullptr;
  if (isa_and_present<arith::UIToFPOp, arith::ExtUIOp>(op) &&
      op->getOperand(0).getType().isInteger(1))
    return op->getOperand(0);
  return isa_and_present<arith::SIToFPOp>(op)
             ? matchIndicator(op->getOperand(0))
             : nullptr;
}

/// A sum of the terms whose label is an axis, as a product with a one-hot
/// matrix is.
static Value liftOneHot(Attempt &attempt, const IndexSpace &space,
                        scf::ForOp loop, Value term, Value extent) {
  ArrayBuilder b(loop);
  Value condition = matchIndicator(term), rest;
  Operation *op = term.getDefiningOp();
  if (condition) {
    rest = Scalar(1).like({b, term});
  } else if (isa_and_present<arith::SelectOp>(op) &&
             getNumber(op->getOperand(2)) == 0) {
    std::tie(condition, rest) = std::pair(op->getOperand(0), op->getOperand(1));
  } else if (isa_and_present<arith::MulFOp, arith::MulIOp>(op)) {
    unsigned side = matchIndicator(op->getOperand(0)) ? 0 : 1;
    std::tie(condition, rest) = std::pair(matchIndicator(op->getOperand(side)),
                                          op->getOperand(1 - side));
  }
  auto test = condition ? condition.getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      space.axes.size() > 2)
    return nullptr;
  for (unsigned side : {0, 1}) {
    size_t axis = llvm::find(space.axes, skipCasts(test.getOperand(side))) -
                  space.axes.begin();
    IndexSpace terms =
        IndexSpace{space.place}.with(loop.getInductionVar(), extent);
    if (axis == space.axes.size() || !terms.spans(test.getOperand(1 - side)))
      continue;
    if (space.axes.size() == 2 && getNumber(rest) != 1)
      terms = terms.with(space.axes[1 - axis], space.extents[1 - axis]);
    if (!terms.spans(rest))
      continue;
    Value sums = sumByLabel(attempt, terms, test.getOperand(1 - side), rest,
                            space.extents[axis]);
    terms.axes.front() = space.axes[axis];
    return b.read(sums, terms.axes);
  }
  return nullptr;
}

static Value reduceLastAxis(Attempt &attempt, const IndexSpace &space,
                            scf::ForOp loop, Combiner combiner, Value term,
                            Value extent) {
  ArrayBuilder host(space.place);
  Value terms =
      space.with(loop.getInductionVar(), extent).tabulate(attempt, term);
  Value init = host.empty(space.extents, term.getType());
  auto totals =
      ReduceOp::create(host, init.getType(), combiner, terms, init,
                       host.getI64IntegerAttr(std::ssize(space.axes)));
  return ArrayBuilder(loop).read(totals.getResult(0), space.axes);
}

static Value liftSum(Attempt &attempt, const IndexSpace &space, scf::ForOp loop,
                     unsigned result, Value term) {
  bool isReal = isa<FloatType>(term.getType());
  Value extent = !isReal || attempt.isInexact ? space.getExtent(loop) : nullptr;
  if (!extent)
    return nullptr;
  Value total = liftOneHot(attempt, space, loop, term, extent);
  // Over pairs, what is left is the host's kind of work.
  if (!total && space.axes.size() > 1)
    return nullptr;
  ArrayBuilder b(loop), inside(loop.getBody()->getTerminator());
  if (!total) {
    if (isReal)
      attempt.found(loop.getLoc(), "this sum is taken in another order");
    total = reduceLastAxis(
        attempt, space, loop, Combiner::Sum,
        isReal ? term : Value(Scalar(inside, term).to(b.getI64Type())), extent);
  }
  return Scalar(b, total).to(term.getType()) +
         Scalar(b, loop.getInitArgs()[result]);
}

/// A flag that any turn may set, such as "a label has changed".
static Value liftFlag(Attempt &attempt, const IndexSpace &space,
                      scf::ForOp loop, unsigned result) {
  Value flag = loop.getRegionIterArg(result), condition;
  Operation *op = loop.getYieldedValues()[result].getDefiningOp();
  if (isa_and_present<arith::OrIOp>(op) &&
      llvm::is_contained(op->getOperands(), flag) &&
      flag.getType().isInteger(1))
    condition = op->getOperand(op->getOperand(0) == flag ? 1 : 0);
  else if (isa_and_present<arith::SelectOp>(op) && op->getOperand(2) == flag &&
           getNumber(op->getOperand(1)) == 1)
    condition = op->getOperand(0);
  Value extent = condition && !readsCarried(loop, condition)
                     ? space.getExtent(loop)
                     : nullptr;
  if (!extent)
    return nullptr;
  ArrayBuilder b(loop);
  return select({b, reduceLastAxis(attempt, space, loop, Combiner::Max,
                                   condition, extent)},
                1, {b, loop.getInitArgs()[result]});
}

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

/// The axes of `all` that some of `values` depend on.
static IndexSpace narrow(const IndexSpace &all, ValueRange values) {
  llvm::SetVector<Value> used;
  for (Value value : values)
    used.insert_range(findArguments(all.place->getRegion(0), value));
  SmallVector<size_t> positions;
  for (auto [position, axis] : llvm::enumerate(all.axes))
    if (used.contains(axis))
      positions.push_back(position);
  return all.keep(positions);
}

static void liftResult(Attempt &attempt, const IndexSpace &all, scf::ForOp loop,
                       unsigned result) {
  Value whole = loop.getResult(result), lifted;
  IndexSpace space = narrow(all, whole);
  ArrayBuilder host(all.place);
  if (Value term = matchSum(loop, result)) {
    IndexSpace own = narrow(all, term);
    if (!(lifted = liftSum(attempt, own, loop, result, term)) &&
        own.axes.size() > 1 && liftDistance(attempt, own, loop, result))
      return;
  } else if (!(lifted = liftFlag(attempt, space, loop, result))) {
    lifted = liftSelection(attempt, space, loop, result, host.index(1),
                           host.index(0));
  }
  // A loop that stays runs once for each index that it depends on.
  if (!lifted && space.axes.size() < all.axes.size())
    lifted =
        ArrayBuilder(loop).read(space.tabulate(attempt, whole), space.axes);
  if (lifted)
    whole.replaceAllUsesWith(lifted);
}

/// Replaces each read of an array that holds one number by that.
static void foldUniformReads(MapOp map) {
  for (tensor::ExtractOp read : collect<tensor::ExtractOp>(map))
    if (auto source = read.getTensor().getDefiningOp<MapOp>())
      if (Value element = source.getBody().front().back().getOperand(0);
          getNumber(element))
        read.replaceAllUsesWith(
            OpBuilder(read).clone(*element.getDefiningOp()));
}

/// What only `inexact` may take for a root, or for a product and a sum.
static void loosen(MapOp map) {
  for (math::PowFOp power : collect<math::PowFOp>(map))
    if (ArrayBuilder b(power); getNumber(power.getRhs()) == 0.5)
      power.replaceAllUsesWith(Value(sqrt(Scalar(b, power.getLhs()))));
  for (math::FmaOp fused : collect<math::FmaOp>(map)) {
    ArrayBuilder b(fused);
    fused.replaceAllUsesWith(
        Value(Scalar(b, fused.getA()) * Scalar(b, fused.getB()) +
              Scalar(b, fused.getC())));
  }
}

/// The array that `map` copies, if it does so wherever their shapes agree.
static Value skipCopy(MapOp map) {
  Value copy = map.getResult(0);
  Block &body = map.getBody().front();
  auto read = body.back().getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!read || !llvm::equal(read.getIndices(), body.getArguments()) ||
      read.getTensor().getType() != copy.getType())
    return copy;
  ArrayBuilder host(map);
  Value source = read.getTensor();
  Scalar agree(host, host.constant(host.getBoolAttr(true)));
  for (auto [axis, extent] : llvm::enumerate(host.extents(copy))) {
    Value own = host.extent(source, axis);
    auto floor = extent.getDefiningOp<arith::MaxSIOp>();
    if (!isSameExtent(extent, own) &&
        !isExtentOf(floor ? floor.getLhs() : extent, source, axis, map))
      agree = agree & (Scalar(host, extent) == Scalar(host, own));
  }
  // What Trigon computes may be lazy, and a branch would store it.
  if (getNumber(agree) == 1)
    return source;
  if (isa_and_present<TrigonDialect>(source.getDefiningOp()
                                         ? source.getDefiningOp()->getDialect()
                                         : nullptr))
    return copy;
  host.setInsertionPointAfter(map);
  return buildIf(
      host, agree, [&] { return Values{source}; },
      [&] {
        map->moveBefore(host.getBlock(), host.getInsertionPoint());
        return Values{copy};
      })[0];
}

Value raising::liftLoops(Attempt &attempt, MapOp map) {
  // With these flags, two variants could round differently.
  map.walk([](arith::ArithFastMathInterface op) {
    if (op.getFastMathFlagsAttr())
      op->setAttr(op.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(op.getContext(),
                                                arith::FastMathFlags::none));
  });
  foldUniformReads(map);
  if (attempt.isInexact)
    loosen(map);
  clean(map);
  if (attempt.isInexact)
    contractExpandedForms(attempt, map);

  ArrayBuilder host(map);
  Block &body = map.getBody().front();
  IndexSpace all{map, Values(body.getArguments()), host.extents(map.getOuts())};
  // From the last, so that a loop takes those that feed it along.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      for (OpResult result : loop.getResults())
        if (!result.use_empty())
          liftResult(attempt, all, loop, result.getResultNumber());
    if (isOpTriviallyDead(&op))
      op.erase();
  }
  clean(map);
  return skipCopy(map);
}
