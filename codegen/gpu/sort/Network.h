//===- Network.h - Bitonic networks in a warp's registers -------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SORT_NETWORK_H
#define TRIGON_CODEGEN_GPU_SORT_NETWORK_H

#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/sort/Sorting.h"

namespace trigon::cuda {

constexpr int64_t kTileSlots = 4;
constexpr int64_t kTileItems = kTileSlots * kWarpSize;

/// A variable that holds an item.
class ItemVar {
public:
  ItemVar(KernelBuilder &b, const Sorting &sorting)
      : key(b.var(0, sorting.keyType)), tag(b.var(0, sorting.tagType)) {}

  Item get() const { return {key, tag}; }
  void set(const Item &item) const {
    key.set(item.key);
    tag.set(item.tag);
  }

private:
  Var key, tag;
};

/// A lane's share of a tile. Slot s of lane l is at place 32 s + l.
using Tile = llvm::SmallVector<ItemVar, kTileSlots>;

Item choose(const Val &condition, const Item &ifTrue, const Item &ifFalse);

/// The networks of Batcher ("Sorting networks and their applications", 1968).
/// Whatever the order is, they permute the items and put the fillers last.
class Network {
public:
  Network(KernelBuilder &b, const Thread &thread, Sorting &sorting)
      : b(b), thread(thread), sorting(sorting) {}

  Tile createTile() const;
  Val getPlace(int64_t slot) const { return thread.lane + slot * kWarpSize; }
  /// `item` itself if `isElement`, and else a filler.
  Item orFiller(const Val &isElement, const Item &item) const;

  /// Sorts each stretch of `width` places, a power of two.
  void sort(const Tile &tile, const Val &width) const;
  /// Takes a rising and a falling tile, and makes them the lower and the upper
  /// half of one rising run.
  void merge(const Tile &rising, const Tile &falling) const;

private:
  void order(const ItemVar &first, const ItemVar &second,
             const Val &falls) const;
  void cleanUp(llvm::ArrayRef<ItemVar> slots, const Val &width,
               const Val &fallingBit) const;

  KernelBuilder &b;
  const Thread &thread;
  Sorting &sorting;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_NETWORK_H
