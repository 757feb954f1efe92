//===- Panels.cpp - Rows laid out for tile kernels ------------------------===//

#include "trigon/codegen/gpu/Panels.h"

using namespace mlir;

namespace trigon::cuda {

Val Panels::getRow(Order order, const Val &position) {
  if (order == Natural)
    return position;
  Val lane = position / kSlots, slot = position % kSlots;
  if (order == BySlot)
    return lane + slot * kWarpSize;
  constexpr int64_t lanes = kPanelRows / (2 * kSlots);
  Val group = lane % lanes * 2;
  return (group + lane / lanes) * kSlots + slot;
}

void Panels::pack(const Val &rows, Order order,
                  function_ref<Val(Val, Val)> element) const {
  // A block turns 32 coordinates of a panel in shared memory, so that both its
  // reads and its writes coalesce. The odd pitch avoids bank conflicts.
  constexpr int64_t pitch = kPanelRows + 1;
  KernelBuilder &b = depth.getBuilder();
  Val slabs = ceilDiv(depth, kWarpSize);
  Val blocks = ceilDiv(rows, kPanelRows) * slabs;
  launch(b, {"pack", blocks}, [&](const Thread &thread) {
    Ptr turned = thread.shared(data.getElementType(), kWarpSize * pitch);
    Val panel = thread.block / slabs;
    Val firstK = (thread.block - panel * slabs) * kWarpSize;
    Val count = min(depth - firstK, kWarpSize), firstRow = panel * kPanelRows;

    b.ifThen(thread.lane < count, [&] {
      b.forRange(thread.warp, kPanelRows, kBlockWarps, [&](Val position) {
        Val row = firstRow + getRow(order, position);
        row = min(row, rows - 1);
        Val value = element(row, firstK + thread.lane);
        turned.store(thread.lane * pitch + position, value);
      });
    });
    thread.syncBlock();
    Ptr slab = getSlab(firstRow, firstK);
    b.forRange(thread.inBlock, count * kPanelRows, kBlockThreads,
               [&](Val offset) {
                 slab.store(offset, turned[offset + offset / kPanelRows]);
               });
  });
}

} // namespace trigon::cuda
