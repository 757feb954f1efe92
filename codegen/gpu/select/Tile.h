//===- Tile.h - The entries that a warp holds at once -----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_TILE_H
#define TRIGON_CODEGEN_GPU_SELECT_TILE_H

#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/Merge.h"

namespace trigon::cuda {

/// The shape that leaves each thread 128 registers.
constexpr BlockShape kSelectingBlock{kBlockThreads, 2};

/// An integer that, read as unsigned, is lower for a better value.
Val getKey(Direction direction, const Val &value);
mlir::Type getKeyType(KernelBuilder &b, mlir::Type element);

/// Whether `number` is from `from` to `to`, all unsigned.
Val isBetween(const Val &number, const Val &from, const Val &to);

/// A few entries of one row in each lane. A set of them is the bits of an
/// `i32`, one for each slot.
struct Tile {
  void add(Direction direction, const Val &value);
  int64_t getSlots() const { return static_cast<int64_t>(values.size()); }
  Val isKept(int64_t slot) const { return (kept & (1 << slot)) != 0; }
  /// The kept slots that pass `test`.
  Val filter(llvm::function_ref<Val(int64_t slot)> test) const;

  llvm::SmallVector<Val, 8> values, keys;
  Val kept;
  /// Takes a literal or an `i32`. Most entries never need their column.
  std::function<Val(const Val &slot)> getColumn;
};

using TileVisitor = llvm::function_ref<void(const Tile &)>;
/// Shows a warp its share of some entries. It can be emitted more than once.
using Scan = llvm::function_ref<void(TileVisitor)>;

/// The tiles of one warp, among several that take them in turn.
struct Turn {
  Val first, step;
};

void scanList(const Thread &thread, Direction direction, const List &list,
              const Val &size, const Turn &turn, TileVisitor visit);

/// At most one entry from each lane.
struct Hits {
  Val isHit;
  Candidate entry;
  /// This lane's number among the hits, and how many there are.
  Val position, count;
};

/// Hands over the entries in `slots`. That takes as many steps as the busiest
/// lane has entries, and so costs one vote if there are none.
void forEachHit(const Thread &thread, const Tile &tile, const Val &slots,
                llvm::function_ref<void(const Hits &)> take);

/// Adds `count` to `end` once for the warp, and gives every lane the old value.
Val reserve(const Thread &thread, const Ptr &end, const Val &count);

/// The same thread, for code that runs rarely. Its number has been through a
/// shuffle, so addresses that follow from it cannot be hoisted into the
/// registers of the loop around.
Thread pin(const Thread &thread);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_TILE_H
