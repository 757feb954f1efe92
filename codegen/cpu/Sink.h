//===- Sink.h - What becomes of a row's scores ------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SINK_H
#define TRIGON_CODEGEN_CPU_SINK_H

#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// The largest k for which a selection takes single values in any order.
constexpr int64_t kLargestHeap = 48;

/// The consumer of a sweep or a search, and its operands.
struct SinkOperands {
  Consumer consumer;
  Val rows, columns;
  mlir::Value starts;
  mlir::ValueRange outs;
  Capabilities cpu = {};
  /// Whether a row is one part, whose columns come one at a time and in any
  /// order. Not for a reduction.
  bool isUnordered = false;
};

/// One part of one row, while a task works on it.
struct Stream {
  Val row, part;
  /// `Sink::getStateBytes` bytes of its own.
  Ptr state;
  /// `Sink::getWorkBytes` bytes that the task's streams share.
  Ptr work;
};

/// A consumer gives begin, offer, end and finish; a kernel gives the loops.
/// Rows are cut into parts that different threads may take, and each stream
/// must be offered its columns in rising order, unless `isUnordered`.
class Sink {
public:
  /// Cuts the rows into about `wantedParts`, unless the consumer fixes them.
  static std::unique_ptr<Sink> create(KernelBuilder &b,
                                      const SinkOperands &operands,
                                      const Val &wantedParts);
  virtual ~Sink() = default;

  Val getParts() const { return parts; }
  Val getPartColumns() const { return partColumns; }
  virtual Val getStateBytes() const { return 0; }
  virtual Val getWorkBytes() const { return 0; }

  virtual void begin(const Stream &stream) {}
  /// Takes one value, or a vector of `kLanes` from a column that is a multiple
  /// of that. Lanes outside `active` lie past the row's end. A store also takes
  /// a vector of columns, and leaves those outside `active` as they are.
  virtual void offer(const Stream &stream, Val column, Val values, Val keep,
                     Val active) = 0;
  virtual void end(const Stream &stream) {}
  /// On the host, after all streams have ended.
  virtual void finish() {}

  /// For a selection: a value worse than this one can no longer enter.
  virtual Val getLimit(const Stream &stream) { return {}; }

protected:
  Sink(KernelBuilder &b, const SinkOperands &operands)
      : b(b), rows(operands.rows), columns(operands.columns) {}

  /// Makes exactly `count` parts; the last ones may be empty.
  void cutInto(const Val &count);
  /// Runs `body` for each row, in parallel. One row takes about `steps`.
  void forEachRow(const Val &steps, KernelBuilder::LoopBody body);

  KernelBuilder &b;
  Val rows, columns, parts, partColumns;
};

std::unique_ptr<Sink> createSelectionSink(KernelBuilder &b,
                                          const SinkOperands &operands,
                                          const Val &wantedParts);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SINK_H
