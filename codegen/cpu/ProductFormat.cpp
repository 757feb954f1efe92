//===- ProductFormat.cpp - Rows as a bound's product takes them -----------===//
//
// Without VNNI, `pmaddubsw` adds two byte products into 16 bits, and saturates.
// Codes within 90 of zero never make it, as 2 * 180 * 90 < 2^15. Its results
// are then summed in 16 bits too, which halves the instructions. That sum may
// wrap on the way, and is still exact if the true total fits. By Cauchy-Schwarz
// it does if the codes that meet in one sum have a length of at most 181 in
// both rows, and the scale of each row is chosen so.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/ProductFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kCodesPerStep = 4;
constexpr int64_t kSliceBytes = 112 << 10;
/// A narrow sum takes two codes a step, so 64 in all, and rounding those adds
/// at most sqrt(64) / 2 to their length.
constexpr int64_t kMostNarrowSteps = 32;
constexpr double kLongestRun = 181 - 4;

ProductFormat::ProductFormat(KernelBuilder &b, PackedType type,
                             const Array &points, const Capabilities &cpu)
    : b(b), isQuantized(type.getEncoding() == Encoding::Int8),
      byteProduct(cpu.byteProduct), lanes(cpu.getWordLanes()), tileRows(6),
      tileVectors(getPanelPoints(cpu) / lanes),
      panelPoints(getPanelPoints(cpu)), dimensions(points.extents[1]),
      bound(b, type.getMetric(), dimensions), handleLayout(b) {
  Val needed = isQuantized ? ceilDiv(dimensions, kCodesPerStep) : dimensions;
  int64_t sliceSteps = kSliceBytes / (4 * panelPoints);
  int64_t mostSteps = hasNarrowSums() ? kMostNarrowSteps : sliceSteps;
  sliceSegments = sliceSteps / mostSteps;
  segments = max(ceilDiv(needed, mostSteps), 1);
  segmentSteps = ceilDiv(needed, segments);
  steps = segments * segmentSteps;
  paddedSteps = roundUp(steps, kLanes);

  centre = handleLayout.add(getDistanceType(points.getElementType()),
                            getCentreLength());
  Val padded = roundUp(points.extents[0], panelPoints);
  panels = handleLayout.add(
      b.f32, padded * (steps + llvm::to_underlying(Header::Size)));
}

int64_t ProductFormat::getLargestCode() const {
  return hasNarrowSums() ? 90 : 127;
}

Ptr ProductFormat::getPanel(const Ptr &handle, const Val &firstPoint) const {
  return panels.in(handle) +
         firstPoint * (steps + llvm::to_underlying(Header::Size));
}

Ptr ProductFormat::getHeader(const Ptr &panel, Header row) const {
  return panel + llvm::to_underlying(row) * panelPoints;
}

//===----------------------------------------------------------------------===//
// Encoding
//===----------------------------------------------------------------------===//

static Val sumLanes(const Val &vector) {
  return reduceLanes(vector, std::plus());
}

static Val larger(Val lhs, Val rhs) { return max(lhs, rhs); }

RowEncoder::RowEncoder(const ProductFormat &format, bool isUnsigned,
                       Layout &scratch)
    : format(format), b(format.b), isUnsigned(isUnsigned),
      paddedDimensions(roundUp(format.steps * kCodesPerStep, kLanes)) {
  if (format.isQuantized)
    framedField = scratch.add(b.f32, paddedDimensions);
}

void RowEncoder::begin(const Ptr &scratch) {
  if (!format.isQuantized)
    return;
  framed = framedField.in(scratch);
  b.forRange(0, paddedDimensions, kLanes,
             [&](Val k) { framed.store(k, b.typed(0, b.f32).spread(kLanes)); });
}

void RowEncoder::read(const Ptr &row,
                      function_ref<void(Val, Val)> visit) const {
  Type real = format.centre.element;
  auto forEachVector = [&](function_ref<void(Val, Val)> body) {
    b.forVectors(0, format.dimensions, kLanes, [&](Val k, Val mask) {
      Val stored = row.load(k, kLanes, mask);
      body(k, isUnsigned ? stored.toUnsigned(real) : stored.to(real));
    });
  };
  if (!format.bound.isNormalized())
    return forEachVector(visit);
  Var squares = b.var(0, KernelBuilder::lanesOf(real, kLanes));
  forEachVector([&](Val, Val x) { squares = mulAdd(x, x, squares); });
  Val normalizer = ProductBound::getNormalizer(sumLanes(squares));
  forEachVector([&](Val k, Val x) { visit(k, x * normalizer); });
}

/// The median of the means of three samples, which one wild row cannot move.
void RowEncoder::findCentre(const Array &points, const Ptr &centre) const {
  // The last row of sums counts the values that are not zero.
  constexpr int64_t kSamples = 3, kSums = kSamples + 1, kMostSampleRows = 96;
  constexpr double kLargestCoordinate = 0x1p60;
  // Zeros quantise exactly, so a sparse coordinate is best left uncentred.
  constexpr double kSparseShare = 0.125;
  if (!format.bound.isCentred())
    return;
  Type real = centre.getElementType();
  Val count = points.extents[0], width = roundUp(format.dimensions, kLanes);
  Val sampleRows = min(count, kMostSampleRows), rows = sampleRows * kSamples;
  Val bytes = width * (kSums * getStorageBytes(real));
  b.parallelFor(1, bytes, [&](Val, Ptr scratch) {
    Ptr sums = scratch.as(real), nonzero = sums + width * kSamples;
    b.forRange(0, width * kSums, kLanes,
               [&](Val k) { sums.store(k, b.typed(0, real).spread(kLanes)); });
    b.forRange(0, rows, [&](Val number) {
      Ptr sum = sums + number % kSamples * width;
      read(points.row(number * count / rows), [&](Val k, Val x) {
        Val usable = select(abs(x) < kLargestCoordinate, x, 0);
        sum.store(k, sum.load(k, kLanes) + usable);
        nonzero.store(k, nonzero.load(k, kLanes) + (x != 0).to(real));
      });
    });
    b.forRange(0, width, kLanes, [&](Val k) {
      Val first = sums.load(k, kLanes), second = sums.load(k + width, kLanes);
      Val third = sums.load(k + 2 * width, kLanes), low = min(first, second);
      Val median = max(low, min(max(first, second), third));
      Val isSparse = nonzero.load(k, kLanes) < rows.to(real) * kSparseShare;
      centre.store(k,
                   select(isSparse, 0, median / max(sampleRows, 1).to(real)));
    });
  });
}

Val RowEncoder::findScale() const {
  Type vector = KernelBuilder::lanesOf(b.f32, kLanes);
  Var largest = b.var(0, vector);
  Var longest = b.var(0, KernelBuilder::lanesOf(b.f32, 2));
  Val span = format.segmentSteps * kCodesPerStep;
  b.forRange(0, format.segments, [&](Val segment) {
    Var squares = b.var(0, vector);
    Val first = segment * span;
    b.forVectors(first, first + span, kLanes, [&](Val k, Val mask) {
      Val x = framed.load(k, kLanes, mask);
      largest = max(abs(x), largest);
      squares = mulAdd(x, x, squares);
    });
    // Codes 0 and 1 of each step meet in one sum, and 2 and 3 in the other.
    Val sums = squares;
    for (int64_t half = kLanes / 2; half >= kCodesPerStep; half /= 2) {
      Val lower = sums.slice(0, half);
      sums = lower + sums.slice(half, half);
    }
    Val even = shuffleLanes(sums, sums, {0, 2});
    longest = max(even + shuffleLanes(sums, sums, {1, 3}), longest);
  });
  Val scale = reduceLanes(largest, larger) *
              (1.0 / static_cast<double>(format.getLargestCode()));
  if (format.hasNarrowSums())
    scale = max(sqrt(reduceLanes(longest, larger)) * (1 / kLongestRun), scale);
  return max(scale, kSmallestScale);
}

RowEncoder::Encoded RowEncoder::encode(const Source &source, const Ptr &words,
                                       bool isNegated, int64_t offset) const {
  Type vector = KernelBuilder::lanesOf(b.f32, kLanes);
  Var squares = b.var(0, vector), errors = b.var(0, vector);
  // Equal segments may need a few steps more than there are coordinates.
  if (!format.isQuantized)
    b.forRange(format.dimensions, format.steps,
               [&](Val k) { words.as(b.f32).store(k, 0); });
  read(source.row, [&](Val k, Val x) {
    if (format.bound.isCentred())
      x = x - source.centre.load(k, kLanes);
    x = (isNegated ? -x : x).to(b.f32);
    if (format.isQuantized)
      return framed.store(k, x);
    words.as(b.f32).store(k, x);
    squares = mulAdd(x, x, squares);
  });
  if (!format.isQuantized)
    return {format.bound.summarize(sumLanes(squares)), {}};

  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr double kRounder = 0x1.8p23;
  Val scale = findScale(), inverse = 1.0 / scale;
  b.forRange(0, paddedDimensions, kLanes, [&](Val k) {
    Val x = framed.load(k, kLanes);
    Val shifted = mulAdd(x, inverse, kRounder), code = shifted - kRounder;
    words.as(b.i8).store(k, shifted.bitcast(b.i32).to(b.i8) + offset);
    Val standIn = code * scale, error = fma(-code, scale, x);
    squares = mulAdd(standIn, standIn, squares);
    errors = mulAdd(error, error, errors);
  });
  Val squaredNorm = sumLanes(squares);
  return {format.bound.summarize(squaredNorm, sumLanes(errors), source.error),
          scale};
}
