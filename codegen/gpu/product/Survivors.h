//===- Survivors.h - The pairs that a product leaves ------------*- C++ -*-===//
//
// To score a pair, a warp waits for two rows from memory, and the rest of its
// block waits for the warp. So each warp queues the survivors of its rows in
// shared memory, and scores many at once. A row's survivors keep the order of
// their columns, which is all that a consumer asks.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_PRODUCT_SURVIVORS_H
#define TRIGON_CODEGEN_GPU_PRODUCT_SURVIVORS_H

#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/codegen/gpu/product/Tile.h"

namespace trigon::cuda {

/// One block's queries, its part of the points, and what consumes their pairs.
struct TileWork {
  SearchOp op;
  TileShape shape;
  PairScorer &scorer;
  RowConsumer &consumer;
  /// The result, if the search stores one for every pair.
  Array stored;
  Val firstRow = {}, part = {};
};

/// Made in the kernel. All lanes of a warp call each method together.
class Survivors : TileWork {
public:
  Survivors(const Thread &thread, const TileWork &work);

  /// Of the row at that place in the tile, which must be the warp's own.
  RowConsumer::Threshold getThreshold(const Val &place) const;

  /// `pairs` has a bit for each of the thread's pairs with the panel at
  /// `first`. Queues as many as fit, and leaves the rest.
  void add(Var &pairs, const Val &first);
  Val isEmpty() const { return size == 0; }
  Val isFull() const { return size == kCapacity; }

  /// Empties the queue. `self` is this thread, but see `Thread::getOpaque`.
  void consume(const Thread &self);
  void finish();

private:
  static constexpr int64_t kCapacity = kSpanColumns;

  /// The queue as a span, whose columns belong to various rows.
  struct Batch {
    Slots entries, rows;
    Span span;
  };

  Val getRow(const Thread &self, const Val &entry) const;
  Val getColumn(const Val &entry) const;
  Batch read(const Thread &self) const;
  void applyMask(const Thread &self);
  void measure(const Thread &self);
  void offer(const Thread &self, const Batch &batch);
  llvm::SmallVector<Var> loadState(const Val &place) const;
  void saveState(const Val &place, RowConsumer::State state, const Val &mask);

  KernelBuilder &b;
  const Thread &thread;
  /// The block's queues. An entry is a column, above a row of the warp.
  Ptr entries, distances;
  Var size, scored;
  /// The consumer's, for each row of the tile.
  llvm::SmallVector<Ptr> states;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PRODUCT_SURVIVORS_H
