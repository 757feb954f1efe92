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
  pack = std::min(kWidestLoad / getStorageBytes(element), kTileSlots);
  best.replaceAllUsesWith(score.addArgument(element, best.getLoc()));
  best.erase();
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

Tile Scores::read(const Thread &thread, const Row &row, const Val &number) {
  // Offsets count from the tile's start, and so fit 32 bits.
  Val first = number * kTileColumns - row.pad;
  Val begin = max(-first, 0).to(b.i32);
  Val end = min(row.length - first, kTileColumns).to(b.i32);
  auto getOffset = [pack = pack](const Val &lane, const Val &slot) {
    Val inPack = slot & (pack - 1), own = lane * pack;
    return own + ((slot - inPack) * kWarpSize + inPack);
  };
  // Outside the row a slot repeats the nearest column, so the score needs no
  // branch and fails no check.
  auto getPlace = [&](const Val &offset) {
    Val last = end - 1;
    return first + min(max(offset, begin), last).toIndex();
  };
  Val lane = thread.lane.to(b.i32);

  SmallVector<Var> leading;
  SmallVector<Val> isWhole;
  for (int64_t slot = 0; !row.lead.isNull() && slot < kTileSlots;
       slot += pack) {
    Type element = lead.getElementType();
    Val offset = getOffset(lane, slot), isPastBegin = offset >= begin;
    isWhole.push_back(isPastBegin & (offset + pack <= end));
    Ptr source = row.lead.aligned(pack * getStorageBytes(element));
    Val loaded = b.ifValue(
        isWhole.back(),
        [&] { return source.load(first + offset.toIndex(), pack); },
        [&] { return b.typed(0, KernelBuilder::lanesOf(element, pack)); });
    for (int64_t inPack : llvm::seq(pack))
      leading.push_back(b.var(loaded.lane(inPack)));
  }

  Var inside = b.var(-1, b.i32);
  b.ifRarely(end - begin < kTileColumns, [&] {
    Val pinned = pin(thread).lane.to(b.i32), slots = b.typed(0, b.i32);
    for (int64_t slot : llvm::seq(kTileSlots)) {
      Val isInside = isBetween(getOffset(pinned, slot), begin, end - 1);
      slots = slots | (isInside.to(b.i32) << slot);
    }
    inside = slots;
    for (size_t part : llvm::seq(isWhole.size()))
      b.ifThen(!isWhole[part], [&] {
        for (size_t slot : llvm::seq(part * pack, (part + 1) * pack))
          leading[slot] = row.lead[getPlace(getOffset(pinned, slot))];
      });
  });

  SmallVector<Val> places;
  for (int64_t slot : llvm::seq(kTileSlots))
    places.push_back(getPlace(getOffset(lane, slot)));
  Tile tile = evaluate(row, places, llvm::to_vector_of<Val>(leading));
  tile.kept = tile.kept & inside;
  tile.getColumn = [first, lane, getOffset](const Val &slot) {
    return first + getOffset(lane, slot).toIndex();
  };
  return tile;
}

void Scores::scan(const Thread &thread, const Row &row, const Turn &turn,
                  TileVisitor visit) {
  b.forRange(turn.first, row.tiles, turn.step,
             [&](Val number) { visit(read(thread, row, number)); });
}

} // namespace trigon::cuda
