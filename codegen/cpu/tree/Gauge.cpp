//===- Gauge.cpp - How good a box or a leaf can be for a query ------------===//
//
// A box is bounded by the formula itself, at its best place: the one whose gap
// to the query is least in every coordinate, or greatest, or for `dot` whose
// every term is. Rounding never reverses an order. So a formula of sums,
// products, maxima and roots of those cannot do better at a point of the box,
// and needs no margin, whether it overflows or underflows. A sum of terms of
// both signs is NaN only after an overflow, which the bound then shares.
//
// Any other formula f is only known to be near a power p of a metric. Its root
// errs by e of the metric plus a, so with e <= 1/8 the roots r and R at a
// nearer and a farther place have r <= R (1 + e) / (1 - e) + 3 a. Once r is
// 3 a / e, that gives R >= r (1 - 3 e), and so f(R) >= f(r) (1 - 3 p e).
//
// Proxies are bounded by their Euclidean distance, which errs by under
// (d + 4) u of itself, and by their two errors.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/tree/Gauge.h"
#include "trigon/codegen/builder/Bound.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

template <typename... Ops>
static bool uses(Region &formula) {
  return formula
      .walk([](Operation *op) {
        return isa<Ops...>(op) ? WalkResult::interrupt()
                               : WalkResult::advance();
      })
      .wasInterrupted();
}

/// A formula that spells a built-in metric may use `pow`, which is not rounded
/// correctly, or take its gaps in another type, where another end is farthest.
static bool isMonotone(SearchOp search) {
  if (search.getMetric() == Metric::Dot)
    return true;
  if (search.getMetric() == Metric::Custom ||
      uses<math::PowFOp>(search.getFormula()))
    return false;
  return getBoundDirection(search) == Direction::Smallest ||
         !uses<arith::ExtFOp, arith::TruncFOp>(search.getFormula());
}

Gauge::Gauge(Search &search, const TreeFormat &format, Layout &scratch)
    : hasProxies(search.op.getBound<ProxiesOp>()),
      isExact(!hasProxies && isMonotone(search.op)), b(search.b),
      search(search), format(format), direction(getBoundDirection(search.op)),
      queryField(scratch.add(format.real, format.dimensions + kLanes)),
      placesField(scratch.add(format.real, format.dimensions * kLanes)) {
  BoundRows rows = BoundRows::get(search.op);
  isUnsigned = rows.isUnsigned;
  queries = b.array(rows.queries);
  if (hasProxies)
    queryErrors = b.array(rows.queryErrors).data;
  else if (!isExact)
    margins = getMargins();
}

Gauge::Margins Gauge::getMargins() const {
  double power = search.op.getMetric() == Metric::SquaredL2 ? 2 : 1;
  Val relative = getSlack(format.dimensions);
  Val absolute = b.typed(kLostLength, b.f32);
  Val ceiling = b.typed(std::sqrt(kLargestSquare), b.f32);
  if (auto geometry = search.op.getBound<GeometryOp>()) {
    power = geometry.getPower().convertToDouble();
    relative = max(0x1p-20, b.wrap(geometry.getRelative()));
    absolute = b.wrap(geometry.getAbsolute());
    ceiling = b.wrap(geometry.getCeiling());
  }
  auto raise = [&](const Val &root) {
    Val base = root.to(format.real);
    if (power == 1 || power == 2)
      return power == 1 ? base : base * base;
    return b.make<math::PowFOp>(base.get(), b.typed(power, format.real).get());
  };
  // Four for three leaves room for the roundings here.
  Val shrink = 1.0 - relative * (4 * std::max(power, 1.0));
  Val floor = raise(absolute * 4.0 / relative);
  Val holds = shrink >= 0.5;
  holds = holds & (floor >= 0);
  return {select(holds, shrink, kUncovered).to(format.real), floor,
          raise(ceiling * 0.25)};
}

Val Gauge::widen(const Val &bounds) const {
  if (direction == Direction::Smallest) {
    Val least = min(margins.ceiling, bounds);
    return select(least < margins.floor, 0, least) * margins.shrink;
  }
  Val most = max(margins.floor, bounds);
  Val widened = most / margins.shrink;
  return select(most < margins.ceiling, widened, kUncovered);
}

Val Gauge::setQuery(const Ptr &scratch, const Val &row) {
  query = queryField.in(scratch);
  places = placesField.in(scratch);
  if (hasProxies)
    queryError = queryErrors[row];
  Var isTame = b.var(1, b.i1);
  b.forRange(0, format.dimensions, kLanes, [&](Val k) {
    Val present = b.firstLanes(format.dimensions - k, kLanes);
    Val reals = format.toReal(queries.row(row).load(k, kLanes, present));
    query.store(k, reals);
    isTame = isTame & all(isFinite(reals));
  });
  return isTame;
}

Val Gauge::getBestPlace(const Val &x, const Val &low, const Val &high) const {
  bool isSmallest = direction == Direction::Smallest;
  if (search.op.getMetric() == Metric::Dot)
    return isSmallest ? select(x > 0, low, high) : select(x > 0, high, low);
  if (isSmallest)
    return min(max(x, low), high);
  Val beyond = b.typed(0, format.real);
  if (!isExact && !hasProxies) {
    // More than rounding the three to `f32` could add to the other end's gap.
    Val size = abs(low);
    size = max(size, abs(high));
    beyond = fma(max(size, abs(x)), 0x1p-20, 0x1p-126);
  }
  Val below = x - low, isLowFarther = below > high - x, least = low - beyond;
  return select(isLowFarther, least, high + beyond);
}

Val Gauge::applyFormula(const RowStorage &points) {
  Region &formula = search.op.getFormula();
  Evaluator &evaluator = search.evaluator;
  evaluator.bindRows(formula, {query, format.dimensions}, points);
  if (search.getMostReplicas() >= kFoldAccumulators)
    evaluator.setFoldSchedule({FoldSchedule::Unrolled});
  Val start = b.typed(0, b.index);
  Val distances = evaluator.evaluate(
      formula, {start, Lanes::consecutive(start)}, {kLanes, {}})[0];
  evaluator.setFoldSchedule({});
  return distances;
}

Val Gauge::boundChords(const Ptr &points, const Val &errors) const {
  Var squares = b.var(0, errors.getType());
  b.forRange(0, format.dimensions, [&](Val k) {
    Val gap = points.load(k * kLanes, kLanes);
    gap = gap - query[k];
    squares = mulAdd(gap, gap, squares);
  });
  Val chords = sqrt(squares), slack = getSlack(format.dimensions);
  Val margin = errors + queryError;
  margin = fma(chords + margin, slack, margin) + kLostLength;
  return direction == Direction::Smallest ? chords - margin : chords + margin;
}

static Val getPlace(Val k) { return k * kLanes; }

Val Gauge::boundBoxes(const Val &node) {
  Ptr lows = format.getLows(node), highs = format.getHighs(node);
  b.forRange(0, format.dimensions, [&](Val k) {
    Val at = getPlace(k), low = lows.load(at, kLanes);
    Val high = highs.load(at, kLanes);
    places.store(at, getBestPlace(query[k], low, high));
  });
  if (hasProxies)
    return boundChords(places, highs.load(getPlace(format.dimensions), kLanes));
  Val bounds = applyFormula({places, format.dimensions, false, getPlace});
  return isExact ? bounds : widen(bounds);
}

Val Gauge::boundLeaf(const Val &leaf) {
  Ptr points = format.getPoints(leaf);
  if (hasProxies)
    return boundChords(points,
                       points.load(getPlace(format.dimensions), kLanes));
  return applyFormula({points, format.dimensions, isUnsigned, getPlace});
}
