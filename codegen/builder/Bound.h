//===- Bound.h - A matrix product as a sound bound --------------*- C++ -*-===//
//
// A row is first *framed*: scaled to unit length for `cosine`, less a common
// centre for all metrics but `dot`, and rounded to `f32`. It may then be
// quantised. A kernel multiplies these stand-ins, in any order, and may drop a
// pair exactly when this `f32` comparison is true:
//
//   product + residualWeight * residual + normWeight * normTerm < threshold
//
// `residual` and `normTerm` belong to the point, and the rest to the query,
// which enters the product negated if `negatesQueries`. Without quantising,
// the residual's term is left out. The margins cover the roundings of all this
// (also if both sides are divided by the query's scale) and those of the exact
// formula. A row that they do not cover has NaN terms, and so is never dropped.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_BUILDER_BOUND_H
#define TRIGON_CODEGEN_BUILDER_BOUND_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon {

/// Beyond this, first-order margins fall short and int8 sums leave 32 bits.
constexpr int64_t kMostDimensions = 1 << 17;
/// Up to this squared norm, nothing in a bound or in the formula overflows.
constexpr double kLargestSquare = 0x1p60;
/// More than underflow can take from a sum of squares, and from its root.
constexpr double kLostSquare = 0x1p-100, kLostLength = 0x1p-60;
/// What stands for a row that no bound covers.
constexpr double kUncovered = std::numeric_limits<double>::quiet_NaN();

/// The relative margin for rows of this length, 4 (d + 16) / 2^24.
Val getSlack(const Val &dimensions);

/// No step of a quantiser is finer, so that dividing by one cannot overflow.
constexpr double kSmallestScale = 0x1p-50;

/// What a bound knows of a stand-in, in `f32`.
struct RowSummary {
  /// NaN for a row that no bound covers.
  Val squaredNorm;
  /// At least the distance to the framed row; null without quantising.
  Val residual;
};

struct QueryTerms {
  Val residualWeight, normWeight, threshold;
};

class ProductBound {
public:
  /// Make it inside the kernel or outside; it only emits scalar code. For a
  /// search, the metric is `getBoundMetric` and `dimensions` its Window's.
  ProductBound(KernelBuilder &b, Metric metric, Val dimensions);

  /// Any centre is sound. One near the points' mean makes the bound tight.
  bool isCentred() const { return metric != Metric::Dot; }
  bool isNormalized() const { return metric == Metric::Cosine; }
  /// What to multiply a row by to normalise it, given the sum of its squares.
  /// NaN if the exact formula might underflow or overflow on that row.
  static Val getNormalizer(Val sumOfSquares);

  /// Takes the sums of the squares of the stand-in and, if it is quantised, of
  /// its differences from the framed row. A quantised proxy adds its own error.
  RowSummary summarize(Val squaredNorm, Val squaredError = {},
                       Val proxyError = {}) const;

  /// `Smallest` drops pairs above the limit, and `Largest` those below it.
  bool negatesQueries(Direction direction) const;
  Val getNormTerm(const RowSummary &point, Direction direction) const;
  /// A pair whose exact value ties with `limit`, or is NaN, is never dropped.
  QueryTerms getQueryTerms(const RowSummary &query, Direction direction,
                           Val limit) const;
  /// The distance of the exactly framed rows beyond which the formula passes
  /// `limit`. For `haversine` too, whose frame is the unit sphere.
  Val getExactRadius(Direction direction, Val limit) const;

private:
  Val getLength(const RowSummary &row) const;
  Val getRadius(Direction direction, Val limit) const;

  KernelBuilder &b;
  Metric metric;
  Val dimensions;
  /// The relative margin.
  Val slack;
};

/// Whether `search` keeps or drops a pair without looking at its distance.
bool hasIndependentMask(SearchOp search);

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_BOUND_H
