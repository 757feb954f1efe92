//===- Bound.cpp - A matrix product as a sound bound ----------------------===//
//
// Let q and p be the stand-ins, r and s their residuals, and R the distance
// beyond which the exact formula is sure to lose. By the triangle inequality a
// pair is too far if |q - p| > A + s, where A = R + r. Squared, that is
//
//   q.p + A s - (|p|^2 - s^2) / 2  <  (|q|^2 - A^2) / 2.
//
// It is too near if |q - p| < B - s, where B = R - r > 0, which follows from
//
//   -q.p + B s + |p|^2 / 2  <  (B^2 - |q|^2) / 2.
//
// With u = 2^-24, summing d terms in any order errs by d u times the sum of
// their sizes, to first order. The norms, the product and the framing together
// cost under (3 d + 16) u (|q|^2 + |p|^2), and the exact formula (d + 3) u R^2.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Bound.h"

#include "mlir/IR/Matchers.h"

#include <numbers>

using namespace mlir;
using namespace trigon;

Val trigon::getSlack(const Val &dimensions) {
  return (dimensions + 16).to(dimensions.getBuilder().f32) * 0x1p-22;
}

ProductBound::ProductBound(KernelBuilder &b, Metric metric, Val dimensions)
    : b(b), metric(metric), dimensions(dimensions),
      slack(getSlack(dimensions)) {}

Val ProductBound::getNormalizer(Val sumOfSquares) {
  Val isLargeEnough = sumOfSquares >= 1 / kLargestSquare;
  Val isSafe = isLargeEnough & (sumOfSquares <= kLargestSquare);
  return select(isSafe, 1.0 / sqrt(sumOfSquares), kUncovered);
}

RowSummary ProductBound::summarize(Val squaredNorm, Val squaredError,
                                   Val proxyError) const {
  Val size = squaredError.isNull() ? squaredNorm : squaredNorm + squaredError;
  if (!proxyError.isNull())
    size = fma(proxyError, proxyError, size);
  Val isSafe = size <= kLargestSquare;
  isSafe = isSafe & (dimensions <= kMostDimensions);
  RowSummary row{select(isSafe, squaredNorm, kUncovered), {}};
  if (!squaredError.isNull()) {
    Val framing = fma(sqrt(squaredNorm), 0x1p-21, kLostLength);
    if (!proxyError.isNull())
      framing = fma(proxyError, 1.0 + slack, framing);
    row.residual = fma(sqrt(squaredError), 1.0 + slack, framing);
  }
  return row;
}

bool ProductBound::negatesQueries(Direction direction) const {
  return (metric == Metric::Dot) == (direction == Direction::Smallest);
}

/// At least the length of the row itself.
Val ProductBound::getLength(const RowSummary &row) const {
  Val length = fma(sqrt(row.squaredNorm), 1.0 + slack, kLostLength);
  return row.residual.isNull() ? length : length + row.residual;
}

Val ProductBound::getNormTerm(const RowSummary &point,
                              Direction direction) const {
  if (metric == Metric::Dot)
    return getLength(point);
  if (direction == Direction::Largest)
    return point.squaredNorm * (1.0 + slack) * 0.5;
  Val term = point.squaredNorm * (slack - 1.0);
  if (!point.residual.isNull())
    term = fma(point.residual, point.residual, term);
  return term * 0.5;
}

/// R: the Euclidean distance of the framed rows beyond which a pair loses.
Val ProductBound::getRadius(Direction direction, Val limit) const {
  Val margin = direction == Direction::Smallest ? slack : -slack;
  // The formula errs absolutely, and so does normalising.
  if (metric == Metric::Cosine)
    return sqrt(max(0.0, limit + margin) * 2.0) + margin;
  Val radius = max(0.0, limit);
  if (metric == Metric::Haversine) {
    Val half = min(std::numbers::pi / 2, radius * (1.0 + margin) * 0.5);
    return b.make<math::SinOp>(half.get()) * 2.0;
  }
  return metric == Metric::SquaredL2 ? sqrt(radius) : radius;
}

Val ProductBound::getExactRadius(Direction direction, Val limit) const {
  Val radius = getRadius(direction, limit);
  return direction == Direction::Smallest
             ? fma(radius, 1.0 + slack, kLostLength)
             : fma(radius, 1.0 - slack, -kLostLength);
}

QueryTerms ProductBound::getQueryTerms(const RowSummary &query,
                                       Direction direction, Val limit) const {
  limit = limit.to(b.f32);
  Val residual = query.residual.isNull() ? b.typed(0, b.f32) : query.residual;
  if (metric == Metric::Dot) {
    // |x.y - q.p| <= |q| s + r |y|, and the formula errs by d u |x| |y|.
    Val length = getLength(query);
    Val signedLimit = negatesQueries(direction) ? -limit : limit;
    return {length, fma(length, slack, residual), signedLimit - kLostSquare};
  }

  Val radius = getRadius(direction, limit);
  Val shrunk = 1.0 - slack, grown = 1.0 + slack;
  Val reach, twice;
  if (direction == Direction::Smallest) {
    reach = (radius + residual) * grown;
    twice = fma(-reach, reach, query.squaredNorm * shrunk);
  } else {
    reach = max(0.0, fma(radius, shrunk, -residual)) * shrunk;
    twice = fma(reach, reach, -(query.squaredNorm * grown));
  }
  return {reach, b.typed(1, b.f32), fma(twice, 0.5, -kLostSquare)};
}

bool trigon::hasIndependentMask(SearchOp search) {
  Block &score = search.getScore().front();
  Value keep = score.getTerminator()->getOperand(1);
  if (matchPattern(keep, m_One()))
    return false;
  SetVector<Value> tainted;
  tainted.insert(search.getDistance());
  for (size_t next = 0; next < tainted.size(); ++next)
    for (Operation *user : tainted[next].getUsers())
      tainted.insert_range(score.findAncestorOpInBlock(*user)->getResults());
  return !tainted.contains(keep);
}
