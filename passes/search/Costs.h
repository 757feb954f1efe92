//===- Costs.h - What each variant of a search would take -------*- C++ -*-===//
//
// Times are nanoseconds, in `f64` on the host.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_SEARCH_COSTS_H
#define TRIGON_PASSES_SEARCH_COSTS_H

#include "trigon/passes/search/Sample.h"

namespace trigon {

/// Means over a sample of the pairs.
struct Rates {
  enum Kind : uint8_t {
    /// The share that is within the threshold, and so survives any bound.
    Needed,
    /// The shares that survive a product in `f32`, in `int8`, and in `int8` of
    /// the rows less their landmarks.
    Dense,
    Quantized,
    Regrouped,
    /// The shares that landmarks, and the boxes of a tree, cannot skip.
    Grouped,
    Boxed,
    /// The squared cosine, seen from the centre: 1 / d for isotropic points.
    Alignment
  };
  static constexpr int64_t kCount = Alignment + 1;

  Scalar operator[](Kind kind) const {
    return means(llvm::to_underlying(kind));
  }

  Table means;
};

/// The time of something that is done to `d` coordinates.
struct Price {
  Scalar operator()(Scalar d) const { return d * perCoordinate + fixed; }

  double fixed, perCoordinate;
};

struct Prices {
  /// Of a pair: the formula as `plain` runs it, in tiles, and on a survivor.
  Price plain, tiled, survivor;
  /// Of a pair: a product and its test.
  Price floats, bytes;
  /// Of a pair that landmarks do not skip, and one in the leaves of a tree.
  Price visited, boxed;
  /// Of a row: to pack it, to sort it into a group, and to place it in a tree.
  Price packing, grouping, planting;
  /// Of a multiply-add in `trigon.project`, and in a map.
  double projecting, mapping;
  /// Of starting a kernel.
  double launch;
  double largestCode;
};

class CostModel {
public:
  explicit CostModel(const SearchSite &site);

  /// Whether a product of bytes is faster than one of floats.
  Scalar prefersBytes() const;
  /// What sizes alone promise: the fastest product, and no survivors.
  Scalar usual() const;
  /// For any variant but `Projected`.
  Scalar estimate(SearchVariant variant, const Rates &rates) const;
  /// A projection that leaves the share `rate`. With `grouped`, the share that
  /// landmarks cannot skip, they run on the proxies.
  Scalar projected(Scalar width, Scalar rate,
                   std::optional<Scalar> grouped = {}) const;

  /// Sorting rows around landmarks, and then visiting the share `grouped`.
  Scalar landmarks(Scalar count, Scalar width, Scalar grouped) const;
  /// About as many as the adaptation will take.
  Scalar countLandmarks() const { return 2 * sqrt(sizes.points); }

  /// The two steps of a survey of so many queries and points.
  Scalar screen(Scalar queries, Scalar points) const;
  Scalar tryProjections(Scalar queries, Scalar points, Scalar width) const;

  const Sizes sizes;
  const Prices prices;

private:
  Scalar product(Scalar perPair, Scalar width) const;
  Scalar byteProduct(Scalar width) const;
  Scalar tree(Scalar boxed) const;
  Scalar searchGroups(Scalar width, Scalar grouped) const;
  Scalar verify(Scalar rate) const;
  Scalar learnDirections(Scalar width) const;

  Scalar rows, pairs;
  /// The time of a product of bytes, over that which the prices assume.
  Scalar byteWeight;
  /// Whether a product bounds the metric.
  bool hasProduct;
  bool forGpu;
};

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_COSTS_H
