//===- Sieve.cpp - The pairs that a tile's sums do not settle -------------===//

#include "trigon/codegen/gpu/product/Sieve.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// The point's side of the comparison in Bound.h. The first two are null in
/// `f32`, as is the residual's weight.
struct PointTerms {
  Val scale, residual, normTerm;
};

class SieveBase : public Sieve, protected TileWork, protected TileBound {
public:
  SieveBase(const Thread &thread, const TileWork &work, const TileBound &bound,
            const Survivors &survivors)
      : TileWork(work), TileBound(bound), b(firstRow.getBuilder()),
        thread(thread), survivors(survivors) {}

protected:
  /// Past the last row, that is repeated.
  Val getRow(const Val &place) const {
    return min(firstRow + place, consumer.getRows() - 1);
  }
  Window::Limits getLimits(const Val &place, const Val &column = {}) const;
  QueryTerms getQueryTerms(const Val &place, Direction side,
                           const Val &limit) const;
  PointTerms getPointTerms(const RowSummary &point, const Val &scale,
                           Direction side) const {
    return {scale, point.residual, bound.getNormTerm(point, side)};
  }
  Val isBeyond(const Val &sum, const QueryTerms &query,
               const PointTerms &point) const;

  KernelBuilder &b;
  const Thread &thread;
  const Survivors &survivors;
};

/// For a threshold that a whole row shares. The block works out the terms of
/// each row and column once, and the sums are tested in their registers.
class RowSieve : public SieveBase {
public:
  using SieveBase::SieveBase;

  void tighten(const Thread &self) final;
  void prefetch(const Val &first) final;
  void begin(const Val &next) final;
  Val sift(const TileProduct::Sums &sums, const Val &first) final;

private:
  /// Shared, for each row of the tile.
  Ptr residualWeights = allot(shape.getRows()),
      normWeights = allot(shape.getRows()), thresholds = allot(shape.getRows());
  /// For each column: by group and then by lane, so that wide loads meet no
  /// bank conflict.
  Ptr scales = allot(shape.getColumns()), residuals = allot(shape.getColumns()),
      normTerms = allot(shape.getColumns());
  /// Of this thread's column of the next panel.
  Var squaredNorm = b.var(0, b.f32), residual = b.var(0, b.f32),
      scale = b.var(0, b.f32);

  Ptr allot(int64_t count) const { return thread.shared(b.f32, count); }
};

/// For a threshold of each pair, and for results that are stored. The sums pass
/// through shared memory, so that neighbouring lanes have neighbouring columns
/// when they read the window's arrays and write the result.
class PairSieve : public SieveBase {
public:
  using SieveBase::SieveBase;

  Val sift(const TileProduct::Sums &sums, const Val &first) final;

private:
  struct Column {
    Val number, exists;
    PointTerms terms, oppositeTerms;
  };

  /// The sums of one row of each thread, padded against bank conflicts.
  static constexpr int64_t kPitch = kWarpSize + kGroup;
  int64_t getWarpWords() const { return shape.threadColumns * kPitch; }

  Column getColumn(const Val &column) const;
  Slots siftSpan(const Ptr &sums, const Val &firstPlace,
                 ArrayRef<Column> columns) const;

  Ptr turned = thread.shared(b.f32, kTileThreads / kWarpSize * getWarpWords());
};

} // namespace

Window::Limits SieveBase::getLimits(const Val &place, const Val &column) const {
  RowConsumer::Threshold worst = survivors.getThreshold(place);
  Window::Limits limits = window.get(getRow(place), worst.value, column);
  if (!worst.isKnown.isNull())
    limits.reach = select(worst.isKnown, limits.reach, kUncovered);
  return limits;
}

/// For quantised rows they are divided by the query's scale.
QueryTerms SieveBase::getQueryTerms(const Val &place, Direction side,
                                    const Val &limit) const {
  Val row = getRow(place);
  QueryTerms terms = bound.getQueryTerms(queries.getSummary(row), side, limit);
  if (!queries.isQuantized())
    return terms;
  Val inverse = select(isTrusted, 1.0 / queries.getScale(row), kUncovered);
  return {terms.residualWeight * inverse, terms.normWeight * inverse,
          terms.threshold * inverse};
}

Val SieveBase::isBeyond(const Val &sum, const QueryTerms &query,
                        const PointTerms &point) const {
  if (!points.isQuantized())
    return fma(point.normTerm, query.normWeight, sum) < query.threshold;
  Val estimate = fma(point.normTerm, query.normWeight, sum * point.scale);
  return fma(point.residual, query.residualWeight, estimate) < query.threshold;
}

//===----------------------------------------------------------------------===//
// A threshold for each row
//===----------------------------------------------------------------------===//

void RowSieve::tighten(const Thread &self) {
  b.ifThen(self.lane < shape.getWarpRows(), [&] {
    Val place = self.warp * shape.getWarpRows() + self.lane;
    QueryTerms terms =
        getQueryTerms(place, window.direction, getLimits(place).reach);
    if (points.isQuantized())
      residualWeights.store(place, terms.residualWeight);
    normWeights.store(place, terms.normWeight);
    thresholds.store(place, terms.threshold);
  });
}

void RowSieve::prefetch(const Val &first) {
  Val place = thread.inBlock % shape.getColumns(), group = place / kGroup;
  Val column = first + group % shape.rowLanes * shape.threadColumns;
  column = column + group / shape.rowLanes * kGroup;
  column = column + place % kGroup;
  squaredNorm = points.squaredNorms[column];
  if (points.isQuantized()) {
    residual = points.residuals[column];
    scale = points.scales[column];
  }
}

void RowSieve::begin(const Val &next) {
  Val place = thread.inBlock;
  b.ifThen(place < shape.getColumns(), [&] {
    RowSummary point{squaredNorm, {}};
    if (points.isQuantized()) {
      point.residual = residual;
      residuals.store(place, residual);
      scales.store(place, scale);
    }
    normTerms.store(place, bound.getNormTerm(point, window.direction));
  });
  prefetch(next);
}

Val RowSieve::sift(const TileProduct::Sums &sums, const Val &) {
  auto loadIfQuantized = [&](const Ptr &array, const Val &place) {
    return points.isQuantized() ? loadGroup(array, place) : Val();
  };
  SmallVector<QueryTerms> rows;
  Val ownRows = thread.inBlock / shape.rowLanes * shape.threadRows;
  for (int64_t row = 0; row < shape.threadRows; row += kGroup) {
    Val place = ownRows + row;
    QueryTerms group{loadIfQuantized(residualWeights, place),
                     loadGroup(normWeights, place),
                     loadGroup(thresholds, place)};
    for (int64_t member : llvm::seq(kGroup))
      rows.push_back({group.residualWeight.lane(member),
                      group.normWeight.lane(member),
                      group.threshold.lane(member)});
  }

  Val zero = b.typed(0, b.i32);
  std::array words{zero, zero};
  for (int64_t group : llvm::seq(shape.getRowGroups())) {
    Val place =
        (thread.lane % shape.rowLanes + group * shape.rowLanes) * kGroup;
    PointTerms columns{loadIfQuantized(scales, place),
                       loadIfQuantized(residuals, place),
                       loadGroup(normTerms, place)};
    for (int64_t row : llvm::seq(shape.threadRows)) {
      int64_t number = (row * shape.getRowGroups()) + group;
      Val isDropped = isBeyond(sums[number], rows[row], columns);
      for (int64_t member : llvm::seq(kGroup)) {
        int64_t bit = (number * kGroup) + member;
        Val &word = words[bit / 32];
        word =
            word | select(isDropped.lane(member), zero, int64_t{1} << bit % 32);
      }
    }
  }
  return words[0].spread(2).withLane(1, words[1]).bitcast(b.i64);
}

//===----------------------------------------------------------------------===//
// A threshold for each pair
//===----------------------------------------------------------------------===//

PairSieve::Column PairSieve::getColumn(const Val &column) const {
  Val end = b.wrap(SearchOp(op).getColumns());
  RowSummary point = points.getSummary(column);
  Val scale = points.getScale(column);
  return {min(column, end - 1), column < end,
          getPointTerms(point, scale, window.direction),
          getPointTerms(point, scale, getOpposite(window.direction))};
}

/// The lanes whose pairs are not settled, for each slot of 128 sums.
Slots PairSieve::siftSpan(const Ptr &sums, const Val &firstPlace,
                          ArrayRef<Column> columns) const {
  Slots places, isTrue, isOpen;
  for (int64_t slot : llvm::seq(kSlots)) {
    const Column &column = columns[slot % columns.size()];
    Val place = firstPlace + slot / std::ssize(columns) * shape.threadRows;
    Val sum = sums[thread.lane + slot * kPitch];
    auto [reach, sure] = getLimits(place, column.number);
    Val isFalse = isBeyond(sum, getQueryTerms(place, window.direction, reach),
                           column.terms);
    isTrue.push_back(b.typed(0, b.i1));
    if (window.isTwoSided) {
      // The bound from the other side takes the query with the other sign.
      Direction other = getOpposite(window.direction);
      QueryTerms query = getQueryTerms(place, other, sure);
      isTrue.back() = isBeyond(-sum, query, column.oppositeTerms);
    }
    places.push_back(place);
    isOpen.push_back(!(isFalse | isTrue.back()));
  }

  // No store comes before the last load, so that the loads overlap.
  Slots open;
  for (int64_t slot : llvm::seq(kSlots)) {
    open.push_back(thread.ballot(isOpen[slot]));
    if (!window.isStored)
      continue;
    const Column &column = columns[slot % columns.size()];
    Val row = firstRow + places[slot];
    Val exists = column.exists & (row < consumer.getRows());
    stored.row(row).store(column.number, isTrue[slot], exists & !isOpen[slot]);
  }
  return open;
}

Val PairSieve::sift(const TileProduct::Sums &sums, const Val &first) {
  SmallVector<Column> columns;
  for (int64_t column = 0; column < shape.getColumns(); column += kWarpSize)
    columns.push_back(getColumn(first + thread.lane + column));
  SmallVector<Var> waiting;
  for (const Val &group : sums)
    waiting.push_back(b.var(group));

  // Side by side, the lanes' sums fill lines of 32. This one's are all in one.
  Ptr lines = turned + thread.warp * getWarpWords();
  Val start = thread.lane * shape.threadColumns;
  Val ownLine = start / kWarpSize, inLine = start % kWarpSize;
  Ptr own = (lines + ownLine * kPitch + inLine).aligned(kGroup * sizeof(float));

  Var pairs = b.var(0, b.i64);
  b.forRange(0, shape.threadRows, [&](Val row) {
    for (int64_t group : llvm::seq(shape.getRowGroups()))
      own.store(group * kGroup, waiting[group]);
    rotate(waiting, shape.getRowGroups());
    thread.syncWarp();
    Var bits = b.var(0, b.i32);
    b.forRange(0, shape.threadColumns, kSlots, [&](Val line) {
      Val place = thread.warp * shape.getWarpRows() + row;
      place = place + line / std::ssize(columns) * shape.threadRows;
      b.ifThen(firstRow + place < consumer.getRows(), [&] {
        Slots open = siftSpan(lines + line * kPitch, place, columns);
        for (auto [slot, lanes] : llvm::enumerate(open))
          bits = select(line + slot == ownLine, lanes, bits);
      });
    });
    thread.syncWarp();
    Val ofRow = (bits.get().toUnsigned(b.i64) >> inLine) &
                ((1 << shape.threadColumns) - 1);
    pairs = pairs | ofRow << row * shape.threadColumns;
  });
  return pairs;
}

std::unique_ptr<Sieve> Sieve::create(const Thread &thread, const TileWork &work,
                                     const TileBound &bound,
                                     const Survivors &survivors) {
  if (bound.window.isPerPair || bound.window.isStored)
    return std::make_unique<PairSieve>(thread, work, bound, survivors);
  return std::make_unique<RowSieve>(thread, work, bound, survivors);
}

} // namespace trigon::cuda
