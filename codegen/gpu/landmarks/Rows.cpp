//===- Rows.cpp - Rows that a warp reads side by side ---------------------===//

#include "trigon/codegen/gpu/landmarks/Rows.h"

using namespace mlir;

namespace trigon::cuda {

static Ptr alignToQuads(const Ptr &data) {
  return data.aligned(kQuad * getStorageBytes(data.getElementType()));
}

void checkRowCount(const Val &count) {
  count.getBuilder().create<CheckOp>(
      (count < INT32_MAX).get(),
      "cannot search {} rows by landmarks on a GPU: the limit is 2^31 - 2",
      count.get());
}

Rows Rows::getCopy(const Ptr &storage, const Val &rows) const {
  Rows copy = *this;
  copy.data = storage;
  copy.count = rows;
  return copy;
}

void Rows::copyRow(const Rows &source, const RowId &id) const {
  Val from = source.locate(id), to = locate(id);
  depth.getBuilder().forRange(0, depth, kQuad, [&](Val k) {
    Val quad = source.readStored(from, k);
    alignToQuads(data).store(to + k * count, quad);
  });
}

Val Rows::locate(const RowId &id) const {
  return isCopy() ? id.position.toIndex() * kQuad : id.number.toIndex() * depth;
}

Val Rows::readStored(const Val &row, const Val &k) const {
  KernelBuilder &b = depth.getBuilder();
  Val zeros = b.typed(0, KernelBuilder::lanesOf(getElementType(), kQuad));
  auto read = [&] {
    if (isCopy())
      return alignToQuads(data).load(row + k * count, kQuad);
    Val quad = zeros;
    for (int64_t lane : llvm::seq(kQuad)) {
      Val own = k + lane, element = data[row + min(own, depth - 1)];
      quad = quad.withLane(lane, select(own < depth, element, 0));
    }
    return quad;
  };
  return b.ifValue(k < depth, read, [&] { return zeros; });
}

Val Rows::readQuad(const Val &row, const Val &k) const {
  Val stored = readStored(row, k);
  Type type = getDistanceType(getElementType());
  return isUnsigned ? stored.toUnsigned(type) : stored.to(type);
}

RowStorage Rows::getStorage() const {
  RowStorage storage{data, depth, isUnsigned};
  if (isCopy())
    storage.place = [rows = count](Val k) {
      Val inQuad = k & (kQuad - 1);
      return (k - inQuad) * rows + inQuad;
    };
  return storage;
}

static Val concatenate(const Val &lhs, const Val &rhs) {
  return shuffleLanes(lhs, rhs, llvm::to_vector(llvm::seq(2 * lhs.getLanes())));
}

RowStorage Rows::getQuadStorage(const Val &extent) const {
  RowStorage storage = getStorage();
  storage.extent = extent;
  storage.readVector = [rows = *this, extent](Val row, Val k) {
    SmallVector<Val> quads{rows.readStored(row, k)};
    Val zeros = k.getBuilder().typed(0, quads.front().getType());
    for (int64_t first = kQuad; first < kFoldAccumulators; first += kQuad)
      quads.push_back(extent.getConstant() == kQuad
                          ? zeros
                          : rows.readStored(row, k + first));
    Val lower = concatenate(quads[0], quads[1]);
    return concatenate(lower, concatenate(quads[2], quads[3]));
  };
  return storage;
}

} // namespace trigon::cuda
