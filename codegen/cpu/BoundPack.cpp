//===- BoundPack.cpp - Preparing points for a product bound ---------------===//

#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/ProductFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

void cpu::packPanels(const ProductFormat &format, const Ptr &handle,
                     const Val &places, bool isUnsigned,
                     function_ref<RowEncoder::Source(Val)> getSource) {
  KernelBuilder &b = format.b;
  Layout scratch(b);
  RowEncoder encoder(format, isUnsigned, scratch);
  Layout::Field staging = scratch.add(b.f32, format.paddedSteps * format.lanes);

  auto encodePoint = [&](const RowEncoder::Source &point, const Ptr &words,
                         const Ptr &place) {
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

  Val share = roundUp(kTaskSteps / (format.dimensions + kLanes) + 1,
                      format.panelPoints);
  b.parallelFor(
      ceilDiv(places, share), scratch.getBytes(), [&](Val task, Ptr bytes) {
        encoder.begin(bytes);
        Ptr staged = staging.in(bytes);
        Val begin = task * share, end = min(begin + share, places);
        b.forRange(begin, end, format.lanes, [&](Val first) {
          Val inPanel = first & (format.panelPoints - 1);
          Ptr place = format.getPanel(handle, first - inPanel) + inPanel;
          b.forRange(0, format.lanes, [&](Val lane) {
            Ptr words = staged + lane * format.paddedSteps;
            encodePoint(getSource(first + lane), words, place + lane);
          });
          Ptr words = format.getWords(place);
          transposeRows(staged, format.paddedSteps, format.steps, format.lanes,
                        [&](Val step, Val values) {
                          words.store(step * format.panelPoints, values);
                        });
        });
      });
}

Value cpu::emitBoundPack(KernelBuilder &b, PackOp op, const Capabilities &cpu) {
  Array points = b.array(op.getPoints());
  ProductFormat format(b, op.getType(), points, cpu);
  Value packed =
      b.create<AllocOp>(op.getType(), format.handleLayout.getBytes().get());
  Ptr handle = b.addressOf(packed), centre = format.centre.in(handle);
  Ptr errors = op.getErrors() ? b.array(op.getErrors()).data : Ptr();
  Layout unused(b);
  RowEncoder(format, op.getIsUnsigned(), unused).findCentre(points, centre);

  // The last panel is filled with copies of the last point.
  Val count = points.extents[0];
  packPanels(format, handle, roundUp(count, format.panelPoints),
             op.getIsUnsigned(), [&](Val place) -> RowEncoder::Source {
               Val point = min(place, count - 1);
               return {points.row(point), centre,
                       errors.isNull() ? Val() : errors[point]};
             });
  return packed;
}
