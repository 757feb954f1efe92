//===- Survey.cpp - How many sampled pairs each bound leaves --------------===//
//
// No kernel of a variant runs here. Each bound is imitated on the stored
// distances of the sample, against the threshold that the search is expected to
// have for most of its way.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Survey.h"
#include "trigon/passes/search/Projection.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr double kLeastQueries = 8, kMostQueries = 32;
constexpr double kLeastPoints = 32, kMostPoints = 2048;
/// A threshold falls as the points go by. It drops as many pairs as would the
/// final one for this many times k.
constexpr double kRankPerResult = 3;
/// The error of a quantised proxy, as a share of its length.
constexpr double kProxyError = 0.013;
/// A tree's boxes are tight along at most about this many axes.
constexpr double kSplitAxes = 32;

Scalar trigon::getWidth(Scalar level) {
  Scalar base = (level % 2 + 2) * 16;
  return base.apply<arith::ShLIOp>(Value(base), Value(level / 2));
}

Scalar Survey::getLeastBudget(const CostModel &costs) {
  return costs.screen(kLeastQueries, kLeastPoints);
}

static SamplePairs drawWithin(const SearchSite &site, const CostModel &costs,
                              Scalar budget) {
  constexpr double kPointsPerQuery = 16;
  Scalar fixed = costs.screen(0, 0);
  budget = max(budget - fixed, 0);
  Scalar perPair = costs.screen(1, 1) - fixed;
  Scalar queries = sqrt(budget / perPair / kPointsPerQuery);
  queries = min(max(queries, kLeastQueries), kMostQueries);
  Scalar perPoint = costs.screen(queries, 1);
  perPoint = perPoint - costs.screen(queries, 0);
  Scalar points = min(max(budget / perPoint, kLeastPoints), kMostPoints);
  // Without a point, not even a query can be drawn.
  queries = min(queries, costs.sizes.points);
  return {site.b, site.front(), queries, min(points, costs.sizes.points)};
}

static Scalar getRank(const SamplePairs &pairs, const Sizes &sizes) {
  Scalar share = pairs.points.to(sizes.points.getType()) / sizes.points;
  return sizes.results * kRankPerResult * share;
}

Survey::Survey(const SearchSite &site, const CostModel &costs, Scalar budget)
    : b(site.b), search(site.front()), costs(costs),
      pairs(drawWithin(site, costs, budget)),
      thresholds(pairs.findThresholds(getRank(pairs, costs.sizes))) {
  if (!isProductMetric(search.getMetric()))
    return;
  centre = findCentre(b, search, pairs.rows);
  lengths = measureFrom(b, pairs.rows, *centre);
}

/// How far quantising moves each row, as a share of its length.
Table Survey::measureRounding() const {
  Type f32 = b.getF32Type();
  Scalar width = pairs.rows.extent(1);
  return tabulate(b, pairs.rows.extent(0), f32, [&](Scalar row) {
    auto read = [&](Scalar k) {
      Scalar x = pairs.rows(row, k);
      return (x - (*centre)(k)).to(f32);
    };
    Scalar largest = foldAlong(b, Combiner::Max, width,
                               [&](Scalar k) { return abs(read(k)); });
    Scalar step = max(largest / costs.prices.largestCode, 0x1p-50);
    Scalar squares = foldAlong(b, Combiner::Sum, width, [&](Scalar k) {
      constexpr double kRounder = 0x1.8p23;
      Scalar steps = read(k);
      steps = steps * (1 / step);
      Scalar lost = steps - (steps + kRounder - kRounder);
      return lost * lost;
    });
    Scalar error = sqrt(squares) * step;
    return error / max((*lengths)(row), 0x1p-50);
  });
}

/// From each query to the nearest of as many points as there are landmarks.
Table Survey::measureSpacing() const {
  Scalar count = min(asIndex(b, costs.countLandmarks()), pairs.points);
  return tabulate(b, pairs.queries, b.getF32Type(), [&](Scalar query) {
    return foldAlong(b, Combiner::Min, count, [&](Scalar landmark) {
      return pairs.getLength(query, pairs.queries + landmark);
    });
  });
}

Scalar Survey::getMargin(Scalar query, Scalar point, Scalar share) const {
  Scalar first = (*lengths)(query), second = (*lengths)(point);
  return (search.getMetric() == Metric::Dot ? first * second * 2
                                            : first + second) *
         share;
}

Rates Survey::screen() const {
  bool isDot = search.getMetric() == Metric::Dot;
  Table spacing = measureSpacing();
  std::optional<Table> rounding;
  if (lengths)
    rounding = measureRounding();

  Table means = pairs.average(Rates::kCount, [&](Scalar measure, Scalar query,
                                                 Scalar point) {
    Type f32 = b.getF32Type();
    Scalar length = pairs.getLength(query, point), gap = spacing(query);
    Scalar threshold = thresholds(query);
    Scalar excess = pairs.getBadness(length) - threshold;
    auto survives = [&](Scalar margin) { return (!(excess > margin)).to(f32); };
    Scalar result = survives(0);
    auto set = [&](Rates::Kind kind, Scalar value) {
      result = select(measure == llvm::to_underlying(kind), value, result);
    };
    if (!isDot) {
      set(Rates::Grouped, survives(gap));
      Scalar width = costs.sizes.dimensions.to(f32);
      Scalar looseness = sqrt(max(width / kSplitAxes, 1));
      set(Rates::Boxed, survives(abs(threshold) * looseness));
    }
    if (!lengths)
      return result;

    // A product in `f32` errs by a share of the squared lengths.
    Scalar first = (*lengths)(query), second = (*lengths)(point);
    Scalar squares = first * first;
    squares = squares + second * second;
    Scalar lost = (costs.sizes.dimensions.to(f32) + 16) * 0x1p-22 * squares;
    set(Rates::Dense,
        survives(isDot ? lost
                       : sqrt(threshold * threshold + lost) - abs(threshold)));
    Scalar share = (*rounding)(point);
    set(Rates::Quantized, survives(getMargin(query, point, share)));
    set(Rates::Regrouped, survives(gap * 2 * share));
    Scalar product = isDot ? length : (squares - length * length) * 0.5;
    Scalar cosine = product / (first * second);
    set(Rates::Alignment, min(cosine * cosine, 0.25));
    return result;
  });
  return {means};
}

Scalar Survey::countLevels(Scalar budget) const {
  // A proxy and its codes take 5 bytes a coordinate, and may take what the row
  // does. Near the full width they would save nothing.
  Type f64 = b.getF64Type(), index = b.getIndexType();
  int64_t bytes =
      getElementTypeOrSelf(search.getPoints()).getIntOrFloatBitWidth() / 8;
  Scalar widest =
      costs.sizes.dimensions * std::min(static_cast<double>(bytes) / 5, 0.67);
  Scalar queries = pairs.queries.to(f64), points = pairs.points.to(f64);
  auto add = [&](Scalar level, ValueRange count) -> ArrayBuilder::Values {
    Scalar width = getWidth(level).to(f64), fits = width <= widest;
    fits = fits & (costs.tryProjections(queries, points, width) <= budget);
    return {Scalar(b, count[0]) + fits.to(index)};
  };
  return {b, iterate(b, kWidthLevels, b.index(0), add).front()};
}

Table Survey::tryProjections(Scalar levels) const {
  Type f32 = b.getF32Type();
  Subspace subspace = Subspace::find(b, search, getWidth(levels - 1) - 1);
  Scalar count = subspace.directions.extent(1), rows = pairs.rows.extent(0);
  Value init = blank(b, {rows, count}, f32);
  Table projected(b, ProjectOp::create(b, init.getType(), pairs.rows,
                                       subspace.directions, *centre, init)
                         .getResult(0));
  auto multiply = [&](Scalar level, Scalar row, Scalar other) {
    Scalar kept = min(getWidth(level) - 1, count), isTried = level < levels;
    return foldAlong(b, Combiner::Sum, select(isTried, kept, 0), [&](Scalar k) {
      Scalar x = projected(row, k);
      return x * projected(other, k);
    });
  };
  auto square = [&](Scalar row) {
    Scalar length = (*lengths)(row);
    return length * length;
  };
  Table residuals =
      tabulate(b, levels, rows, f32, [&](Scalar level, Scalar row) {
        Scalar whole = square(row);
        return sqrt(max(whole - multiply(level, row, row), 0));
      });

  // Stored, as a fold inside a GPU's sweep would spill its registers.
  Table products = tabulate(
      b, pairs.queries * kWidthLevels, rows, f32, [&](Scalar slot, Scalar row) {
        return multiply(slot % kWidthLevels, slot / kWidthLevels, row);
      });

  return pairs.average(levels, [&](Scalar level, Scalar query, Scalar point) {
    Scalar rest = residuals(level, query);
    rest = rest * residuals(level, point);
    Scalar bound = products(query * kWidthLevels + level, point);
    bound = negatesResidual(search) ? bound - rest : bound + rest;
    if (search.getMetric() != Metric::Dot) {
      Scalar squares = square(query);
      squares = squares + square(point);
      bound = sqrt(max(squares - 2 * bound, 0));
    }
    Scalar best = pairs.getBadness(bound);
    best = best - getMargin(query, point, kProxyError);
    return !(best > thresholds(query));
  });
}
