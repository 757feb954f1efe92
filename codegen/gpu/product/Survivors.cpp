//===- Survivors.cpp - The pairs that a product leaves --------------------===//

#include "trigon/codegen/gpu/product/Survivors.h"
#include "trigon/codegen/builder/Bound.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kWarps = kTileThreads / kWarpSize;
constexpr int64_t kRowBits = 5, kRowMask = (1 << kRowBits) - 1;

Survivors::Survivors(const Thread &thread, const TileWork &work)
    : TileWork(work), b(firstRow.getBuilder()), thread(thread),
      entries(thread.shared(b.index, kWarps * kCapacity)),
      distances(thread.shared(op.getDistance().getType(), kWarps * kCapacity)),
      size(b.var(0, b.i32)), scored(b.var(0)) {
  Val place = thread.warp * shape.getWarpRows() + thread.lane;
  Val row = firstRow + place;
  row = min(row, consumer.getRows() - 1);
  SmallVector<Var> state = consumer.start(consumer.getSegment(row, part));
  for (const Var &variable : state)
    states.push_back(thread.shared(variable.get().getType(), shape.getRows()));
  saveState(place, state, thread.lane < shape.getWarpRows());
}

SmallVector<Var> Survivors::loadState(const Val &place) const {
  return llvm::map_to_vector(
      states, [&](const Ptr &array) { return b.var(array[place]); });
}

void Survivors::saveState(const Val &place, RowConsumer::State state,
                          const Val &mask) {
  b.ifThen(mask, [&] {
    for (auto [array, variable] : llvm::zip_equal(states, state))
      array.store(place, variable);
  });
  thread.syncWarp();
}

RowConsumer::Threshold Survivors::getThreshold(const Val &place) const {
  SmallVector<Var> state = loadState(place);
  return consumer.getThreshold(state);
}

/// Lane by lane and bit by bit, which for each row is by rising column.
void Survivors::add(Var &pairs, const Val &first) {
  Val count = popCount(pairs).to(b.i32);
  Val upTo = thread.scanWarp(count, std::plus()) + size;
  Var next = b.var(upTo - count);
  size = min(thread.shuffle(upTo, kWarpSize - 1), kCapacity);
  Ptr queue = entries + thread.warp * kCapacity;
  Val corner = (first + thread.lane % shape.rowLanes * shape.threadColumns)
               << kRowBits;
  corner = corner + thread.lane / shape.rowLanes * shape.threadRows;
  auto canAdd = [&] {
    Val hasRoom = next < kCapacity;
    return hasRoom & (pairs != 0);
  };
  b.whileLoop(canAdd, [&] {
    Val rest = pairs, bit = countTrailingZeros(rest).toIndex();
    Val entry = corner + bit / shape.threadColumns;
    entry = entry + (bit % shape.threadColumns << kRowBits);
    queue.store(next.get().toIndex(), entry);
    pairs = rest & (rest - 1);
    next += 1;
  });
}

Val Survivors::getRow(const Thread &self, const Val &entry) const {
  Val first = firstRow + self.warp * shape.getWarpRows();
  return first + (entry & kRowMask);
}

Val Survivors::getColumn(const Val &entry) const { return entry >> kRowBits; }

/// The queue must not be empty. The values are its places until they are set.
Survivors::Batch Survivors::read(const Thread &self) const {
  Batch batch{{}, {}, Span(self, b.typed(0, b.index), size.get().toIndex())};
  for (Val &column : batch.span.columns) {
    Val place = self.warp * kCapacity + column, entry = entries[place];
    batch.entries.push_back(entry);
    batch.rows.push_back(getRow(self, entry));
    batch.span.values.push_back(place);
    column = getColumn(entry);
  }
  return batch;
}

void Survivors::applyMask(const Thread &self) {
  Batch batch = read(self);
  batch.span.values.assign(kSlots, b.typed(0, distances.getElementType()));
  scorer.score(batch.rows, batch.span);
  self.syncWarp();
  Val end = b.typed(0, b.index);
  for (auto [entry, kept] : llvm::zip_equal(batch.entries, batch.span.kept)) {
    Val lanes = self.ballot(kept), place = end + self.countBelow(lanes);
    entries.store(self.warp * kCapacity + place, entry, kept);
    end = end + popCount(lanes).toIndex();
  }
  size = end.to(b.i32);
  self.syncWarp();
}

void Survivors::measure(const Thread &self) {
  Val first = self.warp * kCapacity;
  scorer.measureListed(
      self, size.get().toIndex(),
      [&](Val number) {
        Val entry = entries[first + number], row = getRow(self, entry);
        return std::pair(row, getColumn(entry));
      },
      distances + first);
  scored += size.get().toIndex();
  self.syncWarp();
}

/// Each row that has a pair in the batch takes it, with only its own kept.
void Survivors::offer(const Thread &self, const Batch &batch) {
  Slots bits;
  Val present = b.typed(0, b.i32);
  for (auto [entry, kept] : llvm::zip_equal(batch.entries, batch.span.kept)) {
    bits.push_back(select(kept, 1 << (entry & kRowMask).to(b.i32), 0));
    present = present | bits.back();
  }
  b.forEachBit(self.reduceWarp(present, std::bit_or()), [&](Val inWarp) {
    Span span = batch.span;
    Val own = 1 << inWarp.to(b.i32);
    for (auto [kept, bit] : llvm::zip_equal(span.kept, bits))
      kept = bit == own;
    Val place = self.warp * shape.getWarpRows() + inWarp;
    SmallVector<Var> state = loadState(place);
    consumer.take(self, consumer.getSegment(firstRow + place, part), state,
                  span);
    self.syncWarp();
    saveState(place, state, self.lane == 0);
  });
}

void Survivors::consume(const Thread &self) {
  if (hasIndependentMask(op) && stored.data.isNull())
    b.ifThen(!isEmpty(), [&] { applyMask(self); });
  b.ifThen(!isEmpty(), [&] {
    measure(self);
    Batch batch = read(self);
    Span &span = batch.span;
    for (Val &value : span.values)
      value = distances[value];
    Slots exist = span.kept;
    scorer.score(batch.rows, span);
    if (stored.data.isNull())
      return offer(self, batch);
    for (int64_t slot : llvm::seq(kSlots))
      stored.row(batch.rows[slot])
          .store(span.columns[slot], span.values[slot], exist[slot]);
  });
  size = 0;
  self.syncWarp();
}

void Survivors::finish() {
  Val first = thread.warp * shape.getWarpRows();
  Val end = first + shape.getWarpRows();
  b.forRange(first, min(end, consumer.getRows() - firstRow), [&](Val place) {
    SmallVector<Var> state = loadState(place);
    consumer.finish(thread, consumer.getSegment(firstRow + place, part), state);
  });
  b.ifThen(thread.lane == 0, [&] { scorer.recordScored(scored); });
}

} // namespace trigon::cuda
