//===- BoundedSearch.cpp - Bound, then verify -----------------------------===//
//
// Each task encodes a block of queries, and then for each panel of points:
//
//   for each tile of queries:  multiply, and note the rows with a survivor
//   list the surviving pairs, and start to fetch their points
//   measure them by the exact formula
//   offer them to the sink, and tighten the thresholds
//
// The stages are loops of their own so that the product has no branch on the
// data, and so that the exact formula does not wait for a mispredicted one.
//
// A selection has no threshold at first, and would score all of the first
// panel. So that panel is visited twice, and the first visit takes only the
// *seeds*: the k points that the product ranks best.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/ProductTile.h"
#include "trigon/codegen/cpu/Search.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kLeastRows = 48, kMostRows = 512;
/// A survivor is its query's slot, and below that its place in the panel.
constexpr int64_t kPlaceBits = 6;
/// Queries whose bits are scanned at once.
constexpr int64_t kScannedRows = 64;

namespace {
/// What a task keeps for each query, in `f32`. The three terms of the bound are
/// divided by the query's scale.
constexpr int64_t kResidualWeight = 0, kNormWeight = 1, kThreshold = 2,
                  kInverseScale = 3, kSquaredNorm = 4, kResidual = 5,
                  kQueryFields = 6;

/// A panel's header. Only the norm's term is used in `f32`.
struct PointTerms {
  Val scale, residual, normTerm;
};

class BoundedSearch {
public:
  BoundedSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu)
      : b(b), search(b, op), direction(getBoundDirection(op)),
        together(std::min<int64_t>(search.getLockStep(cpu), 2)),
        format(b, op.getPacked().getType(), search.points, cpu), tile(format),
        handle(b.addressOf(op.getPacked())), scratch(b),
        encoder(format, handle, op.getIsUnsigned(), scratch),
        grid(b, search.getSinkOperands(cpu), getBlockShape()) {}

  void emit();

private:
  BlockShape getBlockShape() {
    Val fitting = kBlockBytes / 4 / tile.getQueryWords();
    return {format.tileRows, kLeastRows,
            max(min(fitting, kMostRows), kLeastCachedRows), format.steps + 1};
  }

  void encodeQueries(const Task &task);
  void setTerms(const Val &slot, const Stream &stream);
  void testPanel(const Task &task, const Val &first, const Val &isSeeding);
  PointTerms loadTerms(const Ptr &panel);
  Val estimate(const Val &slot, const Ptr &row, const PointTerms &points);
  void testTile(const Val &firstSlot, const Ptr &ofTile, const Ptr &panel);
  void seedTile(const Val &firstSlot, const Ptr &ofTile, const Ptr &panel);
  void setAlive(const Val &slot, const Val &mask);
  void skipSeeds(const Task &task, const Val &isSeeding);
  Val listSurvivors(const Task &task, const Val &first);
  Val applyMask(const Val &row, const Val &first, const Val &bits);
  void verify(const Task &task, const Val &first, const Val &count);

  KernelBuilder &b;
  Search search;
  Direction direction;
  int64_t together;
  ProductFormat format;
  ProductTile tile;
  Ptr handle;
  Layout scratch;
  RowEncoder encoder;
  Grid grid;
  /// The k of a selection; else zero.
  Val seeds;

  // The task's scratch.
  Ptr words, queries, fields, products, alive, seeded, survivors, distances;
};
} // namespace

void BoundedSearch::emit() {
  seeds = b.typed(0, b.index);
  if (!search.op.getLimit())
    seeds = b.array(search.op.getOuts().front()).extents.back();
  Val isSeeded =
      lessUnsigned(seeds - 1, std::min(format.panelPoints / 2, kLargestHeap));
  Val rows = grid.getBlockRows(), pairs = rows * format.panelPoints + together;
  Type bits = b.getOpBuilder().getIntegerType(format.panelPoints);
  Type product = format.isQuantized ? b.i32 : b.f32;
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&words, scratch.add(b.i32, format.paddedSteps)},
      {&queries, scratch.add(b.i32, rows * tile.getQueryWords())},
      {&fields, scratch.add(b.f32, rows * kQueryFields)},
      {&products, scratch.add(product, pairs)},
      {&alive, scratch.add(bits, rows + kScannedRows)},
      {&seeded, scratch.add(bits, rows)},
      {&survivors, scratch.add(b.i32, pairs)},
      {&distances, scratch.add(search.distanceType, pairs)}};

  grid.run(scratch, [&](const Task &task) {
    for (auto &[array, field] : arrays)
      *array = field.in(task.scratch);
    encodeQueries(task);

    Var scored = b.var(0), next = b.var(task.firstColumn);
    Var isSeeding = b.var(isSeeded);
    b.whileLoop([&] { return next < task.endColumn; },
                [&] {
                  Val first = next;
                  testPanel(task, first, isSeeding);
                  b.ifThen(isSeeded & (first == task.firstColumn),
                           [&] { skipSeeds(task, isSeeding); });
                  Val count = listSurvivors(task, first);
                  verify(task, first, count);
                  scored += count;
                  next = select(isSeeding, first, first + format.panelPoints);
                  isSeeding = 0;
                });
    search.countScored(scored);
  });
}

/// Notes the seeds on the first visit, and leaves them out of the second.
void BoundedSearch::skipSeeds(const Task &task, const Val &isSeeding) {
  b.forRange(0, task.rows, [&](Val slot) {
    Val bits = alive[slot];
    b.ifThen(
        isSeeding, [&] { seeded.store(slot, bits); },
        [&] { alive.store(slot, bits & ~seeded[slot]); });
  });
}

/// The last tile is filled with copies of the last query.
void BoundedSearch::encodeQueries(const Task &task) {
  encoder.begin(task.scratch);
  b.forRange(0, roundUp(task.rows, format.tileRows), [&](Val slot) {
    Stream stream = task.getStream(min(slot, task.rows - 1));
    auto [summary, scale] =
        encoder.encode(search.queries.row(stream.row), words,
                       format.bound.negatesQueries(direction), 0);
    Val inTile = slot % format.tileRows;
    tile.interleave(words,
                    queries + (slot - inTile) * tile.getQueryWords() + inTile);
    Ptr query = fields + slot * kQueryFields;
    query.store(kSquaredNorm, summary.squaredNorm);
    if (format.isQuantized) {
      query.store(kResidual, summary.residual);
      query.store(kInverseScale, 1.0 / scale);
    }
    setTerms(slot, stream);
  });
}

void BoundedSearch::setTerms(const Val &slot, const Stream &stream) {
  Ptr query = fields + slot * kQueryFields;
  RowSummary summary{query[kSquaredNorm], {}};
  Val inverse = b.typed(1, b.f32);
  if (format.isQuantized) {
    summary.residual = query[kResidual];
    inverse = query[kInverseScale];
  }
  Val limit = search.op.getLimit() ? b.wrap(search.op.getLimit())
                                   : grid.getSink().getLimit(stream);
  QueryTerms terms = format.bound.getQueryTerms(summary, direction, limit);
  query.store(kResidualWeight, terms.residualWeight * inverse);
  query.store(kNormWeight, terms.normWeight * inverse);
  query.store(kThreshold, terms.threshold * inverse);
}

PointTerms BoundedSearch::loadTerms(const Ptr &panel) {
  auto load = [&](Header row) {
    return format.getHeader(panel, row).load(0, format.panelPoints);
  };
  return {load(Header::Scale), load(Header::Residual),
          load(direction == Direction::Smallest ? Header::SmallestTerm
                                                : Header::LargestTerm)};
}

/// The bound's left side without the residuals: higher for a better pair.
Val BoundedSearch::estimate(const Val &slot, const Ptr &row,
                            const PointTerms &points) {
  Val score = row.load(0, format.panelPoints);
  if (format.isQuantized)
    score = score.to(b.f32) * points.scale;
  return fma(points.normTerm, fields[slot * kQueryFields + kNormWeight], score);
}

void BoundedSearch::setAlive(const Val &slot, const Val &mask) {
  alive.store(slot, mask.bitcast(alive.getElementType()));
}

/// Marks the points that the tile's queries cannot drop.
void BoundedSearch::testTile(const Val &firstSlot, const Ptr &ofTile,
                             const Ptr &panel) {
  PointTerms points = loadTerms(panel);
  for (int64_t row : llvm::seq(format.tileRows)) {
    Val slot = firstSlot + row;
    Ptr query = fields + slot * kQueryFields;
    Val score = estimate(slot, ofTile + row * format.panelPoints, points);
    if (format.isQuantized)
      score = fma(points.residual, query[kResidualWeight], score);
    setAlive(slot, !(score < query[kThreshold]));
  }
}

/// Marks the points with the k highest estimates, for each query of the tile.
void BoundedSearch::seedTile(const Val &firstSlot, const Ptr &ofTile,
                             const Ptr &panel) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  b.forRange(0, format.tileRows, [&](Val row) {
    Val slot = firstSlot + row;
    PointTerms points = loadTerms(panel);
    Val scores = estimate(slot, ofTile + row * format.panelPoints, points);
    Var cut = b.var(kInfinity, b.f32);
    b.forRange(0, seeds, [&](Val) {
      cut = reduceLanes(select(scores < cut, scores, -kInfinity),
                        [](Val lhs, Val rhs) { return max(lhs, rhs); });
    });
    setAlive(slot, scores >= cut);
  });
}

void BoundedSearch::testPanel(const Task &task, const Val &first,
                              const Val &isSeeding) {
  Ptr panel = format.getPanel(handle, first);

  // With one slice, each tile's products are tested at once and overwritten.
  Val rowStride =
      select(format.segments > format.sliceSegments, format.panelPoints, 0);
  Val tiles = ceilDiv(task.rows, format.tileRows);
  Val stepBytes = b.typed(4 * format.panelPoints, b.index);
  Val pace = min(ceilDiv(stepBytes, tiles) + 1, TRIGON_ALIGNMENT);

  b.forRange(0, format.segments, format.sliceSegments, [&](Val segment) {
    // The next slice arrives bit by bit while the tiles work on this one.
    Val end = min(segment + format.sliceSegments, format.segments);
    Ptr next =
        format.getWords(panel) + end * format.segmentSteps * format.panelPoints;
    Var fetched = b.var(0);
    b.forRange(0, task.rows, format.tileRows, [&](Val slot) {
      Ptr ofTile = products + slot * rowStride;
      tile.multiply(queries + slot * tile.getQueryWords(), panel, segment,
                    ofTile, [&] {
                      next.as(b.i8).prefetch(fetched, 2);
                      fetched += pace;
                    });
      b.ifThen(end == format.segments, [&] {
        b.ifThen(
            isSeeding, [&] { seedTile(slot, ofTile, panel); },
            [&] { testTile(slot, ofTile, panel); });
      });
    });
  });
  alive.store(task.rows,
              b.typed(0, alive.getElementType()).spread(kScannedRows));
}

/// Clears the bits of the pairs that the score would not keep.
Val BoundedSearch::applyMask(const Val &row, const Val &first,
                             const Val &bits) {
  int64_t lanes = RegionCost::get(search.op.getScore()).lanes;
  Var kept = b.var(0, b.i64);
  b.forRange(0, format.panelPoints, lanes, [&](Val place) {
    Val some = shiftRightUnsigned(bits, place)
                   .to(b.getOpBuilder().getIntegerType(lanes));
    b.ifThen(some != 0, [&] {
      Val active = some.bitcast(b.i1);
      Val keep =
          search.evaluator.evaluate(search.op.getScore(),
                                    {row, Lanes::consecutive(first + place),
                                     b.typed(0, search.distanceType)},
                                    {lanes, lanes == 1 ? Val() : active})[1];
      kept = kept | maskBits(keep & active) << place;
    });
  });
  return kept;
}

Val BoundedSearch::listSurvivors(const Task &task, const Val &first) {
  Val present = min(task.endColumn - first, format.panelPoints).to(b.i64);
  present = shiftRightUnsigned(-1, 64 - present);
  Var count = b.var(0), wanted = b.var(0, b.i64);
  b.forRange(0, task.rows, kScannedRows, [&](Val firstSlot) {
    b.forEachBit(
        maskBits(alive.load(firstSlot, kScannedRows) != 0), [&](Val next) {
          Val slot = firstSlot + next,
              bits = alive[slot].toUnsigned(b.i64) & present;
          if (hasIndependentMask(search.op))
            bits = applyMask(task.firstRow + slot, first, bits);
          wanted = wanted | bits;
          b.forEachBit(bits, [&](Val place) {
            survivors.store(count, (slot << kPlaceBits | place).to(b.i32));
            count += 1;
          });
        });
  });

  // The start of a row is enough to set the hardware's prefetcher going.
  constexpr int64_t kPrefetchedBytes = 512;
  Val bytes =
      search.dimensions * getStorageBytes(search.points.getElementType());
  b.forEachBit(wanted, [&](Val place) {
    Ptr point = search.points.row(first + place).as(b.i8);
    b.forRange(0, min(bytes, kPrefetchedBytes), TRIGON_ALIGNMENT,
               [&](Val offset) { point.prefetch(offset, 2); });
  });
  return count;
}

void BoundedSearch::verify(const Task &task, const Val &first,
                           const Val &count) {
  auto getPair = [&](const Val &number) {
    Val survivor = survivors[number].toIndex(), slot = survivor >> kPlaceBits;
    return std::pair(slot, first + (survivor & ((1 << kPlaceBits) - 1)));
  };
  b.forRange(0, count, together, [&](Val number) {
    SmallVector<std::pair<Val, Val>> pairs;
    for (int64_t next : llvm::seq(together)) {
      auto [slot, point] = getPair(min(number + next, count - 1));
      pairs.emplace_back(task.firstRow + slot, point);
    }
    for (auto [next, distance] : llvm::enumerate(search.measure(pairs)))
      distances.store(number + next, distance);
  });

  b.forRange(0, count, [&](Val number) {
    auto [slot, point] = getPair(number);
    Stream stream = task.getStream(slot);
    Evaluator::Results score = search.evaluator.evaluate(
        search.op.getScore(), {stream.row, point, distances[number]});
    grid.getSink().offer(stream, point, score[0], score[1], {});
    if (!search.op.getLimit())
      setTerms(slot, stream);
  });
}

void cpu::emitBoundedSearch(KernelBuilder &b, SearchOp op,
                            const Capabilities &cpu) {
  BoundedSearch(b, op, cpu).emit();
}
