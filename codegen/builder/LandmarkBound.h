//===- LandmarkBound.h - Edge and angular bounds ----------------*- C++ -*-===//
//
// The triangle inequalities of Ding, Ning, Guan and Shen (PLDI 2017), with
// margins for rounding. A row's *length* is its distance to a landmark. The
// edge bound gives the band of lengths that a point must have to matter to a
// query. The angular bound also splits each length into the parts along and
// across the landmark's direction, and so is never looser.
//
// All values are `f32`, scalars or vectors. Every test says when a pair may be
// dropped, and is false for NaN, which stands for a row that is not covered.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_BUILDER_LANDMARKBOUND_H
#define TRIGON_CODEGEN_BUILDER_LANDMARKBOUND_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon {

/// Where a row lies, seen from a landmark. A metric space has only lengths.
struct Place {
  Val length, along, across;
  /// The query of an inner product is seen from the origin instead, and has its
  /// product with the landmark, and that one's error.
  Val product, productError;
};

struct Band {
  /// Whether no length from `least` to `most` lies in the band. If a point's
  /// length is NaN, both must be.
  Val excludes(const Val &least, const Val &most) const {
    return (most < low) | (least > high);
  }

  Val low, high;
};

class LandmarkBound {
public:
  /// For the points: `toLength` and `locate` only.
  LandmarkBound(KernelBuilder &b, GroupOp op, const Val &dimensions);
  /// `dimensions` is that of the search's Window.
  LandmarkBound(KernelBuilder &b, SearchOp op, const Val &dimensions);

  /// The length that a value of `l2`, or in a metric space of the formula,
  /// stands for.
  Val toLength(const Val &value) const;

  /// With x the row less the landmark L (for the query of an inner product, the
  /// row itself): x.x, x.L and L.L, in the distance's type and in any order.
  struct Sums {
    Val squares, axial, landmarkSquares;
  };
  Place locate(const Sums &sums, bool isQuery) const;
  /// The same from the rows, `lanes` coordinates at a time.
  Place locate(const Ptr &row, const Ptr &landmark, const Val &width,
               bool isUnsigned, bool isQuery, int64_t lanes) const;

  /// What the tests compare with, from one of a Window's limits. With proxies,
  /// `errors` is at least the query's error plus the point's.
  Val getRadius(Direction direction, const Val &limit,
                const Val &errors = {}) const;

  /// The edge bound: the lengths of the points that `query` cannot drop.
  Band getBand(Direction direction, const Place &query,
               const Val &radius) const;
  /// The same for any query with a length of at most `spread` from a landmark
  /// that is `between` from that of the points. Not for inner products.
  Band getBand(Direction direction, const Val &between, const Val &spread,
               const Val &radius) const;

  /// For `Smallest` in a Euclidean space: whether the query is so much nearer
  /// to another landmark that it can drop a whole group, whose lengths go up to
  /// `most`. That group's points lie on their own side of the two's bisector.
  Val excludesByBisector(const Val &length, const Val &otherLength,
                         const Val &between, const Val &most,
                         const Val &radius) const;

  /// The radius of a selection of k, for a query at `length` from a landmark
  /// that has k points truly within `span` (`Largest`: beyond it).
  Val getRadiusAround(Direction direction, const Val &span,
                      const Val &length) const;

  /// The angular bound. Not for a metric space.
  Val excludesByAngle(Direction direction, const Place &query,
                      const Place &point, const Val &radius) const;

  /// Both hold from a computed length to the true one, and the other way.
  Val atMost(const Val &length) const;
  Val atLeast(const Val &length) const;

  const Space space;

private:
  LandmarkBound(KernelBuilder &b, Space space, const Val &dimensions);

  Val takeRoot(const Val &value, double degree) const;
  Band getBandBetween(Direction direction, const Val &least, const Val &most,
                      const Val &radius) const;

  KernelBuilder &b;
  /// The formula is this power of a length.
  double power = 1;
  /// A length errs by `relative` of itself plus `absolute`, up to `ceiling`.
  /// Its parts err by `tolerance` of it.
  Val relative, absolute, ceiling, tolerance;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_LANDMARKBOUND_H
