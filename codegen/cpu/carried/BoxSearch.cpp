//===- BoxSearch.cpp - The nearest point, a box of queries at a time ------===//
//
// In a few dimensions a query's own bounds would cost more than its search. So
// the queries lie in nested boxes instead. Each box keeps the points of its
// parent that can be the nearest somewhere inside it, and the innermost runs
// the exact formula on those few, with a query in each lane.
//
// Let a box have the middle m and the half-widths h, and let b be the point
// nearest to m. For any x in the box, and any point c,
//
//   |x - c|^2 - |x - b|^2  >=  |m - c|^2 - |m - b|^2 - 2 sum h_i |c_i - b_i|.
//
// With u = 2^-24, the formula ranks c strictly worse if that exceeds 40 u times
// |x - b|^2, which is at most 2 |m - b|^2 + 2 |h|^2. Each term is computed to
// within 10 u, so a margin of 256 u on each covers it all.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/CarriedBound.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/Search.h"
#include "trigon/codegen/cpu/carried/Carried.h"
#include "trigon/codegen/cpu/sort/Compress.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kAxes = kMostBoxedCoordinates;
constexpr int64_t kLeafVectors = 2, kLeafRows = kLeafVectors * kLanes;
constexpr int64_t kBlockLeaves = 16, kBlockRows = kBlockLeaves * kLeafRows;
/// A box is its middle, and then its half-widths.
constexpr int64_t kBoxWords = 2 * kAxes;
constexpr double kMargin = 0x1p-16;

namespace {
/// The arrays of the handle. Zeros stand for the axes that the rows lack, which
/// changes no bit of a distance, and the last query fills the last block.
struct Boxes {
  Boxes(KernelBuilder &b, Type real, const Val &rows)
      : layout(b), blocks(ceilDiv(rows, kBlockRows)),
        coordinates(layout.add(real, blocks * (kBlockRows * kAxes))),
        ofLeaves(layout.add(real, blocks * (kBlockLeaves * kBoxWords))),
        ofBlocks(layout.add(real, blocks * kBoxWords)),
        positions(layout.add(b.i32, rows)) {}

  Layout layout;
  Val blocks;
  /// Leaf by leaf, and in a leaf axis by axis.
  Layout::Field coordinates;
  Layout::Field ofLeaves, ofBlocks;
  /// Where each row has gone.
  Layout::Field positions;
};

/// Points by rising column: `stride` coordinates for each axis, and the
/// columns.
struct PointList {
  Val load(int64_t axis, const Val &first, int64_t lanes) const {
    return coordinates.load(stride * axis + first, lanes);
  }

  Ptr coordinates, columns;
  Val stride, count;
};

/// Room for a PointList.
struct ListFields {
  ListFields(Layout &layout, Type real, const Val &points)
      // An odd number of vectors spreads the axes over the cache's sets.
      : stride(roundUp(points + kLanes, kLanes) | kLanes),
        coordinates(layout.add(real, stride * kAxes)),
        columns(layout.add(points.getBuilder().i32, stride)) {}

  PointList in(const Ptr &block) const {
    return {coordinates.in(block), columns.in(block), stride, {}};
  }

  Val stride;
  Layout::Field coordinates, columns;
};

class BoxSearch {
public:
  BoxSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu)
      : b(b), cpu(cpu), search(b, op, /*visitsAll=*/false),
        real(search.distanceType), options(op.getBound<BisectorsOp>()) {}

  void emit();

private:
  PointList listAllPoints();
  /// Copies to `kept` those of `points` that the box cannot rule out.
  void filter(const Ptr &box, const PointList &points, PointList &kept);
  void searchLeaf(const Ptr &queries, const PointList &points,
                  const Ptr &distances, const Ptr &columns);

  KernelBuilder &b;
  const Capabilities &cpu;
  Search search;
  Type real;
  BisectorsOp options;
};
} // namespace

static Val readCoordinate(const Array &rows, const Val &row, int64_t axis,
                          bool isUnsigned) {
  Type real = getDistanceType(rows.getElementType());
  Val stored = rows.row(row)[min(rows.extents[1] - 1, axis)];
  Val value = isUnsigned ? stored.toUnsigned(real) : stored.to(real);
  return select(rows.extents[1] > axis, value, 0);
}

/// Sets `box` around some leaves. One NaN makes it NaN.
static void enclose(const Ptr &leaves, const Val &count, const Ptr &box) {
  KernelBuilder &b = count.getBuilder();
  b.forRange(0, kAxes, [&](Val axis) {
    Ptr ofAxis = leaves + axis * kLeafRows;
    Var low = b.var(ofAxis.load(0, kLanes)), high = b.var(low);
    Var hasNaN = b.var(0, b.i1);
    b.forRange(0, count, [&](Val leaf) {
      b.forRange(0, kLeafRows, kLanes, [&](Val lane) {
        Val values = ofAxis.load(leaf * (kLeafRows * kAxes) + lane, kLanes);
        low = min(values, low);
        high = max(values, high);
        hasNaN = any(isNaN(values)) | hasNaN;
      });
    });
    Val least = leastLane(low), greatest = greatestLane(high);
    Val middle = select(hasNaN, kUncovered, (least + greatest) * 0.5);
    Val below = middle - least;
    box.store(axis, middle);
    box.store(axis + kAxes, max(below, greatest - middle));
  });
}

void cpu::emitBox(KernelBuilder &b, BoxOp op) {
  Array queries = b.array(op.getQueries()), order = b.array(op.getOrder());
  Val rows = order.extents[0];
  Boxes boxes(b, getDistanceType(queries.getElementType()), rows);
  Value result = b.create<AllocOp>(op.getType(), boxes.layout.getBytes().get());
  Ptr handle = b.addressOf(result);

  b.parallelFor(boxes.blocks, [&](Val block) {
    Ptr coordinates = boxes.coordinates.in(handle);
    Val firstLeaf = block * kBlockLeaves;
    b.forRange(firstLeaf, firstLeaf + kBlockLeaves, [&](Val leaf) {
      Ptr ofLeaf = coordinates + leaf * (kLeafRows * kAxes);
      b.forRange(0, kLeafRows, [&](Val lane) {
        Val position = min(leaf * kLeafRows + lane, rows - 1);
        Val row = order.data[position].toIndex();
        boxes.positions.in(handle).store(row, position.to(b.i32));
        for (int64_t axis : llvm::seq(kAxes))
          ofLeaf.store(lane + axis * kLeafRows,
                       readCoordinate(queries, row, axis, op.getIsUnsigned()));
      });
      enclose(ofLeaf, b.typed(1, b.index),
              boxes.ofLeaves.in(handle) + leaf * kBoxWords);
    });
    enclose(coordinates + block * (kBlockRows * kAxes),
            b.typed(kBlockLeaves, b.index),
            boxes.ofBlocks.in(handle) + block * kBoxWords);
  });
  op.replaceAllUsesWith(result);
}

PointList BoxSearch::listAllPoints() {
  Val count = b.wrap(search.op.getColumns());
  Layout layout(b);
  ListFields fields(layout, real, count);
  PointList points = fields.in(b.temporary(b.i8, layout.getBytes()).data);
  points.count = count;
  b.forRange(0, count, [&](Val column) {
    points.columns.store(column, column.to(b.i32));
    for (int64_t axis : llvm::seq(kAxes))
      points.coordinates.store(points.stride * axis + column,
                               readCoordinate(search.points, column, axis,
                                              search.op.getIsUnsigned()));
  });
  return points;
}

void BoxSearch::filter(const Ptr &box, const PointList &points,
                       PointList &kept) {
  SmallVector<Val, kBoxWords> words;
  for (int64_t word : llvm::seq(kBoxWords))
    words.push_back(box[word]);
  auto getSquare = [&](const Val &first) {
    Val sum = b.typed(0, real);
    for (int64_t axis : llvm::seq(kAxes)) {
      Val gap = points.load(axis, first, kLanes) - words[axis];
      sum = fma(gap, gap, sum);
    }
    return sum;
  };
  auto forPoints = [&](function_ref<void(Val, Val, Val)> body) {
    b.forRange(0, points.count, kLanes, [&](Val first) {
      Val numbers = b.iota(b.i32, kLanes) + first.to(b.i32);
      body(first, numbers, numbers < points.count.to(b.i32));
    });
  };

  Var squares = b.var(kUnbounded, KernelBuilder::lanesOf(real, kLanes));
  Var owners = b.var(0, KernelBuilder::lanesOf(b.i32, kLanes));
  forPoints([&](Val first, Val numbers, Val isPresent) {
    Val square = getSquare(first), isNearer = isPresent & (square < squares);
    squares = select(isNearer, square, squares);
    owners = select(isNearer, numbers, owners);
  });
  Val least = leastLane(squares), limit = least;
  Val best = owners.get().lane(firstLane(squares == least)).toIndex();
  SmallVector<Val, kAxes> ofBest, weights;
  for (int64_t axis : llvm::seq(kAxes)) {
    Val half = words[axis + kAxes];
    limit = fma(half * kMargin, half, limit);
    weights.push_back(half * (-2 - (2 * kMargin)));
    ofBest.push_back(points.load(axis, best, 1));
  }
  limit = fma(limit, 1 + kMargin, kLostSquare);
  limit = select(limit < kLargestSquare, limit, kUncovered);

  Type bits = real.isF64() ? b.i64 : b.i32;
  Var count = b.var(0);
  forPoints([&](Val first, Val, Val isPresent) {
    Val lead = getSquare(first) * (1 - kMargin);
    SmallVector<Val, kAxes> coordinates;
    for (int64_t axis : llvm::seq(kAxes)) {
      coordinates.push_back(points.load(axis, first, kLanes));
      lead = fma(abs(coordinates[axis] - ofBest[axis]), weights[axis], lead);
    }
    Val isKept = isPresent & !(lead > limit);
    b.ifThen(any(isKept), [&] {
      for (auto [axis, values] : llvm::enumerate(coordinates))
        storeCompressed(
            cpu, (kept.coordinates + kept.stride * axis).as(bits) + count,
            values.bitcast(bits), isKept);
      storeCompressed(cpu, kept.columns + count,
                      points.columns.load(first, kLanes), isKept);
      count += countLanes(isKept);
    });
  });
  kept.count = count;
}

void BoxSearch::searchLeaf(const Ptr &queries, const PointList &points,
                           const Ptr &distances, const Ptr &columns) {
  Region &formula = search.op.getFormula();
  Val axes = b.typed(kAxes, b.index);
  search.evaluator.setFoldSchedule({FoldSchedule::Unrolled});
  search.evaluator.bindRows(
      formula, {queries, axes, false, [](Val k) { return k * kLeafRows; }},
      {points.coordinates, axes, false,
       [&](Val k) { return k * points.stride; }});
  auto measure = [&](const Val &point) {
    SmallVector<Evaluator::Arguments> replicas;
    for (int64_t lane = 0; lane < kLeafRows; lane += kLanes)
      replicas.push_back({Lanes::consecutive(b.typed(lane, b.index)), point});
    return search.evaluator.evaluateAll(formula, replicas, {kLanes, {}});
  };

  SmallVector<Var> best, owners;
  for (const Evaluator::Results &first : measure(b.typed(0, b.index))) {
    best.push_back(b.var(first.front()));
    owners.push_back(b.var(points.columns[0].spread(kLanes)));
  }
  b.forRange(1, points.count, [&](Val point) {
    Val column = points.columns[point];
    for (auto [found, least, owner] :
         llvm::zip_equal(measure(point), best, owners)) {
      Val wins = isBetter(Direction::Smallest, found.front(), least);
      least = select(wins, found.front(), least);
      owner = select(wins, column, owner);
    }
  });
  for (int64_t vector : llvm::seq(kLeafVectors)) {
    columns.store(vector * kLanes, owners[vector]);
    if (!options.getIndicesOnly())
      distances.store(vector * kLanes, best[vector]);
  }
}

void BoxSearch::emit() {
  Val rows = b.wrap(search.op.getRows());
  Boxes boxes(b, real, rows);
  Ptr handle = b.addressOf(options.getBoxes());
  PointList all = listAllPoints();
  Val padded = boxes.blocks * kBlockRows;
  Ptr columns = b.temporary(b.i32, padded).data;
  Ptr distances =
      b.temporary(real, options.getIndicesOnly() ? Val(0) : padded).data;

  Layout scratch(b);
  ListFields blockFields(scratch, real, all.count);
  ListFields leafFields(scratch, real, all.count);
  b.parallelFor(boxes.blocks, scratch.getBytes(), [&](Val block, Ptr bytes) {
    PointList ofBlock = blockFields.in(bytes), ofLeaf = leafFields.in(bytes);
    filter(boxes.ofBlocks.in(handle) + block * kBoxWords, all, ofBlock);
    Var scored = b.var(0);
    Val begin = block * kBlockRows;
    b.forRange(begin, min(begin + kBlockRows, rows), kLeafRows, [&](Val first) {
      filter(boxes.ofLeaves.in(handle) + first / kLeafRows * kBoxWords, ofBlock,
             ofLeaf);
      searchLeaf(boxes.coordinates.in(handle) + first * kAxes, ofLeaf,
                 distances + first, columns + first);
      scored += ofLeaf.count * min(rows - first, kLeafRows);
    });
    search.countVisited(scored);
    search.countScored(scored);
  });

  // Gathered, as threads that scattered would share the lines that they write.
  Ptr values = b.array(search.op.getOuts()[0]).data;
  Ptr indices = b.array(search.op.getOuts()[1]).data;
  b.parallelFor(ceilDiv(rows, kTaskSteps), [&](Val task) {
    Val begin = task * kTaskSteps;
    b.forRange(begin, min(begin + kTaskSteps, rows), [&](Val row) {
      Val position = boxes.positions.in(handle)[row].toIndex();
      indices.store(row, columns[position].to(b.i64));
      if (!options.getIndicesOnly())
        values.store(row, distances[position]);
    });
  });
}

void cpu::emitBoxSearch(KernelBuilder &b, SearchOp op,
                        const Capabilities &cpu) {
  BoxSearch(b, op, cpu).emit();
}
