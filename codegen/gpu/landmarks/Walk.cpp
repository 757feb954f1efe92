//===- Walk.cpp - The two-level filter ------------------------------------===//
//
//   for each group of points, the most promising first:
//     skip it if its landmark is too far from that of the warp's queries
//     for each tile of 32 members, from the outermost:
//       stop once the members are too short for every query
//       drop pairs by their edges, then by their angles
//       if the rows are wide and many pairs are left, drop them by a product
//       score the rest, and tighten the limits
//
// All control flow up to the pairs is the same across the warp. A lane keeps
// its surviving pairs as bits and scores its own, so it never waits through the
// pairs of the others.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/gpu/landmarks/Landmarks.h"
#include "trigon/codegen/gpu/landmarks/ProductTile.h"
#include "trigon/codegen/gpu/landmarks/Ranking.h"
#include "trigon/codegen/gpu/landmarks/Sink.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// A tile's product costs about as much as this many turns of the formula, once
/// the rows are long enough to hide its test.
constexpr int64_t kProductTurns = 6, kProductDepth = 16;

/// A group of points, as one query sees it.
struct Visit {
  Val group;
  Place query;
  /// That of the query and of any member together; null without proxies.
  Val errors;
};

/// Up to 32 members, one in each lane.
struct MemberTile {
  Val first, count;
  Member own;
};

/// One warp's way through the points.
class Walk {
public:
  Walk(Scene &scene, Sink &sink, const Ranking *ranking, const Crew &crew);

  void run();

private:
  Val getRadius(const Val &limit, const Val &errors, const Val &start) const;
  void tighten();

  Val findWeakest(const Val &limit) const;
  void compareLimits();
  /// Takes a group from each lane that offers one.
  void visitGroups(const Val &group, const Val &isOffered, const Val &isRanked);

  void visit(const Val &group);
  void visitTile(const Visit &visit, const MemberTile &tile, const Val &radius,
                 const Val &isWanted);

  Val excludes(Direction side, const Visit &visit, const Place &point,
               const Val &radius) const;
  void drain(const MemberTile &tile, const Val &members,
             function_ref<Evaluator::Results(const RowId &point)> score);

  Scene &scene;
  KernelBuilder &b;
  const LandmarkBound &bound;
  const Window &window;
  Sink &sink;
  /// Null unless the search is a selection.
  const Ranking *ranking;
  const Crew &crew;
  const Thread &thread;

  /// Whether one test can drop a group for all of the warp's queries.
  bool hasFirstLevel;
  Members staged;
  Val queryError, ranked, startingRadius;
  /// The greatest length and the greatest error of the warp's queries.
  Val spread, worstError;
  /// This query's limit, and the loosest of the warp's. The latter is a radius,
  /// unless the errors of proxies give each group its own.
  Var reach, weakest;
  Var visited, scored;
};

} // namespace

static Val add(const Val &error, const Val &other) {
  return error.isNull() ? error : error + other;
}

/// The highest value of the live lanes, or NaN if one has that.
static Val findHighest(const Crew &crew, const Val &value) {
  if (value.isNull())
    return value;
  return crew.thread.reduceWarp(
      select(crew.isLive, value, -kInfinity),
      [](Val lhs, Val rhs) { return combine(Combiner::Max, lhs, rhs); });
}

Walk::Walk(Scene &scene, Sink &sink, const Ranking *ranking, const Crew &crew)
    : scene(scene), b(scene.b), bound(scene.bound), window(scene.window),
      sink(sink), ranking(ranking), crew(crew), thread(crew.thread),
      hasFirstLevel(!window.isPerPair && bound.space != Space::InnerProduct),
      staged{thread.shared(b.f32, kWarpSize * kQuad)},
      queryError(scene.getError(crew.query)),
      spread(findHighest(crew, scene.getLength(crew.query))),
      worstError(findHighest(crew, queryError)),
      reach(b.var(kUncovered, scene.op.getDistance().getType())),
      weakest(b.var(0, queryError.isNull() ? b.f32 : reach.get().getType())),
      visited(b.var(0, b.i32)), scored(b.var(0, b.i32)) {
  if (ranking) {
    ranked = ranking->getGroup(crew);
    startingRadius = ranking->getStartingRadius(crew);
  }
}

/// The tighter of the radius of `limit` and of `start`, which may be null.
Val Walk::getRadius(const Val &limit, const Val &errors,
                    const Val &start) const {
  Val radius = bound.getRadius(window.direction, limit, errors);
  if (start.isNull())
    return radius;
  if (window.direction == Direction::Smallest)
    return combine(Combiner::Min, radius, start);
  return -combine(Combiner::Min, -radius, -start);
}

void Walk::tighten() {
  if (!window.isPerPair)
    reach = scene.getLimits(crew.query.number, sink.getLimit()).reach;
}

//===----------------------------------------------------------------------===//
// The first level: groups against groups
//===----------------------------------------------------------------------===//

Val Walk::findWeakest(const Val &limit) const {
  if (window.direction == Direction::Smallest)
    return findHighest(crew, limit);
  return -findHighest(crew, -limit);
}

void Walk::compareLimits() {
  if (hasFirstLevel)
    weakest = findWeakest(
        queryError.isNull() ? getRadius(reach, {}, startingRadius) : reach);
}

void Walk::visitGroups(const Val &group, const Val &isOffered,
                       const Val &isRanked) {
  Extent extent = scene.groups.getExtent(group);
  Val between =
      hasFirstLevel ? scene.locateLandmark(crew.home, group).length : Val();
  Val errors = add(worstError, scene.groups.getError(group));
  Var waiting = b.var(thread.ballot(isOffered & (extent.begin < extent.end)));
  auto isAnyLeft = [&] {
    if (hasFirstLevel) {
      Val radius = errors.isNull() ? weakest : getRadius(weakest, errors, {});
      Band band = bound.getBand(window.direction, between, spread, radius);
      Val dropped = thread.ballot(band.excludes(extent.least, extent.most));
      waiting = ~dropped & waiting;
    }
    return waiting != 0;
  };
  b.whileLoop(isAnyLeft, [&] {
    Val next = thread.shuffle(group, countTrailingZeros(waiting));
    waiting = waiting & (waiting - 1);
    if (!ranking)
      return visit(next);
    b.ifThen(isRanked | !thread.anyLane(ranked == next), [&] {
      visit(next);
      sink.shareLimit(crew);
      tighten();
      compareLimits();
    });
  });
}

void Walk::run() {
  sink.start(crew);
  tighten();
  compareLimits();
  // A selection has a round for the ranked groups ahead of the others.
  Val lane = thread.lane.to(b.i32), count = scene.groups.count.to(b.i32);
  Val stride = crew.parts * kWarpSize, own = crew.part * kWarpSize;
  b.forRange(ranking ? own - stride : own, count, stride, [&](Val first) {
    Val group = first + lane, isOffered = group < count, isRanked = first < 0;
    if (ranking) {
      Val isOwn = lane % crew.parts == crew.part;
      isOffered = select(isRanked, isOwn & (ranked >= 0), isOffered);
      group = select(isRanked, ranked, group);
    }
    visitGroups(select(isOffered, group, 0), isOffered, isRanked);
  });
  sink.finish(crew);

  Val allVisited = thread.reduceWarp(visited.get().toIndex(), std::plus());
  Val allScored = thread.reduceWarp(scored.get().toIndex(), std::plus());
  b.ifThen(thread.lane == 0, [&] {
    scene.scorer.recordVisited(allVisited);
    scene.scorer.recordScored(allScored);
  });
}

//===----------------------------------------------------------------------===//
// The second level: queries against members
//===----------------------------------------------------------------------===//

void Walk::visit(const Val &group) {
  Visit visit{group, scene.locateQuery(crew.query, group),
              add(queryError, scene.groups.getError(group))};
  Extent extent = scene.groups.getExtent(group);
  Val lane = thread.lane.to(b.i32);
  Var end = b.var(extent.end), most = b.var(extent.most);
  Var radius = b.var(0, b.f32);
  auto getBand = [&] {
    return bound.getBand(window.direction, visit.query, radius);
  };
  auto isAnyInterested = [&] {
    radius = getRadius(reach, visit.errors, startingRadius);
    Val least = select(isNaN(most), most, extent.least);
    Val isInterested = !getBand().excludes(least, most);
    Val isAny = thread.anyLane(isInterested & crew.isLive);
    return isAny & (end > extent.begin);
  };
  b.whileLoop(isAnyInterested, [&] {
    Val first = max(end - kWarpSize, extent.begin), count = end - first;
    Val quad = scene.groups.members.loadQuad(first + min(lane, count - 1));
    MemberTile tile{first, count, Member::fromQuad(quad)};
    Val inner = thread.shuffle(tile.own.place.length, 0);
    Val outer = thread.shuffle(tile.own.place.length, kWarpSize - 1);
    Val least = select(isNaN(outer), outer, inner);
    Val isWanted = !getBand().excludes(least, outer) & crew.isLive;
    b.ifThen(thread.anyLane(isWanted), [&] {
      thread.syncWarp();
      staged.storeQuad(lane, quad);
      thread.syncWarp();
      visitTile(visit, tile, radius, isWanted);
    });
    end = first;
    most = inner;
  });
}

Val Walk::excludes(Direction side, const Visit &visit, const Place &point,
                   const Val &radius) const {
  Val byEdge = bound.getBand(side, visit.query, radius)
                   .excludes(point.length, point.length);
  if (!scene.type.has(Refinement::Angular))
    return byEdge;
  return byEdge | bound.excludesByAngle(side, visit.query, point, radius);
}

void Walk::visitTile(const Visit &visit, const MemberTile &tile,
                     const Val &radius, const Val &isWanted) {
  Val row = crew.query.number;
  Var survivors = b.var(0, b.i32), certain = b.var(0, b.i32);
  auto test = [&](Val position) {
    Member member = staged[position];
    Window::Limits limits;
    if (window.isPerPair || window.isTwoSided)
      limits = scene.getLimits(row, sink.getLimit(), member.column);
    Val own =
        window.isPerPair ? getRadius(limits.reach, visit.errors, {}) : radius;
    Val survives = !excludes(window.direction, visit, member.place, own);
    if (window.isTwoSided) {
      Direction side = getOpposite(window.direction);
      Val sure = bound.getRadius(side, limits.sure, visit.errors);
      Val isTrue = excludes(side, visit, member.place, sure) & survives;
      certain = (isTrue.to(b.i32) << position) | certain;
      survives = survives ^ isTrue;
    } else if (!window.isStored && hasIndependentMask(scene.op)) {
      Val unused = b.typed(0, reach.get().getType());
      survives = b.ifValue(
          survives, [&] { return scene.score(row, member.column, unused)[1]; },
          [] { return Val(0); });
    }
    survivors = (survives.to(b.i32) << position) | survivors;
    visited += 1;
  };
  b.forRange(crew.rank, select(isWanted, tile.count, 0), crew.teamSize, test);

  if (window.isTwoSided)
    drain(tile, certain, [&](const RowId &) -> Evaluator::Results {
      return {b.typed(1, b.i1), b.typed(1, b.i1)};
    });

  if (scene.type.has(Refinement::Product) && !window.isPerPair) {
    Val isBusy = popCount(survivors) > kProductTurns;
    Val pays = thread.anyLane(isBusy & (abs(radius) < kInfinity));
    b.ifThen(pays & (scene.queries.getDepth() >= kProductDepth), [&] {
      Val position = tile.first + min(thread.lane.to(b.i32), tile.count - 1);
      TileLane own{crew.query,
                   radius,
                   {position, tile.own.column},
                   tile.own.place.length};
      survivors = boundByProduct(scene, thread, visit.group, own) & survivors;
    });
  }

  scored += popCount(survivors);
  drain(tile, survivors, [&](const RowId &point) {
    Evaluator::Results results =
        scene.score(row, point.number, scene.measure(crew.query, point));
    if (window.isStored)
      results[1] = b.typed(1, b.i1);
    return results;
  });
  if (ranking)
    tighten();
}

/// Hands the sink the score of each member whose bit is set, one for each lane
/// at a time.
void Walk::drain(const MemberTile &tile, const Val &members,
                 function_ref<Evaluator::Results(const RowId &)> score) {
  Operation *yield = scene.op.getScore().front().getTerminator();
  Var rest = b.var(members);
  b.whileLoop([&] { return thread.anyLane(rest != 0); },
              [&] {
                Val bits = rest;
                rest = bits & (bits - 1);
                Val lane = countTrailingZeros(bits) & (kWarpSize - 1);
                RowId point{tile.first + lane,
                            thread.shuffle(tile.own.column, lane)};
                Var value = b.var(0, yield->getOperand(0).getType());
                Var isKept = b.var(0, b.i1);
                b.ifThen(bits != 0, [&] {
                  Evaluator::Results results = score(point);
                  value = results[0];
                  isKept = results[1];
                });
                sink.take(crew, isKept, {value, point.number});
              });
}

void emitLandmarkSearch(KernelBuilder &b, SearchOp op) {
  Scene scene(b, op);
  Roster roster(b, op.getBound<LandmarksOp>(), Sink::getMostParts(b, op));
  std::unique_ptr<Sink> sink = Sink::create(b, op, roster.getParts());
  std::optional<Ranking> ranking;
  Val warps = roster.getWarps();
  if (isSelection(op.getConsumer())) {
    ranking.emplace(scene, roster);
    warps = select(b.array(op.getOuts()[0]).extents.back() == 0, 0, warps);
  }
  launch(b, {"walk", warps, scene.getBlockShape()}, [&](const Thread &thread) {
    roster.assign(thread, [&](const Crew &crew) {
      Walk(scene, *sink, ranking ? &*ranking : nullptr, crew).run();
    });
  });
  sink->joinParts();
}

} // namespace trigon::cuda
