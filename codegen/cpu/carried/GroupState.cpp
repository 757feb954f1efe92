//===- GroupState.cpp - What a `group_bounds` handle holds ----------------===//

#include "trigon/codegen/cpu/carried/GroupState.h"
#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/carried/Carried.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// A block's framed rows stay in the cache while the panels pass. It must be
/// large, so that even a group that few of its queries need fills its tiles.
constexpr int64_t kFramedBytes = 3 * kBlockBytes / 2;
constexpr int64_t kLeastBlockRows = 64, kMostBlockRows = 512;

GroupState::GroupState(KernelBuilder &b, Metric metric, const Array &queries,
                       const Val &columns, const Capabilities &cpu)
    : GroupShape(columns, queries.extents[1], kLanes), b(b), columns(columns),
      format(b, PackedType::get(b.f32.getContext(), Encoding::Float, metric),
             {queries.data, {b.typed(0, b.index), queries.extents[1]}}, cpu),
      bound(metric, format.dimensions),
      // An odd number of cache lines spreads the rows over the cache's sets.
      rowStride(format.paddedSteps | kLanes), layout(b) {
  Val fitting = kFramedBytes / 4 / rowStride & -kLanes;
  blockRows = max(min(fitting, kMostBlockRows), kLeastBlockRows);
  Val rows = roundUp(queries.extents[0], blockRows), places = panels * kLanes;
  // With one panel, a product settles all of a query's doubts at once.
  singleCount =
      select((panels > 1) & (places + groups <= format.dimensions), places, 0);
  fields = {
      {&GroupState::counts, layout.add(b.i64, 2)},
      {&GroupState::centre,
       layout.add(format.centre.element, format.getCentreLength())},
      {&GroupState::words, layout.add(b.f32, places * (format.dimensions + 1))},
      {&GroupState::members, layout.add(b.i32, places)},
      {&GroupState::drifts, layout.add(b.f32, places)},
      {&GroupState::travels, layout.add(b.f32, places)},
      {&GroupState::homes, layout.add(b.i32, panels)},
      {&GroupState::groupDrifts, layout.add(b.f32, groups)},
      {&GroupState::nearest, layout.add(b.i32, rows)},
      {&GroupState::uppers, layout.add(b.f32, rows)},
      {&GroupState::lowers, layout.add(b.f32, rows * groups)},
      {&GroupState::singles, layout.add(b.f32, rows * singleCount)}};
}

void GroupState::open(const Ptr &handle) {
  for (auto &[array, field] : fields)
    this->*array = field.in(handle);
}

/// Each group is the outermost point that is left, and those nearest to it.
/// From the outside in, the last groups are not made of scattered leftovers.
void GroupState::groupPoints(const Array &points, bool isUnsigned) const {
  Layout scratch(b);
  RowEncoder encoder(format, isUnsigned, scratch);
  encoder.findCentre(points, centre);
  Layout::Field rowsField = scratch.add(b.f32, columns * rowStride);
  Layout::Field normsField = scratch.add(b.f32, columns);
  Layout::Field keysField = scratch.add(b.f32, columns);

  b.parallelFor(1, scratch.getBytes(), [&](Val, Ptr bytes) {
    Ptr rows = rowsField.in(bytes), norms = normsField.in(bytes);
    Ptr keys = keysField.in(bytes);
    encoder.begin(bytes);
    b.forRange(0, panels, [&](Val panel) {
      homes.store(panel, (panel / groupPanels).to(b.i32));
      getPanel(panel).store(0, b.typed(kUncovered, b.f32).spread(kLanes));
    });
    members.store((panels - 1) * kLanes, b.typed(-1, b.i32).spread(kLanes));
    b.forRange(0, columns, [&](Val column) {
      members.store(column, column.to(b.i32));
      Ptr row = rows + column * rowStride;
      norms.store(column,
                  encoder.encode({points.row(column), centre}, row, false, 0)
                      .summary.squaredNorm);
    });

    auto setKeys = [&](const Val &first, function_ref<Val(Val)> getKey) {
      b.forRange(first, columns, [&](Val place) {
        keys.store(place, getKey(members[place].toIndex()));
      });
    };
    auto takeLeast = [&](const Val &target) {
      Var found = b.var(target), least = b.var(keys[target]);
      b.forRange(target + 1, columns, [&](Val place) {
        found = select(keys[place] < least, place, found);
        least = min(keys[place], least);
      });
      for (const Ptr &array : {members, keys}) {
        Val displaced = array[target];
        array.store(target, array[found]);
        array.store(found, displaced);
      }
    };
    Val size = groupPanels * kLanes;
    b.forRange(0, columns, size, [&](Val first) {
      setKeys(first, [&](Val column) { return -norms[column]; });
      takeLeast(first);
      Ptr seed = rows + members[first].toIndex() * rowStride;
      setKeys(first, [&](Val column) {
        Var sum = b.var(0, KernelBuilder::lanesOf(b.f32, kLanes));
        b.forRange(0, format.dimensions, kLanes, [&](Val k) {
          Val own = rows.load(column * rowStride + k, kLanes);
          Val gap = own - seed.load(k, kLanes);
          sum = fma(gap, gap, sum);
        });
        return reduceLanes(sum, std::plus());
      });
      b.forRange(first + 1, min(first + size, columns), takeLeast);
    });
  });
}

/// A start that is drawn from data with duplicates has many twins, and they
/// stay. Each would tie with its original in every turn, and never win.
Ptr GroupState::findTwins(const Array &points) const {
  constexpr int64_t kGolden = 0x9e3779b1, kVectorBytes = 4 * kLanes;
  Ptr isTwin = b.temporary(b.i1, columns).data;
  Val bytes = format.dimensions * getStorageBytes(points.getElementType());
  Val shift = countLeadingZeros((columns * 2).to(b.i32));
  Val size = b.typed(1, b.index) << (32 - shift).toIndex();
  b.parallelFor(1, size * 4, [&](Val, Ptr scratch) {
    auto load = [&](const Val &column, const Val &k, const Val &mask) {
      return points.row(column).as(b.i8).load(k, kVectorBytes, mask);
    };
    // Open addressing; an entry is a column, or -1.
    Ptr table = scratch.as(b.i32);
    b.forRange(0, size, [&](Val entry) { table.store(entry, -1); });
    b.forRange(0, columns, [&](Val column) {
      Var hashes = b.var(b.iota(b.i32, kLanes));
      b.forVectors(0, bytes, kVectorBytes, [&](Val k, Val mask) {
        Val mixed = (hashes + load(column, k, mask).bitcast(b.i32)) * kGolden;
        hashes = mixed ^ shiftRightUnsigned(mixed, 15);
      });
      Val hash = reduceLanes(hashes, std::plus()) * kGolden;
      Var entry = b.var(shiftRightUnsigned(hash, shift).toUnsigned(b.index));
      auto holdsAnother = [&] {
        Val other = table[entry].toIndex();
        Var differs = b.var(0, b.i1);
        b.forVectors(0, select(other < 0, 0, bytes), kVectorBytes,
                     [&](Val k, Val mask) {
                       Val own = load(column, k, mask);
                       differs = any(own != load(other, k, mask)) | differs;
                     });
        return differs.get();
      };
      b.whileLoop(holdsAnother, [&] { entry = (entry + 1) & (size - 1); });
      isTwin.store(column, table[entry] >= 0);
      table.store(entry, column.to(b.i32));
    });
  });
  return isTwin;
}

void GroupState::movePoints(const Array &points, bool isUnsigned) const {
  Ptr isTwin = findTwins(points);
  Layout scratch(b);
  RowEncoder encoder(format, isUnsigned, scratch);
  Layout::Field stagedField = scratch.add(b.f32, rowStride * kLanes);
  Layout::Field termsField = scratch.add(b.f32, kLanes);

  auto movePanel = [&](const Val &number, const Ptr &bytes) {
    Ptr staged = stagedField.in(bytes), terms = termsField.in(bytes);
    Ptr ofPanel = members + number * kLanes, panel = getPanel(number);
    Var hidden = b.var(0, b.i16);
    b.forRange(0, kLanes, [&](Val lane) {
      Val isEmpty = ofPanel[lane] < 0;
      Val column = ofPanel[select(isEmpty, 0, lane)].toIndex();
      Ptr row = staged + lane * rowStride;
      terms.store(
          lane, bound.getTerm(
                    encoder.encode({points.row(column), centre}, row, false, 0)
                        .summary));
      hidden = (isTwin[column] | isEmpty).to(b.i16) << lane.to(b.i16) | hidden;
    });
    Var moves = b.var(0, KernelBuilder::lanesOf(b.f32, kLanes));
    transposeRows(staged, rowStride, format.dimensions, kLanes,
                  [&](Val k, Val now) {
                    Val move = now - panel.load((k + 1) * kLanes, kLanes);
                    moves = fma(move, move, moves);
                    panel.store((k + 1) * kLanes, now);
                  });
    // A point that comes out of hiding has an infinite drift, by its old term.
    Val isHidden = hidden.get().bitcast(b.i1), now = terms.load(0, kLanes);
    Val drift = bound.getDrift(moves, panel.load(0, kLanes), now);
    panel.store(0, select(isHidden, -kUnbounded, now));
    Val first = number * kLanes;
    Val travel = CarriedBound::loosenUpper(travels.load(first, kLanes), drift);
    drifts.store(first, drift);
    travels.store(first, select(drift < kUnbounded, travel, 0));
    return greatestLane(select(isHidden, 0, drift));
  };

  Val share = kTaskSteps / (groupPanels * rowStride) + 1;
  b.parallelFor(
      ceilDiv(groups, share), scratch.getBytes(), [&](Val task, Ptr bytes) {
        encoder.begin(bytes);
        Val begin = task * share;
        b.forRange(begin, min(begin + share, groups), [&](Val group) {
          Var largest = b.var(0, b.f32);
          Val first = group * groupPanels;
          b.forRange(first, min(first + groupPanels, panels), [&](Val panel) {
            Val drift = movePanel(panel, bytes);
            largest = max(drift, largest);
          });
          groupDrifts.store(group, largest);
        });
      });
}

void cpu::emitStartBounds(KernelBuilder &b, StartBoundsOp op,
                          const Capabilities &cpu) {
  GroupState state(b, op.getType().getMetric(), b.array(op.getQueries()),
                   b.wrap(op.getColumns()), cpu);
  Value handle = b.create<AllocOp>(op.getType(), state.layout.getBytes().get());
  op.replaceAllUsesWith(handle);
}

void cpu::emitVisited(KernelBuilder &b, VisitedOp op) {
  Ptr counts = b.addressOf(op.getBounds()).as(b.i64);
  Val visited = counts[0].to(b.f32);
  op.replaceAllUsesWith((visited / max(counts[1], 1).to(b.f32)).get());
}
