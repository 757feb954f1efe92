//===- RowConsumer.h - What a warp does with a row's scores -----*- C++ -*-===//
//
// A row is cut into parts, and one warp takes each part as a series of spans.
// Kernels differ in how they come by a span; every one of them feeds it to the
// same consumers, whose results do not depend on the number of parts.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_ROWCONSUMER_H
#define TRIGON_CODEGEN_GPU_ROWCONSUMER_H

#include "trigon/codegen/gpu/Device.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon::cuda {

/// The columns of a span that each lane holds.
constexpr int64_t kSlots = 4;
constexpr int64_t kSpanColumns = kSlots * kWarpSize;

/// A value for each of a lane's columns.
using Slots = llvm::SmallVector<Val, kSlots>;

/// Registers have no subscripts, so a loop either picks among them, or moves
/// the next `share` of them to the front after each turn.
Val pick(const Slots &slots, const Val &slot);
void rotate(llvm::MutableArrayRef<Var> variables, size_t share);

/// Consecutive columns of one row, dealt to the lanes in turn.
struct Span {
  /// A span whose columns are all kept up to `end`, and have no values yet.
  Span(const Thread &thread, Val first, Val end);

  Val first;
  Slots columns, values, kept;
};

/// One part of one row.
struct Segment {
  Val row, part, begin, end;
};

/// The work of a sweep or a search, and how finely its kernel would cut it.
struct Sweep {
  Consumer consumer;
  mlir::Type scoreType;
  mlir::ValueRange outs;
  mlir::Value starts;
  Val rows, columns;
  Val wantedParts = {};
};

template <typename Op>
Sweep describeSweep(KernelBuilder &b, Op op) {
  mlir::Value score = op.getScore().front().getTerminator()->getOperand(0);
  return {op.getConsumer(),
          score.getType(),
          op.getOuts(),
          op.getStarts(),
          product(b, b.wrap(mlir::ValueRange(op.getRows()))),
          b.wrap(op.getColumns())};
}

/// The parts to cut `units` of work into, for each multiprocessor to get
/// `perMultiprocessor` of them.
Val getPartsToFill(KernelBuilder &b, const Val &units,
                   int64_t perMultiprocessor);

/// Made on the host, before the kernel. In the kernel, all lanes of a warp call
/// each method together.
class RowConsumer {
public:
  /// What a warp remembers of a segment. Only a reduction's differs by lane.
  using State = llvm::MutableArrayRef<Var>;

  static std::unique_ptr<RowConsumer> create(KernelBuilder &b,
                                             const Sweep &sweep);
  virtual ~RowConsumer() = default;

  Val getRows() const { return rows; }
  Val getParts() const { return parts; }
  Segment getSegment(const Val &row, const Val &part) const;

  /// The first state. It has no effect, so idle warps may ask for it too.
  virtual llvm::SmallVector<Var> start(const Segment &segment) { return {}; }
  /// Kept columns must rise, from lane to lane, slot to slot and span to span.
  /// Only a reduction and a store need them all, and each in its place.
  virtual void take(const Thread &thread, const Segment &segment, State state,
                    const Span &span) = 0;
  virtual void finish(const Thread &thread, const Segment &segment,
                      State state) {}
  /// On the host, after the kernel.
  virtual void joinParts() {}

  /// For a selection: once `isKnown`, a later column must beat `value`.
  struct Threshold {
    Val value, isKnown;
  };
  virtual Threshold getThreshold(State state) const { return {}; }

protected:
  RowConsumer(KernelBuilder &b, const Sweep &sweep)
      : b(b), rows(sweep.rows), columns(sweep.columns) {}

  /// The width, in whole spans, that cuts a row into at most `count` parts.
  Val getWidthFor(const Val &count) const;
  void cutAt(const Val &partWidth);

  KernelBuilder &b;
  Val rows, columns, parts, width;
};

std::unique_ptr<RowConsumer> createReduction(KernelBuilder &b,
                                             const Sweep &sweep);
std::unique_ptr<RowConsumer> createSelection(KernelBuilder &b,
                                             const Sweep &sweep);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_ROWCONSUMER_H
