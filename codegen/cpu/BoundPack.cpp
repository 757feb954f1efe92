//===- BoundPack.cpp - Preparing points for a product bound ---------------===//

#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/ProductFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

Value cpu::emitBoundPack(KernelBuilder &b, PackOp op, const Capabilities &cpu) {
  Array points = b.array(op.getPoints());
  ProductFormat format(b, op.getType(), points, cpu);
  Value packed =
      b.create<AllocOp>(op.getType(), format.handleLayout.getBytes().get());
  Ptr handle = b.addressOf(packed);

  Layout scratch(b);
  RowEncoder encoder(format, handle, op.getIsUnsigned(), scratch);
  Layout::Field staging = scratch.add(b.f32, format.paddedSteps * format.lanes);
  encoder.findCentre(points);

  auto encodePoint = [&](const Ptr &point, const Ptr &words, const Ptr &place) {
    auto [summary, scale] =
        encoder.encode(point, words, false, format.getLargestCode());
    auto set = [&](Header row, const Val &value) {
      if (!value.isNull())
        format.getHeader(place, row).store(0, value);
    };
    set(Header::Scale, scale);
    set(Header::Residual, summary.residual);
    set(Header::SmallestTerm,
        format.bound.getNormTerm(summary, Direction::Smallest));
    set(Header::LargestTerm,
        format.bound.getNormTerm(summary, Direction::Largest));
  };

  // The last panel is filled with copies of the last point.
  Val count = points.extents[0], padded = roundUp(count, format.panelPoints);
  Val share = roundUp(kTaskSteps / (format.dimensions + kLanes) + 1,
                      format.panelPoints);
  b.parallelFor(
      ceilDiv(padded, share), scratch.getBytes(), [&](Val task, Ptr bytes) {
        encoder.begin(bytes);
        Ptr staged = staging.in(bytes);
        Val begin = task * share, end = min(begin + share, padded);
        b.forRange(begin, end, format.lanes, [&](Val first) {
          Val inPanel = first & (format.panelPoints - 1);
          Ptr place = format.getPanel(handle, first - inPanel) + inPanel;
          b.forRange(0, format.lanes, [&](Val lane) {
            Ptr point = points.row(min(first + lane, count - 1));
            Ptr words = staged + lane * format.paddedSteps;
            encodePoint(point, words, place + lane);
          });
          Ptr words = format.getWords(place);
          transposeRows(staged, format.paddedSteps, format.steps, format.lanes,
                        [&](Val step, Val values) {
                          words.store(step * format.panelPoints, values);
                        });
        });
      });
  return packed;
}
