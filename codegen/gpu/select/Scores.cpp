//===- Scores.cpp - A sweep's rows, read by tiles -------------------------===//

#include "trigon/codegen/gpu/select/Scores.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kWidestLoad = 16, kSectorBytes = 32;

Scores::Scores(KernelBuilder &b, SweepOp op, Direction direction, bool isPadded)
    : rows(product(b, b.wrap(op.getRows()))), columns(b.wrap(op.getColumns())),
      b(b), op(op), direction(direction), evaluator(b, op) {
  evaluator.setFoldSchedule({FoldSchedule::Serial});
  if (op.getSegments())
    segments = b.array(op.getSegments()).data;
  if (isPadded)
    adoptLead();
}

/// Whether `load` takes the column's element of an array that the row picks.
static bool isAlongRow(memref::LoadOp load, Region &score) {
  Value column = score.getArguments().back();
  auto isOfRow = [&](Value index) {
    return index != column &&
           (isa<BlockArgument>(index) || index.getParentRegion() != &score);
  };
  ValueRange indices = load.getIndices();
  return !indices.empty() && indices.back() == column &&
         llvm::all_of(indices.drop_back(), isOfRow);
}

/// Turns the lead's load into a further argument of the region.
void Scores::adoptLead() {
  Region &score = op.getScore();
  auto getWeight = [](memref::LoadOp load) {
    return std::pair(load.getIndices().size(), getStorageBytes(load.getType()));
  };
  memref::LoadOp best;
  for (auto load : score.getOps<memref::LoadOp>())
    if (isAlongRow(load, score) && (!best || getWeight(load) > getWeight(best)))
      best = load;
  if (!best)
    return;

  lead = b.array(best.getMemRef());
  leadRow = llvm::to_vector(best.getIndices().drop_back());
  Type element = best.getType();
  pack = std::min(kWidestLoad / getStorageBytes(element), kLaneColumns);
  best.replaceAllUsesWith(score.addArgument(element, best.getLoc()));
  best.erase();
}

/// Sixteen warps keep enough narrow loads in flight. Wider elements, or a score
/// that does more than load one, need the registers instead.
BlockShape Scores::getBlockShape() const {
  bool isPlain = !lead.data.isNull() &&
                 getStorageBytes(lead.getElementType()) < 8 &&
                 llvm::all_of(
                     op->getRegion(0).front().without_terminator(),
                     [](Operation &each) {
                       return each.hasTrait<OpTrait::ConstantLike>();
                     });
  return isPlain ? kSelectingBlock : kRoomyBlock;
}

Row Scores::getRow(const Val &number) const {
  Val zero = b.typed(0, b.index);
  Row row{delinearize(number, b.wrap(SweepOp(op).getRows())), zero, columns};
  if (isRagged()) {
    auto getBound = [&](const Val &position, const Val &least) {
      return max(min(segments[position].toIndex(), columns), least);
    };
    row.begin = getBound(number, zero);
    row.length = getBound(number + 1, row.begin) - row.begin;
  }
  row.pad = zero;
  if (!lead.data.isNull()) {
    Val offset = zero;
    for (auto [subscript, extent] : llvm::zip(leadRow, lead.extents)) {
      auto axis = dyn_cast<BlockArgument>(subscript);
      bool isAxis = axis && axis.getOwner()->getParentOp() == op;
      offset = offset * extent;
      offset = offset +
               (isAxis ? row.indices[axis.getArgNumber()] : b.wrap(subscript));
    }
    row.lead = lead.row(offset) + row.begin;
    Val address = b.make<LLVM::PtrToIntOp>(b.i64, row.lead.getAddress().get());
    row.pad = (address & (kSectorBytes - 1)).toIndex() /
              getStorageBytes(lead.getElementType());
  }
  Val tiles = ceilDiv(row.pad + row.length, kTileColumns);
  row.tiles = select(row.length == 0, 0, tiles);
  return row;
}

Tile Scores::evaluate(const Row &row, ArrayRef<Val> places,
                      ArrayRef<Val> leading) {
  SmallVector<Evaluator::Arguments> replicas;
  for (auto [slot, column] : llvm::enumerate(places)) {
    replicas.emplace_back(row.indices.begin(), row.indices.end())
        .push_back(row.begin + column);
    if (!leading.empty())
      replicas.back().push_back(leading[slot]);
  }
  SmallVector<Evaluator::Results> results =
      evaluator.evaluateAll(op.getScore(), replicas);
  Tile tile;
  for (const Evaluator::Results &result : results)
    tile.add(direction, result[0]);
  tile.kept = b.typed(-1, b.i32);
  tile.kept = tile.filter([&](int64_t slot) { return results[slot][1]; });
  return tile;
}

Tile Scores::readColumn(const Row &row, const Val &column) {
  SmallVector<Val> leading;
  if (!row.lead.isNull())
    leading.push_back(row.lead[column]);
  Tile tile = evaluate(row, column, leading);
  tile.getColumn = [column](const Val &) { return column; };
  return tile;
}

Scores::Extent Scores::getExtent(const Row &row, const Val &number) {
  Val first = number * kTileColumns - row.pad;
  Val left = max(row.length - first, 0);
  return {first, max(-first, 0).to(row.pad.getBuilder().i32),
          min(left, kTileColumns).to(row.pad.getBuilder().i32)};
}

Val Scores::getOffset(const Val &lane, const Val &slot) const {
  Val inPack = slot & (pack - 1), own = lane.to(b.i32) * pack;
  return own + ((slot - inPack) * kWarpSize + inPack);
}

/// Whether the pack that starts at `slot` lies in the row.
Val Scores::isWhole(const Extent &extent, const Val &lane, int64_t slot) const {
  Val offset = getOffset(lane, slot), isPastBegin = offset >= extent.begin;
  return isPastBegin & (offset + pack <= extent.end);
}

SmallVector<Val> Scores::fetch(const Thread &thread, const Row &row,
                               const Extent &extent) const {
  SmallVector<Val> packs;
  if (row.lead.isNull())
    return packs;
  Type element = lead.getElementType();
  Ptr source = row.lead.aligned(pack * getStorageBytes(element));
  for (int64_t slot = 0; slot < kLaneColumns; slot += pack) {
    Val column = extent.first + getOffset(thread.lane, slot).toIndex();
    packs.push_back(b.ifValue(
        isWhole(extent, thread.lane, slot),
        [&] { return source.load(column, pack); },
        [&] { return b.typed(0, KernelBuilder::lanesOf(element, pack)); }));
  }
  return packs;
}

Tile Scores::read(const Thread &thread, const Row &row, const Extent &extent,
                  ArrayRef<Val> packs) {
  // Outside the row a slot repeats the nearest column, so the score needs no
  // branch and fails no check.
  Val last = extent.end - 1;
  auto getPlace = [&](const Val &lane, int64_t slot) {
    Val offset = min(max(getOffset(lane, slot), extent.begin), last);
    return extent.first + offset.toIndex();
  };

  SmallVector<Var> leading;
  for (const Val &loaded : packs)
    for (int64_t inPack : llvm::seq(pack))
      leading.push_back(b.var(loaded.lane(inPack)));
  Var inside = b.var(-1, b.i32);
  b.ifRarely(extent.end - extent.begin < kTileColumns, [&] {
    Val lane = pin(thread).lane, slots = b.typed(0, b.i32);
    for (int64_t slot : llvm::seq(kLaneColumns)) {
      Val isInside = isBetween(getOffset(lane, slot), extent.begin, last);
      slots = slots | (isInside.to(b.i32) << slot);
    }
    inside = slots;
    for (int64_t first = 0; first < std::ssize(leading); first += pack)
      b.ifThen(!isWhole(extent, lane, first), [&] {
        for (int64_t slot : llvm::seq(first, first + pack))
          leading[slot] = row.lead[getPlace(lane, slot)];
      });
  });

  SmallVector<Val> places;
  for (int64_t slot : llvm::seq(kLaneColumns))
    places.push_back(getPlace(thread.lane, slot));
  Tile tile = evaluate(row, places, llvm::to_vector_of<Val>(leading));
  tile.kept = tile.kept & inside;
  tile.getColumn = [this, &thread, first = extent.first](const Val &slot) {
    return first + getOffset(thread.lane, slot).toIndex();
  };
  return tile;
}

void Scores::scan(const Thread &thread, const Row &row, const Val &first,
                  function_ref<Val(Val)> getNext,
                  function_ref<void(const Tile &, Val, Val)> visit) {
  // The next tile is on its way while this one is worked on.
  Var number = b.var(first, b.index);
  SmallVector<Var> fetched;
  for (const Val &loaded : fetch(thread, row, getExtent(row, number)))
    fetched.push_back(b.var(loaded));
  b.whileLoop([&] { return number < row.tiles; },
              [&] {
                Extent extent = getExtent(row, number);
                auto packs = llvm::to_vector_of<Val>(fetched);
                number = getNext(number);
                for (auto [held, loaded] : llvm::zip_equal(
                         fetched, fetch(thread, row, getExtent(row, number))))
                  held = loaded;
                visit(read(thread, row, extent, packs), extent.first,
                      number >= row.tiles);
              });
}

void Scores::scan(const Thread &thread, const Row &row, const Turn &turn,
                  TileVisitor visit) {
  scan(
      thread, row, turn.first, [&](Val number) { return number + turn.step; },
      [&](const Tile &tile, Val, Val) { visit(tile); });
}

} // namespace trigon::cuda
