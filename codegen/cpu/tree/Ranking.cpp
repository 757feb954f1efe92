//===- Ranking.cpp - The k best, sorted in vectors ------------------------===//

#include "trigon/codegen/cpu/tree/Ranking.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/Network.h"
#include "trigon/codegen/cpu/sort/WordSort.h"
#include "trigon/codegen/cpu/tree/TreeFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

using Entries = std::array<Val, 3>;
constexpr size_t kKey = 0, kColumn = 1, kValue = 2;
/// Sorting a vector costs about as much as this many insertions.
constexpr int64_t kInsertionsPerSort = 3;

template <typename Fn>
static auto forFields(Fn get) {
  return std::array{get(kKey), get(kColumn), get(kValue)};
}

static Entries load(ArrayRef<Ptr> arrays, const Val &at, int64_t lanes) {
  return forFields([&](size_t field) { return arrays[field].load(at, lanes); });
}

static void store(ArrayRef<Ptr> arrays, const Val &at, const Entries &entries) {
  for (auto [array, entry] : llvm::zip_equal(arrays, entries))
    array.store(at, entry);
}

static Val isAhead(const Entries &lhs, const Entries &rhs) {
  Val wins = lhs[kKey] < rhs[kKey], ties = lhs[kKey] == rhs[kKey];
  return wins | (ties & (lhs[kColumn] < rhs[kColumn]));
}

/// What becomes of the vector `own`, which follows `previous`, as `entry` takes
/// its place: each lane stays, takes the entry, or takes its neighbour's.
static Entries insert(const Entries &previous, const Entries &own,
                      const Entries &entry) {
  auto upwards = llvm::to_vector(llvm::seq(kLanes - 1, 2 * kLanes - 1));
  Entries shifted = forFields([&](size_t field) {
    return shuffleLanes(previous[field], own[field], upwards);
  });
  Val changes = isAhead(entry, own), shifts = isAhead(entry, shifted);
  return forFields([&](size_t field) {
    return select(changes, select(shifts, shifted[field], entry[field]),
                  own[field]);
  });
}

Ranking::Ranking(KernelBuilder &b, const SinkOperands &operands)
    : Sink(b, operands), k(b.array(operands.outs[0]).extents.back()),
      direction(getDirection(operands.consumer)),
      values(b.array(operands.outs[0])), indices(b.array(operands.outs[1])),
      room(roundUp(k, kLanes)), state(b) {
  cutInto(b.typed(1, b.index));
  Type value = values.getElementType();
  fields = {state.add(getKeyType(b, value), room), state.add(b.i32, room),
            state.add(value, room)};
}

Ranking::Arrays Ranking::getArrays(const Stream &stream) const {
  return forFields(
      [&](size_t field) { return fields[field].in(stream.state); });
}

/// A vector of entries that none is ahead of.
Entries Ranking::getFront() const {
  return forFields([&](size_t field) {
    Type type = fields[field].element;
    return b.typed(field == kKey ? ~getHighestWord(type) : 0, type)
        .spread(kLanes);
  });
}

void Ranking::begin(const Stream &stream) {
  Val worst = getWorst(b, direction, values.getElementType()).spread(kLanes);
  Entries vacant{getSortKey(direction, worst),
                 b.typed(kNoPoint, b.i32).spread(kLanes), worst};
  b.forRange(0, room, kLanes, [&](Val at) {
    store(getArrays(stream), at, vacant);
    // Rows may come in any order, and a store that misses holds up the next.
    Val last = min(at + kLanes, k) - 1;
    for (const Val &rank : {at, (at + last) >> 1, last}) {
      values.row(stream.row).prefetch(rank);
      indices.row(stream.row).prefetch(rank);
    }
  });
}

/// Leaves out the lanes that k others of the same vector beat.
Val Ranking::dropSurplus(const Val &keys, const Val &enters) {
  Val highest = b.typed(getHighestWord(keys.getElementType()), keys.getType());
  Var cut = b.var(highest);
  SmallVector<Val> sorted{select(enters, keys, highest)};
  b.ifThen(
      k == 1, [&] { cut = getLeast(sorted.front()); },
      [&] {
        b.ifThen(countLanes(enters) > k + kInsertionsPerSort, [&] {
          sortRegisters(sorted);
          cut = sorted.front().lane(k - 1);
        });
      });
  return enters & (keys <= cut);
}

/// The ranking stays in registers meanwhile.
void Ranking::insertInOneVector(const Arrays &own, const Arrays &offered,
                                const Val &lanes) {
  Entries before = load(own, 0, kLanes);
  auto held = forFields([&](size_t field) { return b.var(before[field]); });
  auto get = [&] {
    return forFields([&](size_t field) { return held[field].get(); });
  };
  b.forEachBit(lanes, [&](Val lane) {
    Entries entry = load(offered, lane, 1), front = getFront();
    for (auto [variable, after] :
         llvm::zip_equal(held, insert(front, get(), entry)))
      variable = after;
  });
  store(own, 0, get());
}

/// From the last vector, as far as the entry displaces any.
void Ranking::insertInMany(const Arrays &own, const Entries &entry) {
  Var next = b.var(room - kLanes);
  b.whileLoop([&] { return next >= 0; },
              [&] {
                Val at = next, earlier = max(at - kLanes, 0);
                Entries front = getFront(), stored = load(own, earlier, kLanes);
                Entries previous = forFields([&](size_t field) {
                  return select(at == 0, front[field], stored[field]);
                });
                Val goesOn = any(isAhead(entry, previous));
                store(own, at, insert(previous, load(own, at, kLanes), entry));
                next = select(goesOn, at - kLanes, -1);
              });
}

void Ranking::offer(const Stream &stream, Val columns, Val scores, Val keep,
                    Val active) {
  Arrays own = getArrays(stream);
  Entries entries{getSortKey(direction, scores), columns, scores};
  Val enters = isAhead(entries, load(own, k - 1, 1));
  enters = enters & intersect(keep, active);
  Val lanes = maskBits(dropSurplus(entries[kKey], enters));

  Arrays offered = forFields(
      [&](size_t field) { return b.local(fields[field].element, kLanes); });
  store(offered, 0, entries);
  b.ifThen(
      k <= kLanes, [&] { insertInOneVector(own, offered, lanes); },
      [&] {
        b.forEachBit(lanes, [&](Val lane) {
          insertInMany(own, load(offered, lane, 1));
        });
      });
}

void Ranking::end(const Stream &stream) {
  Val padding = getPadding(b, direction, values.getElementType());
  b.forRange(0, k, kLanes, [&](Val at) {
    Entries best = load(getArrays(stream), at, kLanes);
    Val isVacant = best[kColumn] == kNoPoint;
    Val wanted = b.firstLanes(k - at, kLanes);
    Val scores = select(isVacant, padding, best[kValue]);
    Val found = select(isVacant, -1, best[kColumn]).to(b.i64);
    values.row(stream.row).store(at, scores, wanted);
    indices.row(stream.row).store(at, found, wanted);
  });
}

Val Ranking::getLimit(const Stream &stream) {
  return fields[kValue].in(stream.state)[k - 1];
}

Val Ranking::getLastColumn(const Stream &stream) {
  return fields[kColumn].in(stream.state)[k - 1];
}
