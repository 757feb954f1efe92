//===- Keys.h - Rows of keys, and words that sort them stably ---*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_KEYS_H
#define TRIGON_CODEGEN_CPU_SORT_KEYS_H

#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// Packs a key above its position, so that no two words tie. A 64-bit key loses
/// its low bits, which `sort` fetches again where they matter.
class PositionWords {
public:
  /// For positions below `length`, which is at most `kLongestRow`.
  PositionWords(mlir::Type key, const Val &length);

  Val pack(const Val &keys, const Val &positions) const;
  Val getPosition(const Val &words) const { return words & mask; }
  /// Leaves the `wanted` words with the lowest keys first, and in order.
  void sort(const Capabilities &cpu, const Ptr &words, const Val &given,
            const Val &wanted,
            llvm::function_ref<Val(Val position)> getKey) const;

  static constexpr int64_t kLongestRow = int64_t{1} << 32;
  /// On the host: fails the call if `length` is beyond that.
  static void checkLength(const Val &length);

private:
  /// Moves up the later words that may tie with the last wanted one, and gives
  /// their end.
  Val gatherTies(const Ptr &words, const Val &count, const Val &wanted) const;

  bool isWide;
  Val mask;
};

/// Rows to be put in order, and where their results go.
class KeyedRows {
public:
  struct Keys {
    /// As `getSortKey` gives them.
    Val keys;
    /// Null if all are kept.
    Val kept;
  };

  virtual ~KeyedRows() = default;

  virtual Val getLength(const Val &row) { return longest; }
  virtual Keys load(const Val &row, const Lanes &column,
                    const Activity &activity) = 0;
  /// The bits of the kept ones of `lanes` columns whose keys may be at most
  /// `limit`.
  virtual Val screen(const Val &row, const Val &column, int64_t lanes,
                     const Val &limit) {
    return row.getBuilder().typed(-1, row.getBuilder().i64);
  }
  /// Where a row's words can be sorted in place; null if nowhere.
  virtual Ptr getRoom(const Val &row) { return {}; }
  /// Sets `count` results from number `first` on. `getResult` gives the keys or
  /// the positions of some of them, counted from zero.
  using GetResult = llvm::function_ref<Val(Val at, int64_t lanes, Val mask)>;
  virtual void write(const Val &row, const Val &first, const Val &count,
                     GetResult getResult) = 0;
  /// After all `count` results of a row are written.
  virtual void finish(const Val &row, const Val &count) {}

  mlir::Type key;
  /// Whether the results are positions, or else the keys themselves.
  bool givesPositions = true;
  Val rows, longest;
  /// How many results a row has room for.
  Val wanted;
};

/// The key of an element of this type.
mlir::Type getKeyType(KernelBuilder &b, mlir::Type element);

/// The `f32` or `f64` that has this key, or else the nearest.
Val getFloatOfKey(Direction direction, Val key);

/// Gives the first results of each row by partitioning.
void orderByRadix(KernelBuilder &b, KeyedRows &rows, const Capabilities &cpu,
                  mlir::Value digitBits);
/// The same in one read, with memory for about twice the results.
void orderByStream(KernelBuilder &b, KeyedRows &rows, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_KEYS_H
