//===- Thresholds.cpp - Gives a bound something to be compared with -------===//

#include "trigon/passes/search/Planning.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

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

/// A search that takes over the regions of `old`.
static SearchOp changeConsumer(ArrayBuilder &b, SearchOp old, Consumer consumer,
                               ValueRange outs) {
  SearchOp search =
      b.search(consumer, old, old.getRows(), old.getColumns(), outs);
  search.getFormula().takeBody(old.getFormula());
  search.getScore().takeBody(old.getScore());
  return search;
}

/// The one order makes the extreme of a row the first of its selection.
static Value selectExtreme(SearchOp extreme) {
  bool isMin = extreme.getConsumer() == Consumer::Min;
  remarkPassed(extreme, "Threshold",
               "'" + stringifyEnum(extreme.getConsumer()) +
                   "' runs as a selection with k = 1, which a bound can prune");
  ArrayBuilder b(extreme);
  Type type = extreme.getDistance().getType(), i64 = b.getI64Type();
  SmallVector<Value> shape{extreme.getRows(), b.index(1)};
  SearchOp best =
      changeConsumer(b, extreme, isMin ? Consumer::Smallest : Consumer::Largest,
                     {b.empty(shape, type), b.empty(shape, i64)});
  return b.map(extreme.getOuts().front(), [&](ValueRange at) -> Value {
    SmallVector<Value> first{at.front(), b.index(0)};
    Value value = b.read(best.getResult(0), first);
    if (!isMin)
      return value;
    // An empty row is padded with inf, but its `min` is NaN.
    Value index = b.read(best.getResult(1), first);
    Value isPadding = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index,
                                            b.constant(b.getZeroAttr(i64)));
    return arith::SelectOp::create(
        b, isPadding, b.constant(getIdentity(Combiner::Min, type)), value);
  });
}

/// The predicate of which `search` is the `sum` or the `any`, or null.
static Value findCountedPredicate(SearchOp search) {
  Value value = getYield(search)->getOperand(0);
  if (search.getConsumer() == Consumer::Max && value.getType().isInteger(1))
    return value;
  auto widened = value.getDefiningOp<arith::ExtUIOp>();
  if (search.getConsumer() == Consumer::Sum && value.getType().isInteger(64) &&
      widened && widened.getIn().getType().isInteger(1))
    return widened.getIn();
  return nullptr;
}

static Value countPredicate(SearchOp total, Value predicate, Value limit) {
  remarkPassed(total, "Threshold",
               "a comparison is counted, which a bound can prune");
  Operation *yield = getYield(total);
  ArrayBuilder inner(yield);
  yield->setOperands(
      {total.getDistance(),
       inner.createOrFold<arith::AndIOp>(predicate, yield->getOperand(1))});

  ArrayBuilder b(total);
  Type i64 = b.getI64Type();
  SmallVector<Value> space{total.getRows(),
                           b.countParts(total.getRows(), total.getColumns())};
  SearchOp counts =
      changeConsumer(b, total, Consumer::Count, b.empty(space, i64));
  counts.getLimitMutable().assign(limit);
  auto score = [&](ValueRange at) {
    Value count = b.read(counts.getResult(0), at);
    if (total.getConsumer() == Consumer::Max)
      count = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, count,
                                    b.constant(b.getZeroAttr(i64)));
    return Score{count, nullptr};
  };
  return b.sweep(total.getConsumer(), space, total.getOuts(), score)
      .getResult(0);
}

void trigon::exposeThreshold(SearchOp search) {
  Consumer consumer = search.getConsumer();
  Operation *yield = getYield(search);
  Value replacement;
  if (consumer == Consumer::Count || consumer == Consumer::Fill) {
    if (Value limit = findLimit(search, yield->getOperand(1)))
      search.getLimitMutable().assign(limit);
  } else if ((consumer == Consumer::Min || consumer == Consumer::Max) &&
             yield->getOperand(0) == search.getDistance()) {
    replacement = selectExtreme(search);
  } else if (Value predicate = findCountedPredicate(search)) {
    if (Value limit = findLimit(search, predicate))
      replacement = countPredicate(search, predicate, limit);
  }
  if (replacement) {
    search.getResult(0).replaceAllUsesWith(replacement);
    search.erase();
  }
}
