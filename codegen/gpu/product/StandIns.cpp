//===- StandIns.cpp - Rows as a product bound sees them -------------------===//

#include "trigon/codegen/gpu/product/StandIns.h"
#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/Panels.h"
#include "trigon/codegen/gpu/product/Framer.h"

using namespace mlir;

namespace trigon::cuda {

Fields::Fields(KernelBuilder &b, PackedType type, const Source &source)
    : isQuantized(type.getEncoding() == Encoding::Int8), layout(b) {
  Val dimensions = max(source.rows.extents[1], 1);
  depth = isQuantized ? roundUp(ceilDiv(dimensions, kWordCodes), kStepWords)
                      : roundUp(dimensions, kFloatSlab);
  Val rows = roundUp(source.count, kPanelRows);
  words = layout.add(isQuantized ? b.i32 : b.f32, rows * depth);
  centre =
      layout.add(getDistanceType(source.rows.getElementType()), dimensions);
  squaredNorms = layout.add(b.f32, rows);
  if (isQuantized) {
    residuals = layout.add(b.f32, rows);
    scales = layout.add(b.f32, rows);
  }
}

StandIns Fields::in(const Ptr &block) const {
  StandIns result{
      {words.in(block), depth}, centre.in(block), squaredNorms.in(block)};
  if (isQuantized) {
    result.residuals = residuals.in(block);
    result.scales = scales.in(block);
  }
  return result;
}

Framer::Framer(KernelBuilder &b, const ProductBound &bound,
               const Source &source)
    : Source(source), b(b), bound(bound), dimensions(rows.extents[1]),
      type(getDistanceType(rows.getElementType())) {
  if (bound.isNormalized())
    normalizers = findNormalizers();
}

Val Framer::read(const Val &row, const Val &k) const {
  Val stored = rows.row(row)[k];
  Val value = isUnsigned ? stored.toUnsigned(type) : stored.to(type);
  return normalizers.isNull() ? value : value * normalizers[row];
}

Ptr Framer::findNormalizers() const {
  Ptr result = allocate(b, type, count);
  launchWarps(b, "normalize", count, [&](const Thread &thread, Val row) {
    Var squares = b.var(0, type);
    b.forRange(thread.lane, dimensions, kWarpSize, [&](Val k) {
      Val value = read(row, k);
      squares = fma(value, value, squares);
    });
    Val normalizer =
        ProductBound::getNormalizer(thread.reduceWarp(squares, std::plus()));
    result.store(row, normalizer, thread.lane == 0);
  });
  return result;
}

/// The mean of a sample, less the values that would spoil it for the others.
void Framer::findCentre(const Ptr &centre) const {
  if (!bound.isCentred())
    return;
  constexpr int64_t mostSamples = 256;
  double largest = type.isF64() ? 0x1p80 : 0x1p50;
  Val samples = min(count, mostSamples);
  launchWarps(b, "centre", dimensions, [&](const Thread &thread, Val k) {
    Var sum = b.var(0, type), terms = b.var(0, type);
    b.forRange(thread.lane, samples, kWarpSize, [&](Val sample) {
      Val value = read(sample * count / samples, k);
      b.ifThen(abs(value) < largest, [&] {
        sum += value;
        terms += 1;
      });
    });
    Val total = thread.reduceWarp(sum, std::plus());
    Val mean = total / max(thread.reduceWarp(terms, std::plus()), 1);
    centre.store(k, mean, thread.lane == 0);
  });
}

Val Framer::frame(const Ptr &centre, const Val &row, const Val &k) const {
  auto coordinate = [&] {
    Val value = read(row, k);
    if (bound.isCentred())
      value = value - centre[k];
    return (isNegated ? -value : value).to(b.f32);
  };
  return b.ifValue(k < dimensions, coordinate, [] { return Val(0); });
}

void Framer::writeFloats(const StandIns &result, Side side) const {
  Panels panels{result.factor.words, result.factor.depth};
  Panels::Order order =
      side == Side::Points ? Panels::ByEights : Panels::Natural;
  panels.pack(count, order,
              [&](Val row, Val k) { return frame(result.centre, row, k); });

  launchEach(b, "norms", roundUp(count, kPanelRows), [&](Val position) {
    Val inPanel = position % kPanelRows, firstRow = position - inPanel;
    Ptr first = panels.getSlab(firstRow, 0) + inPanel;
    Var squares = b.var(0, b.f32);
    b.forRange(0, dimensions, [&](Val k) {
      Val value = first[k * kPanelRows];
      squares = fma(value, value, squares);
    });
    Val row = firstRow + Panels::getRow(order, inPanel);
    result.squaredNorms.store(row, bound.summarize(squares).squaredNorm);
  });
}

/// Eight lanes take a row, a word each at a time. They read it once for its
/// scale, and again from the cache for its codes.
void Framer::writeCodes(const StandIns &result, Side side) const {
  constexpr double largestCode = 127;
  Val blocks = roundUp(count, kPanelRows) / (kBlockThreads / kStepWords);
  launch(b, {"quantize", blocks}, [&](const Thread &thread) {
    Val place = thread.inGrid() / kStepWords, member = thread.lane % kStepWords;
    Val row = min(place, count - 1);
    Type group = KernelBuilder::lanesOf(b.f32, kWordCodes);
    auto forEachWord = [&](function_ref<void(Val word, Val values)> body) {
      b.forRange(member, result.factor.depth, kStepWords, [&](Val word) {
        Val values = b.typed(0, group), k = word * kWordCodes;
        for (int64_t code : llvm::seq(kWordCodes))
          values = values.withLane(code, frame(result.centre, row, k + code));
        body(word, values);
      });
    };
    auto reduce = [&](const Val &values, Thread::Combine combine) {
      return thread.reduceWarp(reduceLanes(values, combine), combine,
                               kStepWords);
    };

    Var largest = b.var(0, group);
    forEachWord([&](Val, Val values) { largest = max(abs(values), largest); });
    Val scale = reduce(largest, [](Val x, Val y) { return max(x, y); });
    scale = max(scale * (1 / largestCode), kSmallestScale);

    Val inverse = 1.0 / scale;
    Var squares = b.var(0, group), misses = b.var(0, group);
    forEachWord([&](Val word, Val values) {
      Val codes = roundEven(values * inverse);
      storeCodes(result.factor, side, place, word,
                 select(isNaN(codes), 0, codes).to(b.i32));
      Val standIn = codes * scale, miss = fma(-codes, scale, values);
      squares = fma(standIn, standIn, squares);
      misses = fma(miss, miss, misses);
    });
    Val squaredNorm = reduce(squares, std::plus());
    Val squaredError = reduce(misses, std::plus());
    b.ifThen(member == 0, [&] {
      RowSummary summary = bound.summarize(
          squaredNorm, squaredError, errors.isNull() ? Val() : errors[row]);
      result.squaredNorms.store(place, summary.squaredNorm);
      result.residuals.store(place, summary.residual);
      result.scales.store(place, scale);
    });
  });
}

void Framer::write(const StandIns &result, Side side) const {
  if (result.isQuantized())
    return writeCodes(result, side);
  writeFloats(result, side);
}

static Source getSource(KernelBuilder &b, Value rows, Value errors,
                        bool isUnsigned) {
  Array array = b.array(rows);
  return {.rows = array,
          .count = array.extents[0],
          .isUnsigned = isUnsigned,
          .errors = errors ? b.array(errors).data : Ptr()};
}

Value emitBoundPack(KernelBuilder &b, PackOp op) {
  Source source =
      getSource(b, op.getPoints(), op.getErrors(), op.getIsUnsigned());
  Fields fields(b, op.getType(), source);
  Value handle = b.create<AllocOp>(op.getType(), fields.getBytes().get());
  StandIns result = fields.in(b.addressOf(handle));
  ProductBound bound(b, op.getType().getMetric(), source.rows.extents[1]);
  Framer framer(b, bound, source);
  framer.findCentre(result.centre);
  framer.write(result, Side::Points);
  return handle;
}

StandIns StandIns::ofPoints(KernelBuilder &b, SearchOp search) {
  Array rows = b.array(BoundRows::get(search).points);
  Fields fields(b, search.getPacked().getType(), {rows, rows.extents[0]});
  return fields.in(b.addressOf(search.getPacked()));
}

StandIns StandIns::ofQueries(KernelBuilder &b, SearchOp search,
                             const ProductBound &bound,
                             const StandIns &points) {
  BoundRows rows = BoundRows::get(search);
  Source source = getSource(b, rows.queries, rows.queryErrors, rows.isUnsigned);
  source.count = b.wrap(search.getRows());
  source.isNegated = bound.negatesQueries(getBoundDirection(search));
  Fields fields(b, search.getPacked().getType(), source);
  StandIns result = fields.in(allocate(b, b.i8, fields.getBytes()));
  result.centre = points.centre;
  Framer(b, bound, source).write(result, Side::Queries);
  return result;
}

} // namespace trigon::cuda
