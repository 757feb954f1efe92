//===- GroupBounds.cpp - The nearest of points that move ------------------===//
//
// For the search of k-means, whose queries stay. It carries Yinyang's group
// bounds. On the CPU, queries of a few coordinates are put in boxes instead.
//
// Where the bounds skip too little, a product in `int8` is faster. Then they
// *rest*: the usual variants answer, and only a sample of the queries keeps its
// bounds, to tell when the points have slowed down enough. A GPU's bounds never
// rest, as the host would have to wait for that news.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/carried/Loops.h"
#include "trigon/passes/carried/Strategy.h"
#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// The kernels number rows and columns in `i32`, with room for padding.
constexpr int64_t kMostNumbered = 1 << 30;
/// Moving the points costs as much as a few queries do for each of them.
constexpr int64_t kLeastQueries = 512, kLeastQueriesPerPoint = 4;

/// Bounds rest after this many turns in a row that visit over the first share
/// of the pairs, until the sample visits under the second.
constexpr int64_t kMostStrikes = 3;
constexpr double kRestingShare = 0.9, kWakingShare = 0.5;
constexpr int64_t kQueriesPerSample = 64, kLeastSample = 64;

namespace {
/// The state. `kKnown` is the operand of `trigon.group_bounds`. A GPU uses only
/// the first two.
enum Slot : uint8_t { kBounds, kKnown, kStrikes, kBoxes };

class GroupBounds : public Strategy {
public:
  bool isMeantFor(SearchOp search, Motion motion) const final {
    return isSelection(search.getConsumer()) && motion.points &&
           !motion.queries;
  }
  std::string explainDeclined(SearchOp search, Motion) const final;
  StringRef describe() const final {
    return "each query's bounds on groups of the points";
  }
  SmallVector<Type> getStateTypes(SearchOp search, Motion) const final;
  Value canPay(const SearchSite &site, Motion) const final;
  Step step(const Turn &turn) const final;
};
} // namespace

std::string GroupBounds::explainDeclined(SearchOp search, Motion) const {
  Metric metric = search.getMetric();
  if (!isProductMetric(metric) || metric == Metric::Dot)
    return "only 'l2', 'sq_l2' and 'cosine' have group bounds";
  if (!findsOneNearest(search))
    return "group bounds serve only a search for the one nearest point, with "
           "no mask";
  return "";
}

SmallVector<Type> GroupBounds::getStateTypes(SearchOp search, Motion) const {
  Builder b(search);
  return {b.getType<GroupBoundsType>(search.getMetric()), b.getIndexType(),
          b.getIndexType(), b.getType<QueryBoxesType>()};
}

Value GroupBounds::canPay(const SearchSite &site, Motion) const {
  Scalar m(site.b, site.front().getRows()),
      n(site.b, site.front().getColumns());
  return (n > 1) & (m >= kLeastQueries) & (m >= n * kLeastQueriesPerPoint);
}

/// The turn's `slot` if that is warm, and else what `make` gives.
static Value reuse(const Turn &turn, Slot slot, function_ref<Value()> make) {
  return buildIf(
             turn.site.b, turn.isWarm, [&] { return Values{turn.state[slot]}; },
             [&] { return Values{make()}; })
      .front();
}

/// A copy of the turn's search, with the one bound `Op`.
template <typename Op, typename... Args>
static SearchOp copySearch(const Turn &turn, Args... args) {
  SearchOp model = turn.site.front();
  auto search = cast<SearchOp>(turn.site.b.clone(*model));
  addBound<Op>(search, args..., model.getResult(0).use_empty());
  return search;
}

static Values answerWith(const Turn &turn, SearchOp search) {
  return turn.emitWith([&](SearchOp) { return Values(search.getResults()); });
}

//===----------------------------------------------------------------------===//
// Boxes
//===----------------------------------------------------------------------===//

/// Sorts the queries along Morton's curve, on a grid of cubes that spans a
/// sample of them.
static Value sortAlongCurve(ArrayBuilder &b, SearchOp search) {
  constexpr int64_t kKeyBits = 30, kMostAxisBits = 15, kSampledQueries = 1024;
  constexpr double kFarthest = 0x1p100;
  Value queries = search.getQueries();
  Type real = search.getDistance().getType(), i32 = b.getI32Type();
  Scalar m(b, search.getRows()), d(b, b.extent(queries, 1));
  auto read = [&](Value row, Value axis) {
    return readReal(b, queries, {row, axis}, search.getIsUnsigned());
  };

  Scalar samples = min(m, kSampledQueries), stride = m / max(samples, 1);
  auto findExtremes = [&](Consumer consumer) {
    auto score = [&](ValueRange at) {
      Scalar value = read(Scalar(b, at[1]) * stride, at[0]);
      return Score{value, abs(value) < kFarthest};
    };
    return b.sweep(consumer, {d, samples}, b.empty({d}, real), score)
        .getResult(0);
  };
  Value lows = findExtremes(Consumer::Min), highs = findExtremes(Consumer::Max);

  // The last axis stands in for those that the rows lack.
  SmallVector<std::pair<Scalar, Scalar>> corner;
  Scalar side(b, b.real(real, 0));
  for (int64_t number : llvm::seq(kMostBoxedCoordinates)) {
    Scalar axis = min(d - 1, number), low(b, b.read(lows, {axis}));
    corner.emplace_back(axis, low);
    side = max(Scalar(b, b.read(highs, {axis})) - low, side);
  }
  auto shift = [&](Scalar bits, Scalar places) {
    return places.apply<arith::ShLIOp>(Value(bits.like(places)), Value(places));
  };
  Scalar axisBits = min(kKeyBits / d, kMostAxisBits).to(i32);
  Scalar lastCell = (shift(1, axisBits) - 1).to(real), scale = lastCell / side;

  Value keys = b.map(b.empty({m}, i32), [&](ValueRange at) -> Value {
    Scalar zero(b, b.constant(b.getZeroAttr(i32))), key = zero;
    for (auto [axis, low] : corner) {
      Scalar cell = (read(at[0], axis) - low) * scale;
      cell = min(max(cell, 0), lastCell).to(i32);
      Scalar spread = zero;
      for (int64_t bit : llvm::seq(kMostAxisBits))
        spread = spread |
                 shift(cell & (1 << bit), min((d - 1) * bit, kKeyBits).to(i32));
      key = key | shift(spread, axis.to(i32));
    }
    return key;
  });
  Value order = b.empty({m}, b.getI64Type());
  return SortOp::create(b, order.getType(), SortOutput::Indices, keys, order,
                        SortMethodAttr::get(b.getContext(), SortMethod::Radix),
                        /*digit_bits=*/{})
      .getResult(0);
}

static Values searchBoxes(const Turn &turn, Values &state) {
  ArrayBuilder &b = turn.site.b;
  SearchOp model = turn.site.front();
  state[kBoxes] = reuse(turn, kBoxes, [&]() -> Value {
    return BoxOp::create(b, state[kBoxes].getType(), model.getQueries(),
                         sortAlongCurve(b, model), model.getIsUnsigned());
  });
  return answerWith(turn, copySearch<BisectorsOp>(turn, state[kBoxes]));
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

/// Searches the first `rows` queries, and updates their bounds.
static SearchOp searchRows(const Turn &turn, Values &state, Value rows) {
  ArrayBuilder &b = turn.site.b;
  SearchOp model = turn.site.front();
  Value bounds = reuse(turn, kBounds, [&]() -> Value {
    return StartBoundsOp::create(b, state[kBounds].getType(),
                                 model.getQueries(), model.getColumns());
  });
  Value known = select({b, turn.isWarm}, {b, state[kKnown]}, 0);
  SearchOp search = copySearch<GroupBoundsOp>(turn, bounds, known);
  search.getRowsMutable().assign(rows);
  state[kBounds] =
      TightenedOp::create(b, bounds.getType(), bounds, search.getResult(1));
  state[kKnown] = rows;
  return search;
}

static Values searchGroups(const Turn &turn, Values &state) {
  ArrayBuilder &b = turn.site.b;
  Scalar m(b, turn.site.front().getRows());
  if (turn.site.forGpu)
    return answerWith(turn, searchRows(turn, state, m));

  Scalar strikes = select({b, turn.isWarm}, {b, state[kStrikes]}, 0);
  Scalar rests = strikes >= kMostStrikes;
  Scalar sample = min(max(m / kQueriesPerSample, kLeastSample), m);
  SearchOp search = searchRows(turn, state, select(rests, sample, m));
  Scalar share(b, VisitedOp::create(b, b.getF32Type(), state[kBounds]));
  Scalar limit = select(rests, Scalar(kWakingShare).like(share), kRestingShare);
  state[kStrikes] = select(share > limit, strikes + 1, 0);
  return buildIf(b, rests, turn.emitAnew,
                 [&] { return answerWith(turn, search); });
}

Step GroupBounds::step(const Turn &turn) const {
  ArrayBuilder &b = turn.site.b;
  SearchOp search = turn.site.front();
  auto withState = [&](function_ref<Values(const Turn &, Values &)> run) {
    Values state(turn.state), results = run(turn, state);
    results.append(state);
    return results;
  };

  Scalar m(b, search.getRows()), n(b, search.getColumns());
  Scalar d(b, b.extent(search.getQueries(), 1));
  auto bounded = [&]() -> Values {
    if (turn.site.forGpu || search.getMetric() == Metric::Cosine)
      return withState(searchGroups);
    Value isNarrow = select((d > 0) & (d <= kMostBoxedCoordinates), 1, 0);
    auto build = [&](size_t variant) {
      return withState(variant ? searchBoxes : searchGroups);
    };
    return buildChoice(b, "_bounds", {"groups", "boxes"}, isNarrow, build)
        .getResults();
  };
  auto anew = [&] {
    return withState(
        [](const Turn &turn, Values &) { return turn.emitAnew(); });
  };
  Values all =
      buildIf(b, (n > 0) & (max(m, n) <= kMostNumbered), bounded, anew);
  ArrayRef<Value> state = ArrayRef(all).take_back(turn.state.size());
  return {Values(ArrayRef(all).drop_back(state.size())), Values(state)};
}

const Strategy &trigon::getGroupBounds() {
  static const GroupBounds strategy;
  return strategy;
}
