//===- Ranking.cpp - The k best, sorted in vectors ------------------------===//

#include "trigon/codegen/cpu/tree/Ranking.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/Network.h"
#include "trigon/codegen/cpu/sort/WordSort.h"
#include "trigon/codegen/cpu/tree/TreeFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

using Entries = SmallVector<Val, 3>;
constexpr size_t kKey = 0, kColumn = 1, kValue = 2;

static Entries load(ArrayRef<Ptr> arrays, const Val &at, int64_t lanes) {
  return llvm::map_to_vector<3>(
      arrays, [&](const Ptr &array) { return array.load(at, lanes); });
}

static void store(ArrayRef<Ptr> arrays, const Val &at, const Entries &entries) {
  for (auto [array, entry] : llvm::zip_equal(arrays, entries))
    array.store(at, entry);
}

static Entries choose(const Val &condition, Entries ifTrue,
                      const Entries &ifFalse) {
  for (auto [chosen, other] : llvm::zip_equal(ifTrue, ifFalse))
    chosen = select(condition, chosen, other);
  return ifTrue;
}

Ranking::Ranking(KernelBuilder &b, const SinkOperands &operands)
    : Sink(b, operands), k(b.array(operands.outs[0]).extents.back()),
      cpu(operands.cpu), direction(getDirection(operands.consumer)),
      values(b.array(operands.outs[0])), indices(b.array(operands.outs[1])),
      isPacked(values.getElementType() == b.f32), room(roundUp(k, kLanes)),
      state(b) {
  cutInto(b.typed(1, b.index));
  Type value = values.getElementType();
  if (isPacked)
    fields = {state.add(b.i64, room)};
  else
    fields = {state.add(getKeyType(b, value), room), state.add(b.i32, room),
              state.add(value, room)};
}

//===----------------------------------------------------------------------===//
// Entries
//===----------------------------------------------------------------------===//

/// A word ends in the value's sign, which the key of a zero has lost.
Entries Ranking::encode(const Candidate &candidates) const {
  const auto &[value, column] = candidates;
  Val key = getSortKey(direction, value);
  if (!isPacked)
    return {key, column, value};
  Val sign = shiftRightUnsigned(value.bitcast(b.i32), 31);
  Val low = (column << 1 | sign).toUnsigned(b.i64);
  return {key.toUnsigned(b.i64) << 32 | low};
}

Candidate Ranking::decode(const Entries &entries) const {
  if (!isPacked)
    return {entries[kValue], entries[kColumn]};
  Val low = entries[kKey].to(b.i32), key = (entries[kKey] >> 32).to(b.i32);
  Val magnitude = abs(direction == Direction::Smallest ? key : ~key);
  Val value = (low << 31 | magnitude).bitcast(b.f32);
  return {value, shiftRightUnsigned(low, 1)};
}

Val Ranking::isAhead(const Entries &lhs, const Entries &rhs) const {
  Val wins = lhs[kKey] < rhs[kKey];
  if (isPacked)
    return wins;
  Val ties = lhs[kKey] == rhs[kKey];
  return wins | (ties & (lhs[kColumn] < rhs[kColumn]));
}

/// What becomes of the vector `own`, which follows `previous`, as `entry` takes
/// its place: each lane stays, takes the entry, or takes its neighbour's.
Entries Ranking::insert(const Entries &previous, const Entries &own,
                        const Entries &entry) const {
  auto upwards = llvm::to_vector(llvm::seq(kLanes - 1, 2 * kLanes - 1));
  Entries shifted;
  for (auto [before, field] : llvm::zip_equal(previous, own))
    shifted.push_back(shuffleLanes(before, field, upwards));
  if (isPacked)
    return {max(min(own[kKey], entry[kKey]), shifted[kKey])};
  Entries moved = choose(isAhead(entry, shifted), shifted, entry);
  return choose(isAhead(entry, own), moved, own);
}

/// A vector of entries that none is ahead of.
Entries Ranking::getFront() const {
  Entries front;
  for (const Layout::Field &field : fields) {
    int64_t lowest = front.empty() ? ~getHighestWord(field.element) : 0;
    front.push_back(b.typed(lowest, field.element).spread(kLanes));
  }
  return front;
}

/// A vector of entries that any other is ahead of.
Entries Ranking::getVacant() const {
  return encode({getWorst(b, direction, values.getElementType()).spread(kLanes),
                 b.typed(kNoPoint, b.i32).spread(kLanes)});
}

//===----------------------------------------------------------------------===//
// Insertion
//===----------------------------------------------------------------------===//

/// The ranking stays in registers meanwhile.
void Ranking::insertInOneVector(const Arrays &own, const Arrays &offered,
                                const Val &lanes) {
  auto held = llvm::map_to_vector(
      load(own, 0, kLanes), [&](const Val &field) { return b.var(field); });
  auto get = [&] {
    return llvm::map_to_vector<3>(held, std::mem_fn(&Var::get));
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
                Val at = next, isFirst = at == 0;
                Entries stored = load(own, max(at - kLanes, 0), kLanes);
                Entries previous = choose(isFirst, getFront(), stored);
                Val goesOn = any(isAhead(entry, previous));
                store(own, at, insert(previous, load(own, at, kLanes), entry));
                next = select(goesOn, at - kLanes, -1);
              });
}

void Ranking::insertAll(const Arrays &own, const Entries &entries,
                        const Val &kept) {
  Val lanes = maskBits(isAhead(entries, load(own, k - 1, 1)) & kept);
  Arrays offered;
  for (const Layout::Field &field : fields)
    offered.push_back(b.local(field.element, kLanes));
  store(offered, 0, entries);
  b.ifThen(
      k <= kLanes, [&] { insertInOneVector(own, offered, lanes); },
      [&] {
        b.forEachBit(lanes, [&](Val lane) {
          insertInMany(own, load(offered, lane, 1));
        });
      });
}

/// The network takes registers, which are joined again afterwards.
Val Ranking::sortVector(const Val &words) const {
  int64_t lanes = cpu.vectorBytes / getStorageBytes(b.i64);
  SmallVector<Val> parts;
  for (int64_t first = 0; first < kLanes; first += lanes)
    parts.push_back(words.slice(first, lanes));
  sortRegisters(parts);
  for (size_t low = 0; low + 1 < parts.size(); low += 2) {
    auto both = llvm::to_vector(llvm::seq(2 * parts[low].getLanes()));
    parts.push_back(shuffleLanes(parts[low], parts[low + 1], both));
  }
  return parts.back();
}

//===----------------------------------------------------------------------===//
// The sink
//===----------------------------------------------------------------------===//

Ranking::Arrays Ranking::getArrays(const Stream &stream) const {
  return llvm::map_to_vector<3>(fields, [&](const Layout::Field &field) {
    return field.in(stream.state);
  });
}

void Ranking::begin(const Stream &stream) {
  Entries vacant = getVacant();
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

void Ranking::offer(const Stream &stream, Val columns, Val scores, Val keep,
                    Val active) {
  Arrays own = getArrays(stream);
  Entries entries = encode({scores, columns});
  Val kept = intersect(keep, active);
  if (!isPacked)
    return insertAll(own, entries, kept);

  // Words have quicker ways to a single best, and to the first entries.
  Val words = select(kept, entries[kKey], getVacant()[kKey]);
  Val best = own[kKey][0];
  b.ifThen(
      k == 1,
      [&] { own[kKey].store(0, min(getLeast(words), best).spread(kLanes)); },
      [&] {
        b.ifThen(
            decode({best}).index == kNoPoint,
            [&] { own[kKey].store(0, sortVector(words)); },
            [&] { insertAll(own, entries, kept); });
      });
}

void Ranking::end(const Stream &stream) {
  Val padding = getPadding(b, direction, values.getElementType());
  b.forRange(0, k, kLanes, [&](Val at) {
    auto [value, column] = decode(load(getArrays(stream), at, kLanes));
    Val isVacant = column == kNoPoint, wanted = b.firstLanes(k - at, kLanes);
    Val scores = select(isVacant, padding, value);
    Val found = select(isVacant, -1, column).to(b.i64);
    values.row(stream.row).store(at, scores, wanted);
    indices.row(stream.row).store(at, found, wanted);
  });
}

Candidate Ranking::getLast(const Stream &stream) const {
  return decode(load(getArrays(stream), k - 1, 1));
}
