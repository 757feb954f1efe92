//===- Selection.cpp - The k best of a search -----------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/Sink.h"
#include "trigon/codegen/cpu/sort/Candidates.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The index of a vacant entry, which so loses every tie.
constexpr int64_t kVacant = INT64_MAX;

namespace {
/// A binary heap with its worst entry on top.
struct Heap {
  Direction direction;
  Ptr values, indices;

  Candidate get(const Val &slot) const { return {values[slot], indices[slot]}; }

  void set(const Val &slot, const Candidate &entry) const {
    values.store(slot, entry.value);
    indices.store(slot, entry.index);
  }

  /// Puts `entry` in the place of the worst of the first `size` entries.
  void replaceTop(const Candidate &entry, const Val &size) const {
    KernelBuilder &b = size.getBuilder();
    Var hole = b.var(0), left = b.var(1);
    b.whileLoop([&] { return left < size; },
                [&] {
                  Val right = min(left + 1, size - 1);
                  Candidate first = get(left), second = get(right);
                  Val worse =
                      select(isBetter(direction, first, second), right, left);
                  Candidate child = get(worse);
                  b.ifThen(
                      isBetter(direction, entry, child),
                      [&] {
                        set(hole, child);
                        hole = worse;
                        left = 2 * worse + 1;
                      },
                      [&] { left = size; });
                });
    set(hole, entry);
  }

  void offer(const Candidate &entry, const Val &size) const {
    size.getBuilder().ifThen(isBetter(direction, entry, get(0)),
                             [&] { replaceTop(entry, size); });
  }

  /// Leaves the entries best first.
  void sort(const Val &size) const {
    size.getBuilder().forRange(1, size, [&](Val done) {
      Val last = size - done;
      Candidate moved = get(last);
      set(last, get(0));
      replaceTop(moved, last);
    });
  }
};

/// Each stream keeps a heap. That of a row's first part lies in the results,
/// and takes in the others at the end.
class HeapSink : public Sink {
public:
  HeapSink(KernelBuilder &b, const SinkOperands &operands,
           const Val &wantedParts)
      : Sink(b, operands), direction(getDirection(operands.consumer)),
        values(b.array(operands.outs[0])), indices(b.array(operands.outs[1])),
        k(values.extents.back()) {
    // With k = 0 there are no parts, and so no heap is ever empty.
    Val worthwhile = max(columns / (k * kColumnsPerEntry + 1), 1);
    cutInto(select(k == 0, 0, min(wantedParts, worthwhile)));
    Val others = max(parts - 1, 0);
    spareValues = b.temporary(values.getElementType(), {rows, others, k});
    spareIndices = b.temporary(b.i64, {rows, others, k});
  }

  /// The addresses of the stream's heap.
  Val getStateBytes() const override { return kHeapStateBytes; }

  void begin(const Stream &stream) override {
    Heap first = getResult(stream.row),
         spare = getSpare(stream.row, stream.part);
    Val isFirst = stream.part == 0;
    Ptr addresses = stream.state.as(b.pointer);
    addresses.store(0, select(isFirst, first.values.getAddress(),
                              spare.values.getAddress()));
    addresses.store(1, select(isFirst, first.indices.getAddress(),
                              spare.indices.getAddress()));
    Heap heap = getHeap(stream);
    Val worst = getWorst(b, direction, values.getElementType());
    b.forRange(0, k, [&](Val slot) { heap.set(slot, {worst, kVacant}); });
  }

  void offer(const Stream &stream, Val column, Val scores, Val keep,
             Val active) override {
    Heap heap = getHeap(stream);
    if (!scores.isVector())
      return b.ifThen(keep, [&] { heap.offer({scores, column.to(b.i64)}, k); });
    // Columns rise, so a tie can only take a vacant entry.
    Candidate top = heap.get(0);
    Val wins = isBetter(direction, scores, top.value);
    wins = (wins | (top.index == kVacant)) & intersect(keep, active);
    b.ifRarely(any(wins), [&] {
      b.forEachBit(maskBits(wins), [&](Val lane) {
        heap.offer({scores.lane(lane), (column + lane).to(b.i64)}, k);
      });
    });
  }

  Val getLimit(const Stream &stream) override {
    return getHeap(stream).values[0];
  }

  void finish() override { finishHeaps(parts); }

protected:
  /// Merges and sorts the heaps of `count` parts; with none, it only pads.
  void finishHeaps(const Val &count) {
    forEachRow(k * (count * kStepsPerEntry + 1), [&](Val row) {
      Heap heap = getResult(row), others = getSpare(row, b.typed(1, b.index));
      b.forRange(0, (count - 1) * k,
                 [&](Val slot) { heap.offer(others.get(slot), k); });
      heap.sort(select(count > 0, k, 0));
      Val padding = getPadding(b, direction, values.getElementType());
      b.forRange(0, k, [&](Val slot) {
        b.ifThen(heap.indices[slot] == kVacant,
                 [&] { heap.set(slot, {padding, -1}); });
      });
    });
  }

  static constexpr int64_t kHeapStateBytes = 2 * sizeof(int64_t);
  /// A shorter part would spend its time on filling its heap.
  static constexpr int64_t kColumnsPerEntry = 16;
  static constexpr int64_t kStepsPerEntry = 64;

  Heap getResult(const Val &row) {
    return {direction, values.row(row), indices.row(row)};
  }

  Heap getSpare(const Val &row, const Val &part) {
    Val position = row * spareValues.extents[1];
    position = position + (part - 1);
    return {direction, spareValues.row(position), spareIndices.row(position)};
  }

  Heap getHeap(const Stream &stream) {
    Ptr addresses = stream.state.as(b.pointer);
    return {direction,
            {addresses[0], values.getElementType()},
            {addresses[1], b.i64}};
  }

  Direction direction;
  Array values, indices, spareValues, spareIndices;
  Val k;
};

/// A heap knows its limit exactly, which a bound needs while k is small. For a
/// large k, a buffer of candidates costs far less for each offer.
class SelectionSink final : public HeapSink {
public:
  SelectionSink(KernelBuilder &b, const SinkOperands &operands,
                const Val &wantedParts)
      : HeapSink(b, operands, wantedParts), cpu(operands.cpu),
        key(getKeyType(b, values.getElementType())),
        bits(b.getOpBuilder().getIntegerType(
            values.getElementType().getIntOrFloatBitWidth())),
        isBuffered(k > kLargestHeap), capacity(k + (k >> 1)),
        room(select(isBuffered, capacity + 2 * kLanes, 0)), state(b) {
    PositionWords::checkLength(min(room, columns));
    state.add(b.i8, kHeapStateBytes);
    size = state.add(b.index, 1);
    limit = state.add(key, 1);
    keys = state.add(key, room);
    places = state.add(b.i64, room);
    extras = state.add(key, room);
  }

  Val getStateBytes() const override {
    return select(isBuffered, state.getBytes(), kHeapStateBytes);
  }
  Val getWorkBytes() const override { return room * sizeof(int64_t); }

  void begin(const Stream &stream) override {
    HeapSink::begin(stream);
    b.ifThen(isBuffered, [&] {
      size.in(stream.state).store(0, 0);
      limit.in(stream.state).store(0, getHighestWord(key));
    });
  }

  void offer(const Stream &stream, Val column, Val scores, Val keep,
             Val active) override {
    b.ifThen(
        isBuffered,
        [&] { append(stream, column, scores, intersect(keep, active)); },
        [&] { HeapSink::offer(stream, column, scores, keep, active); });
  }

  Val getLimit(const Stream &stream) override {
    return b.ifValue(
        isBuffered,
        [&] { return getFloatOfKey(direction, limit.in(stream.state)[0]); },
        [&] { return HeapSink::getLimit(stream); });
  }

  /// A row's only part leaves its result. Others leave theirs in reverse, which
  /// is a heap.
  void end(const Stream &stream) override {
    b.ifThen(isBuffered, [&] {
      Candidates candidates = getCandidates(stream);
      Heap heap = getHeap(stream);
      Val count = min(candidates.size(), k);
      candidates.sort(count, stream.work.as(b.i64), [&](auto getPlace) {
        b.forRange(0, count, [&](Val rank) {
          Val place = getPlace(rank),
              extra = candidates.getExtra(place).to(bits);
          heap.set(select(parts == 1, rank, k - 1 - rank),
                   {extra.bitcast(values.getElementType()),
                    candidates.getColumn(place)});
        });
      });
    });
  }

  void finish() override {
    finishHeaps(select(isBuffered & (parts == 1), 0, parts));
  }

private:
  Candidates getCandidates(const Stream &stream) {
    const Ptr &own = stream.state;
    return {cpu, keys.in(own), places.in(own), extras.in(own), size.in(own)[0]};
  }

  void append(const Stream &stream, const Val &column, const Val &scores,
              const Val &kept) {
    Ptr ownLimit = limit.in(stream.state);
    Val found = getSortKey(direction, scores);
    Val passes = (found <= ownLimit[0]) & kept;
    b.ifThen(any(passes), [&] {
      Candidates candidates = getCandidates(stream);
      candidates.append(found, column, passes, scores.bitcast(bits).to(key));
      b.ifRarely(candidates.size() >= capacity, [&] {
        ownLimit.store(0, candidates.keepBest(k, stream.work.as(b.i64)));
      });
      size.in(stream.state).store(0, candidates.size());
    });
  }

  Capabilities cpu;
  Type key, bits;
  Val isBuffered, capacity, room;
  Layout state;
  Layout::Field size, limit, keys, places, extras;
};
} // namespace

std::unique_ptr<Sink> cpu::createSelectionSink(KernelBuilder &b,
                                               const SinkOperands &operands,
                                               const Val &wantedParts) {
  // The buffer breaks ties by the order of its entries.
  if (operands.isUnordered)
    return std::make_unique<HeapSink>(b, operands, wantedParts);
  return std::make_unique<SelectionSink>(b, operands, wantedParts);
}
