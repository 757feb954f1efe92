//===- Tile.cpp - The entries that a warp holds at once -------------------===//

#include "trigon/codegen/gpu/select/Tile.h"

using namespace mlir;

namespace trigon::cuda {

Val getKey(Direction direction, const Val &value) {
  Val key = getSortKey(direction, value);
  return key ^ (key.getType().isInteger(64) ? INT64_MIN : INT32_MIN);
}

Type getKeyType(KernelBuilder &b, Type element) {
  return getStorageBytes(element) == 8 ? b.i64 : b.i32;
}

Val isBetween(const Val &number, const Val &from, const Val &to) {
  Val width = to - from;
  return !lessUnsigned(width, number - from);
}

void Tile::add(Direction direction, const Val &value) {
  values.push_back(value);
  keys.push_back(getKey(direction, value));
}

Val Tile::filter(function_ref<Val(int64_t)> test) const {
  KernelBuilder &b = kept.getBuilder();
  Val slots = b.typed(0, b.i32);
  for (int64_t slot : llvm::seq(getSlots()))
    slots = slots | (test(slot).to(b.i32) << slot);
  return slots & kept;
}

/// Registers have no subscripts.
static Val choose(ArrayRef<Val> choices, const Val &slot) {
  if (std::optional<int64_t> known = slot.getConstant())
    return choices[*known];
  Val chosen = choices.front();
  for (size_t other = 1; other < choices.size(); ++other)
    chosen = select(slot == other, choices[other], chosen);
  return chosen;
}

void scanList(const Thread &thread, Direction direction, const List &list,
              const Val &size, const Turn &turn, TileVisitor visit) {
  constexpr int64_t slots = 4, entries = slots * kWarpSize;
  KernelBuilder &b = size.getBuilder();
  Val begin = turn.first * entries;
  b.forRange(begin, size, turn.step * entries, [&](Val first) {
    Tile tile;
    SmallVector<Val> positions, columns;
    for (int64_t slot : llvm::seq(slots)) {
      positions.push_back(first + thread.lane + slot * kWarpSize);
      Candidate entry = list[min(positions.back(), size - 1)];
      tile.add(direction, entry.value);
      columns.push_back(entry.index);
    }
    tile.kept = b.typed(-1, b.i32);
    tile.kept =
        tile.filter([&](int64_t slot) { return positions[slot] < size; });
    tile.getColumn = [&](const Val &slot) { return choose(columns, slot); };
    visit(tile);
  });
}

void forEachHit(const Thread &thread, const Tile &tile, const Val &slots,
                function_ref<void(const Hits &)> take) {
  KernelBuilder &b = slots.getBuilder();
  Var rest = b.var(slots), lanes = b.var(0, b.i32);
  b.whileLoop(
      [&] {
        lanes = thread.ballot(rest != 0);
        return lanes != 0;
      },
      [&] {
        Val own = rest, slot = countTrailingZeros(own);
        rest = own & (own - 1);
        take({own != 0,
              {choose(tile.values, slot), tile.getColumn(slot)},
              thread.countBelow(lanes),
              popCount(lanes).toIndex()});
      });
}

Val reserve(const Thread &thread, const Ptr &end, const Val &count) {
  Var first = thread.lane.getBuilder().var(0);
  thread.lane.getBuilder().ifThen(thread.lane == 0,
                                  [&] { first = end.atomicAdd(0, count); });
  return thread.shuffle(first, 0);
}

Thread pin(const Thread &thread) {
  KernelBuilder &b = thread.lane.getBuilder();
  Val number = thread.shuffle(thread.inBlock.to(b.i32), thread.lane);
  return {b, thread.block, thread.blocks,
          (number & (thread.threads - 1)).toIndex(), thread.threads};
}

} // namespace trigon::cuda
