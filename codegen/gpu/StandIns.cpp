//===- StandIns.cpp - Rows as a product bound sees them -------------------===//

#include "trigon/codegen/gpu/StandIns.h"
#include "trigon/codegen/gpu/Emitters.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// Where the arrays of StandIns lie in one block of bytes.
struct Fields {
  Fields(KernelBuilder &b, const Array &rows, const Val &count)
      : layout(b), depth(roundUp(max(rows.extents[1], 1), kSlabDepth)),
        panels(layout.add(b.f32, Panels::getSize(count, depth))),
        norms(layout.add(b.f32, roundUp(count, kPanelRows))),
        centre(layout.add(getDistanceType(rows.getElementType()), depth)) {}

  StandIns in(const Ptr &block) const {
    return {{panels.in(block), depth}, norms.in(block), centre.in(block)};
  }

  Layout layout;
  Val depth;
  Layout::Field panels, norms, centre;
};

/// Frames the first `count` rows of an array.
class Framer {
public:
  Framer(KernelBuilder &b, Metric metric, const Array &rows, const Val &count,
         bool isUnsigned);

  void findCentre(const Ptr &centre) const;
  void write(const StandIns &result, Panels::Order order, bool negates) const;

private:
  Val read(const Val &row, const Val &k) const;
  Ptr findNormalizers() const;

  KernelBuilder &b;
  Array rows;
  Val count, dimensions;
  bool isUnsigned;
  Type type;
  ProductBound bound;
  Ptr normalizers;
};

} // namespace

Framer::Framer(KernelBuilder &b, Metric metric, const Array &rows,
               const Val &count, bool isUnsigned)
    : b(b), rows(rows), count(count), dimensions(rows.extents[1]),
      isUnsigned(isUnsigned), type(getDistanceType(rows.getElementType())),
      bound(b, metric, dimensions) {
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

void Framer::write(const StandIns &result, Panels::Order order,
                   bool negates) const {
  const Panels &panels = result.panels;
  panels.pack(count, order, [&](Val row, Val k) {
    auto frame = [&] {
      Val value = read(row, k);
      if (bound.isCentred())
        value = value - result.centre[k];
      return (negates ? -value : value).to(b.f32);
    };
    return b.ifValue(k < dimensions, frame, [] { return Val(0); });
  });

  launchEach(b, "norms", roundUp(count, kPanelRows), [&](Val position) {
    Val inPanel = position % kPanelRows;
    Ptr first = panels.getSlab(position - inPanel, 0) + inPanel;
    Var squares = b.var(0, b.f32);
    b.forRange(0, dimensions, [&](Val k) {
      Val value = first[k * kPanelRows];
      squares = fma(value, value, squares);
    });
    result.squaredNorms.store(position, bound.summarize(squares).squaredNorm);
  });
}

Value emitFloatPack(KernelBuilder &b, PackOp op) {
  Array points = b.array(op.getPoints());
  Val count = points.extents[0];
  Fields fields(b, points, count);
  Value handle =
      b.create<AllocOp>(op.getType(), fields.layout.getBytes().get());
  StandIns result = fields.in(b.addressOf(handle));
  Framer framer(b, op.getType().getMetric(), points, count, op.getIsUnsigned());
  framer.findCentre(result.centre);
  framer.write(result, Panels::BySlot, /*negates=*/false);
  return handle;
}

StandIns StandIns::inHandle(KernelBuilder &b, Value handle,
                            const Array &points) {
  return Fields(b, points, points.extents[0]).in(b.addressOf(handle));
}

StandIns StandIns::ofQueries(KernelBuilder &b, SearchOp search,
                             const StandIns &points) {
  Array queries = b.array(search.getQueries());
  Val count = b.wrap(search.getRows());
  Fields fields(b, queries, count);
  StandIns result = fields.in(allocate(b, b.i8, fields.layout.getBytes()));
  result.centre = points.centre;
  ProductBound bound(b, search.getMetric(), queries.extents[1]);
  Framer(b, search.getMetric(), queries, count, search.getIsUnsigned())
      .write(result, Panels::Natural,
             bound.negatesQueries(getBoundDirection(search)));
  return result;
}

} // namespace trigon::cuda
