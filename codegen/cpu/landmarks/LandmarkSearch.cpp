//===- LandmarkSearch.cpp - Skips groups, panels and pairs ----------------===//
//
// Queries come sorted by their own landmark. A *run* of those that share one
// visits the groups of points together, the most promising first. Each test is
// dearer than the one before, and sees only what that one left:
//
//   the run by a group      from the distance between their landmarks
//   a query by a group      from that and the query's own length, in vectors
//                           from its distance to the group's landmark
//   a query by a panel      from the range of the panel's lengths
//   a pair                  the edge and the angular bound, in vectors
//                           the product, on tiles of the queries that remain
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/ProductFilter.h"
#include "trigon/codegen/cpu/landmarks/GroupFormat.h"
#include "trigon/codegen/cpu/landmarks/Landmarks.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The rank of a group that needs no visit, or has had it.
constexpr double kDone = std::numeric_limits<double>::infinity();

namespace {
/// What a task keeps for each query about the group that it is visiting.
constexpr int64_t kLength = 0, kAlong = 1, kAcross = 2, kProduct = 3,
                  kProductError = 4, kLow = 5, kHigh = 6, kPlaceFields = 8;

/// The slots of the queries around one landmark.
struct Run {
  const Task &task;
  Val landmark, begin, end;
};

class LandmarkSearch {
public:
  LandmarkSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);
  void emit();

private:
  SinkOperands getSinkOperands(const Capabilities &cpu);
  BlockShape getBlockShape();
  Place locate(const Array &rows, const Val &row, const Val &group);
  Place getPlace(const Val &slot) const;
  Band getBand(const Val &slot) const;
  Val getRadius(const Task &task, const Val &slot, Direction side,
                const Val &limit) const;
  void setRadius(const Task &task, const Val &slot);
  void setBand(const Val &slot);
  Val excludesGroups(const Band &band, const Val &first, int64_t lanes) const;

  void rankGroups(const Run &run);
  Val pickGroup(const Run &run);
  Val enterGroup(const Run &run, const Val &group);
  Val testPairs(const Visit &visit, const Val &slot, const Val &firstPlace);
  void visitPanel(const Task &task, const Val &entered, const Val &firstPlace,
                  const Val &points, Var &isFirst);
  void searchRun(const Run &run);

  KernelBuilder &b;
  Search search;
  Window window;
  LandmarksOp op;
  LandmarkBound bound;
  Array queries, landmarks;
  Ptr queryErrors, handle;
  GroupFormat format;
  Layout scratch;
  Grid grid;
  Verifier verifier;
  std::optional<ProductFilter> filter;
  /// Whether a query has one radius, and whether its own landmark bounds it.
  bool skipsGroups, usesOwnLandmark;
  /// The greatest error of a point's proxy.
  Val pointError;

  // The task's scratch: for each group, for each slot, and lists of slots.
  Ptr between, ranks;
  Ptr ownLengths, radii, places;
  Ptr inGroup, inPanel, allowed;
  std::optional<Var> visited, scored;
};
} // namespace

LandmarkSearch::LandmarkSearch(KernelBuilder &b, SearchOp op,
                               const Capabilities &cpu)
    : b(b), search(b, op, /*visitsAll=*/false), window(b, search.evaluator, op),
      op(op.getBound<LandmarksOp>()), bound(b, op, window.dimensions),
      queries(b.array(BoundRows::get(op).queries)),
      landmarks(b.array(this->op.getLandmarks())),
      handle(b.addressOf(this->op.getGroups())),
      format(b, this->op.getGroups().getType(), landmarks,
             GroupFormat::getPadded(handle, landmarks), cpu),
      scratch(b), grid(b, getSinkOperands(cpu), getBlockShape()),
      verifier(search, window, grid, format.panelPoints, scratch, cpu),
      skipsGroups(!verifier.isPerPair()),
      usesOwnLandmark(skipsGroups && bound.space != Space::InnerProduct) {
  if (format.product)
    filter.emplace(search, window, grid, verifier, *format.product, scratch);
  if (Value errors = BoundRows::get(op).queryErrors) {
    queryErrors = b.array(errors).data;
    Var largest = b.var(0, b.f32);
    b.forRange(0, landmarks.extents[0], [&](Val group) {
      largest = max(format.errors.in(handle)[group], largest);
    });
    pointError = largest;
  }
}

SinkOperands LandmarkSearch::getSinkOperands(const Capabilities &cpu) {
  SinkOperands operands = search.getSinkOperands(cpu);
  operands.isUnordered = true;
  return operands;
}

BlockShape LandmarkSearch::getBlockShape() {
  constexpr int64_t kLeastRows = 6, kMostRows = 256;
  BlockShape shape =
      format.product
          ? ProductFilter::getBlockShape(*format.product)
          : BlockShape{
                1, {}, b.typed(kMostRows, b.index), search.dimensions + 1};
  shape.leastRows = kLeastRows;
  shape.order = b.array(op.getOrder()).data;
  return shape;
}

//===----------------------------------------------------------------------===//
// What is known of a query
//===----------------------------------------------------------------------===//

Place LandmarkSearch::locate(const Array &rows, const Val &row,
                             const Val &group) {
  bool isUnsigned = BoundRows::get(search.op).isUnsigned;
  Val width = rows.extents[1];
  if (bound.space != Space::Metric)
    return bound.locate(rows.row(row), landmarks.row(group), width, isUnsigned,
                        /*isQuery=*/true, kLanes);
  Region &formula = search.op.getFormula();
  search.evaluator.bindRows(formula, {rows.data, width, isUnsigned},
                            {landmarks.data, width, isUnsigned});
  return {bound.toLength(
      search.evaluator.evaluate(formula, {row * width, group * width})[0])};
}

Place LandmarkSearch::getPlace(const Val &slot) const {
  Ptr fields = places + slot * kPlaceFields;
  return {fields[kLength], fields[kAlong], fields[kAcross], fields[kProduct],
          fields[kProductError]};
}

Band LandmarkSearch::getBand(const Val &slot) const {
  Ptr fields = places + slot * kPlaceFields;
  return {fields[kLow], fields[kHigh]};
}

Val LandmarkSearch::getRadius(const Task &task, const Val &slot, Direction side,
                              const Val &limit) const {
  return bound.getRadius(side, limit,
                         queryErrors.isNull()
                             ? Val()
                             : queryErrors[task.getRow(slot)] + pointError);
}

void LandmarkSearch::setRadius(const Task &task, const Val &slot) {
  radii.store(slot, getRadius(task, slot, window.direction,
                              verifier.getReach(task.getStream(slot))));
}

void LandmarkSearch::setBand(const Val &slot) {
  Band band = bound.getBand(window.direction, getPlace(slot), radii[slot]);
  // A point is no farther from its own landmark than from the query's.
  if (usesOwnLandmark && window.direction == Direction::Smallest)
    band.high = min(
        bound.getBand(window.direction, {ownLengths[slot]}, radii[slot]).high,
        band.high);
  Ptr fields = places + slot * kPlaceFields;
  fields.store(kLow, band.low);
  fields.store(kHigh, band.high);
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

Val LandmarkSearch::excludesGroups(const Band &band, const Val &first,
                                   int64_t lanes) const {
  return band.excludes(format.groupRange.least.in(handle).load(first, lanes),
                       format.groupRange.most.in(handle).load(first, lanes));
}

void LandmarkSearch::rankGroups(const Run &run) {
  constexpr double kLast = std::numeric_limits<float>::max();
  Val groups = landmarks.extents[0];
  b.forRange(0, groups, [&](Val group) {
    ranks.store(group, kDone);
    b.ifThen(format.sizes.in(handle)[group] > 0, [&] {
      Place other = locate(landmarks, run.landmark, group);
      between.store(group, other.length);
      Val rank = other.product.isNull() ? other.length : other.product;
      if (window.direction == Direction::Largest)
        rank = -rank;
      ranks.store(group, min(rank, kLast));
    });
  });
  ranks.store(groups, b.typed(kDone, b.f32).spread(kLanes));
}

/// The best group that the run still needs, or -1.
Val LandmarkSearch::pickGroup(const Run &run) {
  auto findLargest = [&](const Ptr &values, double sign) {
    Var largest = b.var(-kDone, KernelBuilder::lanesOf(b.f32, kLanes));
    b.forVectors(run.begin, run.end, kLanes, [&](Val slot, Val mask) {
      Val next = maxOrNaN(largest, values.load(slot, kLanes, mask) * sign);
      largest = mask.isNull() ? next : select(mask, next, largest);
    });
    return reduceLanes(largest, maxOrNaN) * sign;
  };
  Val spread, loosest;
  if (usesOwnLandmark) {
    spread = findLargest(ownLengths, 1);
    loosest =
        findLargest(radii, window.direction == Direction::Smallest ? 1 : -1);
  }

  Var best = b.var(kDone, KernelBuilder::lanesOf(b.f32, kLanes));
  Var firsts = b.var(0, KernelBuilder::lanesOf(b.i32, kLanes));
  b.forRange(0, landmarks.extents[0], kLanes, [&](Val first) {
    Val rank = ranks.load(first, kLanes);
    if (usesOwnLandmark) {
      Band band = bound.getBand(window.direction, between.load(first, kLanes),
                                spread, loosest);
      rank = select(excludesGroups(band, first, kLanes), kDone, rank);
    }
    firsts = select(rank < best, first.to(b.i32), firsts);
    best = min(rank, best);
  });
  Val lowest =
      reduceLanes(best, [](Val lhs, Val rhs) { return min(lhs, rhs); });
  Val lane = countTrailingZeros(maskBits(best == lowest)).toIndex();
  return select(lowest < kDone, firsts.get().lane(lane).toIndex() + lane, -1);
}

/// Lists the queries that cannot drop the group, and gives their number.
Val LandmarkSearch::enterGroup(const Run &run, const Val &group) {
  Val most = format.groupRange.most.in(handle)[group];
  Var count = b.var(0);
  auto enter = [&](const Val &slot) {
    Place place = locate(queries, run.task.getRow(slot), group);
    Val parts[] = {place.length, place.along, place.across, place.product,
                   place.productError};
    for (auto [field, part] : llvm::enumerate(parts))
      if (!part.isNull())
        places.store(slot * kPlaceFields + field, part);
    inGroup.store(count, slot.to(b.i32));
    Val isDropped = b.typed(0, b.i1);
    if (skipsGroups) {
      setBand(slot);
      Band band = getBand(slot);
      isDropped = excludesGroups(band, group, 1) |
                  ((band.low > band.high) & !isNaN(most));
    }
    if (usesOwnLandmark && bound.space == Space::Euclidean &&
        window.direction == Direction::Smallest)
      isDropped = isDropped |
                  bound.excludesByBisector(place.length, ownLengths[slot],
                                           between[group], most, radii[slot]);
    count += select(isDropped, 0, 1);
  };

  b.forRange(run.begin, run.end, kLanes, [&](Val first) {
    Val isOpen = b.firstLanes(run.end - first, kLanes);
    if (usesOwnLandmark) {
      Band band = bound.getBand(window.direction, between[group],
                                ownLengths.load(first, kLanes),
                                radii.load(first, kLanes));
      isOpen = isOpen & !excludesGroups(band, group, 1);
    }
    b.forEachBit(maskBits(isOpen), [&](Val lane) { enter(first + lane); });
  });
  return count;
}

//===----------------------------------------------------------------------===//
// Panels
//===----------------------------------------------------------------------===//

/// The bits of the pairs that the edge and the angular bound leave.
Val LandmarkSearch::testPairs(const Visit &visit, const Val &slot,
                              const Val &firstPlace) {
  Place query = getPlace(slot);
  auto loses = [&](Direction side, const Val &place, int64_t lanes,
                   const Band &band, const Val &radius) {
    auto load = [&](const Layout::Field &field) {
      return field.in(handle).load(firstPlace + place, lanes);
    };
    Val length = load(format.lengths), isLost = band.excludes(length, length);
    if (!format.hasAngles)
      return isLost;
    Place point{length, load(format.along), load(format.across)};
    return isLost | bound.excludesByAngle(side, query, point, radius);
  };
  if (skipsGroups) {
    Val isLost = loses(window.direction, 0, format.panelPoints, getBand(slot),
                       radii[slot]);
    return (!isLost).bitcast(verifier.getBitsType());
  }
  return verifier.testPairs(
      visit, slot, [&](Direction side, Val place, int64_t lanes, Val limit) {
        Val radius = getRadius(visit.task, slot, side, limit);
        return loses(side, place, lanes, bound.getBand(side, query, radius),
                     radius);
      });
}

void LandmarkSearch::visitPanel(const Task &task, const Val &entered,
                                const Val &firstPlace, const Val &points,
                                Var &isFirst) {
  Val panel = firstPlace / format.panelPoints;
  Val least = format.panelRange.least.in(handle)[panel];
  Val most = format.panelRange.most.in(handle)[panel];
  Var inRange = b.var(0);
  b.forRange(0, entered, [&](Val position) {
    inPanel.store(inRange, inGroup[position]);
    inRange +=
        skipsGroups
            ? select(getBand(inGroup[position].toIndex()).excludes(least, most),
                     0, 1)
            : 1;
  });
  *visited += inRange * points;

  Visit visit{task,
              inRange,
              points,
              {},
              format.columns.in(handle) + firstPlace,
              inPanel,
              filter ? allowed : verifier.alive};
  Var left = b.var(0);
  b.forRange(0, inRange, [&](Val position) {
    Val slot = visit.getSlot(position);
    Val bits = testPairs(visit, slot, firstPlace);
    inPanel.store(left, slot.to(b.i32));
    visit.allowed.store(left, bits);
    left += select(bits == 0, 0, 1);
  });
  visit.queries = left;

  auto tighten = [&](Val slot) {
    setRadius(task, slot);
    setBand(slot);
  };
  b.ifThen(left > 0, [&] {
    *scored += filter ? filter->visit(visit,
                                      format.product->getPanel(
                                          format.codes.in(handle), firstPlace),
                                      isFirst, tighten)
                      : verifier.verify(visit, tighten);
    isFirst = 0;
  });
}

void LandmarkSearch::searchRun(const Run &run) {
  rankGroups(run);
  Var next = b.var(0), isFirst = b.var(1, b.i1);
  b.whileLoop(
      [&] {
        next = pickGroup(run);
        return next >= 0;
      },
      [&] {
        Val group = next;
        ranks.store(group, kDone);
        Val entered = enterGroup(run, group);
        if (filter)
          b.forRange(0, entered, [&](Val position) {
            filter->encode(run.task, inGroup[position].toIndex(),
                           format.getCentre(handle, group));
          });
        Val first = format.firstPlaces.in(handle)[group];
        Val size = select(entered > 0, format.sizes.in(handle)[group], 0);
        b.forRange(0, size, format.panelPoints, [&](Val member) {
          visitPanel(run.task, entered, first + member,
                     min(size - member, format.panelPoints), isFirst);
        });
      });
}

void LandmarkSearch::emit() {
  Val groups = landmarks.extents[0] + kLanes;
  Val slots = grid.getBlockRows() + kLanes;
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&between, scratch.add(b.f32, groups)},
      {&ranks, scratch.add(b.f32, groups)},
      {&ownLengths, scratch.add(b.f32, slots)},
      {&radii, scratch.add(b.f32, slots)},
      {&places, scratch.add(b.f32, slots * kPlaceFields)},
      {&inGroup, scratch.add(b.i32, slots)},
      {&inPanel, scratch.add(b.i32, slots)},
      {&allowed,
       scratch.add(b.getOpBuilder().getIntegerType(format.panelPoints),
                   slots)}};
  Ptr offsets = b.array(op.getOffsets()).data;
  Ptr lengths = b.array(op.getLengths()).data;

  grid.run(scratch, [&](const Task &task) {
    for (auto &[array, field] : arrays)
      *array = field.in(task.scratch);
    verifier.begin(task);
    if (filter)
      filter->begin(task);
    visited.emplace(b.var(0));
    scored.emplace(b.var(0));
    if (skipsGroups)
      b.forRange(0, task.rows, [&](Val slot) {
        ownLengths.store(slot, bound.toLength(lengths[task.getRow(slot)]));
        setRadius(task, slot);
      });
    b.forRange(0, landmarks.extents[0], [&](Val landmark) {
      Val begin = max(offsets[landmark].toIndex() - task.firstRow, 0);
      Val end = min(offsets[landmark + 1].toIndex() - task.firstRow, task.rows);
      b.ifThen(begin < end, [&] { searchRun({task, landmark, begin, end}); });
    });
    search.countVisited(*visited);
    search.countScored(*scored);
  });
}

void cpu::emitLandmarkSearch(KernelBuilder &b, SearchOp op,
                             const Capabilities &cpu) {
  LandmarkSearch(b, op, cpu).emit();
}
