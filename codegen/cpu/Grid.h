//===- Grid.h - Sharing rows and columns among threads ----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_GRID_H
#define TRIGON_CODEGEN_CPU_GRID_H

#include "trigon/codegen/cpu/Sink.h"

namespace trigon::cpu {

/// What a kernel wants of its blocks of rows.
struct BlockShape {
  /// A block is a multiple of this many rows.
  int64_t granule;
  /// Fewer rows reuse too little, so the columns are cut instead.
  Val leastRows;
  /// More rows would not stay in the cache.
  Val mostRows;
  /// The elementary steps that one pair takes.
  Val steps;
  /// If set, the rows in the order in which blocks take them.
  Ptr order = {};
};

/// A block of rows by one part of the columns.
struct Task {
  Val firstRow, rows, part, firstColumn, endColumn;
  Ptr scratch, states, work;
  Val stateBytes;
  Ptr order;

  /// `slot` counts rows from the block's first.
  Val getRow(const Val &slot) const {
    return order.isNull() ? firstRow + slot : order[firstRow + slot].toIndex();
  }
  Stream getStream(const Val &slot) const {
    return {getRow(slot), part, states + slot * stateBytes, work};
  }
};

/// The tasks of a sweep or a search, and the sink that they feed. Many rows
/// make many blocks, and a few long rows make many parts.
class Grid {
public:
  Grid(KernelBuilder &b, const SinkOperands &operands, const BlockShape &shape);

  Sink &getSink() { return *sink; }
  Val getBlockRows() const { return blockRows; }

  /// Runs `body` between the begin and the end of each task's streams, and then
  /// finishes the sink.
  void run(Layout scratch, llvm::function_ref<void(const Task &)> body);

private:
  KernelBuilder &b;
  Val rows, columns, blockRows, blocks;
  Ptr order;
  std::unique_ptr<Sink> sink;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_GRID_H
