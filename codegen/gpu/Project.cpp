//===- Project.cpp - Rows times a basis, a warp for a few rows ------------===//
//
// The lanes frame 32 coordinates of each row, and hand them round by shuffles.
// A lane sums for every 32nd direction, so the basis is read coalesced too. All
// warps read the same basis, through their multiprocessor's cache.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Project.h"
#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/gpu/Device.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kTileRows = 6, kLaneDirections = 4;
static_assert(2 * kWarpSize >= kProjectedRun && kWarpSize <= kProjectedRun);

namespace {
class WarpTile {
public:
  WarpTile(KernelBuilder &b, const Projector &projector, const Thread &thread,
           const Val &firstRow);

  void emit();

private:
  SmallVector<Var> declareSums(int64_t count) const;
  /// Sums the squares of the coordinates that `load` gives.
  Val sumSquares(Type type, const Val &count,
                 function_ref<Val(Val k)> load) const;
  void multiplyRun(const Val &first, ArrayRef<Val> directions,
                   MutableArrayRef<Var> totals) const;
  Val findNormalizer(const Val &row) const;

  KernelBuilder &b;
  const Projector &projector;
  const Thread &thread;
  Val firstRow;
  /// The last tile is filled with copies of the last row.
  SmallVector<Val> rows, normalizers;
};
} // namespace

WarpTile::WarpTile(KernelBuilder &b, const Projector &projector,
                   const Thread &thread, const Val &firstRow)
    : b(b), projector(projector), thread(thread), firstRow(firstRow) {
  Val last = projector.count - 1;
  for (int64_t slot : llvm::seq(kTileRows)) {
    rows.push_back(min(firstRow + slot, last));
    normalizers.push_back(findNormalizer(rows.back()));
  }
}

SmallVector<Var> WarpTile::declareSums(int64_t count) const {
  return llvm::map_to_vector(llvm::seq(count),
                             [&](int64_t) { return b.var(0, b.f32); });
}

Val WarpTile::sumSquares(Type type, const Val &count,
                         function_ref<Val(Val)> load) const {
  Var squares = b.var(0, type);
  b.forRange(thread.lane, count, kWarpSize, [&](Val k) {
    Val x = load(k);
    squares = fma(x, x, squares);
  });
  return thread.reduceWarp(squares, std::plus());
}

Val WarpTile::findNormalizer(const Val &row) const {
  if (!projector.isNormalized)
    return {};
  return ProductBound::getNormalizer(
      sumSquares(projector.real, projector.depth,
                 [&](Val k) { return projector.read(row, k, 1, {}); }));
}

void WarpTile::multiplyRun(const Val &first, ArrayRef<Val> directions,
                           MutableArrayRef<Var> totals) const {
  Val steps = min(projector.depth - first, kWarpSize);
  Val own = first + min(thread.lane, steps - 1);
  SmallVector<Val> framed;
  for (auto [row, normalizer] : llvm::zip_equal(rows, normalizers))
    framed.push_back(projector.frame(row, normalizer, own, 1, {}));

  SmallVector<Var> sums = declareSums(kTileRows * kLaneDirections);
  b.forRange(0, steps, [&](Val step) {
    Ptr ofStep = projector.basis.row(first + step);
    auto weights = llvm::map_to_vector(
        directions, [&](const Val &direction) { return ofStep[direction]; });
    Var *sum = sums.begin();
    for (const Val &ofLane : framed) {
      Val x = thread.shuffle(ofLane, step);
      for (const Val &weight : weights) {
        *sum = fma(weight, x, *sum);
        ++sum;
      }
    }
  });
  for (auto [total, sum] : llvm::zip_equal(totals, sums))
    total += sum;
}

void WarpTile::emit() {
  b.forRange(0, projector.width, kLaneDirections * kWarpSize, [&](Val column) {
    SmallVector<Val> wanted, directions;
    Val last = projector.width - 1;
    for (int64_t slot : llvm::seq(kLaneDirections)) {
      wanted.push_back(column + thread.lane + slot * kWarpSize);
      directions.push_back(min(wanted.back(), last));
    }
    SmallVector<Var> totals = declareSums(kTileRows * kLaneDirections);
    b.forRange(0, projector.depth, kWarpSize,
               [&](Val first) { multiplyRun(first, directions, totals); });
    const Var *total = totals.begin();
    for (int64_t slot : llvm::seq(kTileRows)) {
      Val isPresent = firstRow + slot < projector.count;
      Ptr target = projector.result.row(rows[slot]);
      for (const Val &direction : wanted)
        target.store(direction, *total++, isPresent & (direction <= last));
    }
  });
  if (!projector.hasErrors)
    return;

  // A lane reads back only the products that it has stored itself.
  b.forRange(firstRow, rows.back() + 1, [&](Val row) {
    Val normalizer = findNormalizer(row);
    Val squares = sumSquares(b.f32, projector.depth, [&](Val k) {
      return projector.frame(row, normalizer, k, 1, {});
    });
    Val kept = sumSquares(b.f32, projector.width,
                          [&](Val k) { return projector.result.row(row)[k]; });
    b.ifThen(thread.lane == 0, [&] { projector.finish(row, squares, kept); });
  });
}

void emitProject(KernelBuilder &b, ProjectOp op) {
  Projector projector(b, op);
  launchWarps(
      b, "project", ceilDiv(projector.count, kTileRows),
      [&](const Thread &thread, Val tile) {
        WarpTile(b, projector, thread, tile * kTileRows).emit();
      },
      kRoomyBlock);
}

} // namespace trigon::cuda
