//===- ProductFilter.cpp - Drops pairs by a matrix product ----------------===//

#include "trigon/codegen/cpu/ProductFilter.h"
#include "trigon/codegen/cpu/Panels.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// What a task keeps for each query, in `f32`. The three terms of the bound are
/// divided by the query's scale.
constexpr int64_t kResidualWeight = 0, kNormWeight = 1, kThreshold = 2,
                  kInverseScale = 3, kSquaredNorm = 4, kResidual = 5,
                  kQueryFields = 8;

BlockShape ProductFilter::getBlockShape(const ProductFormat &format) {
  constexpr int64_t kLeastRows = 48, kMostRows = 512;
  Val fitting = kBlockBytes / 4 / ProductTile(format).getQueryWords();
  return {format.tileRows, kLeastRows,
          max(min(fitting, kMostRows), kLeastCachedRows), format.steps + 1};
}

ProductFilter::ProductFilter(Search &search, const Window &window, Grid &grid,
                             Verifier &verifier, const ProductFormat &format,
                             Layout &scratch)
    : b(search.b), verifier(verifier), format(format),
      bound(b, getBoundMetric(search.op), window.dimensions),
      direction(window.direction), tile(format),
      rows(b.array(BoundRows::get(search.op).queries)),
      encoder(format, BoundRows::get(search.op).isUnsigned, scratch),
      seeds(b.typed(0, b.index)) {
  if (Value given = BoundRows::get(search.op).queryErrors)
    errors = b.array(given).data;
  if (isSelection(search.op.getConsumer()))
    seeds = b.array(search.op.getOuts().front()).extents.back();
  Val count = grid.getBlockRows();
  queriesField = scratch.add(b.i32, count * tile.getQueryWords());
  fieldsField = scratch.add(b.f32, count * kQueryFields);
  productsField = scratch.add(format.isQuantized ? b.i32 : b.f32,
                              count * format.panelPoints);
  seededField = scratch.add(b.i64, count);
}

void ProductFilter::begin(const Task &task) {
  queries = queriesField.in(task.scratch);
  fields = fieldsField.in(task.scratch);
  products = productsField.in(task.scratch);
  seeded = seededField.in(task.scratch).as(verifier.getBitsType());
  encoder.begin(task.scratch);
}

//===----------------------------------------------------------------------===//
// The terms of the bound
//===----------------------------------------------------------------------===//

Ptr ProductFilter::getFields(const Val &slot) const {
  return fields + slot * kQueryFields;
}

void ProductFilter::encode(const Task &task, const Val &slot,
                           const Ptr &centre) {
  Val row = task.getRow(slot);
  Ptr words = queries + slot * tile.getQueryWords();
  auto [summary, scale] = encoder.encode(
      {rows.row(row), centre, errors.isNull() ? Val() : errors[row]}, words,
      bound.negatesQueries(direction), 0);
  tile.finishQuery(words);
  Ptr query = getFields(slot);
  query.store(kSquaredNorm, summary.squaredNorm);
  if (format.isQuantized) {
    query.store(kResidual, summary.residual);
    query.store(kInverseScale, 1.0 / scale);
  }
  if (verifier.isPerPair())
    query.store(kNormWeight,
                getQueryTerms(slot, direction, b.typed(0, b.f32)).normWeight);
  else
    setTerms(task, slot);
}

QueryTerms ProductFilter::getQueryTerms(const Val &slot, Direction side,
                                        Val limit) const {
  Ptr query = getFields(slot);
  if (!format.isQuantized)
    return bound.getQueryTerms({query[kSquaredNorm], {}}, side, limit);
  QueryTerms terms =
      bound.getQueryTerms({query[kSquaredNorm], query[kResidual]}, side, limit);
  Val inverse = query[kInverseScale];
  return {terms.residualWeight * inverse, terms.normWeight * inverse,
          terms.threshold * inverse};
}

void ProductFilter::setTerms(const Task &task, const Val &slot) {
  QueryTerms terms =
      getQueryTerms(slot, direction, verifier.getReach(task.getStream(slot)));
  Ptr query = getFields(slot);
  query.store(kResidualWeight, terms.residualWeight);
  query.store(kNormWeight, terms.normWeight);
  query.store(kThreshold, terms.threshold);
}

/// Only the norm's term is used in `f32`.
ProductFilter::PointTerms ProductFilter::loadTerms(const Ptr &panel,
                                                   Direction side,
                                                   int64_t lanes) const {
  auto load = [&](Header row) {
    return format.getHeader(panel, row).load(0, lanes);
  };
  return {load(Header::Scale), load(Header::Residual),
          load(side == Direction::Smallest ? Header::SmallestTerm
                                           : Header::LargestTerm)};
}

/// The bound's left side without the residuals: higher for a better pair.
Val ProductFilter::estimate(Val products, const PointTerms &points,
                            const Val &normWeight) const {
  if (format.isQuantized)
    products = products.to(b.f32) * points.scale;
  return mulAdd(points.normTerm, normWeight, products);
}

Val ProductFilter::loses(const Val &products, const PointTerms &points,
                         const QueryTerms &query) const {
  Val score = estimate(products, points, query.normWeight);
  if (format.isQuantized)
    score = mulAdd(points.residual, query.residualWeight, score);
  return score < query.threshold;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// The last tile is filled with copies of the last query.
static Val getSlotInTile(const Visit &visit, const Val &position) {
  return visit.getSlot(min(position, visit.queries - 1));
}

void ProductFilter::setAlive(const Visit &visit, const Val &position,
                             const Val &bits) const {
  verifier.alive.store(
      position, visit.allowed.isNull() ? bits : bits & visit.allowed[position]);
}

void ProductFilter::testTile(const Visit &visit, const Val &first,
                             const Ptr &ofTile, const Ptr &panel) {
  PointTerms points = loadTerms(panel, direction, format.panelPoints);
  for (int64_t row : llvm::seq(format.tileRows)) {
    Ptr query = getFields(getSlotInTile(visit, first + row));
    Val isLost =
        loses(ofTile.load(row * format.panelPoints, format.panelPoints), points,
              {query[kResidualWeight], query[kNormWeight], query[kThreshold]});
    setAlive(visit, first + row, (!isLost).bitcast(verifier.getBitsType()));
  }
}

void ProductFilter::testTileByPair(const Visit &visit, const Val &first,
                                   const Ptr &ofTile, const Ptr &panel) {
  b.forRange(0, min(visit.queries - first, format.tileRows), [&](Val row) {
    Val slot = visit.getSlot(first + row);
    auto test = [&](Direction side, Val place, int64_t lanes, Val limit) {
      Val some = ofTile.load(row * format.panelPoints + place, lanes);
      return loses(side == direction ? some : -some,
                   loadTerms(panel + place, side, lanes),
                   getQueryTerms(slot, side, limit));
    };
    setAlive(visit, first + row, verifier.testPairs(visit, slot, test));
  });
}

/// Marks the points with the k highest estimates, for each query of the tile.
void ProductFilter::seedTile(const Visit &visit, const Val &first,
                             const Ptr &ofTile, const Ptr &panel) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  b.forRange(0, min(visit.queries - first, format.tileRows), [&](Val row) {
    Val scores =
        estimate(ofTile.load(row * format.panelPoints, format.panelPoints),
                 loadTerms(panel, direction, format.panelPoints),
                 getFields(visit.getSlot(first + row))[kNormWeight]);
    scores = select(b.firstLanes(visit.points, format.panelPoints), scores,
                    -kInfinity);
    Var cut = b.var(kInfinity, b.f32);
    b.forRange(0, seeds, [&](Val) {
      cut = reduceLanes(select(scores < cut, scores, -kInfinity),
                        [](Val lhs, Val rhs) { return max(lhs, rhs); });
    });
    setAlive(visit, first + row,
             (scores >= cut).bitcast(verifier.getBitsType()));
  });
}

void ProductFilter::testPanel(const Visit &visit, const Ptr &panel,
                              const Val &isSeeding) {
  // With one slice, each tile's products are tested at once and overwritten.
  Val rowStride =
      select(format.segments > format.sliceSegments, format.panelPoints, 0);
  Val tiles = ceilDiv(visit.queries, format.tileRows);
  Val stepBytes = b.typed(4 * format.panelPoints, b.index);
  Val pace = min(ceilDiv(stepBytes, tiles) + 1, TRIGON_ALIGNMENT);

  b.forRange(0, format.segments, format.sliceSegments, [&](Val segment) {
    // The next slice arrives bit by bit while the tiles work on this one.
    Val end = min(segment + format.sliceSegments, format.segments);
    Ptr next =
        format.getWords(panel) + end * format.segmentSteps * format.panelPoints;
    Var fetched = b.var(0);
    b.forRange(0, visit.queries, format.tileRows, [&](Val first) {
      SmallVector<Ptr> tileQueries;
      for (int64_t row : llvm::seq(format.tileRows))
        tileQueries.push_back(queries + getSlotInTile(visit, first + row) *
                                            tile.getQueryWords());
      Ptr ofTile = products + first * rowStride;
      tile.multiply(tileQueries, panel, segment, ofTile, [&] {
        next.as(b.i8).prefetch(fetched, 2);
        fetched += pace;
      });
      auto test = [&] {
        if (verifier.isPerPair())
          return testTileByPair(visit, first, ofTile, panel);
        testTile(visit, first, ofTile, panel);
      };
      b.ifThen(end == format.segments, [&] {
        b.ifThen(
            isSeeding, [&] { seedTile(visit, first, ofTile, panel); }, test);
      });
    });
  });
}

Val ProductFilter::visit(const Visit &visit, const Ptr &panel,
                         const Val &isFirst, KernelBuilder::LoopBody tighten) {
  Val isSeeded =
      isFirst &
      lessUnsigned(seeds - 1, std::min(format.panelPoints / 2, kLargestHeap));
  Var scored = b.var(0);
  b.forRange(select(isSeeded, 0, 1), 2, [&](Val turn) {
    testPanel(visit, panel, turn == 0);
    // The seeds are noted in the first turn, and left out of the second.
    b.forRange(0, select(isSeeded, visit.queries, 0), [&](Val position) {
      Val bits = verifier.alive[position];
      b.ifThen(
          turn == 0, [&] { seeded.store(position, bits); },
          [&] { verifier.alive.store(position, bits & ~seeded[position]); });
    });
    scored += verifier.verify(visit, [&](Val slot) {
      setTerms(visit.task, slot);
      if (tighten)
        tighten(slot);
    });
  });
  return scored;
}
