//===- Digits.cpp - Closing in on the k-th entry --------------------------===//

#include "trigon/codegen/gpu/select/Digits.h"

using namespace mlir;

namespace trigon::cuda {

static Val minUnsigned(const Val &lhs, const Val &rhs) {
  return select(lessUnsigned(lhs, rhs), lhs, rhs);
}

static Val maxUnsigned(const Val &lhs, const Val &rhs) {
  return select(lessUnsigned(lhs, rhs), rhs, lhs);
}

//===----------------------------------------------------------------------===//
// Team
//===----------------------------------------------------------------------===//

void Team::sync() const { isWarp() ? thread.syncWarp() : thread.syncBlock(); }

Ptr Team::share(Type element, int64_t count) const {
  Ptr all = thread.shared(element, count * (thread.threads / getSize()));
  return isWarp() ? all + thread.warp * count : all;
}

void Team::forEach(const Val &count, KernelBuilder::LoopBody body) const {
  thread.lane.getBuilder().forRange(getMember(), count, getSize(), body);
}

SmallVector<Val> Team::gather(const Val &value) const {
  if (isWarp())
    return {value};
  Ptr values = share(value.getType(), warps);
  values.store(thread.warp, value, thread.lane == 0);
  sync();
  return llvm::map_to_vector(llvm::seq(warps),
                             [&](int64_t warp) { return values[warp]; });
}

//===----------------------------------------------------------------------===//
// Range
//===----------------------------------------------------------------------===//

constexpr std::array<Val Range::*, Range::words> kRangeFields{
    &Range::low,   &Range::high,  &Range::first, &Range::last, &Range::origin,
    &Range::shift, &Range::ahead, &Range::rank,  &Range::count};

Range Range::upTo(const Val &high, const Val &length, const Val &k,
                  int64_t digitBits) {
  KernelBuilder &b = length.getBuilder();
  Range range;
  range.low = range.first = range.ahead = b.typed(0, b.i64);
  range.high = high;
  range.last = length.to(b.i64) - 1;
  range.rank = k.to(b.i64);
  range.count = b.typed(-1, b.i64);
  range.scaleTo(range.low, select(high == 0, range.last, high), digitBits);
  return range;
}

Val Range::getHighestKey(KernelBuilder &b, Type element) {
  return b.typed(-1, getKeyType(b, element)).toUnsigned(b.i64);
}

Range Range::load(const Ptr &from) {
  Range range;
  for (auto [word, field] : llvm::enumerate(kRangeFields))
    range.*field = from[word];
  return range;
}

void Range::store(const Ptr &to) const {
  for (auto [word, field] : llvm::enumerate(kRangeFields))
    to.store(word, this->*field);
}

void Range::scaleTo(const Val &from, const Val &to, int64_t digitBits) {
  origin = from;
  shift = max((64 - digitBits) - countLeadingZeros(to - from), 0);
}

Range::Split Range::split(const Tile &tile) const {
  KernelBuilder &b = low.getBuilder();
  Type type = tile.keys.front().getType();
  Val from = low.to(type), to = high.to(type);
  Var before = b.var(tile.filter(
      [&](int64_t slot) { return lessUnsigned(tile.keys[slot], from); }));
  Var after = b.var(tile.filter(
      [&](int64_t slot) { return lessUnsigned(to, tile.keys[slot]); }));
  b.ifRarely(low == high, [&] {
    Val lower = before, ties = tile.kept & ~(lower | after);
    b.forEachBit(ties, [&](Val slot) {
      slot = slot.to(b.i32);
      Val column = tile.getColumn(slot);
      Val early = (column < first).to(b.i32) << slot;
      Val late = (column > last).to(b.i32) << slot;
      before = early | before;
      after = late | after;
    });
  });
  Val lower = before, outside = lower | after;
  return {lower, tile.kept & ~outside};
}

//===----------------------------------------------------------------------===//
// Passes
//===----------------------------------------------------------------------===//

void KeySpan::add(const Val &key) {
  least = minUnsigned(least, key);
  most = maxUnsigned(most, key);
}

void countDigits(const Team &team, const Tile &tile, const Range &range,
                 const Ptr &counts, KeySpan &span) {
  KernelBuilder &b = range.low.getBuilder();
  Type type = tile.keys.front().getType();
  Val low = range.low.to(type), high = range.high.to(type);
  auto addByKey = [&] {
    Val origin = range.origin.to(type), shift = range.shift.to(type);
    for (int64_t slot : llvm::seq(tile.getSlots())) {
      Val key = tile.keys[slot], isInside = isBetween(key, low, high);
      b.ifThen(isInside & tile.isKept(slot), [&] {
        Val digit =
            shiftRightUnsigned(maxUnsigned(key, origin) - origin, shift);
        counts.atomicAdd(minUnsigned(digit, team.getBins() - 1).toIndex(), 1);
        span.add(key);
      });
    }
  };
  auto addByColumn = [&] {
    Val ties =
        tile.filter([&](int64_t slot) { return tile.keys[slot] == low; });
    b.forEachBit(ties, [&](Val slot) {
      Val column = tile.getColumn(slot.to(b.i32));
      b.ifThen(isBetween(column, range.first, range.last), [&] {
        counts.atomicAdd((column - range.origin) >> range.shift, 1);
      });
    });
  };
  b.ifThen(range.low == range.high, addByColumn, addByKey);
}

Extremes KeySpan::getExtremes(const Team &team) const {
  auto reduce = [&](const Val &own, Thread::Combine combine) {
    SmallVector<Val> all = team.gather(team.thread.reduceWarp(own, combine));
    Val result = all.front();
    for (const Val &other : llvm::drop_begin(all))
      result = combine(result, other);
    return result.toUnsigned(own.getBuilder().i64);
  };
  return {reduce(least, minUnsigned), reduce(most, maxUnsigned)};
}

namespace {
/// A digit, and how many entries have a lower one and the same.
struct Bin {
  Val digit, below, count;
};
} // namespace

/// The bin of the entry at `rank`, which is lowered if there are too few.
static Bin findBin(const Team &team, const Ptr &counts, Val &rank) {
  KernelBuilder &b = rank.getBuilder();
  Type type = counts.getElementType();
  int64_t share = team.getBins() / team.getSize();
  Val first = team.getMember() * share;
  Ptr own = counts.aligned(16);
  Val bins = own.load(first, share);
  own.store(first, b.typed(0, bins.getType()));
  Val sum = b.typed(0, type);
  for (int64_t bin : llvm::seq(share))
    sum = sum + bins.lane(bin);

  Val upTo = team.thread.scanWarp(sum, std::plus());
  Val below = upTo - sum, total = b.typed(0, type);
  SmallVector<Val> sums = team.gather(team.thread.shuffle(upTo, kWarpSize - 1));
  for (auto [warp, ofWarp] : llvm::enumerate(sums)) {
    if (warp > 0)
      below = select(team.thread.warp == warp, below + total, below);
    total = total + ofWarp;
  }
  rank = min(rank, total.to(b.i64));

  // With no entries at all, the first member reports an empty bin.
  Val wanted = rank.to(type), isPast = below < wanted;
  isPast = isPast | (first == 0);
  Ptr found = team.share(b.i64, 3);
  b.ifThen(isPast & (wanted <= below + sum), [&] {
    Bin bin{first, below, bins.lane(0)};
    for (int64_t next = 1; next < share; ++next) {
      below = below + bins.lane(next - 1);
      Val isLater = below < wanted;
      bin = {select(isLater, first + next, bin.digit),
             select(isLater, below, bin.below),
             select(isLater, bins.lane(next), bin.count)};
    }
    found.store(0, bin.digit);
    found.store(1, bin.below.to(b.i64));
    found.store(2, bin.count.to(b.i64));
  });
  team.sync();
  return {found[0], found[1], found[2]};
}

Range pickDigit(const Team &team, const Ptr &counts, const Range &range,
                const std::optional<Extremes> &extremes) {
  Range next = range;
  Bin bin = findBin(team, counts, next.rank);
  next.rank = next.rank - bin.below;
  next.ahead = next.ahead + bin.below;
  next.count = bin.count;

  // The outer bins also hold whatever was clamped into them.
  Val isByColumn = range.low == range.high;
  Val from = select(isByColumn, range.first, range.low);
  Val to = select(isByColumn, range.last, range.high);
  Val start = range.origin + (bin.digit << range.shift);
  Val width = (1 << range.shift) - 1;
  Val end = start + minUnsigned(to - start, width);
  from = select(bin.digit == 0, from, start);
  to = select(bin.digit == team.getBins() - 1, to, end);

  next.first = select(isByColumn, from, range.first);
  next.last = select(isByColumn, to, range.last);
  if (extremes) {
    from = maxUnsigned(from, extremes->least);
    to = minUnsigned(to, extremes->most);
  }
  next.low = select(isByColumn, range.low, from);
  next.high = select(isByColumn, range.high, to);

  isByColumn = next.low == next.high;
  from = select(isByColumn, next.first, next.low);
  to = select(isByColumn, next.last, next.high);
  next.scaleTo(from, to, team.getDigitBits());
  return next;
}

Ptr shareCounts(const Team &team) {
  Ptr counts = team.share(team.thread.lane.getBuilder().i32, team.getBins());
  team.forEach(team.getBins(), [&](Val bin) { counts.store(bin, 0); });
  team.sync();
  return counts;
}

Range settle(const Team &team, Type element, Scan scan, const Range &range,
             bool isScaled) {
  KernelBuilder &b = range.low.getBuilder();
  Ptr counts = shareCounts(team), state = b.local(b.i64, Range::words);
  range.store(state);
  b.whileLoop([&] { return !Range::load(state).isSettled(); },
              [&] {
                Range now = Range::load(state);
                KeySpan span(b, element);
                scan([&](const Tile &tile) {
                  countDigits(team, tile, now, counts, span);
                });
                std::optional<Extremes> extremes;
                if (isScaled)
                  extremes = span.getExtremes(team);
                team.sync();
                pickDigit(team, counts, now, extremes).store(state);
              });
  return Range::load(state);
}

} // namespace trigon::cuda
