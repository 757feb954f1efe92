//===- SelfTest.cpp - A known product, before tensor cores are trusted ----===//
//
// A wrong product would drop pairs that belong in the result, and nothing later
// would notice. So one block stores scrambled codes as `trigon.pack` does,
// multiplies them as a search does, and checks every sum on the ordinary cores.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/product/Tile.h"
#include "trigon/dialect/ir/TrigonOps.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;

namespace trigon::cuda {

/// A whole slab and a part of one. Every sum is exact in `f32`.
constexpr int64_t kDepth = 5 * kStepWords, kCodes = kDepth * kWordCodes;
constexpr int64_t kRows = kTensorTile.getRows();
constexpr int64_t kColumns = kTensorTile.getColumns();

/// Code k of a row, as `i32`. The points are numbered after the queries.
static Val getCode(const Val &row, const Val &k) {
  constexpr int64_t goldenRatio = 0x9e3779b1;
  Val number = row * kCodes + k;
  return (number * number * goldenRatio) >> 24;
}

static void storeRows(const Thread &thread, const Factor &factor, Side side,
                      int64_t first, int64_t count) {
  KernelBuilder &b = thread.lane.getBuilder();
  b.forRange(thread.inBlock, count * kDepth, kTileThreads, [&](Val position) {
    Val row = position / kDepth, word = position % kDepth;
    Val k = b.iota(b.i32, kWordCodes) + (word * kWordCodes).to(b.i32);
    storeCodes(factor, side, row, word, getCode((row + first).to(b.i32), k));
  });
}

static Val isAnyWrong(const Thread &thread, const TileProduct::Sums &sums) {
  KernelBuilder &b = thread.lane.getBuilder();
  Val number = thread.inBlock.to(b.i32);
  Val firstRow = number / kTensorTile.rowLanes * kTensorTile.threadRows;
  Val columns = b.iota(b.i32, kGroup) + kRows;
  columns = columns + number % kTensorTile.rowLanes * kTensorTile.threadColumns;
  SmallVector<Var> errors;
  for (const Val &sum : sums)
    errors.push_back(b.var(sum));
  b.forRange(0, b.typed(kCodes, b.i32), [&](Val k) {
    for (auto [position, error] : llvm::enumerate(errors)) {
      int64_t row = position / kTensorTile.getRowGroups();
      int64_t column = position % kTensorTile.getRowGroups() * kGroup;
      Val left = getCode(firstRow + row, k).to(b.f32);
      Val right = getCode(columns + column, k).to(b.f32);
      error = fma(-left, right, error);
    }
  });
  Val isWrong = b.typed(0, b.i1);
  for (const Var &error : errors)
    isWrong = isWrong | any(error != 0);
  return thread.anyInBlock(isWrong);
}

Val trustsTensorCores(KernelBuilder &b) {
  auto getVerdict = [&] {
    return b.callRuntime("trigon_rt_tensor_verdict", b.i32);
  };
  b.ifThen(getVerdict() == int{TRIGON_UNTESTED}, [&] {
    Val depth = b.typed(kDepth, b.index), zero = b.typed(0, b.index);
    Factor queries{allocate(b, b.i32, depth * kRows), depth};
    Factor points{allocate(b, b.i32, depth * kColumns), depth};
    Ptr failed = allocate(b, b.i1, {1});
    launch(b, {"self_test", 1, {kTileThreads, 1}}, [&](const Thread &thread) {
      storeRows(thread, queries, Side::Queries, 0, kRows);
      storeRows(thread, points, Side::Points, kRows, kColumns);
      thread.syncBlock();
      auto product = createTensorProduct(thread, queries, points, zero);
      product->prefetch(zero);
      Val isWrong = isAnyWrong(thread, product->multiply(zero, zero));
      thread.awaitCopies();
      failed.store(0, isWrong, thread.inBlock == 0);
    });
    Val status = b.callRuntime("trigon_rt_judge_tensor_cores", b.i32,
                               failed.getAddress());
    b.create<BailOp>((status != 0).get());
  });
  return getVerdict() == int{TRIGON_PASSED};
}

} // namespace trigon::cuda
