//===- Movement.cpp - How far rows have moved, soundly --------------------===//
//
// The root r of the formula and the metric D differ by at most e D + a, while
// either is under the ceiling. So
//
//   (min(r, ceiling) - a) (1 - e)  <=  D  <=  (r + a) (1 + 2 e),
//
// the second if r is under the ceiling. e is at least twice the formula's own
// error and at least 2^-21, which also covers the arithmetic here, in f64.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/carried/Movement.h"
#include "trigon/passes/fusion/Fusion.h"
#include "trigon/passes/preparation/Marks.h"
#include "trigon/passes/search/Stages.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

//===----------------------------------------------------------------------===//
// Gauge
//===----------------------------------------------------------------------===//

static bool isEuclidean(SearchOp search) {
  return search.getMetric() == Metric::L2 ||
         search.getMetric() == Metric::SquaredL2;
}

std::string Gauge::explainMissing(SearchOp search) {
  if (getBoundDirection(search) != Direction::Smallest)
    return "a list holds near points, and this search wants far ones";
  if (!isEuclidean(search) && !search.getBound<GeometryOp>())
    return ("'" + stringifyEnum(search.getMetric()) +
            "' gives no measure of how far a row has moved")
        .str();
  return "";
}

Gauge::Gauge(ArrayBuilder &b, SearchOp search) : b(b), search(search) {
  Type f64 = b.getF64Type();
  if (auto geometry = search.getBound<GeometryOp>()) {
    power = geometry.getPower().convertToDouble();
    relative = Scalar(b, geometry.getRelative()).to(f64) + 0x1p-21;
    absolute = Scalar(b, geometry.getAbsolute()).to(f64);
    ceiling = Scalar(b, geometry.getCeiling()).to(f64);
    return;
  }
  // A sum of d squares errs by (d + 2) 2^-24 of itself, and by d 2^-126 where
  // its terms underflow.
  constexpr int64_t kMostCoordinates = 1 << 17;
  Scalar d = Scalar(b, b.extent(search.getPoints(), 1)).to(f64);
  power = search.getMetric() == Metric::L2 ? 1 : 2;
  relative = (d + 16) * 0x1p-23;
  absolute = select(d <= kMostCoordinates, sqrt(d + 1) * 0x1p-61, kNaN);
  ceiling = Scalar(0x1p60).like(d);
}

static Scalar raise(Scalar base, double power) {
  if (power == 1)
    return base;
  if (power == 2)
    return base * base;
  if (power == 0.5)
    return sqrt(base);
  return base.apply<math::PowFOp>(Value(base), Value(Scalar(power).like(base)));
}

Scalar Gauge::takeRoot(Value value) const {
  return raise(max(0, Scalar(b, value).to(b.getF64Type())), 1 / power);
}

Scalar Gauge::atMost(Value value) const {
  Scalar root = takeRoot(value);
  return select(root <= ceiling, (root + absolute) * (1 + 2 * relative), kNaN);
}

Scalar Gauge::atLeast(Value value) const {
  return (min(ceiling, takeRoot(value)) - absolute) * (1 - relative);
}

Value Gauge::toFormula(Scalar length) const {
  return raise(length, power).to(SearchOp(search).getDistance().getType());
}

Value Gauge::score(Value row, Value column) const {
  SearchOp op = search;
  return fusion::scoreRows(b, op, op.getQueries(), op.getPoints(),
                           {row, column});
}

static Scalar readChange(ArrayBuilder &b, SearchOp search, Value now,
                         Value then, ValueRange at) {
  Type f64 = b.getF64Type();
  Scalar after = readReal(b, now, at, search.getIsUnsigned()).to(f64);
  return after - readReal(b, then, at, search.getIsUnsigned()).to(f64);
}

Scalar Gauge::measureDrift(Value now, Value then, Value row, Value flow) const {
  if (!flow)
    return atMost(fusion::scoreRows(b, search, now, then, {row, row}));
  Value squares = b.fold(Combiner::Sum, b.extent(now, 1), [&](Value k) {
    // The flow cancels most of a change, but none of its rounding.
    Scalar change = readChange(b, search, now, then, {row, k});
    Scalar own = abs(change - Scalar(b, b.read(flow, k)));
    return raise(own + abs(change) * 0x1p-52, 2);
  });
  return (sqrt(Scalar(b, squares)) + absolute) * (1 + relative);
}

Scalar Gauge::measureWorstDrift(Value now, Value then, Value rows,
                                Value flow) const {
  return reduce(b, Consumer::Max, rows, [&](Value row) {
    return Score{measureDrift(now, then, row, flow), nullptr};
  });
}

Value Gauge::measureFlow(Value now, Value then, Value rows) const {
  if (!isEuclidean(search))
    return nullptr;
  // Any vector is sound, so the mean of a sample will do.
  constexpr int64_t kSamples = 256;
  Type f64 = b.getF64Type();
  Scalar count(b, rows), samples = min(count, kSamples);
  Scalar stride = count / max(samples, 1), share = 1 / samples.to(f64);
  Value width = b.extent(now, 1);
  auto term = [&](ValueRange at) {
    Value row = Scalar(b, at[1]) * stride;
    return Score{readChange(b, search, now, then, {row, at[0]}) * share, {}};
  };
  return b.sweep(Consumer::Sum, {width, samples}, b.empty(width, f64), term)
      .getResult(0);
}

//===----------------------------------------------------------------------===//
// When lists are kept
//===----------------------------------------------------------------------===//

static Scalar readCounter(const Turn &turn, size_t slot) {
  return select({turn.site.b, turn.isWarm}, {turn.site.b, turn.state[slot]}, 0);
}

Patience::Patience(const Turn &turn, size_t firstSlot)
    : wait(readCounter(turn, firstSlot)),
      penalty(readCounter(turn, firstSlot + 1)) {}

Values Patience::judge(Scalar hasPaid, Scalar hasFailed) const {
  constexpr int64_t kFirstRest = 4, kLongestRest = 1 << 20;
  Scalar longer = min(max(2 * penalty, kFirstRest), kLongestRest);
  return {select(hasFailed, longer, max(wait - 1, 0)),
          select(hasFailed, longer, select(hasPaid, 0, penalty))};
}

Scalar trigon::isWorthListing(const SearchSite &site) {
  constexpr int64_t kLeastQueries = 512, kLeastPoints = 512;
  ArrayBuilder &b = site.b;
  auto reaches = [&](Value size, int64_t least) {
    return Scalar(b, HintOp::create(b, b.getIndexType(), size,
                                    b.index(least))) >= least;
  };
  Scalar hasQueries = reaches(site.front().getRows(), kLeastQueries);
  return hasQueries & reaches(site.front().getColumns(), kLeastPoints);
}

Values trigon::buildEitherWay(ArrayBuilder &b, Value condition,
                              function_ref<Values()> then,
                              function_ref<Values()> otherwise) {
  Values results = buildIf(b, condition, then, otherwise);
  results.front().getDefiningOp()->setDiscardableAttr(kEitherWayAttrName,
                                                      b.getUnitAttr());
  return results;
}

//===----------------------------------------------------------------------===//
// Words for the lists' kernels
//===----------------------------------------------------------------------===//

Values trigon::inlineRegion(ArrayBuilder &b, Region &region,
                            ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(
      region.front().getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

SearchOp trigon::searchLike(ArrayBuilder &b, SearchOp model, Consumer consumer,
                            Value queries, Value rows, ValueRange outs,
                            function_ref<Score(ValueRange)> score) {
  SearchOp search =
      buildInnerSearch(b, consumer, model.getMetric(), queries,
                       model.getPoints(), model.getIsUnsigned(), outs, score);
  search.getRowsMutable().assign(rows);
  search.getColumnsMutable().assign(model.getColumns());
  search.setTriangle(model.getTriangle());
  IRMapping mapping;
  model.getFormula().cloneInto(&search.getFormula(), mapping);
  if (auto geometry = model.getBound<GeometryOp>()) {
    YieldOp yield = getBoundsYield(search);
    yield.getValuesMutable().append(
        OpBuilder(yield).clone(*geometry)->getResults());
  }
  // It answers for the model's pairs, unless it only fills in a count's.
  if (consumer != Consumer::Fill)
    search->removeDiscardableAttr(kUncountedAttrName);
  return search;
}

Scalar trigon::accumulate(ArrayBuilder &b, Value begin, Value end,
                          Value initial,
                          function_ref<Scalar(Scalar, Scalar)> next) {
  auto loop = scf::ForOp::create(b, begin, end, b.index(1), initial);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value sofar = loop.getRegionIterArg(0);
  scf::YieldOp::create(b, Value(next({b, loop.getInductionVar()}, {b, sofar})));
  return {b, loop.getResult(0)};
}

Scalar trigon::reduce(ArrayBuilder &b, Consumer consumer, Value count,
                      function_ref<Score(Value)> term) {
  SweepOp sweep = b.sweep(consumer, count, b.empty({}, b.getF64Type()),
                          [&](ValueRange at) { return term(at[0]); });
  return {b, b.read(sweep.getResult(0), {})};
}

Value trigon::sumPrefixes(ArrayBuilder &b, Scalar count,
                          function_ref<Scalar(Value)> term) {
  Type i64 = b.getI64Type();
  Value init = b.empty({count + 1}, i64);
  Value shifted = b.map(init, [&](ValueRange at) {
    Scalar position(b, at[0]);
    auto zero = [&] { return Values{b.constant(b.getZeroAttr(i64))}; };
    // With no terms there is none to read in place of the first.
    auto previous = [&] {
      Scalar value = term(max(position - 1, 0)).to(i64);
      return Values{select(position == 0, 0, value)};
    };
    return buildIf(b, count == 0, zero, previous).front();
  });
  return ScanOp::create(b, init.getType(), shifted, init).getResult(0);
}

Value trigon::findTrue(ArrayBuilder &b, Value mask) {
  auto type = RankedTensorType::get(ShapedType::kDynamic, b.getI64Type());
  return CompactOp::create(b, type, mask);
}
