//===- Costs.cpp - What each variant of a search would take ---------------===//

#include "trigon/passes/search/Costs.h"
#include "trigon/passes/search/Projection.h"

using namespace mlir;
using namespace trigon;

/// Measured on two cores with AVX-512. Only their ratios decide a variant.
static constexpr Prices kCpuPrices{.plain = {8, 0.08},
                                   .tiled = {0.5, 0.05},
                                   .survivor = {15, 0.14},
                                   .floats = {0.3, 0.0135},
                                   .bytes = {0.3, 0.0065},
                                   .visited = {1.2, 0.008},
                                   .boxed = {1, 0.125},
                                   .packing = {20, 0.6},
                                   .grouping = {500, 3},
                                   .planting = {70, 2},
                                   .projecting = 0.018,
                                   .mapping = 0.2,
                                   .launch = 5e3,
                                   .largestCode = 90};

/// Not measured: a third of the published peaks of an H100.
static constexpr Prices kGpuPrices{.plain = {4e-3, 1e-3},
                                   .tiled = {1e-3, 2e-4},
                                   .survivor = {2e-2, 4e-3},
                                   .floats = {5e-4, 1e-4},
                                   .bytes = {5e-4, 3e-6},
                                   .visited = {4e-3, 5e-4},
                                   .boxed = {},
                                   .packing = {0.1, 0.01},
                                   .grouping = {1, 0.02},
                                   .planting = {},
                                   .projecting = 2e-4,
                                   .mapping = 5e-3,
                                   .launch = 1e4,
                                   .largestCode = 127};

/// The kernels of a screen, of the search for directions apart from one for
/// each direction, and of the grouping of queries and points.
constexpr double kScreenKernels = 20, kDirectionKernels = 20,
                 kGroupingKernels = 50;
/// Meeting the nearest groups first leaves this share of the survivors.
constexpr double kBestFirstShare = 0.6;

/// The CPU's prices are for one that multiplies bytes twice as fast as floats.
static Scalar weighBytes(const SearchSite &site) {
  ArrayBuilder &b = site.b;
  if (site.forGpu)
    return {b, b.real(b.getF64Type(), 1)};
  return 2 / Scalar(b, ByteSpeedOp::create(b, b.getF64Type()));
}

CostModel::CostModel(const SearchSite &site)
    : sizes(site.b, site.front()),
      prices(site.forGpu ? kGpuPrices : kCpuPrices),
      rows(sizes.queries + sizes.points), pairs(sizes.queries * sizes.points),
      byteWeight(weighBytes(site)),
      hasProduct(isProductMetric(site.front().getMetric())),
      forGpu(site.forGpu) {}

Scalar CostModel::prefersBytes() const {
  return byteWeight * prices.bytes.perCoordinate < prices.floats.perCoordinate;
}

Scalar CostModel::product(Scalar perPair, Scalar width) const {
  Scalar packing = rows * prices.packing(width);
  return packing + pairs * perPair;
}

Scalar CostModel::byteProduct(Scalar width) const {
  return product(prices.bytes(width * byteWeight), width);
}

Scalar CostModel::verify(Scalar rate) const {
  Scalar survivors = pairs * rate;
  return survivors * prices.survivor(sizes.dimensions);
}

Scalar CostModel::usual() const {
  Scalar d = sizes.dimensions;
  if (!hasProduct)
    return product(prices.tiled(d), d);
  Scalar inFloats = product(prices.floats(d), d);
  return min(byteProduct(d), inFloats);
}

Scalar CostModel::landmarks(Scalar count, Scalar width, Scalar grouped) const {
  // Entering a group, and the empty end of its last panel, count as points.
  constexpr double kPadding = 48;
  Scalar perPair =
      hasProduct ? prices.visited(width * byteWeight) : prices.plain(width);
  Scalar perRow = count * (hasProduct ? perPair : prices.tiled(width));
  perRow = perRow + prices.grouping(width);
  Scalar sorting = rows * perRow + kGroupingKernels * prices.launch;
  Scalar visited = (count * kPadding + sizes.points) * sizes.queries * grouped;
  return sorting + visited * perPair;
}

/// The CPU's product takes a tile of queries to every group that any of them
/// needs. With fewer queries than landmarks, those of a tile are far apart.
Scalar CostModel::searchGroups(Scalar width, Scalar grouped) const {
  Scalar count = countLandmarks(), time = landmarks(count, width, grouped);
  return hasProduct && !forGpu ? select(sizes.batch < count, HUGE_VAL, time)
                               : time;
}

Scalar CostModel::tree(Scalar boxed) const {
  // A query walks down, and keeps its results sorted by insertion.
  Scalar k = sizes.results, walk = k * (k / 16 + 15) + 200;
  Scalar leaves = boxed * sizes.points;
  leaves = leaves * prices.boxed(sizes.dimensions);
  Scalar total = sizes.queries * (walk + leaves);
  return total + sizes.points * prices.planting(sizes.dimensions);
}

Scalar CostModel::estimate(SearchVariant variant, const Rates &rates) const {
  Scalar d = sizes.dimensions, total = 0;
  switch (variant) {
  case SearchVariant::Plain:
    return pairs * prices.plain(d);
  case SearchVariant::Dense:
    if (!hasProduct)
      return product(prices.tiled(d), d);
    total = product(prices.floats(d), d);
    return total + verify(rates[Rates::Dense]);
  case SearchVariant::Quantized:
    total = byteProduct(d);
    return total + verify(rates[Rates::Quantized]);
  case SearchVariant::Landmarks:
    total = searchGroups(d, rates[Rates::Grouped]);
    return total + verify(rates[Rates::Regrouped] * kBestFirstShare);
  case SearchVariant::Tree:
    return tree(rates[Rates::Boxed] - rates[Rates::Needed]);
  case SearchVariant::Projected:
    break;
  }
  llvm_unreachable("a projection has a width");
}

Scalar CostModel::learnDirections(Scalar width) const {
  Scalar elements = width * Subspace::kRowsPerDirection * sizes.dimensions;
  Scalar total = (width + kDirectionKernels) * prices.launch;
  total = total + elements * (width * (2 * prices.projecting) +
                              8 * prices.packing.perCoordinate);
  Scalar steps = sizes.dimensions * 2 + width;
  return total + steps * width * width * prices.mapping;
}

Scalar CostModel::projected(Scalar width, Scalar rate,
                            std::optional<Scalar> grouped) const {
  Scalar total = learnDirections(width) * 1.5;
  Scalar elements = rows * sizes.dimensions;
  total = total + elements * (width * prices.projecting +
                              prices.packing.perCoordinate / 2);
  total =
      total + (grouped ? searchGroups(width, *grouped) : byteProduct(width));
  return total + verify(grouped ? rate * kBestFirstShare : rate);
}

Scalar CostModel::screen(Scalar queries, Scalar points) const {
  queries = queries.like(rows);
  Scalar total = (queries + points) * 2;
  total = total * prices.packing(sizes.dimensions);
  Scalar perPair = prices.plain(sizes.dimensions) + prices.plain.fixed;
  return total + perPair * queries * points + kScreenKernels * prices.launch;
}

Scalar CostModel::tryProjections(Scalar queries, Scalar points,
                                 Scalar width) const {
  // The widths below one add up to about 2.5 times it.
  Scalar total = learnDirections(width);
  total =
      total + (queries + points) * sizes.dimensions * width * prices.projecting;
  Scalar perPair = prices.plain(width) * 3.5;
  return total + perPair * queries * points;
}
