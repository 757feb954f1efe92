//===- Ranking.cpp - Where each group of queries looks first --------------===//
//
// A warp finds the 32 most promising groups of points for one group of queries.
// After those a limit has little left to gain, so the others need no order, and
// no table with an entry for each pair of groups is kept.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/landmarks/Ranking.h"
#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/builder/Order.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace trigon::cuda {

/// Whether any k points, known only by their lengths, limit the selection.
static bool hasStartingRadius(Scene &scene) {
  SearchOp op = scene.op;
  Value keep = op.getScore().front().getTerminator()->getOperand(1);
  return op.selectsByDistance() && matchPattern(keep, m_One()) &&
         !op.getBound<WindowOp>() && !op.getBound<ProxiesOp>() &&
         scene.bound.space != Space::InnerProduct;
}

Ranking::Ranking(Scene &scene, const Roster &roster) : scene(scene) {
  KernelBuilder &b = scene.b;
  Val count = scene.groups.count;
  Val k = b.array(scene.op.getOuts()[0]).extents.back();
  groups = allocate(b, b.i32, {count, kWarpSize});
  if (hasStartingRadius(scene))
    spans = allocate(b, b.f32, count);
  auto rank = [&](const Thread &thread, Val home) {
    b.ifThen(roster.isInUse(home), [&] {
      Val group = rankGroups(thread, home);
      groups.store(home * kWarpSize + thread.lane, group);
      if (spans.isNull())
        return;
      Val span = findSpan(thread, home, group, k);
      spans.store(home, span, thread.lane == 0);
    });
  };
  launchWarps(b, "rank", count, rank, scene.getBlockShape());
}

/// Keeps a sorted list, with an entry in each lane.
Val Ranking::rankGroups(const Thread &thread, const Val &home) const {
  KernelBuilder &b = scene.b;
  Direction direction = scene.window.direction;
  Val count = scene.groups.count;
  Var listedKey = b.var(INT32_MAX, b.i32), listed = b.var(-1, b.i32);
  b.forRange(0, count, kWarpSize, [&](Val first) {
    Val own = first + thread.lane, group = min(own, count - 1);
    Extent extent = scene.groups.getExtent(group);
    Place place = scene.locateLandmark(home, group);
    Val promise = place.length;
    if (scene.bound.space == Space::InnerProduct)
      promise = fma(direction == Direction::Largest ? promise : -promise,
                    extent.most, place.product);
    Val key = getSortKey(direction, promise), exists = own < count;
    exists = exists & (extent.begin < extent.end);

    auto findEntering = [&] {
      Val worst = thread.shuffle(listedKey, kWarpSize - 1);
      return thread.ballot(key < worst);
    };
    Var waiting = b.var(thread.ballot(exists));
    b.whileLoop(
        [&] {
          waiting = findEntering() & waiting;
          return waiting != 0;
        },
        [&] {
          Val source = countTrailingZeros(waiting);
          Val entering = thread.shuffle(key, source);
          Val yields = entering < listedKey;
          Val gap = countTrailingZeros(thread.ballot(yields)).toIndex();
          auto insert = [&](Var &entry, const Val &inserted) {
            Val below = thread.shuffleUp(entry, 1);
            Val moved = select(thread.lane == gap, inserted, below);
            entry = select(yields, moved, entry);
          };
          insert(listedKey, entering);
          insert(listed, first.to(b.i32) + source);
          waiting = waiting & (waiting - 1);
        });
  });
  return listed;
}

/// Merges the members of the lanes' groups, from the innermost, by how far they
/// can be from the landmark `home`. Gives the k-th of those distances.
Val Ranking::findSpan(const Thread &thread, const Val &home, const Val &group,
                      const Val &k) const {
  KernelBuilder &b = scene.b;
  const LandmarkBound &bound = scene.bound;
  bool isSmallest = scene.window.direction == Direction::Smallest;
  Extent extent = scene.groups.getExtent(max(group, 0));
  Val between = scene.locateLandmark(home, max(group, 0)).length;
  // Lower is better in either direction.
  Val base = isSmallest ? bound.atMost(between) : -bound.atLeast(between);
  Var next = b.var(select(group < 0, extent.end, extent.begin));
  auto getHead = [&] {
    return b.ifValue(
        next < extent.end,
        [&] {
          return base + bound.atMost(scene.groups.members[next].place.length);
        },
        [] { return Val(kUncovered); });
  };
  Var head = b.var(getHead()), span = b.var(-kInfinity, b.f32);
  Var taken = b.var(0);
  b.whileLoop(
      [&] {
        Val isShort = taken < k;
        return isShort & !isNaN(span);
      },
      [&] {
        Val best = thread.reduceWarp(head, [](Val lhs, Val rhs) {
          return combine(Combiner::Min, lhs, rhs);
        });
        span = combine(Combiner::Max, span, best);
        Val isBest = head == best;
        taken += popCount(thread.ballot(isBest)).toIndex();
        b.ifThen(isBest, [&] {
          next += 1;
          head = getHead();
        });
      });
  return isSmallest ? span.get() : -span;
}

Val Ranking::getGroup(const Crew &crew) const {
  return groups[crew.home.toIndex() * kWarpSize + crew.thread.lane];
}

Val Ranking::getStartingRadius(const Crew &crew) const {
  if (spans.isNull())
    return {};
  Val span = spans[crew.home];
  return scene.bound.getRadiusAround(scene.window.direction, span,
                                     scene.getLength(crew.query));
}

} // namespace trigon::cuda
