//===- Shortlists.cpp - The nearest points of queries that move -----------===//
//
// Each query's last position is its landmark: the "ghost" of Ding, Ning, Guan
// and Shen (PLDI 2017). It keeps a few more of its nearest points than were
// asked for, and a *floor* under its distance to all the others.
//
//   floor -= how far the query has moved, and the point that has moved most
//   rank the listed points by the exact formula
//   if the k-th of them is not under the floor, the list is stale
//   search anew for the queries whose lists are stale
//
// A new list has *room* between its k-th point and its floor. While the queries
// would use that up in a few turns the usual variants answer, and only a sample
// is listed, to measure it.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/carried/Movement.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// A list is longer than k by this many, or by half.
constexpr int64_t kLeastSpare = 5;
/// Ranking a list takes the square of its length.
constexpr int64_t kMostResults = 16;
/// Lists pay if their room is this many of the mean step, and while at most one
/// in so many goes stale in a turn.
constexpr double kLeastStepsOfRoom = 6;
constexpr int64_t kQueriesPerStale = 3;
constexpr int64_t kQueriesPerSample = 128;

namespace {
/// The state. The lists are `[length, m]`, so that a vector or a warp takes
/// neighbouring queries.
enum Slot : uint8_t {
  kLastQueries,
  kLastPoints,
  kHasLists,
  kLists,
  kFloors,
  kRoom,
  kPatience
};

/// What the old lists give: the floors after this turn's movement, the listed
/// distances, and the places in each list of its k best.
struct Ranking {
  Value floors, distances, places;
};

class ShortlistTurn {
public:
  explicit ShortlistTurn(const Turn &turn)
      : turn(turn), b(turn.site.b), search(turn.site.front()), gauge(b, search),
        m(b, search.getRows()), k(b, b.extent(search.getOuts().front(), 1)),
        length(k + max(k / 2, kLeastSpare)), f64(b.getF64Type()),
        i64(b.getI64Type()) {}

  Step emit();

private:
  Scalar read(Value array, ValueRange at) { return {b, b.read(array, at)}; }
  Value absent(Type type) { return AbsentOp::create(b, type); }
  Value emptyLists(Type element) {
    auto type = cast<ShapedType>(turn.state[kLists].getType());
    return b.emptyOfType(type.clone(element), {length, m});
  }
  Value emptyFloors() {
    return b.emptyOfType(turn.state[kFloors].getType(), {m});
  }

  Value measureSteps();
  Ranking rankLists(Value steps);
  Value findStale(const Ranking &ranking);
  SearchOp listAnew(Value rows);
  Scalar measureRoom(SearchOp fresh);
  Values merge(const Ranking &ranking, Value isRanked, Value stale,
               SearchOp fresh);

  const Turn &turn;
  ArrayBuilder &b;
  SearchOp search;
  Gauge gauge;
  Scalar m, k, length;
  Type f64, i64;
};
} // namespace

/// For each query, the most that its distances have changed in this turn.
Value ShortlistTurn::measureSteps() {
  Scalar ofPoints(b, b.real(f64, 0));
  if (turn.motion.points)
    ofPoints = gauge.measureWorstDrift(
        search.getPoints(), turn.state[kLastPoints], search.getColumns());
  return b.map(emptyFloors(), [&](ValueRange at) -> Value {
    return ofPoints + gauge.measureDrift(search.getQueries(),
                                         turn.state[kLastQueries], at[0]);
  });
}

Ranking ShortlistTurn::rankLists(Value steps) {
  Value lists = turn.state[kLists];
  Value floors = b.map(emptyFloors(), [&](ValueRange at) -> Value {
    // Rounded down, so that the errors of many turns cannot add up.
    return read(turn.state[kFloors], at) * (1 - 0x1p-51) - read(steps, at);
  });

  // Padding and NaN count as infinite, which is under no floor.
  Type real = search.getDistance().getType();
  Value distances = b.map(emptyLists(real), [&](ValueRange at) -> Value {
    Scalar column = read(lists, at).to(b.getIndexType());
    Scalar distance(b, gauge.score(at[1], max(column, 0)));
    return select((column >= 0) & (distance == distance), distance,
                  std::numeric_limits<double>::infinity());
  });

  Type i32 = b.getI32Type();
  Value zero = b.constant(b.getZeroAttr(i32));
  Value ranks = b.map(emptyLists(i32), [&](ValueRange at) -> Value {
    Scalar distance = read(distances, at), column = read(lists, at);
    return accumulate(b, b.index(0), length, zero, [&](Scalar j, Scalar rank) {
      Scalar rival = read(distances, {j, at[1]});
      Scalar rivalColumn = read(lists, {j, at[1]});
      Scalar winsTie = (rivalColumn < column) |
                       ((rivalColumn == column) & (j < Scalar(b, at[0])));
      return rank +
             ((rival < distance) | ((rival == distance) & winsTie)).to(i32);
    });
  });
  Value places = b.map(b.empty({m, k}, i32), [&](ValueRange at) -> Value {
    Scalar wanted = Scalar(b, at[1]).to(i32);
    return accumulate(b, b.index(0), length, zero, [&](Scalar j, Scalar place) {
      return select(read(ranks, {j, at[0]}) == wanted, j.to(i32), place);
    });
  });
  return {floors, distances, places};
}

Value ShortlistTurn::findStale(const Ranking &ranking) {
  return b.map(b.empty({m}, b.getI1Type()), [&](ValueRange at) -> Value {
    Scalar last = read(ranking.places, {at[0], k - 1}).to(b.getIndexType());
    Scalar worst = gauge.atMost(read(ranking.distances, {last, at[0]}));
    return !(worst < read(ranking.floors, at));
  });
}

/// Searches for the lists of the given rows of the queries.
SearchOp ShortlistTurn::listAnew(Value rows) {
  auto getRow = [&](Value at) { return read(rows, at).to(b.getIndexType()); };
  Value count = b.extent(rows, 0);
  ShapedType type = search.getQueries().getType();
  Value init =
      b.emptyOfType(type.clone({ShapedType::kDynamic, type.getDimSize(1)}),
                    {count, b.extent(search.getQueries(), 1)});
  Value queries = b.map(init, [&](ValueRange at) {
    return b.read(search.getQueries(), {getRow(at[0]), at[1]});
  });
  Values outs{b.empty({count, length}, search.getDistance().getType()),
              b.empty({count, length}, i64)};
  return searchLike(
      b, search, Consumer::Smallest, queries, count, outs, [&](ValueRange at) {
        Values score =
            inlineRegion(b, search.getScore(), {getRow(at[0]), at[1], at[2]});
        return Score{score[0], score[1]};
      });
}

Scalar ShortlistTurn::measureRoom(SearchOp fresh) {
  Value distances = fresh.getResult(0);
  Scalar total = reduce(b, Consumer::Sum, fresh.getRows(), [&](Value row) {
    Scalar floor = gauge.atLeast(read(distances, {row, length - 1}));
    Scalar room = floor - gauge.atMost(read(distances, {row, max(k - 1, 0)}));
    return Score{room, room > 0};
  });
  return total / Scalar(b, fresh.getRows()).to(f64);
}

/// The site's results, and then the lists and the floors. Unless the old lists
/// are ranked, every query is stale.
Values ShortlistTurn::merge(const Ranking &ranking, Value isRanked, Value stale,
                            SearchOp fresh) {
  Scalar count(b, fresh.getRows());
  Value slots = sumPrefixes(b, m, [&](Value row) { return read(stale, row); });
  auto either = [&](Value row, function_ref<Value(Value slot)> renewed,
                    function_ref<Value()> kept) {
    auto renew = [&] {
      return renewed(min(read(slots, row).to(b.getIndexType()), count - 1));
    };
    auto pick = [&] {
      Scalar old(b, kept());
      return buildIf(
          b, count == 0, [&] { return Values{old}; },
          [&] {
            Scalar isStale = read(stale, row);
            return Values{select(isStale, {b, renew()}, old)};
          });
    };
    return buildIf(b, isRanked, pick, [&] { return Values{renew()}; }).front();
  };

  Values results = turn.emitWith([&](SearchOp copy) {
    Values answers, listed{ranking.distances, turn.state[kLists]};
    for (unsigned number : {0, 1})
      answers.push_back(b.map(copy.getOuts()[number], [&](ValueRange at) {
        auto renewed = [&](Value slot) {
          return b.read(fresh.getResult(number), {slot, at[1]});
        };
        return either(at[0], renewed, [&] {
          Scalar place = read(ranking.places, at).to(b.getIndexType());
          return b.read(listed[number], {place, at[0]});
        });
      }));
    return answers;
  });
  results.push_back(b.map(emptyLists(i64), [&](ValueRange at) {
    return either(
        at[1],
        [&](Value slot) { return b.read(fresh.getResult(1), {slot, at[0]}); },
        [&] { return b.read(turn.state[kLists], at); });
  }));
  results.push_back(b.map(emptyFloors(), [&](ValueRange at) {
    auto renewed = [&](Value slot) -> Value {
      return gauge.atLeast(read(fresh.getResult(0), {slot, length - 1}));
    };
    return either(at[0], renewed, [&] { return b.read(ranking.floors, at); });
  }));
  return results;
}

Step ShortlistTurn::emit() {
  Patience patience(turn, kPatience);
  Scalar n(b, search.getColumns()), isWarm(b, turn.isWarm);
  Type listsType = turn.state[kLists].getType();
  Type floorsType = turn.state[kFloors].getType();

  Values movement = buildIf(
      b, isWarm & patience.isRested() & (min(min(m, n), k) > 0),
      [&]() -> Values {
        Value steps = measureSteps();
        Scalar total = reduce(b, Consumer::Sum, m, [&](Value row) {
          Scalar step = read(steps, row);
          return Score{step, step == step};
        });
        Scalar room(b, turn.state[kRoom]);
        return {steps, total * kLeastStepsOfRoom < room * m.to(f64)};
      },
      [&]() -> Values {
        return {absent(floorsType), b.constant(b.getBoolAttr(false))};
      });
  Scalar lists(b, movement[1]);
  Scalar isRanked = lists & Scalar(b, turn.state[kHasLists]);

  Values checked;
  checked = buildIf(
      b, isRanked,
      [&] {
        Ranking ranking = rankLists(movement[0]);
        return checked = {findStale(ranking), ranking.floors, ranking.distances,
                          ranking.places};
      },
      [&] {
        Values unranked{
            b.map(b.empty({m}, b.getI1Type()), [&](ValueRange at) -> Value {
              return lists |
                     ((Scalar(b, at[0]) & (kQueriesPerSample - 1)) == 0);
            })};
        for (Value array : llvm::drop_begin(checked))
          unranked.push_back(absent(array.getType()));
        return unranked;
      });
  SearchOp fresh = listAnew(findTrue(b, checked[0]));
  Scalar stale(b, fresh.getRows());
  Value room = buildIf(
      b, isRanked, [&] { return Values{turn.state[kRoom]}; },
      [&] { return Values{measureRoom(fresh)}; })[0];

  Values results = buildEitherWay(
      b, lists,
      [&] {
        return merge({checked[1], checked[2], checked[3]}, isRanked, checked[0],
                     fresh);
      },
      [&] {
        Values anew = turn.emitAnew();
        anew.append({absent(listsType), absent(floorsType)});
        return anew;
      });
  // The pairs of a sample are counted by two searches.
  CountPairsOp::create(b, (select(lists, m, 0) - stale) * n,
                       select(isRanked, m * length, 0));

  Value floors = results.pop_back_val(), listed = results.pop_back_val();
  Values state{
      search.getQueries(), search.getPoints(), lists, listed, floors, room};
  Scalar isFresh = stale * kQueriesPerStale <= m;
  state.append(patience.judge(isRanked & isFresh, isRanked & !isFresh));
  return {results, state};
}

namespace {
struct Shortlists : Strategy {
  bool isMeantFor(SearchOp search, Motion motion) const final {
    return isSelection(search.getConsumer());
  }

  std::string explainDeclined(SearchOp search, Motion motion) const final {
    if (!search.selectsByDistance())
      return "the points are ranked by more than their distance";
    if (motion.score)
      return "the mask changes from turn to turn";
    Region &score = search.getScore();
    if (findDependents(score, search.getDistance())
            .contains(score.front().getTerminator()->getOperand(1)))
      return "the mask depends on the distance";
    return Gauge::explainMissing(search);
  }

  StringRef describe() const final {
    return "each query's last position, and a short list of the points near it";
  }

  SmallVector<Type> getStateTypes(SearchOp search, Motion) const final {
    constexpr int64_t kAny = ShapedType::kDynamic;
    Builder b(search);
    SmallVector<Type> types{search.getQueries().getType(),
                            search.getPoints().getType(),
                            b.getI1Type(),
                            RankedTensorType::get({kAny, kAny}, b.getI64Type()),
                            RankedTensorType::get(kAny, b.getF64Type()),
                            b.getF64Type()};
    types.append(Patience::kSlots, b.getIndexType());
    return types;
  }

  Value canPay(const SearchSite &site, Motion) const final {
    ArrayBuilder &b = site.b;
    Value k = b.extent(site.front().getOuts().front(), 1);
    Scalar isShort = Scalar(b, HintOp::create(b, b.getIndexType(), k,
                                              b.index(1))) <= kMostResults;
    return isShort & isWorthListing(site);
  }

  Step step(const Turn &turn) const final { return ShortlistTurn(turn).emit(); }
};
} // namespace

const Strategy &trigon::getShortlists() {
  static const Shortlists kStrategy;
  return kStrategy;
}
