//===- NeighborLists.cpp - The close pairs of rows that move --------------===//
//
// Verlet's lists (1967). They hold the pairs within the limit plus a *skin*, at
// the positions of one turn, the *anchors*. A pair that is not listed cannot
// come within the limit until the query and the point that have moved most have
// used up the skin between them. Until then only listed pairs are scored.
//
// A thicker skin s lasts longer but lists more. At a speed v and a limit r, a
// turn costs (1 + s / r)^d (1 + c v / s) looks at the close pairs, if building
// a list costs c looks at it. That is least near s = sqrt(c v r / d).
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/carried/Movement.h"
#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// c; the cost of a fresh search, in looks at the close pairs; and the greatest
/// d that real data is taken to fill.
constexpr double kBuildingCost = 8, kSearchCost = 2, kMostDimensions = 6;
/// The thinnest skin, as a share of the limit.
constexpr double kThinnest = 1.0 / 32;
/// Lists that last fewer turns have not paid for their building.
constexpr int64_t kLeastTurns = 8;
/// The budget, in pairs of 12 bytes.
constexpr int64_t kPairsPerQuery = 128, kSparePairs = 1 << 18;

namespace {
/// The state. Query i has the pairs from `kOffsets[i]` up to `kOffsets[i + 1]`,
/// by rising column. No pair that is left out was nearer than `kCovered`.
enum Slot : uint8_t {
  kQueryAnchors,
  kPointAnchors,
  kAge,
  kHasLists,
  kOffsets,
  kRows,
  kColumns,
  kCovered,
  kPatience
};

struct Lists {
  Value offsets, rows, columns;
};

struct Skin {
  Scalar thickness, pays;
};

class NeighborTurn {
public:
  explicit NeighborTurn(const Turn &turn)
      : turn(turn), b(turn.site.b), search(turn.site.front()), gauge(b, search),
        m(b, search.getRows()), n(b, search.getColumns()), f64(b.getF64Type()),
        i64(b.getI64Type()) {}

  Step emit();

private:
  Scalar read(Value array, ValueRange at) { return {b, b.read(array, at)}; }
  Scalar readIndex(Value array, ValueRange at) {
    return read(array, at).to(b.getIndexType());
  }

  Scalar findRadius();
  Scalar measureDrift();
  Skin chooseSkin(Scalar radius, Scalar speed);
  Values build(Value limit);
  Values scoreListed(SearchOp model, const Lists &lists, Value pair);
  Values answer(SearchOp model, const Lists &lists);

  const Turn &turn;
  ArrayBuilder &b;
  SearchOp search;
  Gauge gauge;
  Scalar m, n;
  Type f64, i64;
};
} // namespace

/// A length beyond which the site keeps no pair.
Scalar NeighborTurn::findRadius() {
  Scalar radius(b, b.real(f64, 0));
  for (SearchOp each : turn.site.searches) {
    Value limit = each.getLimit();
    if (!limit)
      limit = reduce(b, Consumer::Max, m, [&](Value row) {
        Region &window = each.getBound<WindowOp>().getBody();
        Scalar reach(b, inlineRegion(b, window, {row, b.index(0)}).front());
        return Score{reach.to(f64), nullptr};
      });
    radius = radius.apply<arith::MaximumFOp>(Value(radius),
                                             Value(gauge.atMost(limit)));
  }
  return radius;
}

/// The most that any distance has changed since the anchors.
Scalar NeighborTurn::measureDrift() {
  Value queries = search.getQueries(), anchors = turn.state[kQueryAnchors];
  Value flow = turn.motion.queries && turn.motion.points
                   ? gauge.measureFlow(queries, anchors, m)
                   : nullptr;
  Scalar drift(b, b.real(f64, 0));
  if (turn.motion.queries)
    drift = gauge.measureWorstDrift(queries, anchors, m, flow);
  if (turn.motion.points)
    drift = drift + gauge.measureWorstDrift(search.getPoints(),
                                            turn.state[kPointAnchors], n, flow);
  return drift;
}

Skin NeighborTurn::chooseSkin(Scalar radius, Scalar speed) {
  Scalar d = Scalar(b, b.extent(search.getPoints(), 1)).to(f64);
  d = min(max(d, 1), kMostDimensions);
  Scalar best = sqrt(kBuildingCost * speed * radius / d);
  Scalar skin = max(radius * kThinnest, best), wider = 1 + skin / radius;
  Scalar growth = wider.apply<math::PowFOp>(Value(wider), Value(d));
  return {skin, growth * (1 + kBuildingCost * speed / skin) < kSearchCost};
}

/// The lists of the pairs within `limit`, and whether they fit the budget. If
/// not, they are left empty.
Values NeighborTurn::build(Value limit) {
  auto isNear = [&](ValueRange at) {
    return Scalar(b, at[2]) <= Scalar(b, limit);
  };
  Value column = b.empty({m, b.index(1)}, i64);
  SearchOp count =
      searchLike(b, search, Consumer::Count, search.getQueries(), m, column,
                 [&](ValueRange at) { return Score{at[2], isNear(at)}; });
  Value offsets = sumPrefixes(b, m, [&](Value row) {
    return read(count.getResult(0), {row, b.index(0)});
  });
  Scalar total = readIndex(offsets, {m});
  Scalar fits = total <= m * kPairsPerQuery + kSparePairs;
  Value starts = b.map(column, [&](ValueRange at) -> Value {
    return select(fits, read(offsets, at[0]), 0);
  });
  Value size = select(fits, total, 0);
  Values outs{b.emptyOfType(turn.state[kColumns].getType(), size),
              b.emptyOfType(turn.state[kRows].getType(), size)};
  SearchOp fill = searchLike(b, search, Consumer::Fill, search.getQueries(), m,
                             outs, [&](ValueRange at) {
                               Value row = Scalar(b, at[0]).to(b.getI32Type());
                               return Score{row, isNear(at) & fits};
                             });
  fill.getStartsMutable().assign(starts);
  for (SearchOp each : {count, fill})
    each.getLimitMutable().assign(limit);

  // The two share their preparation. Their results wait in an op meanwhile.
  auto waiting = YieldOp::create(
      b, ValueRange{offsets, fill.getResult(1), fill.getResult(0), fits});
  offerVariants(getOps({b, {count, fill}, turn.site.forGpu}), turn.site.forGpu);
  Values results(waiting.getOperands());
  waiting.erase();
  return results;
}

/// The value that `model` gives a listed pair, and whether it keeps it.
Values NeighborTurn::scoreListed(SearchOp model, const Lists &lists,
                                 Value pair) {
  Value row = readIndex(lists.rows, pair);
  Value column = readIndex(lists.columns, pair);
  return inlineRegion(b, model.getScore(),
                      {row, column, gauge.score(row, column)});
}

Values NeighborTurn::answer(SearchOp model, const Lists &lists) {
  Value init = b.empty(b.extent(lists.rows, 0), b.getI1Type());
  Value kept = b.map(
      init, [&](ValueRange at) { return scoreListed(model, lists, at[0])[1]; });

  if (model.getConsumer() == Consumer::Fill) {
    Value pairs = findTrue(b, kept);
    Values results;
    for (Value out : model.getOuts())
      results.push_back(b.map(out, [&](ValueRange at) {
        Value pair = readIndex(pairs, at);
        return results.empty() ? b.read(lists.columns, pair)
                               : scoreListed(model, lists, pair)[0];
      }));
    return results;
  }

  // As in `useOnePart`, the first part stands for its whole row.
  Value zero = b.constant(b.getZeroAttr(i64));
  Value totals = b.map(b.empty({m}, i64), [&](ValueRange at) {
    Scalar begin = readIndex(lists.offsets, at[0]);
    Scalar end = readIndex(lists.offsets, {Scalar(b, at[0]) + 1});
    return b.fold(Combiner::Sum, end - begin, [&](Value step) -> Value {
      return read(kept, {begin + Scalar(b, step)}).to(i64);
    });
  });
  return {b.map(model.getOuts().front(), [&](ValueRange at) -> Value {
    return select(Scalar(b, at[1]) == 0, read(totals, at[0]), {b, zero});
  })};
}

Step NeighborTurn::emit() {
  Patience patience(turn, kPatience);
  Scalar radius = findRadius(), isWarm(b, turn.isWarm);
  Scalar canList = (min(m, n) > 0) & (m <= std::numeric_limits<int32_t>::max());
  Scalar drift(b, buildIf(
                      b, isWarm & canList & patience.isRested(),
                      [&] { return Values{measureDrift()}; },
                      [&] {
                        return Values{b.real(
                            f64, std::numeric_limits<double>::quiet_NaN())};
                      })[0]);
  Scalar age = Scalar(b, turn.state[kAge]) + 1, speed = drift / age.to(f64);
  Scalar hadLists = isWarm & Scalar(b, turn.state[kHasLists]);
  Scalar holds = hadLists & (radius + drift < Scalar(b, turn.state[kCovered]));

  Skin skin = chooseSkin(radius, speed);
  Scalar wasBrief = hadLists & !holds & (age < kLeastTurns);
  Scalar builds = (!holds) & (!wasBrief) & skin.pays;
  Value limit = gauge.toFormula(radius + skin.thickness);
  Values lists = buildEitherWay(
      b, builds, [&] { return build(limit); },
      [&]() -> Values {
        return {turn.state[kOffsets], turn.state[kRows], turn.state[kColumns],
                holds};
      });
  Scalar hasLists(b, lists.pop_back_val());

  Values results = buildEitherWay(
      b, hasLists,
      [&] {
        Values listed = turn.emitWith([&](SearchOp model) {
          return answer(model, {lists[0], lists[1], lists[2]});
        });
        CountPairsOp::create(b, select(holds, m * n, 0), b.extent(lists[1], 0));
        listed.append(lists);
        return listed;
      },
      [&] {
        Values anew = turn.emitAnew();
        for (Value array : lists)
          anew.push_back(AbsentOp::create(b, array.getType()));
        return anew;
      });

  Values state = buildIf(
      b, holds,
      [&]() -> Values {
        return {turn.state[kQueryAnchors], turn.state[kPointAnchors], age};
      },
      [&]() -> Values {
        return {search.getQueries(), search.getPoints(), b.index(0)};
      });
  state.push_back(hasLists);
  llvm::append_range(state, ArrayRef(results).take_back(lists.size()));
  results.pop_back_n(lists.size());
  state.push_back(
      select(holds, {b, turn.state[kCovered]}, gauge.atLeast(limit)));
  state.append(patience.judge(holds & (age >= kLeastTurns),
                              wasBrief | (builds & !hasLists)));
  return {results, state};
}

namespace {
struct NeighborLists : Strategy {
  bool isMeantFor(SearchOp search, Motion) const final {
    return search.getConsumer() == Consumer::Count ||
           search.getConsumer() == Consumer::Fill;
  }

  std::string explainDeclined(SearchOp search, Motion) const final {
    if (search.getConsumer() == Consumer::Fill)
      return "these pairs are counted apart from where they are listed";
    if (!search.getLimit() && hasThresholdPerPair(search))
      return "the limit differs from point to point";
    return Gauge::explainMissing(search);
  }

  StringRef describe() const final { return "neighbour lists with a skin"; }

  SmallVector<Type> getStateTypes(SearchOp search, Motion) const final {
    Builder b(search);
    auto listOf = [](Type element) {
      return RankedTensorType::get(ShapedType::kDynamic, element);
    };
    SmallVector<Type> types{search.getQueries().getType(),
                            search.getPoints().getType(),
                            b.getIndexType(),
                            b.getI1Type(),
                            listOf(b.getI64Type()),
                            listOf(b.getI32Type()),
                            listOf(b.getI64Type()),
                            b.getF64Type()};
    types.append(Patience::kSlots, b.getIndexType());
    return types;
  }

  Value canPay(const SearchSite &site, Motion) const final {
    return isWorthListing(site);
  }

  Step step(const Turn &turn) const final { return NeighborTurn(turn).emit(); }
};
} // namespace

const Strategy &trigon::getNeighborLists() {
  static const NeighborLists kStrategy;
  return kStrategy;
}
