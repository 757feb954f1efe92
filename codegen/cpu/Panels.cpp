//===- Panels.cpp - Points side by side in a vector's lanes ---------------===//

#include "trigon/codegen/cpu/Panels.h"

using namespace mlir;
using namespace trigon;

void cpu::interleaveLanes(SmallVectorImpl<Val> &vectors) {
  int64_t lanes = vectors.front().getLanes();
  SmallVector<int64_t> zips[2];
  for (int64_t lane : llvm::seq(lanes))
    zips[2 * lane / lanes].append({lane, lane + lanes});
  // Each perfect shuffle moves one bit of the vector's number into the lane's.
  size_t half = vectors.size() / 2;
  for (size_t round = 1; round < vectors.size(); round *= 2) {
    SmallVector<Val> zipped;
    for (size_t number : llvm::seq(half))
      for (ArrayRef<int64_t> zip : zips)
        zipped.push_back(
            shuffleLanes(vectors[number], vectors[number + half], zip));
    vectors = zipped;
  }
}

void cpu::transposeRows(const Ptr &rows, const Val &stride, const Val &width,
                        int64_t lanes, function_ref<void(Val, Val)> store) {
  KernelBuilder &b = width.getBuilder();
  Ptr square = b.local(rows.getElementType(), lanes * lanes);
  b.forRange(0, width, lanes, [&](Val first) {
    SmallVector<Val> vectors;
    for (int64_t row : llvm::seq(lanes))
      vectors.push_back((rows + stride * row).load(first, lanes));
    interleaveLanes(vectors);
    for (auto [column, values] : llvm::enumerate(vectors))
      square.store(column * lanes, values);
    b.forRange(0, min(width - first, lanes), [&](Val column) {
      Val values = square.load(column * lanes, lanes);
      store(first + column, values);
    });
  });
}
