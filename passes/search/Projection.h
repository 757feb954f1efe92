//===- Projection.h - A search's rows in fewer coordinates ------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCH_PROJECTION_H
#define TRIGON_PASSES_SEARCH_PROJECTION_H

#include "trigon/passes/search/Sample.h"

namespace trigon {

/// Where the points lie, and in which directions they vary most.
struct Subspace {
  /// The points that each direction is learnt from.
  static constexpr int64_t kRowsPerDirection = 8;

  /// At most `wanted` directions, and no more than the points have.
  static Subspace find(ArrayBuilder &b, SearchOp search, Scalar wanted);

  Table centre;
  /// `f32` columns, nearly orthonormal, of which the first hold the most.
  Table directions;
};

/// Whether a projection bounds the pairs of `search` with the queries' last
/// coordinate negated: from afar, or an inner product from below.
bool negatesResidual(SearchOp search);

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_PROJECTION_H
