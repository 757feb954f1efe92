//===- CarriedBound.cpp - Bounds that outlive a move of the points --------===//
//
// With u = 2^-24, the slack is s = 4 (d + 16) u. It covers each of these:
//
// - The root of a Euclidean formula errs by (d + 5) u / 2, relatively, so the
//   reach allows for two of them.
// - `cosine` is half the squared chord, and errs by (2 d + 8) u, absolutely. So
//   two squared chords must differ by 4 s.
// - Twice a pair's sum is minus its squared distance. Summing costs 2 d u, the
//   norms d u and the framing 4 u, each times |q|^2 + |p|^2.
// - Normalising moves a row by (d / 2 + 3) u, so two rows by less than s / 4.
//
// Loosening a bound rounds once, by u times its size, and allows 4 u for that.
// A lower bound on any point is under 2^32, so no formula that it beats has
// overflowed.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/CarriedBound.h"

using namespace mlir;
using namespace trigon;

constexpr double kRounding = 0x1p-22;
/// The roots of kLostSquare and kLargestSquare.
constexpr double kLostRoot = 0x1p-50, kLargestRoot = 0x1p30;

GroupShape::GroupShape(const Val &columns, const Val &dimensions,
                       int64_t panelPoints) {
  constexpr int64_t kGroupsAlwaysAllowed = 32;
  panels = ceilDiv(max(columns, 1), panelPoints);
  groupPanels = ceilDiv(panels, max(dimensions, kGroupsAlwaysAllowed));
  groups = ceilDiv(panels, groupPanels);
}

CarriedBound::CarriedBound(Metric metric, const Val &dimensions)
    : metric(metric), slack(getSlack(dimensions)) {}

Val CarriedBound::invert(const Val &distance, const Val &error) const {
  Val value = distance.to(slack.getType());
  if (metric == Metric::Cosine)
    return sqrt(max(0.0, value + error) * 2.0);
  return metric == Metric::SquaredL2 ? sqrt(value) : value;
}

Val CarriedBound::getUpper(const Val &distance) const {
  return fma(invert(distance, slack), 1.0 + slack, kLostRoot);
}

Val CarriedBound::getLower(const Val &distance, const Val &queryTerm) const {
  Val root = min(invert(distance, -slack), kLargestRoot);
  return select(isNaN(queryTerm), 0.0, fma(root, 1.0 - slack, -kLostRoot));
}

Val CarriedBound::getReach(const Val &upper) const {
  Val reach =
      metric == Metric::Cosine ? sqrt(fma(upper, upper, slack * 4.0)) : upper;
  return fma(reach, 1.0 + slack, 2 * kLostRoot);
}

Val CarriedBound::getTerm(const RowSummary &row) const {
  return row.squaredNorm * (slack - 1.0) * 0.5;
}

Val CarriedBound::getLowerOfSum(const Val &sum, const Val &residuals) const {
  Val root = sqrt(max(fma(sum, -2.0, -kLostSquare), 0.0));
  if (!residuals.isNull())
    root = max(fma(root, 1 - kRounding, -residuals), 0.0);
  return metric == Metric::Cosine ? root - slack : root;
}

Val CarriedBound::getSumLimit(const Val &reach, const Val &residuals) const {
  Val root = reach + residuals;
  if (metric == Metric::Cosine)
    root = root + slack;
  return fma(root * (-0.5 - (2 * kRounding)), root, -kLostSquare);
}

Val CarriedBound::getDrift(const Val &squaredMove, const Val &oldTerm,
                           const Val &newTerm) const {
  // Framing moves each of the rows by u times its length.
  Val framing = fma(sqrt(-(oldTerm + newTerm)), kRounding, kLostRoot);
  if (metric == Metric::Cosine)
    framing = fma(slack, 0.25, framing);
  return min(fma(sqrt(squaredMove), 1.0 + slack, framing), kUnbounded);
}

Val CarriedBound::loosenUpper(const Val &upper, const Val &drift) {
  return fma(upper, 1 + kRounding, drift);
}

Val CarriedBound::loosenLower(const Val &lower, const Val &drift) {
  return max(fma(lower, 1 - kRounding, -drift), 0.0);
}

void trigon::emitTightened(KernelBuilder &b, TightenedOp op) {
  b.create<RetainOp>(op.getBefore());
  op.replaceAllUsesWith(op.getBefore());
}
