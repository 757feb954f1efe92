//===- Thresholds.cpp - Gives a bound something to be compared with -------===//

#include "trigon/passes/search/Analysis.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::analysis;

static Operation *getYield(SearchOp search) {
  return search.getScore().front().getTerminator();
}

/// An r, the same for all pairs, such that `predicate` implies distance <= r.
static Value findLimit(SearchOp search, Value predicate) {
  llvm::SetVector<Value> implied;
  implied.insert(predicate);
  for (size_t next = 0; next < implied.size(); ++next) {
    if (auto both = implied[next].getDefiningOp<arith::AndIOp>())
      implied.insert_range(both->getOperands());
    auto compare = implied[next].getDefiningOp<arith::CmpFOp>();
    if (!compare)
      continue;
    using enum arith::CmpFPredicate;
    Value low = compare.getLhs(), high = compare.getRhs();
    if (llvm::is_contained({OGE, OGT}, compare.getPredicate()))
      std::swap(low, high);
    else if (!llvm::is_contained({OLE, OLT}, compare.getPredicate()))
      continue;
    if (low == search.getDistance() &&
        !search.getScore().isAncestor(high.getParentRegion()))
      return high;
  }
  return nullptr;
}

/// For a selection, a count, a fill or a store.
static Refusal addThreshold(SearchOp search, const Formula &formula) {
  if (hasThreshold(search))
    return "";
  Consumer consumer = search.getConsumer();
  Type score = getYield(search)->getOperand(0).getType();
  if (consumer == Consumer::Store && !score.isInteger(1))
    return "the distances are themselves the result";
  if (isSelection(consumer) && !isa<FloatType>(score))
    return "the selection ranks integers, not distances";
  if (consumer == Consumer::Count || consumer == Consumer::Fill) {
    if (Value limit = findLimit(search, getYield(search)->getOperand(1))) {
      search.getLimitMutable().assign(limit);
      return "";
    }
  }
  return addWindow(search, formula);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// A search with the score of `old`. It has no formula until it replaces that.
static SearchOp changeConsumer(ArrayBuilder &b, SearchOp old, Consumer consumer,
                               ValueRange outs) {
  SearchOp search =
      b.search(consumer, old, old.getRows(), old.getColumns(), outs);
  IRMapping mapping;
  old.getScore().cloneInto(&search.getScore(), mapping);
  return search;
}

/// `result` is computed from `successor`, and stands for that of `search`.
static void replaceReduction(SearchOp &search, SearchOp successor,
                             Value result) {
  successor.getFormula().takeBody(search.getFormula());
  search.getResult(0).replaceAllUsesWith(result);
  search.erase();
  search = successor;
}

/// The one order makes the extreme of a row the first of its selection.
static Refusal selectExtreme(SearchOp &extreme, const Formula &formula) {
  bool isMin = extreme.getConsumer() == Consumer::Min;
  ArrayBuilder b(extreme);
  Type type = getYield(extreme)->getOperand(0).getType();
  SmallVector<Value> shape{extreme.getRows(), b.index(1)};
  SearchOp best =
      changeConsumer(b, extreme, isMin ? Consumer::Smallest : Consumer::Largest,
                     {b.empty(shape, type), b.empty(shape, b.getI64Type())});
  if (Refusal refusal = addThreshold(best, formula); !refusal.empty()) {
    best.erase();
    return refusal;
  }

  remarkPassed(extreme, "Threshold",
               "'" + stringifyEnum(extreme.getConsumer()) +
                   "' runs as a selection with k = 1, which a bound can prune");
  Value result = b.map(extreme.getOuts().front(), [&](ValueRange at) -> Value {
    SmallVector<Value> first{at.front(), b.index(0)};
    Scalar value(b, b.read(best.getResult(0), first));
    // A reduction gives +0 for either zero.
    if (!best.selectsByDistance())
      value = value + 0;
    if (!isMin)
      return value;
    // An empty row is padded with inf, but its `min` is NaN.
    Scalar isPadding = Scalar(b, b.read(best.getResult(1), first)) < 0;
    return select(isPadding, {b, b.constant(getIdentity(Combiner::Min, type))},
                  value);
  });
  replaceReduction(extreme, best, result);
  return "";
}

static bool isNumber(Value value, int64_t number) {
  return getConstantIntValue(value) == number || getConstant(value) == number;
}

/// The predicate that the score of `search` is, as 0 or 1 of any type, or null.
static Value findPredicate(SearchOp search) {
  Value value = getYield(search)->getOperand(0);
  while (!value.getType().isInteger(1)) {
    Operation *op = value.getDefiningOp();
    if (auto choice = dyn_cast_if_present<arith::SelectOp>(op))
      return isNumber(choice.getTrueValue(), 1) &&
                     isNumber(choice.getFalseValue(), 0)
                 ? choice.getCondition()
                 : nullptr;
    bool readsSign = isa_and_present<arith::ExtSIOp, arith::SIToFPOp>(op) &&
                     !op->getOperand(0).getType().isInteger(1);
    if (!readsSign && !isa_and_present<arith::ExtUIOp, arith::UIToFPOp>(op))
      return nullptr;
    value = op->getOperand(0);
  }
  return value;
}

/// Counts, in each part of a row, the pairs whose predicate has this `truth`.
static SearchOp countPairs(ArrayBuilder &b, SearchOp total, bool truth) {
  SmallVector<Value> space{total.getRows(),
                           b.countParts(total.getRows(), total.getColumns())};
  SearchOp counts =
      changeConsumer(b, total, Consumer::Count, b.empty(space, b.getI64Type()));
  Operation *yield = getYield(counts);
  ArrayBuilder inner(yield);
  Scalar predicate(inner, findPredicate(counts));
  if (!truth)
    predicate = predicate.apply<arith::XOrIOp>(
        Value(predicate), inner.constant(inner.getBoolAttr(true)));
  Value keep = predicate & Scalar(inner, yield->getOperand(1));
  yield->setOperands({counts.getDistance(), keep});
  return counts;
}

/// `sum`, `any` or `all` of a predicate.
static Refusal countPredicate(SearchOp &total, const Formula &formula) {
  Consumer consumer = total.getConsumer();
  ArrayBuilder b(total);
  bool truth = consumer != Consumer::Min;
  SearchOp counts = countPairs(b, total, truth);
  Refusal refusal = addThreshold(counts, formula);

  // The pairs that are counted are scored, so a sum counts the side with few.
  auto countsFew = [](SearchOp search) {
    return hasThreshold(search) &&
           getBoundDirection(search) == getAlikeEnd(search);
  };
  if (consumer == Consumer::Sum && !countsFew(counts) &&
      matchPattern(getYield(total)->getOperand(1), m_One())) {
    SearchOp others = countPairs(b, total, false);
    if (addThreshold(others, formula).empty() && countsFew(others)) {
      std::swap(counts, others);
      truth = false;
    }
    others.erase();
  }
  if (!hasThreshold(counts)) {
    counts.erase();
    return refusal;
  }

  remarkPassed(total, "Threshold",
               truth ? "a comparison is counted, which a bound can prune"
                     : "the pairs that fail a comparison are counted, which a "
                       "bound can prune");
  auto score = [&](ValueRange at) -> Score {
    Scalar count(b, b.read(counts.getResult(0), at));
    if (consumer != Consumer::Sum)
      return {truth ? count != 0 : count == 0, nullptr};
    if (!truth) {
      Scalar all = Scalar(b, total.getColumns()).to(count.getType());
      count = select(Scalar(b, at.back()) == 0, all, 0) - count;
    }
    bool isReal = isa<FloatType>(getElementTypeOrSelf(total.getResult(0)));
    return {isReal ? count.to(b.getF64Type()) : count, nullptr};
  };
  SweepOp parts =
      b.sweep(consumer, b.extents(counts.getResult(0)), total.getOuts(), score);
  replaceReduction(total, counts, parts.getResult(0));
  return "";
}

Refusal analysis::exposeThreshold(SearchOp &search, const Formula &formula) {
  Consumer consumer = search.getConsumer();
  Type score = getYield(search)->getOperand(0).getType();
  if (consumer == Consumer::Sum)
    return findPredicate(search) && (score.isInteger(64) || score.isFloat())
               ? countPredicate(search, formula)
               : "every distance has a part in the sum";
  if (consumer == Consumer::Min || consumer == Consumer::Max)
    return score.isInteger(1) ? countPredicate(search, formula)
                              : selectExtreme(search, formula);
  return addThreshold(search, formula);
}
