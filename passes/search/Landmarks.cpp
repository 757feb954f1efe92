//===- Landmarks.cpp - Groups the rows of a search around landmarks -------===//
//
// Written once for both targets: a sample, a search with k = 1, and a sort.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

namespace {
/// Rows by landmark, and then by their length: their distance to it.
struct Sorting {
  Value order, offsets, lengths;
};
} // namespace

/// One of the first `columns` points from each of `count` equal stretches, so
/// that points which come sorted are covered evenly.
static Value drawLandmarks(ArrayBuilder &b, Value points, Scalar columns,
                           Scalar count) {
  constexpr int64_t kScatter = 2654435761;
  Type element = getElementTypeOrSelf(points);
  Value init = b.empty({Value(count), b.extent(points, 1)}, element);
  return b.map(init, [&](ValueRange at) {
    auto read = [&](OpBuilder &inside, Location location) {
      ArrayBuilder inner(location, inside);
      Scalar number(inner, at[0]);
      Scalar point = (number * columns + number * kScatter % columns) / count;
      scf::YieldOp::create(inner, inner.read(points, {Value(point), at[1]}));
    };
    auto zero = [&](OpBuilder &inside, Location location) {
      ArrayBuilder inner(location, inside);
      scf::YieldOp::create(inner, inner.constant(b.getZeroAttr(element)));
    };
    return scf::IfOp::create(b, columns > 0, read, zero).getResult(0);
  });
}

/// The distance to the nearest landmark and its number, each `[count, 1]`.
static SearchOp findNearest(const SearchSite &site, Space space, Value rows,
                            Value count, Value landmarks) {
  ArrayBuilder &b = site.b;
  SearchOp model = site.front();
  bool isGeneral = space == Space::Metric;
  SmallVector<Value> shape{count, b.index(1)};
  SearchOp nearest = buildInnerSearch(
      b, Consumer::Smallest, isGeneral ? model.getMetric() : Metric::L2, rows,
      landmarks, BoundRows::get(model).isUnsigned,
      {b.empty(shape, getDistanceType(getElementTypeOrSelf(rows))),
       b.empty(shape, b.getI64Type())});
  if (IRMapping mapping; isGeneral)
    model.getFormula().cloneInto(&nearest.getFormula(), mapping);
  ArrayBuilder before(nearest);
  addProduct({before, nearest, site.forGpu}, isGeneral     ? Encoding::Exact
                                             : site.forGpu ? Encoding::Float
                                                           : Encoding::Int8);
  return nearest;
}

static Sorting buildSorting(const SearchSite &site, Space space, Value rows,
                            Value count, Value landmarks) {
  ArrayBuilder &b = site.b;
  Type i64 = b.getI64Type();
  SearchOp nearest = findNearest(site, space, rows, count, landmarks);
  auto read = [&](unsigned result, ValueRange at) {
    return Scalar(b, b.read(nearest.getResult(result), {at[0], b.index(0)}));
  };
  Value lengths =
      b.map(b.empty(count, nearest.getDistance().getType()),
            [&](ValueRange at) -> Value { return max(0, read(0, at)); });

  // Floats without a sign are ordered as their bits are, with NaN last.
  Value keys = b.map(b.empty(count, i64), [&](ValueRange at) -> Value {
    Value length = abs(Scalar(b, b.read(lengths, at)).to(b.getF32Type()));
    Scalar bits(b, arith::BitcastOp::create(b, b.getI32Type(), length));
    return read(1, at) * (int64_t{1} << 31) + bits.to(i64);
  });
  Value init = b.empty(count, i64);
  auto order =
      SortOp::create(b, init.getType(), SortOutput::Indices, keys, init,
                     SortMethodAttr::get(b.getContext(), SortMethod::Radix),
                     /*digit_bits=*/{});

  Value shifted = b.map(b.empty(count, i64), [&](ValueRange at) -> Value {
    return read(1, at) + 1;
  });
  Value bounds = b.empty(Value(Scalar(b, b.extent(landmarks, 0)) + 1), i64);
  auto sizes = HistogramOp::create(b, bounds.getType(), shifted, bounds);
  auto offsets =
      ScanOp::create(b, bounds.getType(), sizes.getResult(0), bounds);
  return {order.getResult(0), offsets.getResult(0), lengths};
}

/// A unit of its own, so that points and queries share its code.
static Sorting sortAround(const SearchSite &site, Space space, Value rows,
                          Value count, Value landmarks) {
  ChoiceOp unit = buildChoice(
      site.b, "_sorting", {"by_landmark"}, site.b.index(0), [&](size_t) {
        Sorting sorting = buildSorting(site, space, rows, count, landmarks);
        return ArrayBuilder::Values{sorting.order, sorting.offsets,
                                    sorting.lengths};
      });
  return {unit.getResult(0), unit.getResult(1), unit.getResult(2)};
}

void trigon::addLandmarks(const SearchSite &site, Value count) {
  addSphereProxies(site);
  ArrayBuilder &b = site.b;
  SearchOp first = site.front();
  auto geometry = first.getBound<GeometryOp>();
  Metric metric = getBoundMetric(first);
  Space space = metric == Metric::Dot     ? Space::InnerProduct
                : isProductMetric(metric) ? Space::Euclidean
                                          : Space::Metric;
  BoundRows rows = BoundRows::get(first);

  // There is always a landmark, so that every query has a group.
  Scalar columns(b, first.getColumns());
  Value landmarks =
      drawLandmarks(b, rows.points, columns, max(min({b, count}, columns), 1));
  Sorting points = sortAround(site, space, rows.points, columns, landmarks);
  Value groups = GroupOp::create(
      b, b.getType<GroupsType>(space, site.without), rows.points, landmarks,
      points.order, points.offsets, points.lengths, rows.pointErrors,
      rows.isUnsigned,
      space == Space::Metric ? geometry.getPower() : APFloat(1.0));
  Sorting queries =
      sortAround(site, space, rows.queries, first.getRows(), landmarks);
  for (SearchOp search : site.searches) {
    useOnePart(search);
    addBound<LandmarksOp>(search, groups, landmarks, queries.order,
                          queries.offsets, queries.lengths);
  }
}
