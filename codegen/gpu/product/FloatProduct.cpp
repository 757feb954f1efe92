//===- FloatProduct.cpp - A tile's product in f32 -------------------------===//
//
// Slabs of both factors pass through shared memory. A thread's two groups of
// columns lie half a panel apart there, so wide loads meet no bank conflict.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Panels.h"
#include "trigon/codegen/gpu/product/Tile.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

constexpr int64_t kRows = kFloatTile.getRows();
constexpr int64_t kGroups = kFloatTile.getRowGroups();
/// The first round is the slab of the queries, and the rest that of the points.
constexpr int64_t kRounds = 1 + (kFloatSlab * kPanelRows / kRound);
static_assert(kFloatSlab * kRows == kRound &&
              kFloatTile.getColumns() == kPanelRows);

class FloatProduct : public TileProduct {
public:
  FloatProduct(const Thread &thread, const Factor &queries,
               const Factor &points, const Val &firstRow)
      : b(firstRow.getBuilder()), thread(thread),
        queries{queries.words, queries.depth},
        points{points.words, points.depth}, firstRow(firstRow),
        staging(thread, b.f32, kRounds) {}

  void prefetch(const Val &first) final { fetch(first, b.typed(0, b.index)); }
  Sums multiply(const Val &first, const Val &next) final;

private:
  void fetch(const Val &first, const Val &k);
  void multiplySlabs(const Ptr &buffer, MutableArrayRef<Var> sums) const;

  KernelBuilder &b;
  const Thread &thread;
  Panels queries, points;
  Val firstRow;
  Staging staging;
};

} // namespace

void FloatProduct::fetch(const Val &first, const Val &k) {
  Val own = thread.inBlock * kGroup, inPanel = firstRow % kPanelRows;
  Ptr querySlab = queries.getSlab(firstRow - inPanel, k + own / kRows);
  staging.fetch(0, querySlab + inPanel + own % kRows);
  Ptr pointSlab = points.getSlab(first, k) + own;
  for (int64_t round = 1; round < kRounds; ++round)
    staging.fetch(round, pointSlab + (round - 1) * kRound);
}

void FloatProduct::multiplySlabs(const Ptr &buffer,
                                 MutableArrayRef<Var> sums) const {
  Ptr rows =
      buffer + thread.inBlock / kFloatTile.rowLanes * kFloatTile.threadRows;
  Ptr columns = buffer + kRound + thread.inBlock % kFloatTile.rowLanes * kGroup;
  for (int64_t k : llvm::seq(kFloatSlab)) {
    SmallVector<Val> left, right;
    for (int64_t row = 0; row < kFloatTile.threadRows; row += kGroup)
      left.push_back(loadGroup(rows, (k * kRows) + row));
    for (int64_t group : llvm::seq(kGroups))
      right.push_back(loadGroup(columns, (k * kPanelRows) +
                                             (group * kPanelRows / kGroups)));
    for (int64_t row : llvm::seq(kFloatTile.threadRows)) {
      Val factor = left[row / kGroup].lane(row % kGroup).spread(kGroup);
      for (auto [sum, group] :
           llvm::zip_equal(sums.slice(row * kGroups, kGroups), right))
        sum = fma(factor, group, sum);
    }
  }
}

TileProduct::Sums FloatProduct::multiply(const Val &first, const Val &next) {
  SmallVector<Var> sums;
  while (sums.size() < kFloatTile.threadRows * kGroups)
    sums.push_back(b.var(0, KernelBuilder::lanesOf(b.f32, kGroup)));
  b.forRange(0, points.depth, kFloatSlab, [&](Val k) {
    Ptr buffer = staging.receive();
    Val following = k + kFloatSlab, isLast = following == points.depth;
    Val panel = select(isLast, next, first);
    fetch(panel, select(isLast, 0, following));
    multiplySlabs(buffer, sums);
  });
  return {sums.begin(), sums.end()};
}

std::unique_ptr<TileProduct> createFloatProduct(const Thread &thread,
                                                const Factor &queries,
                                                const Factor &points,
                                                const Val &firstRow) {
  return std::make_unique<FloatProduct>(thread, queries, points, firstRow);
}

} // namespace trigon::cuda
