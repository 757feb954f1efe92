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
//   formula that is finite has seen no overflow, as no c is zero.
//
// `absolute` and `ceiling` leave a factor of 2 to those.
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

/// S, which is the work of one gap of 1 along each coordinate. NaN if a term is
/// then not positive.
static Scalar measureSpread(ArrayBuilder &b, SearchOp search, Minkowski form) {
  Type f32 = b.getF32Type();
  auto probe = [&](ValueRange at) {
    IRMapping mapping;
    mapping.map(form.fold.getBody().getArgument(0), at.front());
    mapping.map(form.steps.front(), b.real(form.steps.front().getType(), 1));
    Scalar spread(b, b.real(f32, 1)), factor = spread;
    for (Value step : llvm::drop_begin(form.steps)) {
      factor = Scalar(b, cloneSlice(b, search.getFormula(), step, mapping));
      Scalar size = abs(factor.to(f32));
      spread = max(spread, max(size, 1 / size));
    }
    return Score{select(factor > 0, spread, kNaN), nullptr};
  };
  SweepOp widest =
      b.sweep(Consumer::Max, form.fold.getExtent(), b.empty({}, f32), probe);
  return {b, b.read(widest.getResult(0), {})};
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
  Scalar spread = form.isWeighted ? measureSpread(b, search, form)
                                  : Scalar(b, b.real(f32, 1));
  Scalar relative = (terms + (form.roundings + 8)) * 0x1p-23;
  Scalar square = spread * spread;
  Scalar absolute = takeRoot(terms * kLeastNormal * square, form.power) * 2;
  Scalar ceiling =
      min(takeRoot(kLargeNormal / square, form.power) / 2, kHighestCeiling);
  Scalar holds = (terms > 0) & (terms + form.roundings <= kMostTerms);
  holds = holds & (spread <= kWidestSpread);
  addBound<GeometryOp>(search, APFloat(form.isRooted ? 1 : form.power),
                       form.isSeparable, relative,
                       select(holds, absolute, kNaN), ceiling);
}
