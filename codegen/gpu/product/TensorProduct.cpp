//===- TensorProduct.cpp - A tile's product on the tensor cores -----------===//
//
// `mma.m16n8k32` multiplies 16 rows by 8 columns over a *step* of 32 codes, and
// adds exactly in 32 bits. Lane 4g + t gives it words t and t + 4 of rows g and
// g + 8 and of column g, and gets their sums for columns 2t and 2t + 1.
//
// Both factors are stored in that order, so a lane loads a whole fragment of
// the queries, or two of the points, with one access of 16 bytes. They are also
// permuted, so that the sums of a lane are of consecutive rows and columns.
//
// A warp takes 32 queries by 64 points. The points pass through shared memory,
// a *slab* of up to four steps at a time. The queries are the warp's own and go
// straight to registers, where up to 128 coordinates stay from panel to panel.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/product/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

constexpr int64_t kSlabSteps = 4;
constexpr int64_t kWarpRows = kTensorTile.getWarpRows();
constexpr int64_t kColumns = kTensorTile.getColumns();
/// A lane has two rows of each fragment of the sums, and two columns.
constexpr int64_t kRowFragments = kTensorTile.threadRows / 2;
constexpr int64_t kColumnFragments = kTensorTile.threadColumns / 2;
/// The words of one access by a warp.
constexpr int64_t kWarpLoad = kWarpSize * kGroup;
static_assert(kColumns * kStepWords == kRound);

class TensorProduct : public TileProduct {
public:
  TensorProduct(const Thread &thread, const Factor &queries,
                const Factor &points, const Val &firstRow);

  void prefetch(const Val &first) final;
  Sums multiply(const Val &first, const Val &next) final;
  void reload() final;

private:
  /// A slab goes by the number of its first step.
  void fetchPoints(const Val &first, const Val &slab) const;
  void loadQueries(const Val &step, int64_t place);
  void multiplyStep(const Ptr &buffer, int64_t place,
                    MutableArrayRef<Var> sums) const;

  KernelBuilder &b;
  const Thread &thread;
  Factor points;
  /// An `i32`, and visibly positive, so that the main loop needs no guard.
  Val steps;
  Ptr ownQueries;
  Staging staging;
  /// The fragments of the queries, for each step of a slab.
  SmallVector<Var> left;
};

} // namespace

void storeCodes(const Factor &factor, Side side, const Val &row,
                const Val &word, const Val &codes) {
  KernelBuilder &b = row.getBuilder();
  Val packed = codes.to(b.i8).bitcast(b.i32);
  if (side == Side::Gathered)
    return factor.words.store(row * factor.depth + word, packed);
  bool isQuery = side == Side::Queries;
  int64_t together = isQuery ? kWarpRows : kColumns;
  Val inTile = row % together, half = word / 4 % 2;
  Val load, group, inLoad;
  if (isQuery) {
    Val own = inTile % kTensorTile.threadRows;
    load = own / 2;
    group = inTile / kTensorTile.threadRows;
    inLoad = half * 2 + own % 2;
  } else {
    Val own = inTile % kTensorTile.threadColumns;
    load = own / 4;
    group = inTile / kTensorTile.threadColumns * 2 + own % 2;
    inLoad = own / 2 % 2 * 2 + half;
  }
  Ptr step = factor.words + (row - inTile) * factor.depth;
  step = step + word / kStepWords * (together * kStepWords);
  Val lane = group * 4 + word % 4;
  (step + load * kWarpLoad).store(lane * kGroup + inLoad, packed);
}

Val multiplyFragments(const Val &left, const Val &right, const Val &sums) {
  KernelBuilder &b = sums.getBuilder();
  SmallVector<Val> registers;
  for (const Val &fragment : {left, right, sums})
    for (int64_t lane : llvm::seq(fragment.getLanes()))
      registers.push_back(fragment.lane(lane));
  auto type = LLVM::LLVMStructType::getLiteral(
      b.i32.getContext(), SmallVector<Type>(kGroup, b.i32));
  Val fields =
      b.intrinsic("llvm.nvvm.mma.m16n8k32.row.col.s8", type, registers);
  Val result = sums;
  for (int64_t lane : llvm::seq(kGroup))
    result =
        result.withLane(lane, b.make<LLVM::ExtractValueOp>(fields.get(), lane));
  return result;
}

TensorProduct::TensorProduct(const Thread &thread, const Factor &queries,
                             const Factor &points, const Val &firstRow)
    : b(firstRow.getBuilder()), thread(thread), points(points),
      steps(max((points.depth / kStepWords).to(b.i32), 1)),
      staging(thread, b.i32, kSlabSteps) {
  ownQueries =
      queries.words + (firstRow + thread.warp * kWarpRows) * queries.depth;
  ownQueries = ownQueries + thread.lane * kGroup;
  while (left.size() < kSlabSteps * kRowFragments)
    left.push_back(b.var(0, KernelBuilder::lanesOf(b.i32, kGroup)));
}

void TensorProduct::fetchPoints(const Val &first, const Val &slab) const {
  Ptr own = points.words + first * points.depth;
  own = own + thread.inBlock * kGroup;
  own = own + slab.toIndex() * kRound;
  for (int64_t place : llvm::seq(kSlabSteps))
    b.ifThen(place < steps - slab,
             [&] { staging.fetch(place, own + place * kRound); });
}

void TensorProduct::loadQueries(const Val &step, int64_t place) {
  Ptr own = ownQueries + step.toIndex() * (kRowFragments * kWarpLoad);
  for (int64_t fragment : llvm::seq(kRowFragments))
    left[(place * kRowFragments) + fragment] =
        loadGroup(own, fragment * kWarpLoad);
}

void TensorProduct::prefetch(const Val &first) {
  fetchPoints(first, b.typed(0, b.i32));
  reload();
}

/// A place past the last step repeats it, or its registers would stay taken.
void TensorProduct::reload() {
  for (int64_t place : llvm::seq(kSlabSteps))
    loadQueries(min(steps - 1, place), place);
}

void TensorProduct::multiplyStep(const Ptr &buffer, int64_t place,
                                 MutableArrayRef<Var> sums) const {
  Ptr step = buffer + place * kRound + thread.lane * kGroup;
  // LLVM keeps the loads whole only if no product comes between them.
  SmallVector<Val> pairs;
  for (int64_t pair : llvm::seq(kColumnFragments / 2))
    pairs.push_back(loadGroup(step, pair * kWarpLoad));
  for (int64_t column : llvm::seq(kColumnFragments)) {
    Val right = pairs[column / 2].slice(column % 2 * 2, 2);
    for (int64_t row : llvm::seq(kRowFragments)) {
      Var &sum = sums[(row * kColumnFragments) + column];
      Val rows = left[(place * kRowFragments) + row];
      sum = multiplyFragments(rows, right, sum);
    }
  }
}

TileProduct::Sums TensorProduct::multiply(const Val &first, const Val &next) {
  SmallVector<Var> sums;
  while (sums.size() < kRowFragments * kColumnFragments)
    sums.push_back(b.var(0, KernelBuilder::lanesOf(b.i32, kGroup)));
  b.forRange(0, steps, kSlabSteps, [&](Val slab) {
    Val rest = steps - slab, isLast = rest <= kSlabSteps;
    Ptr buffer = staging.receive();
    Val panel = select(isLast, next, first);
    Val following = select(isLast, 0, slab + kSlabSteps);
    fetchPoints(panel, following);
    Val stale = select(steps > kSlabSteps, steps - following, 0);
    for (int64_t place : llvm::seq(kSlabSteps)) {
      b.ifThen(place < rest, [&] { multiplyStep(buffer, place, sums); });
      b.ifThen(place < stale, [&] { loadQueries(following + place, place); });
    }
  });

  Sums result;
  for (int64_t row : llvm::seq(kTensorTile.threadRows))
    for (int64_t column = 0; column < kColumnFragments; column += 2) {
      const Var *pair = &sums[(row / 2 * kColumnFragments) + column];
      int64_t own = row % 2 * 2;
      Val former = pair[0], latter = pair[1];
      result.push_back(
          shuffleLanes(former, latter, {own, own + 1, own + 4, own + 5})
              .to(b.f32));
    }
  return result;
}

std::unique_ptr<TileProduct> createTensorProduct(const Thread &thread,
                                                 const Factor &queries,
                                                 const Factor &points,
                                                 const Val &firstRow) {
  return std::make_unique<TensorProduct>(thread, queries, points, firstRow);
}

} // namespace trigon::cuda
