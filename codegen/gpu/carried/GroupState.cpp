//===- GroupState.cpp - What a `group_bounds` handle holds ----------------===//

#include "trigon/codegen/gpu/carried/Carried.h"
#include "trigon/codegen/primitives/Primitives.h"

using namespace mlir;

namespace trigon::cuda {

GroupState::GroupState(KernelBuilder &b, Metric metric, const Source &queries,
                       const Val &columns)
    : GroupShape(columns, queries.rows.extents[1], kWarpSize), b(b),
      queryRows(queries), columns(columns), dimensions(queries.rows.extents[1]),
      packing(PackedType::get(b.f32.getContext(), Encoding::Int8, metric)),
      bound(metric, dimensions), layout(b), queryFields(b, packing, queries) {
  Type real = getDistanceType(queries.rows.getElementType());
  Val rows = roundUp(queries.count, kBlockRows);
  fields = {{&GroupState::queryBytes, layout.add(b.i8, queryFields.getBytes())},
            {&GroupState::lastPoints, layout.add(real, columns * dimensions)},
            {&GroupState::lastTerms, layout.add(b.f32, columns)},
            {&GroupState::drifts, layout.add(b.f32, columns)},
            {&GroupState::members, layout.add(b.i32, panels * kWarpSize)},
            {&GroupState::groupDrifts, layout.add(b.f32, groups)},
            {&GroupState::nearest, layout.add(b.i32, rows)},
            {&GroupState::uppers, layout.add(b.f32, rows)},
            {&GroupState::lowers, layout.add(b.f32, rows * groups)}};
}

void GroupState::open(const Ptr &handle) {
  for (auto &[array, field] : fields)
    this->*array = field.in(handle);
  queries = queryFields.in(queryBytes);
}

/// The sum of the squares of `term`, by a whole warp.
static Val sumSquares(const Thread &thread, const Val &count,
                      function_ref<Val(Val)> term) {
  KernelBuilder &b = count.getBuilder();
  Var sum = b.var(0, b.f32);
  b.forRange(thread.lane, count, kWarpSize, [&](Val k) {
    Val value = term(k).to(b.f32);
    sum = fma(value, value, sum);
  });
  return thread.reduceWarp(sum, std::plus());
}

void GroupState::measureDrifts(const Framer &points,
                               const StandIns &standIns) const {
  launchWarps(b, "drift", columns, [&](const Thread &thread, Val column) {
    Ptr last = lastPoints + column * dimensions;
    Val squaredMove = sumSquares(thread, dimensions, [&](Val k) {
      Val now = points.read(column, k), move = now - last[k];
      last.store(k, now);
      return move;
    });
    b.ifThen(thread.lane == 0, [&] {
      Val term = bound.getTerm(standIns.getSummary(column));
      drifts.store(column,
                   bound.getDrift(squaredMove, lastTerms[column], term));
      lastTerms.store(column, term);
    });
  });
}

/// Sorts the points by their nearest of a few of them.
void GroupState::groupPoints() const {
  std::unique_ptr<Executor> executor = createGpuExecutor(b);
  Array labels = executor->temporary(b.i64, columns);
  launchWarps(b, "label", columns, [&](const Thread &thread, Val column) {
    Ptr point = lastPoints + column * dimensions;
    Var least = b.var(kUnbounded, b.f32), label = b.var(0);
    b.forRange(0, groups, [&](Val group) {
      Ptr seed = lastPoints + group * columns / groups * dimensions;
      Val square = sumSquares(thread, dimensions, [&](Val k) {
        Val own = point[k];
        return own - seed[k];
      });
      label = select(square < least, group, label);
      least = min(square, least);
    });
    labels.data.store(column, label, thread.lane == 0);
  });
  Grouping grouping = sortByLabel(*executor, labels, groups);
  launchEach(b, "members", panels * kWarpSize, [&](Val place) {
    members.store(place, grouping.getRow(min(place, columns - 1)).to(b.i32));
  });
}

StandIns GroupState::movePoints(const Source &points,
                                const Val &isFirst) const {
  ProductBound frame(b, packing.getMetric(), dimensions);
  b.ifThen(isFirst, [&] {
    Framer framer(b, frame, queryRows);
    framer.findCentre(queries.centre);
    framer.write(queries, Side::Gathered);
  });
  Fields pointFields(b, packing, points);
  StandIns standIns = pointFields.in(allocate(b, b.i8, pointFields.getBytes()));
  standIns.centre = queries.centre;
  Framer framer(b, frame, points);
  framer.write(standIns, Side::Gathered);
  measureDrifts(framer, standIns);
  b.ifThen(isFirst, [&] { groupPoints(); });

  launchWarps(b, "group_drift", groups, [&](const Thread &thread, Val group) {
    Val size = groupPanels * kWarpSize, first = group * size;
    Var largest = b.var(0, b.f32);
    b.forRange(
        first + thread.lane, min(first + size, columns), kWarpSize,
        [&](Val place) { largest = max(drifts[members[place]], largest); });
    Val drift =
        thread.reduceWarp(largest, [](Val x, Val y) { return max(x, y); });
    groupDrifts.store(group, drift, thread.lane == 0);
  });
  return standIns;
}

void emitStartBounds(KernelBuilder &b, StartBoundsOp op) {
  Array queries = b.array(op.getQueries());
  GroupState state(b, op.getType().getMetric(), {queries, queries.extents[0]},
                   b.wrap(op.getColumns()));
  Value handle = b.create<AllocOp>(op.getType(), state.layout.getBytes().get());
  op.replaceAllUsesWith(handle);
}

} // namespace trigon::cuda
