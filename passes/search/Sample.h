//===- Sample.h - A few rows and pairs of a search --------------*- C++ -*-===//
//
// Nothing here need be exact: a sample steers, and never drops a pair.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_SEARCH_SAMPLE_H
#define TRIGON_PASSES_SEARCH_SAMPLE_H

#include "trigon/passes/search/Planning.h"
#include "trigon/passes/search/Table.h"

namespace trigon {

/// The extents of a search in `f64`, with the queries' side read through hints.
struct Sizes {
  Sizes(ArrayBuilder &b, SearchOp search);

  Scalar queries, points, dimensions;
  /// k; a usual one if the search is no selection.
  Scalar results;
  /// The queries that come at once, where many searches share a preparation.
  Scalar batch;
};

/// `count` of the points, of which every prefix is spread evenly. For a metric
/// that follows from a product they have the distance's type, and for `cosine`
/// unit length. `count` must be zero if there are no points.
Table drawPoints(ArrayBuilder &b, SearchOp search, Scalar count);

/// The median of the means of three thirds, which one wild row cannot move. It
/// is zero for `dot`, and like a product's where the rows are mostly zero.
Table findCentre(ArrayBuilder &b, SearchOp search, const Table &sample);

/// The distance of each row from the centre, in `f32`.
Table measureFrom(ArrayBuilder &b, const Table &sample, const Table &centre);

/// Some queries and points, and their distances. Those are `f32` *lengths*: a
/// metric itself rather than a power of it, or else an inner product.
class SamplePairs {
public:
  /// The first `landmarks` of the points are measured against the others too.
  SamplePairs(ArrayBuilder &b, SearchOp search, Scalar queries, Scalar points,
              Scalar landmarks = 0);

  /// Of two `rows`, the first of which is a query or a landmark.
  Scalar getLength(Scalar row, Scalar other) const {
    return lengths(row, other);
  }
  /// Lower for a better pair, whichever way the search goes.
  Scalar getBadness(Scalar length) const {
    return wantsLargest ? -length : length;
  }
  /// For each query, the badness of the search's limit, or else that of the
  /// pair of the given rank, which may be a fraction.
  Table findThresholds(Scalar rank) const;
  /// For each of `count` measures, its mean over all pairs. It takes its own
  /// number and two `rows`.
  Table average(Scalar count,
                llvm::function_ref<Scalar(Scalar, Scalar query, Scalar point)>
                    measure) const;

  const Scalar queries, points;
  const bool wantsLargest;
  /// The queries, and then the points, in the form of `drawPoints`.
  const Table rows;

private:
  Table measure(Scalar count) const;

  ArrayBuilder &b;
  mutable SearchOp search;
  Table lengths;
};

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_SAMPLE_H
