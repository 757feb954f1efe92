//===- ExactSums.cpp - Proves that a column's sums are never rounded ------===//
//
// Let q be the least place of a set bit in the column. Every sum of some of its
// elements is a multiple of q, and f64 holds all of those below 2^53 q. The sum
// of the magnitudes bounds them. That sum is itself exact until it reaches
// 2^53 q, and never falls, so its own rounding cannot mislead the test. NaN and
// infinities fail it.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/primitives/Primitives.h"

using namespace mlir;
using namespace trigon;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kFractionBits = 52;

/// The value of the lowest set bit of an `f64` magnitude; infinite for zero.
static Val getLowestPlace(const Val &magnitude) {
  KernelBuilder &b = magnitude.getBuilder();
  Val bits = magnitude.bitcast(b.i64);
  Val isPower = (bits & ((int64_t{1} << kFractionBits) - 1)) == 0;
  Val rest = select(isPower, 0, bits & (bits - 1)).bitcast(b.f64);
  return select(bits == 0, kInfinity, magnitude - rest);
}

void trigon::proveExactSums(Executor &executor, const Array &terms,
                            const Array &verdicts) {
  constexpr int64_t kLeastRows = 128, kMostChunks = 512;
  KernelBuilder &b = executor.getBuilder();
  int64_t lanes = std::min<int64_t>(executor.getTuning().lanes, 16);
  Type wide = KernelBuilder::lanesOf(b.f64, lanes);
  Val count = terms.extents[0], width = verdicts.extents[0];
  Val rows = max(ceilDiv(count, kMostChunks), kLeastRows);
  Val chunks = ceilDiv(count, rows), tiles = ceilDiv(width, lanes);
  Array totals = executor.temporary(b.f64, {chunks, width});
  Array places = executor.temporary(b.f64, {chunks, width});
  auto getMask = [&](const Val &first) {
    return lanes == 1 ? Val() : b.firstLanes(width - first, lanes);
  };

  executor.forEach("places", chunks * tiles, rows * lanes, [&](Val item) {
    SmallVector<Val> at = delinearize(item, {chunks, tiles});
    Val begin = at[0] * rows, first = at[1] * lanes, mask = getMask(first);
    Var total = b.var(0, wide), place = b.var(kInfinity, wide);
    b.forRange(begin, min(begin + rows, count), [&](Val row) {
      Val offset = row * width + first;
      // No CPU foresees a stride as long as a row.
      if (lanes > 1)
        terms.data.prefetch(offset + 2 * lanes, 2);
      Val magnitude = abs(terms.data.load(offset, lanes, mask).to(b.f64));
      total += magnitude;
      place = min(getLowestPlace(magnitude), place);
    });
    totals.row(at[0]).store(first, total, mask);
    places.row(at[0]).store(first, place, mask);
  });

  executor.forEach("verdicts", tiles, chunks * lanes, [&](Val tile) {
    Val first = tile * lanes, mask = getMask(first);
    Var total = b.var(0, wide), place = b.var(kInfinity, wide);
    b.forRange(0, chunks, [&](Val chunk) {
      total += totals.row(chunk).load(first, lanes, mask);
      place = min(places.row(chunk).load(first, lanes, mask), place);
    });
    verdicts.data.store(first, total < place * 0x1p53, mask);
  });
}
