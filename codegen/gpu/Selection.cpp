//===- Selection.cpp - The k best of each row -----------------------------===//
//
// Each segment has a list in global memory, and a threshold in a register that
// turns away nearly every column with one comparison. As columns only rise, a
// tie with the threshold loses.
//
// Up to 32 entries are kept sorted, one in each lane. A longer list is a pile
// of candidates in their columns' order, which a radix selection cuts back to k
// whenever it reaches 2k. Either way the lists of a row are then merged.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/RowConsumer.h"
#include "trigon/codegen/gpu/select/Winners.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

class Selection : public RowConsumer {
public:
  Selection(KernelBuilder &b, const Sweep &sweep);

  SmallVector<Var> start(const Segment &) final {
    return {b.var(0, element), b.var(0, b.i1), b.var(0)};
  }
  void take(const Thread &thread, const Segment &segment, State state,
            const Span &span) final;
  void finish(const Thread &thread, const Segment &segment, State state) final;
  void joinParts() final;

  Threshold getThreshold(State state) const final {
    return {state[Worst], state[IsFull]};
  }

private:
  enum : uint8_t { Worst, IsFull, Size };

  /// The k-th lowest key, and how many entries with it are among the first k.
  struct Cut {
    Val key, ties;
  };

  Val getPartsWithinBudget(const Val &wanted) const;
  List getList(const Segment &segment) const;
  Val isEntering(State state, const Val &value) const;

  void insert(const Thread &thread, const List &list, State state,
              const Span &span);
  void append(const Thread &thread, const List &list, State state,
              const Span &span);
  Cut findCut(const Thread &thread, const List &list, const Val &size);
  void cutBack(const Thread &thread, const List &list, State state);

  Direction direction;
  Type element;
  List result, lists;
  Val k, isSorted, capacity;
};

} // namespace

Selection::Selection(KernelBuilder &b, const Sweep &sweep)
    : RowConsumer(b, sweep), direction(getDirection(sweep.consumer)),
      element(sweep.scoreType) {
  Array values = b.array(sweep.outs[0]);
  result = {values.data, b.array(sweep.outs[1]).data};
  k = values.extents.back();
  isSorted = k <= kWarpSize;
  cutAt(getWidthFor(getPartsWithinBudget(sweep.wantedParts)));
  // Under a mask, k may exceed the columns; the lists then bring the padding.
  Val longest = min(2 * k + kSpanColumns, width);
  capacity = select(isSorted, k, max(longest, ceilDiv(k, parts)));

  Val isInPlace = isSorted & (parts == 1);
  List buffers =
      List::allocate(b, element, {rows, parts, select(isInPlace, 0, capacity)});
  lists = List::select(isInPlace, result, buffers);
}

/// Every part brings a list to store and to merge, so it must be several times
/// wider than k, unless the lists are to hold most of the row anyway.
Val Selection::getPartsWithinBudget(const Val &wanted) const {
  constexpr int64_t columnsPerEntry = 4, spareEntries = int64_t{1} << 22;
  Val worthwhile = columns / max(k * columnsPerEntry, 1);
  Val affordable = spareEntries / max(rows * k, 1);
  Val limited = min(wanted, min(worthwhile, affordable));
  return select(worthwhile == 0, wanted, limited);
}

List Selection::getList(const Segment &segment) const {
  return lists + (segment.row * parts + segment.part) * capacity;
}

Val Selection::isEntering(State state, const Val &value) const {
  Val wins = isBetter(direction, value, state[Worst]);
  return wins | !state[IsFull];
}

void Selection::take(const Thread &thread, const Segment &segment, State state,
                     const Span &span) {
  Span entering = span;
  Val hasAny = b.typed(0, b.i1);
  for (auto [kept, value] : llvm::zip_equal(entering.kept, span.values)) {
    kept = kept & isEntering(state, value);
    hasAny = hasAny | kept;
  }
  b.ifRarely(thread.anyLane(hasAny), [&] {
    List list = getList(segment);
    b.ifThen(
        isSorted, [&] { insert(thread, list, state, entering); },
        [&] { append(thread, list, state, entering); });
  });
}

void Selection::insert(const Thread &thread, const List &list, State state,
                       const Span &span) {
  Val isTaken = thread.lane < state[Size];
  Var value = b.var(list.values.load(thread.lane, 1, isTaken));
  Var index = b.var(list.indices.load(thread.lane, 1, isTaken));

  auto insertOne = [&](const Candidate &entry) {
    Val yields = isBetter(direction, entry.value, value);
    yields = yields | (thread.lane >= state[Size]);
    Val place = countTrailingZeros(thread.ballot(yields)).toIndex();
    auto shift = [&](Var &own, const Val &inserted) {
      Val below = thread.shuffleUp(own, 1);
      Val moved = select(thread.lane == place, inserted, below);
      own = select(yields, moved, own);
    };
    shift(value, entry.value);
    shift(index, entry.index);
    state[Size] = min(state[Size] + 1, k);
    state[IsFull] = state[Size] == k;
    state[Worst] = thread.shuffle(value, k - 1);
  };

  b.forRange(0, kSlots, [&](Val slot) {
    Val offered = pick(span.values, slot), column = pick(span.columns, slot);
    Var isWaiting = b.var(pick(span.kept, slot)), waiting = b.var(0, b.i32);
    b.whileLoop(
        [&] {
          Val enters = isEntering(state, offered);
          waiting = thread.ballot(enters & isWaiting);
          return waiting != 0;
        },
        [&] {
          Val source = countTrailingZeros(waiting).toIndex();
          insertOne({thread.shuffle(offered, source),
                     thread.shuffle(column, source)});
          isWaiting = (thread.lane > source) & isWaiting;
        });
  });
  b.ifThen(thread.lane < state[Size],
           [&] { list.store(thread.lane, {value, index}); });
}

/// Writes the entries of the lanes that `take` theirs at `size`, and adds them.
static void pushBack(const Thread &thread, const List &list, Var &size,
                     const Val &take, const Candidate &entry) {
  Val lanes = thread.ballot(take), end = size;
  take.getBuilder().ifThen(
      take, [&] { list.store(end + thread.countBelow(lanes), entry); });
  size = end + popCount(lanes).toIndex();
}

void Selection::append(const Thread &thread, const List &list, State state,
                       const Span &span) {
  for (int64_t slot : llvm::seq(kSlots))
    pushBack(thread, list, state[Size], span.kept[slot],
             {span.values[slot], span.columns[slot]});
  b.ifThen(state[Size] >= 2 * k, [&] { cutBack(thread, list, state); });
}

/// Finds the key five bits at a time. Lane j counts the digits that are j.
Selection::Cut Selection::findCut(const Thread &thread, const List &list,
                                  const Val &size) {
  constexpr int64_t digitBits = 5;
  Type type = getKeyType(b, element);
  int64_t digits = llvm::divideCeil(type.getIntOrFloatBitWidth(), digitBits);
  Var prefix = b.var(0, type), rank = b.var(k);
  b.forRange(0, digits, [&](Val known) {
    Val shift = ((digits - 1 - known) * digitBits).to(type);
    Var count = b.var(0);
    b.forRange(0, size, kWarpSize, [&](Val first) {
      Val position = first + thread.lane;
      Val key = getKey(direction, list.values[min(position, size - 1)]);
      Val top = shiftRightUnsigned(key, shift);
      Val matches = shiftRightUnsigned(top, digitBits) == prefix;
      Val lanes = thread.ballot(matches & (position < size));
      for (int64_t bit = 1; bit < kWarpSize; bit *= 2) {
        Val set = thread.ballot((top & bit) != 0), clear = ~set;
        lanes = lanes & select((thread.lane & bit) != 0, set, clear);
      }
      count += popCount(lanes).toIndex();
    });
    Val upTo = thread.scanWarp(count, std::plus());
    Val digit = countTrailingZeros(thread.ballot(upTo >= rank));
    Val below = thread.shuffle(upTo - count, digit);
    rank = rank - below;
    Val shifted = prefix << digitBits;
    prefix = shifted | digit.to(type);
  });
  return {prefix, rank};
}

void Selection::cutBack(const Thread &thread, const List &list, State state) {
  thread.syncWarp();
  Val size = state[Size];
  Cut cut = findCut(thread, list, size);
  Var tiesLeft = b.var(cut.ties);
  state[Size] = 0;
  b.forRange(0, size, kWarpSize, [&](Val first) {
    Val position = first + thread.lane, isEntry = position < size;
    Candidate entry = list[min(position, size - 1)];
    thread.syncWarp();
    Val key = getKey(direction, entry.value);
    Val isTie = isEntry & (key == cut.key), ties = thread.ballot(isTie);
    Val earlierTies = thread.countBelow(ties);
    Val winsTie = isTie & (earlierTies < tiesLeft);
    pushBack(thread, list, state[Size],
             winsTie | (isEntry & lessUnsigned(key, cut.key)), entry);
    tiesLeft += -popCount(ties).toIndex();
    b.ifThen(ties != 0, [&] {
      state[Worst] = thread.shuffle(entry.value, countTrailingZeros(ties));
    });
  });
  state[IsFull] = 1;
  thread.syncWarp();
}

void Selection::finish(const Thread &thread, const Segment &segment,
                       State state) {
  List list = getList(segment);
  b.forRange(state[Size] + thread.lane, capacity, kWarpSize, [&](Val position) {
    list.store(position, {getPadding(b, direction, element), -1});
  });
}

void Selection::joinParts() {
  // Of several piles only the k best need a place in the order, and a block
  // finds those unless they are very many.
  constexpr int64_t mostForBlock = int64_t{1} << 16;
  Val length = parts * capacity, isNarrowed = !isSorted;
  isNarrowed = isNarrowed & (length > 4 * k);
  isNarrowed = isNarrowed & (length <= mostForBlock);
  Val narrowed = select(isNarrowed, rows, 0);
  Winners best{direction, List::allocate(b, element, {narrowed, k}), k};
  best.selectFrom(lists, narrowed, length, columns);
  mergeRuns(b, direction,
            {List::select(isNarrowed, best.lists, lists), rows,
             select(isNarrowed, k, length), select(isSorted, k, 1)},
            k, result);
}

std::unique_ptr<RowConsumer> createSelection(KernelBuilder &b,
                                             const Sweep &sweep) {
  return std::make_unique<Selection>(b, sweep);
}

} // namespace trigon::cuda
