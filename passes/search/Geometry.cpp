//===- Geometry.cpp - How far a formula can be from its metric ------------===//
//
// The metric D of a Minkowski form is its root of degree p, in real arithmetic.
//
// Rounding. No term is negative, so d terms of r roundings each sum to within
// (r + d) u of their total, to first order, with u = 2^-24. The root only
// shrinks that. `relative` is twice as much.
//
// Range. Each step from a gap g to its term is c g^e, with e from 1 to p. Let
// every |c| lie from 1 / S to S, and the normal numbers from N to M.
//
// - No step underflows once g^p >= N S. A smaller gap has a term under N S^2,
//   both exact and rounded, so such gaps move D by at most (d N S^2)^(1/p).
// - If D^p <= M / S^2 then each g^p <= M / S, and no step overflows. And a
//   formula that is finite has seen no overflow.
//
// `absolute` and `ceiling` leave a factor of 2 to those. A weight of zero hides
// its gap from D, and yet gives NaN if that gap overflows. So if there is one,
// the coordinates themselves must lie under the ceiling.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Analysis.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::analysis;

/// N and M. Those of `f32` serve for `f64` too, as bounds work in `f32`.
constexpr double kLeastNormal = 0x1p-126, kLargeNormal = 0x1p127;
/// The highest S, and the most terms for which first order is enough.
constexpr double kWidestSpread = 0x1p50, kMostTerms = 0x1p17;
/// Leaves a bound room to add and square distances.
constexpr double kHighestCeiling = 0x1p60;
/// What `@metric` promises, and room for a sum of squares to underflow.
constexpr double kPromisedError = 1e-4, kPromisedFloor = 0x1p-52;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

namespace {
struct Weights {
  /// S, with 1 for each weight of zero. NaN if a term would not be positive.
  Scalar spread;
  Scalar hasZero;
};
} // namespace

/// Runs the term of coordinate `k` on a gap of 1, which makes each step its c.
static Weights probeTerm(ArrayBuilder &b, Region &formula, Minkowski &form,
                         Value k) {
  Scalar factor(b, b.real(form.steps.front().getType(), 1));
  IRMapping mapping;
  mapping.map(form.fold.getBody().getArgument(0), k);
  mapping.map(form.steps.front(), Value(factor));
  auto copy = [&](Value value) {
    return Scalar(b, cloneSlice(b, formula, value, mapping));
  };

  Weights found{factor.to(b.getF32Type()), factor == 0};
  for (Value step : llvm::drop_begin(form.steps)) {
    if (auto product = step.getDefiningOp<arith::MulFOp>()) {
      Scalar lhs = copy(product.getLhs()), rhs = copy(product.getRhs());
      Scalar &weight =
          llvm::is_contained(form.steps, product.getLhs()) ? rhs : lhs;
      found.hasZero = found.hasZero | (weight == 0);
      weight = select(weight == 0, 1, weight);
      mapping.map(step, Value(lhs * rhs));
    }
    factor = copy(step);
    Scalar size = abs(factor.to(b.getF32Type()));
    found.spread = max(found.spread, max(size, 1 / size));
  }
  found.spread = select(factor > 0, found.spread, kNaN);
  return found;
}

static Weights measureWeights(ArrayBuilder &b, Region &formula,
                              Minkowski &form) {
  Type f32 = b.getF32Type();
  Value two = b.index(2);
  auto probe = [&](ValueRange at) -> Score {
    Weights term = probeTerm(b, formula, form, at[1]);
    return {select(Scalar(b, at[0]) == 0, term.spread, term.hasZero.to(f32)),
            nullptr};
  };
  Value both = b.sweep(Consumer::Max, {two, form.fold.getExtent()},
                       b.empty(two, f32), probe)
                   .getResult(0);
  Scalar spread(b, b.read(both, b.index(0)));
  return {spread, Scalar(b, b.read(both, b.index(1))) > 0};
}

/// The largest magnitude in any row, or -inf unless it `isWanted`.
static Scalar measureCoordinates(ArrayBuilder &b, SearchOp search,
                                 Scalar isWanted) {
  Type f32 = b.getF32Type();
  Scalar m(b, search.getRows()), n(b, search.getColumns());
  isWanted = isWanted & (min(m, n) > 0);
  Value rows = select(isWanted, max(m, n), 0);
  Value width = b.extent(search.getPoints(), 1);
  auto score = [&](ValueRange at) -> Score {
    auto size = [&](Value array, Scalar count, Value k) {
      Value row = min({b, at[0]}, count - 1);
      return abs(readReal(b, array, {row, k}, search.getIsUnsigned()).to(f32));
    };
    Value largest = b.fold(Combiner::Max, width, [&](Value k) {
      Value query = size(search.getQueries(), m, k);
      return arith::MaximumFOp::create(b, query,
                                       size(search.getPoints(), n, k));
    });
    return {largest, nullptr};
  };
  SweepOp all = b.sweep(Consumer::Max, rows, b.empty({}, f32), score);
  return {b, b.read(all.getResult(0), {})};
}

static Scalar takeRoot(Scalar x, double degree) {
  if (degree == 1)
    return x;
  if (degree == 2)
    return sqrt(x);
  return x.apply<math::PowFOp>(Value(x), Value(Scalar(1 / degree).like(x)));
}

void analysis::addGeometry(SearchOp search, const Formula &formula) {
  ArrayBuilder b(search);
  Type f32 = b.getF32Type();
  if (formula.isPromised) {
    Value relative = b.real(f32, kPromisedError);
    Value absolute = b.real(f32, kPromisedFloor);
    addBound<GeometryOp>(search, APFloat(1.0), /*separable=*/false, relative,
                         absolute, b.real(f32, kHighestCeiling));
  }
  if (!formula.minkowski)
    return;

  Minkowski form = *formula.minkowski;
  Value extent =
      form.fold ? form.fold.getExtent() : b.extent(search.getPoints(), 1);
  Scalar terms = Scalar(b, extent).to(f32);
  std::optional<Weights> weights;
  if (form.isWeighted)
    weights = measureWeights(b, search.getFormula(), form);
  Scalar spread = weights ? weights->spread : Scalar(b, b.real(f32, 1));
  Scalar relative = (terms + (form.roundings + 8)) * 0x1p-23;
  Scalar square = spread * spread;
  Scalar absolute = takeRoot(terms * kLeastNormal * square, form.power) * 2;
  Scalar ceiling =
      min(takeRoot(kLargeNormal / square, form.power) / 2, kHighestCeiling);
  Scalar holds = (terms > 0) & (terms + form.roundings <= kMostTerms);
  holds = holds & (spread <= kWidestSpread);
  if (weights)
    holds =
        holds & (measureCoordinates(b, search, weights->hasZero) <= ceiling);
  addBound<GeometryOp>(search, APFloat(form.isRooted ? 1 : form.power),
                       form.isSeparable, relative,
                       select(holds, absolute, kNaN), ceiling);
}
