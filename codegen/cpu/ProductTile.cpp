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
  if (vector.getLanes() == 2) {
    Val first = vector.lane(0);
    return first + vector.lane(1);
  }
  Val even = shuffleLanes(vector, vector, positions[0]);
  return even + shuffleLanes(vector, vector, positions[1]);
}

Type ProductTile::getSumElement() const {
  if (!format.isQuantized)
    return b.f32;
  return format.hasNarrowSums() ? b.i16 : b.i32;
}

void ProductTile::interleave(const Ptr &words, const Ptr &place) const {
  b.forRange(0, format.segments, [&](Val segment) {
    Ptr source = words.as(b.i32) + segment * format.segmentSteps;
    Ptr target =
        place.as(b.i32) + segment * (format.segmentSteps + 1) * format.tileRows;
    Var codes = b.var(0, KernelBuilder::lanesOf(b.i32, 4));
    b.forRange(0, format.segmentSteps, [&](Val step) {
      Val word = source[step];
      target.store((step + 1) * format.tileRows, word);
      codes += word.bitcast(b.i8).to(b.i32);
    });
    if (!format.isQuantized)
      return target.store(0, 0);
    // The sums start at minus what the offset of the points' codes will add.
    Val starts = addPairs(codes) * -format.getLargestCode();
    target.store(0, format.hasNarrowSums() ? starts.to(b.i16).bitcast(b.i32)
                                           : addPairs(starts));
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
    return fma(points, query, sum);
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
    points = points.toUnsigned(b.i16);
    return sum + addPairs(addPairs((points * query.to(b.i16)).to(b.i32)));
  }
  llvm_unreachable("unknown product");
}

void ProductTile::multiply(const Ptr &queries, const Ptr &panel,
                           const Val &firstSegment, const Ptr &products,
                           KernelBuilder::Body eachStep) const {
  int64_t lanes = format.lanes, rows = format.tileRows;
  Type word = format.isQuantized ? b.i32 : b.f32;
  Val end = format.sliceSegments == 1
                ? firstSegment + 1
                : min(firstSegment + format.sliceSegments, format.segments);
  b.forRange(firstSegment, end, [&](Val segment) {
    Ptr starts = queries.as(word) + segment * (format.segmentSteps + 1) * rows;
    Ptr points = format.getWords(panel).as(word) +
                 segment * format.segmentSteps * format.panelPoints;
    SmallVector<Var, 24> sums;
    for (int64_t row : llvm::seq(rows))
      for (int64_t vector = 0; vector < format.tileVectors; ++vector)
        sums.push_back(
            b.var(starts[row].spread(lanes).bitcast(getSumElement())));

    b.forRange(0, format.segmentSteps, [&](Val step) {
      Ptr ofPoints = (points + step * format.panelPoints).aligned(4 * lanes);
      Ptr ofQueries = starts + (step + 1) * rows;
      SmallVector<Val> vectors;
      for (int64_t vector : llvm::seq(format.tileVectors))
        vectors.push_back(ofPoints.load(vector * lanes, lanes));
      eachStep();
      // The f32 product outruns the first-level cache's own prefetcher.
      if (!format.isQuantized)
        for (int64_t line = 0; line < format.panelPoints; line += kLineWords)
          ofPoints.prefetch(kStepsAhead * format.panelPoints + line);
      Var *sum = sums.begin();
      for (int64_t row : llvm::seq(rows)) {
        Val query = ofQueries[row].spread(lanes);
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
