//===- Adaptation.cpp - How many landmarks a search gets ------------------===//
//
// The guided adaptation of Ding, Ning, Guan and Shen (PLDI 2017). The edge
// bound runs on a sample of a hundredth of the points, at nested levels of
// landmarks. Each level stands for a count at the full size, larger by the root
// of the ratio of the sizes, and the one whose saving is greatest there is
// taken.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Costs.h"
#include "trigon/passes/search/Stages.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// Counts are multiples of the root of the number of points. At the top level,
/// a table of the distances between landmarks takes 64 bytes a point.
constexpr double kFixedCount = 3, kCountPerLevel = 0.5;
constexpr int64_t kLevels = 8;
/// A sample pays from this many points and pairs.
constexpr double kLeastPoints = 1e4, kLeastPairs = 3e7;
constexpr double kSampledShare = 0.01, kLeastSample = 256, kMostSample = 4096;
constexpr int64_t kSampledQueries = 32;

static Scalar countAtLevel(Scalar level, Scalar points) {
  Scalar multiple = (level + 1).to(points.getType()) * kCountPerLevel;
  return multiple * sqrt(points);
}

/// For each level and each row of the sample, the row of its nearest landmark.
static Table assignToLandmarks(ArrayBuilder &b, const SamplePairs &pairs,
                               Scalar sampled) {
  auto findNearest = [&](Scalar level, Scalar row) -> Scalar {
    auto tryNext = [&](Scalar number, ValueRange known) -> Values {
      Scalar landmark = pairs.queries + number, least(b, known[1]);
      Scalar length = pairs.getLength(landmark, row);
      return {select(length < least, landmark, {b, known[0]}),
              min(length, least)};
    };
    Values none{pairs.queries, b.real(b.getF32Type(), HUGE_VAL)};
    return {b, iterate(b, countAtLevel(level, sampled), none, tryNext).front()};
  };
  return tabulate(b, kLevels, pairs.rows.extent(0), b.getI64Type(),
                  findNearest);
}

static Scalar adapt(const SearchSite &site, const CostModel &costs,
                    Scalar width) {
  ArrayBuilder &b = site.b;
  const Sizes &sizes = costs.sizes;
  Scalar sampled = max(sizes.points * kSampledShare, kLeastSample);
  sampled = min(min(sampled, kMostSample), sizes.points);
  Scalar most = countAtLevel(asIndex(b, kLevels - 1), sampled);
  SamplePairs pairs(b, site.front(), kSampledQueries, sampled,
                    asIndex(b, most));

  // The results are as large a part of a group as they are at the full size.
  Table thresholds =
      pairs.findThresholds(sizes.results * sqrt(sampled / sizes.points));
  Table owners = assignToLandmarks(b, pairs, sampled);
  Table visited =
      pairs.average(kLevels, [&](Scalar level, Scalar query, Scalar point) {
        Scalar landmark = owners(level, point);
        Scalar best = pairs.getBadness(pairs.getLength(query, landmark));
        best = best - pairs.getLength(landmark, point);
        return !(best > thresholds(query));
      });
  Scalar level = findCheapest(b, kLevels, [&](Scalar level) {
                   Scalar count = countAtLevel(level, sizes.points);
                   return costs.landmarks(count, width, visited(level));
                 }).first;
  return countAtLevel(level, sizes.points);
}

Value trigon::countLandmarks(const SearchSite &site) {
  ArrayBuilder &b = site.b;
  SearchOp search = site.front();
  CostModel costs(site);
  const Sizes &sizes = costs.sizes;
  Scalar fixed = asIndex(b, kFixedCount * sqrt(sizes.points));
  Scalar given(b, site.advice.landmarks ? site.advice.landmarks : b.index(0));
  Scalar isGiven = given > 0;
  fixed =
      select(isGiven, asIndex(b, countAtLevel(given - 1, sizes.points)), fixed);
  // An inner product has no edge bound for the sample to run.
  if (bitEnumContainsAny(site.without, Refinement::Adaptation) ||
      search.getMetric() == Metric::Dot || hasThresholdPerPair(search))
    return fixed;

  Scalar isLarge = (sizes.points >= kLeastPoints) & !isGiven;
  isLarge = isLarge & (sizes.queries * sizes.points >= kLeastPairs);
  Scalar width = Table(b, BoundRows::get(search).points).extent(1);
  width = width.to(b.getF64Type());
  return buildChoice(b, "_landmarks", {"fixed", "adapted"}, asIndex(b, isLarge),
                     [&](size_t number) -> Values {
                       if (number == 0)
                         return {fixed};
                       return {asIndex(b, adapt(site, costs, width))};
                     })
      .getResult(0);
}
