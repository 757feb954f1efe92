//===- ProductTile.cpp - A few queries times one panel --------------------===//

#include "trigon/codegen/cpu/ProductTile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kLineWords = 16, kStepsAhead = 4;

/// The sums of neighbouring lanes.
static Val addPairs(const Val &vector) {
  SmallVector<int64_t> positions[2];
  for (int64_t lane : llvm::seq(vector.getLanes()))
    positions[lane % 2].push_back(lane);
  Val even = shuffleLanes(vector, vector, positions[0]);
  return even + shuffleLanes(vector, vector, positions[1]);
}

Type ProductTile::getSumElement() const {
  if (!format.isQuantized)
    return b.f32;
  return format.hasNarrowSums() ? b.i16 : b.i32;
}

void ProductTile::finishQuery(const Ptr &words) const {
  if (!format.isQuantized)
    return;
  // The sums start at minus what the offset of the points' codes will add.
  Val offsets = b.typed(format.getLargestCode(), b.i8)
                    .spread(4 * format.lanes)
                    .bitcast(b.i32);
  b.forRange(0, format.segments, [&](Val segment) {
    Ptr codes = words.as(b.i32) + segment * format.segmentSteps;
    Var sums =
        b.var(b.typed(0, b.i32).spread(format.lanes).bitcast(getSumElement()));
    b.forRange(0, format.segmentSteps, format.lanes, [&](Val step) {
      Val mask = b.firstLanes(format.segmentSteps - step, format.lanes);
      sums = multiplyAdd(sums, offsets, codes.load(step, format.lanes, mask));
    });
    Val total = sums;
    while (total.getLanes() > (format.hasNarrowSums() ? 2 : 1)) {
      int64_t half = total.getLanes() / 2;
      Val lower = half == 1 ? total.lane(0) : total.slice(0, half);
      total = lower + (half == 1 ? total.lane(1) : total.slice(half, half));
    }
    words.as(b.i32).store(format.paddedSteps + segment,
                          (-total).bitcast(b.i32));
  });
}

Val ProductTile::callOnRegister(StringRef avx2, StringRef avx512, Type element,
                                ArrayRef<Val> operands) const {
  int64_t lanes = format.lanes * 4 / getStorageBytes(element);
  return b.intrinsic(format.lanes == 16 ? avx512 : avx2,
                     KernelBuilder::lanesOf(element, lanes), operands);
}

Val ProductTile::widen(const Val &sum) const {
  if (!format.hasNarrowSums())
    return sum;
  return callOnRegister("llvm.x86.avx2.pmadd.wd",
                        "llvm.x86.avx512.pmaddw.d.512", b.i32,
                        {sum, b.typed(1, sum.getType())});
}

/// `points` and `query` are words.
Val ProductTile::multiplyAdd(Val sum, Val points, Val query) const {
  if (!format.isQuantized)
    return mulAdd(points, query, sum);
  points = points.bitcast(b.i8);
  query = query.bitcast(b.i8);
  switch (format.byteProduct) {
  case ByteProduct::Quads:
    return callOnRegister("llvm.x86.avx512.vpdpbusd.256",
                          "llvm.x86.avx512.vpdpbusd.512", b.i32,
                          {sum, points, query});
  case ByteProduct::Pairs:
    return sum + callOnRegister("llvm.x86.avx2.pmadd.ub.sw",
                                "llvm.x86.avx512.pmaddubs.w.512", b.i16,
                                {points, query});
  case ByteProduct::Portable:
  case ByteProduct::WidePairs: {
    // Shifts widen the bytes in place, and LLVM makes `pmaddwd` of each half.
    auto addProducts = [&](const Val &lhs, const Val &rhs) {
      return addPairs(lhs.to(b.i32) * rhs.to(b.i32));
    };
    points = points.bitcast(b.i16);
    query = query.bitcast(b.i16);
    sum = sum + addProducts(points & 0xff, (query << 8) >> 8);
    return sum + addProducts((points >> 8) & 0xff, query >> 8);
  }
  }
  llvm_unreachable("unknown product");
}

void ProductTile::multiply(ArrayRef<Ptr> queries, const Ptr &panel,
                           const Val &firstSegment, const Ptr &products,
                           KernelBuilder::Body eachStep) const {
  int64_t lanes = format.lanes;
  Type word = format.isQuantized ? b.i32 : b.f32;
  Val end = format.sliceSegments == 1
                ? firstSegment + 1
                : min(firstSegment + format.sliceSegments, format.segments);
  b.forRange(firstSegment, end, [&](Val segment) {
    Ptr points = format.getWords(panel).as(word) +
                 segment * format.segmentSteps * format.panelPoints;
    SmallVector<Var, 24> sums;
    SmallVector<Ptr> ofQueries;
    for (const Ptr &query : queries) {
      ofQueries.push_back(query.as(word) + segment * format.segmentSteps);
      Val start = format.isQuantized
                      ? query.as(word)[format.paddedSteps + segment]
                      : b.typed(0, word);
      for (int64_t vector = 0; vector < format.tileVectors; ++vector)
        sums.push_back(b.var(start.spread(lanes).bitcast(getSumElement())));
    }

    b.forRange(0, format.segmentSteps, [&](Val step) {
      Ptr ofPoints = (points + step * format.panelPoints).aligned(4 * lanes);
      SmallVector<Val> vectors;
      for (int64_t vector : llvm::seq(format.tileVectors))
        vectors.push_back(ofPoints.load(vector * lanes, lanes));
      eachStep();
      // The f32 product outruns the first-level cache's own prefetcher.
      if (!format.isQuantized)
        for (int64_t line = 0; line < format.panelPoints; line += kLineWords)
          ofPoints.prefetch(kStepsAhead * format.panelPoints + line);
      Var *sum = sums.begin();
      for (const Ptr &ofQuery : ofQueries) {
        Val query = ofQuery[step].spread(lanes);
        for (const Val &vector : vectors) {
          *sum = multiplyAdd(*sum, vector, query);
          ++sum;
        }
      }
    });

    SmallVector<Var, 24> totals;
    for (const Var &sum : sums)
      totals.push_back(b.var(widen(sum)));
    // Volatile, or LLVM would carry the totals through the loop, and spill
    // them.
    b.ifThen(segment != 0, [&] {
      for (auto [number, total] : llvm::enumerate(totals))
        total +=
            b.make<LLVM::LoadOp>(KernelBuilder::lanesOf(word, lanes),
                                 (products + number * lanes).getAddress().get(),
                                 4 * lanes, /*isVolatile=*/true);
    });
    for (auto [number, total] : llvm::enumerate(totals))
      products.store(number * lanes, total);
  });
}
