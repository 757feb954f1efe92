//===- Digits.h - Closing in on the k-th entry ------------------*- C++ -*-===//
//
// An entry ranks by its key and then by its column, so no two of a row tie. A
// pass counts the next digit of the entries in a range, and narrows the range
// to the digit that holds the k-th. Digits come from the key until one key is
// left, and from the column after that.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_DIGITS_H
#define TRIGON_CODEGEN_GPU_SELECT_DIGITS_H

#include "trigon/codegen/gpu/select/Tile.h"

namespace trigon::cuda {

constexpr int64_t kBlockDigitBits = 11, kWarpDigitBits = 8;

/// The threads that select from one row together.
class Team {
public:
  static Team ofWarp(const Thread &thread) { return {thread, 1}; }
  static Team ofBlock(const Thread &thread) {
    return {thread, thread.threads / kWarpSize};
  }

  const Thread &thread;
  const int64_t warps;

  bool isWarp() const { return warps == 1; }
  int64_t getSize() const { return warps * kWarpSize; }
  int64_t getDigitBits() const {
    return isWarp() ? kWarpDigitBits : kBlockDigitBits;
  }
  int64_t getBins() const { return int64_t{1} << getDigitBits(); }
  Val getMember() const { return isWarp() ? thread.lane : thread.inBlock; }
  Turn getTurn() const { return {isWarp() ? Val(0) : thread.warp, warps}; }

  void sync() const;
  /// An uninitialised array on the chip.
  Ptr share(mlir::Type element, int64_t count) const;
  /// Visits each position below `count`, with one member at each.
  void forEach(const Val &count, KernelBuilder::LoopBody body) const;
  /// For a value that is the same across each warp: those of all warps.
  llvm::SmallVector<Val> gather(const Val &value) const;
};

/// The lowest and the highest key, as unsigned `i64`.
struct Extremes {
  Val least, most;
};

/// The entries that may still be the k-th. All fields are `i64`.
struct Range {
  static constexpr int64_t words = 9;

  /// Every entry whose key is at most `high`.
  static Range upTo(const Val &high, const Val &length, const Val &k,
                    int64_t digitBits);
  static Val getHighestKey(KernelBuilder &b, mlir::Type element);
  static Range load(const Ptr &from);
  void store(const Ptr &to) const;

  /// Spreads the digits over the numbers from `from` to `to`.
  void scaleTo(const Val &from, const Val &to, int64_t digitBits);
  /// Whether all of its entries win.
  Val isSettled() const { return count == rank; }

  /// The slots of a tile that rank before the range, and those within it.
  struct Split {
    Val ahead, inside;
  };
  Split split(const Tile &tile) const;

  /// Inclusive. Columns count only once `low` is `high`.
  Val low, high, first, last;
  /// A digit is the distance from `origin`, shifted and then clamped.
  Val origin, shift;
  /// How many entries rank before it, how many of its own win, and how many it
  /// has; -1 until they have been counted.
  Val ahead, rank, count;
};

/// The extremes of the keys that one thread has seen.
class KeySpan {
public:
  KeySpan(KernelBuilder &b, mlir::Type element)
      : least(b.var(-1, getKeyType(b, element))),
        most(b.var(0, getKeyType(b, element))) {}

  void add(const Val &key);
  /// Those of the whole team.
  Extremes getExtremes(const Team &team) const;

private:
  Var least, most;
};

/// Adds the entries within `range` to `counts`, on the chip or off it. While
/// the digits come from their keys, it adds those to `span`.
void countDigits(const Team &team, const Tile &tile, const Range &range,
                 const Ptr &counts, KeySpan &span);

/// The part of `range` with the digit that holds its last winner, less any keys
/// outside `extremes`. Clears `counts`, and ends with a barrier.
Range pickDigit(const Team &team, const Ptr &counts, const Range &range,
                const std::optional<Extremes> &extremes);

/// Zeroed counts on the chip, ready for the team to add to.
Ptr shareCounts(const Team &team);

/// Narrows `range` on the chip until it is settled. Scaling skips the keys
/// that a pass finds unused.
Range settle(const Team &team, mlir::Type element, Scan scan,
             const Range &range, bool isScaled = true);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_DIGITS_H
