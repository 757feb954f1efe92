//===- CarriedBound.h - Bounds that outlive a move of the points -*- C++
//-*-===//
//
// Bounds are `f32` scalars or vectors. They hold for the *true* distance, which
// obeys the triangle inequality: the Euclidean one, and for `cosine` the chord
// between the two directions. A point may be skipped exactly when
//
//   lower bound for the point > getReach(upper bound for another),
//
// as the formula then ranks it strictly worse. A row that Bound.h does not
// cover has no positive lower bound, and an infinite drift.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_BUILDER_CARRIEDBOUND_H
#define TRIGON_CODEGEN_BUILDER_CARRIEDBOUND_H

#include "trigon/codegen/builder/Bound.h"

namespace trigon {

/// The lower bound for no points at all.
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// How the points are shared among a query's lower bounds. A group is one or
/// more panels, so that those bounds take no more room than the query would in
/// `f32`, or than 128 bytes.
struct GroupShape {
  GroupShape(const Val &columns, const Val &dimensions, int64_t panelPoints);

  Val panels, groupPanels, groups;
};

class CarriedBound {
public:
  CarriedBound(Metric metric, const Val &dimensions);

  /// Bounds from the formula's value. The lower one takes the query's term too.
  Val getUpper(const Val &distance) const;
  Val getLower(const Val &distance, const Val &queryTerm) const;
  Val getReach(const Val &upper) const;

  /// A framed row's term. A pair's *sum* is the product of the framed rows plus
  /// both terms, in any order; it is higher for a nearer pair.
  Val getTerm(const RowSummary &row) const;
  /// For quantised rows, `residuals` is at least the sum of theirs.
  Val getLowerOfSum(const Val &sum, const Val &residuals = {}) const;
  /// A pair whose sum is under this is beyond `reach`.
  Val getSumLimit(const Val &reach, const Val &residuals) const;

  /// At least how far a point has moved, from the sum of the squared changes of
  /// its framed row, and from that row's terms.
  Val getDrift(const Val &squaredMove, const Val &oldTerm,
               const Val &newTerm) const;
  /// A bound after its points have moved by at most `drift`.
  static Val loosenUpper(const Val &upper, const Val &drift);
  static Val loosenLower(const Val &lower, const Val &drift);

private:
  /// The true distance at which an exact formula would give `distance`.
  Val invert(const Val &distance, const Val &error) const;

  Metric metric;
  Val slack;
};

/// Replaces the result of `op`, which is the same storage by another name.
void emitTightened(KernelBuilder &b, TightenedOp op);

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_CARRIEDBOUND_H
