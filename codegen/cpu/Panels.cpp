//===- Panels.cpp - Points side by side in a vector's lanes ---------------===//

#include "trigon/codegen/cpu/Panels.h"

using namespace mlir;
using namespace trigon;

void cpu::transposeRows(const Ptr &rows, const Val &stride, const Val &width,
                        int64_t lanes, function_ref<void(Val, Val)> store) {
  KernelBuilder &b = width.getBuilder();
  SmallVector<int64_t> zips[2];
  for (int64_t lane : llvm::seq(lanes))
    zips[2 * lane / lanes].append({lane, lane + lanes});

  Ptr square = b.local(rows.getElementType(), lanes * lanes);
  b.forRange(0, width, lanes, [&](Val first) {
    SmallVector<Val> vectors;
    for (int64_t row : llvm::seq(lanes))
      vectors.push_back((rows + stride * row).load(first, lanes));
    // Each perfect shuffle moves one bit of the row's number into the lane's.
    for (int64_t round = 1; round < lanes; round *= 2) {
      SmallVector<Val> zipped;
      for (int64_t row : llvm::seq(lanes / 2))
        for (ArrayRef<int64_t> zip : zips)
          zipped.push_back(
              shuffleLanes(vectors[row], vectors[row + lanes / 2], zip));
      vectors = zipped;
    }
    for (auto [column, values] : llvm::enumerate(vectors))
      square.store(column * lanes, values);
    b.forRange(0, min(width - first, lanes), [&](Val column) {
      Val values = square.load(column * lanes, lanes);
      store(first + column, values);
    });
  });
}
