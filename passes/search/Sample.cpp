//===- Sample.cpp - A few rows and pairs of a search ----------------------===//

#include "trigon/passes/search/Sample.h"
#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace trigon;

/// What a preparation that many searches share is made for.
constexpr int64_t kTypicalQueries = 1 << 15, kTypicalResults = 10;
/// Larger numbers would swamp a mean, or overflow.
constexpr double kWild = 0x1p60;

static Value hint(ArrayBuilder &b, Value actual, Value typical,
                  bool isTotal = false) {
  return HintOp::create(b, actual.getType(), actual, typical, isTotal);
}

static Value countResults(ArrayBuilder &b, SearchOp search) {
  Value typical = b.index(kTypicalResults);
  return isSelection(search.getConsumer())
             ? hint(b, b.extent(search.getOuts().front(), 1), typical)
             : typical;
}

static Scalar toReal(ArrayBuilder &b, Value size) {
  return Scalar(b, size).to(b.getF64Type());
}

Sizes::Sizes(ArrayBuilder &b, SearchOp search)
    : queries(toReal(b, hint(b, search.getRows(), b.index(kTypicalQueries),
                             /*isTotal=*/true))),
      points(toReal(b, search.getColumns())),
      dimensions(toReal(b, b.extent(search.getPoints(), 1))),
      results(toReal(b, countResults(b, search))),
      batch(toReal(b, hint(b, search.getRows(), b.index(1)))) {}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

/// Steps of the golden ratio cover a circle evenly, however many are taken.
static Scalar scatter(ArrayBuilder &b, Scalar number, Scalar total) {
  Type f64 = b.getF64Type(), index = b.getIndexType();
  Scalar turns = number.to(f64) * std::numbers::phi;
  Scalar share = turns - turns.to(index).to(f64);
  return min((share * total.to(f64)).to(index), total - 1);
}

/// `count` rows of the type of the points, which `read` gives as they are.
static Table gather(ArrayBuilder &b, SearchOp search, Scalar count,
                    function_ref<Scalar(Scalar, Scalar)> read) {
  Table points(b, search.getPoints());
  Type element = getElementTypeOrSelf(search.getPoints());
  Table stored = tabulate(b, count, points.extent(1), element, read);
  Type real = getDistanceType(element);
  bool isCosine = search.getMetric() == Metric::Cosine;
  if (!isProductMetric(search.getMetric()) || (element == real && !isCosine))
    return stored;

  auto convert = [&](Scalar row, Scalar k) {
    return readReal(b, stored, {Value(row), Value(k)}, search.getIsUnsigned());
  };
  if (!isCosine)
    return tabulate(b, count, points.extent(1), real, convert);
  Table scales = tabulate(b, count, real, [&](Scalar row) {
    return 1 /
           sqrt(foldAlong(b, Combiner::Sum, points.extent(1), [&](Scalar k) {
             Scalar x = convert(row, k);
             return x * x;
           }));
  });
  return tabulate(b, count, points.extent(1), real, [&](Scalar row, Scalar k) {
    Scalar x = convert(row, k);
    return x * scales(row);
  });
}

Table trigon::drawPoints(ArrayBuilder &b, SearchOp search, Scalar count) {
  // These are far along from those of a SamplePairs, which may test them.
  constexpr int64_t kFirst = 1 << 14;
  Table points(b, search.getPoints());
  return gather(b, search, count, [&](Scalar row, Scalar k) {
    return points(scatter(b, row + kFirst, {b, search.getColumns()}), k);
  });
}

Table trigon::findCentre(ArrayBuilder &b, SearchOp search,
                         const Table &sample) {
  constexpr int64_t kMostRows = 64;
  constexpr double kSparseShare = 0.125;
  Type real = getElementTypeOrSelf(Value(sample));
  Scalar rows = sample.extent(0), third = min((rows + 2) / 3, kMostRows);
  return tabulate(b, sample.extent(1), real, [&](Scalar k) -> Scalar {
    if (search.getMetric() == Metric::Dot)
      return {b, b.real(real, 0)};
    auto sum = [&](int64_t part) {
      return sumAcross(b, third, real, [&](Scalar number) {
        Scalar x = sample(max(rows - 1 - (number * 3 + part), 0), k);
        return select(abs(x) < kWild, x, 0);
      });
    };
    Scalar nonzero = sumAcross(b, third * 3, real, [&](Scalar number) {
      return sample(max(rows - 1 - number, 0), k) != 0;
    });
    Scalar first = sum(0), second = sum(1), last = sum(2);
    Scalar low = min(first, second), high = min(max(first, second), last);
    Scalar median = max(low, high);
    median = select(nonzero < third.to(real) * (3 * kSparseShare), 0, median);
    return median / max(third, 1).to(real);
  });
}

Table trigon::measureFrom(ArrayBuilder &b, const Table &sample,
                          const Table &centre) {
  return tabulate(b, sample.extent(0), b.getF32Type(), [&](Scalar row) {
    return sqrt(foldAlong(b, Combiner::Sum, sample.extent(1), [&](Scalar k) {
      Scalar x = sample(row, k);
      x = x - centre(k);
      return x * x;
    }));
  });
}

//===----------------------------------------------------------------------===//
// Pairs
//===----------------------------------------------------------------------===//

static Table drawBoth(ArrayBuilder &b, SearchOp search, Scalar queryCount,
                      Scalar pointCount) {
  // A hint needs two values of one type. Failing that, the points stand in.
  Value own = search.getQueries(), typical = search.getPoints();
  Table points(b, typical);
  Table queries(b, own.getType() == typical.getType() ? hint(b, own, typical)
                                                      : typical);
  Scalar present = queries.extent(0), columns(b, search.getColumns());
  return gather(
      b, search, queryCount + pointCount, [&](Scalar row, Scalar k) -> Scalar {
        auto from = [&](const Table &source, const Scalar &total) {
          return [&](OpBuilder &, Location) {
            scf::YieldOp::create(b, Value(source(scatter(b, row, total), k)));
          };
        };
        Scalar isQuery = row < select(present > 0, queryCount, 0);
        return {b, scf::IfOp::create(b, isQuery, from(queries, present),
                                     from(points, columns))
                       .getResult(0)};
      });
}

static Scalar takeRoot(Scalar value, double degree) {
  if (degree == 1)
    return value;
  if (degree == 2)
    return sqrt(value);
  Value exponent = Scalar(1 / degree).like(value);
  return value.apply<math::PowFOp>(Value(value), exponent);
}

/// The length that a value of the search's formula stands for.
static Scalar toLength(SearchOp search, Scalar value) {
  if (search.getMetric() == Metric::Cosine)
    return sqrt(2 * value);
  if (search.getMetric() == Metric::SquaredL2)
    return sqrt(value);
  auto geometry = search.getBound<GeometryOp>();
  return takeRoot(value, geometry ? geometry.getPower().convertToDouble() : 1);
}

SamplePairs::SamplePairs(ArrayBuilder &b, SearchOp search, Scalar queries,
                         Scalar points, Scalar landmarks)
    : queries(asIndex(b, queries)), points(asIndex(b, points)),
      wantsLargest(getBoundDirection(search) == Direction::Largest),
      rows(drawBoth(b, search, this->queries, this->points)), b(b),
      search(search), lengths(measure(this->queries + landmarks)) {}

Table SamplePairs::measure(Scalar count) const {
  Metric metric = search.getMetric();
  bool isOwn = !isProductMetric(metric);
  if (!isOwn && metric != Metric::Dot)
    metric = Metric::L2;
  Value init = blank(b, {count, rows.extent(0)}, b.getF32Type());
  SearchOp stored = buildInnerSearch(
      b, Consumer::Store, metric, rows, rows, isOwn && search.getIsUnsigned(),
      init, [&](ValueRange pair) -> Score {
        Scalar value = Scalar(b, pair[2]).to(b.getF32Type());
        return {isOwn ? toLength(search, value) : value, nullptr};
      });
  if (IRMapping mapping; isOwn)
    search.getFormula().cloneInto(&stored.getFormula(), mapping);
  return {b, stored.getResult(0)};
}

Table SamplePairs::findThresholds(Scalar rank) const {
  // A query may have met itself, so the best pair tells nothing. A rank below
  // the second is extrapolated, on a line in its logarithm through a later one.
  constexpr double kNear = 2, kLeastFar = 4, kMostFar = 16, kFarShare = 0.05;
  Type f32 = b.getF32Type();
  Scalar count = points.to(rank.getType());
  Scalar place = asIndex(b, max(min(rank, count), kNear));
  Scalar later = asIndex(b, min(max(count * kFarShare, kLeastFar), kMostFar));
  Scalar kept = max(place, later);
  SweepOp selection = b.select(
      Direction::Smallest, {Value(queries), Value(points)},
      {blank(b, {queries, kept}, f32),
       blank(b, {queries, kept}, b.getI64Type())},
      [&](ValueRange at) -> Score {
        return {getBadness(lengths({b, at[0]}, queries + Scalar(b, at[1]))),
                nullptr};
      });
  selection.setMethod(SelectMethod::Stream);
  Table best(b, selection.getResult(0));

  auto log = [](Scalar x) { return x.apply<math::LogOp>(Value(x)); };
  Scalar spans = log(max(kNear / max(rank, 0x1p-10), 1).to(f32));
  spans = spans / log(later.to(f32) / kNear);
  Value limit = search.getLimit();
  if (limit)
    limit = hint(b, limit, b.real(limit.getType(), std::nan("")));
  return tabulate(b, queries, f32, [&](Scalar query) {
    Scalar near = best(query, place - 1), far = best(query, later - 1);
    Scalar threshold = near - select(spans > 0, (far - near) * spans, 0);
    if (!wantsLargest && search.getMetric() != Metric::Dot)
      threshold = max(threshold, near / (1 + spans));
    if (!limit)
      return threshold;
    Scalar radius = toLength(search, Scalar(b, limit).to(f32));
    return select(radius == radius, radius, threshold);
  });
}

Table SamplePairs::average(
    Scalar count, function_ref<Scalar(Scalar, Scalar, Scalar)> measure) const {
  Type f32 = b.getF32Type();
  count = asIndex(b, count);
  SweepOp sweep = b.sweep(
      Consumer::Sum, {Value(count), Value(queries), Value(points)},
      blank(b, {count, queries}, f32), [&](ValueRange at) -> Score {
        Scalar point = queries + Scalar(b, at[2]);
        return {measure({b, at[0]}, {b, at[1]}, point).to(f32), nullptr};
      });
  Table sums(b, sweep.getResult(0));
  Scalar pairs = (queries * points).to(f32);
  return tabulate(b, count, b.getF64Type(), [&](Scalar number) {
    return foldAlong(b, Combiner::Sum, queries,
                     [&](Scalar query) { return sums(number, query); }) /
           pairs;
  });
}
