//===- Network.cpp - Bitonic networks in a warp's registers ---------------===//

#include "trigon/codegen/gpu/sort/Network.h"

using namespace mlir;

namespace trigon::cuda {

Item choose(const Val &condition, const Item &ifTrue, const Item &ifFalse) {
  return {select(condition, ifTrue.key, ifFalse.key),
          select(condition, ifTrue.tag, ifFalse.tag)};
}

Tile Network::createTile() const {
  Tile tile;
  while (tile.size() < kTileSlots)
    tile.emplace_back(b, sorting);
  return tile;
}

Item Network::orFiller(const Val &isElement, const Item &item) const {
  return choose(isElement, item, {sorting.getFillerKey(item.key), kFillerTag});
}

void Network::order(const ItemVar &first, const ItemVar &second,
                    const Val &falls) const {
  Item lhs = first.get(), rhs = second.get();
  Val stays = sorting.precedes(lhs, rhs) ^ falls;
  first.set(choose(stays, lhs, rhs));
  second.set(choose(stays, rhs, lhs));
}

/// Sorts bitonic stretches of `width` places, downwards where a place has
/// `fallingBit`. Both are `i32`.
void Network::cleanUp(ArrayRef<ItemVar> slots, const Val &width,
                      const Val &fallingBit) const {
  auto count = static_cast<int64_t>(slots.size());
  SmallVector<Val> falls;
  for (int64_t slot : llvm::seq(count))
    falls.push_back((getPlace(slot).to(b.i32) & fallingBit) != 0);

  for (int64_t stride = count / 2; stride > 0; stride /= 2)
    b.ifThen(width > stride * kWarpSize, [&] {
      for (int64_t slot : llvm::seq(count))
        if (!(slot & stride))
          order(slots[slot], slots[slot + stride], falls[slot]);
    });

  // Both lanes of a pair compare the same two items, so they agree.
  Var stride = b.var(min(width, kWarpSize) >> 1);
  auto exchange = [&] {
    Val bit = stride;
    Val isUpper = (thread.lane.to(b.i32) & bit) != 0;
    for (auto [slot, isFalling] : llvm::zip_equal(slots, falls)) {
      Item own = slot.get();
      Item other{thread.shuffleXor(own.key, bit),
                 thread.shuffleXor(own.tag, bit)};
      Val takesLater = isUpper ^ isFalling;
      slot.set(choose(sorting.precedes(own, other) ^ takesLater, own, other));
    }
    stride = bit >> 1;
  };
  b.whileLoop([&] { return stride > 0; }, exchange);
}

void Network::sort(const Tile &tile, const Val &width) const {
  Val last = width.to(b.i32);
  Var stretch = b.var(2, b.i32);
  b.whileLoop([&] { return stretch <= last; },
              [&] {
                Val now = stretch;
                cleanUp(tile, now, now & (last - 1));
                stretch = now * 2;
              });
}

void Network::merge(const Tile &rising, const Tile &falling) const {
  SmallVector<ItemVar> both(rising.begin(), rising.end());
  llvm::append_range(both, falling);
  cleanUp(both, b.typed(2 * kTileItems, b.i32), b.typed(0, b.i32));
}

} // namespace trigon::cuda
