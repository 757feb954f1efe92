//===- Scores.h - A sweep's rows, read by tiles -----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_SCORES_H
#define TRIGON_CODEGEN_GPU_SELECT_SCORES_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/gpu/select/Tile.h"

namespace trigon::cuda {

constexpr int64_t kLaneColumns = 8;
constexpr int64_t kTileColumns = kLaneColumns * kWarpSize;

struct Row {
  llvm::SmallVector<Val> indices;
  /// Where its columns lie among those that the score is asked for.
  Val begin, length;
  /// Its first element in the leading array, if there is one.
  Ptr lead;
  /// The columns that its first tile starts early by, so as to be aligned.
  Val pad, tiles;
};

/// Made on the host. The widest array that the score reads along the row is its
/// lead: a lane loads up to 16 aligned bytes of that at once.
class Scores {
public:
  /// Rewrites the region of `op`. Unless `isPadded`, there is no lead.
  Scores(KernelBuilder &b, SweepOp op, Direction direction, bool isPadded);

  /// No row is longer than `columns`.
  const Val rows, columns;

  bool isRagged() const { return !segments.isNull(); }
  /// The columns of all rows, if they do not overlap.
  Val getTotal() const { return isRagged() ? columns : rows * columns; }

  /// The block for a kernel that scans rows.
  BlockShape getBlockShape() const;

  Row getRow(const Val &number) const;
  void scan(const Thread &thread, const Row &row, const Turn &turn,
            TileVisitor visit);
  /// Visits tiles in any order, until `getNext` gives one past the row. `start`
  /// is a tile's lowest column, or below zero.
  void
  scan(const Thread &thread, const Row &row, const Val &first,
       llvm::function_ref<Val(Val number)> getNext,
       llvm::function_ref<void(const Tile &, Val start, Val isLast)> visit);
  /// A tile of one slot.
  Tile readColumn(const Row &row, const Val &column);

private:
  /// A tile's first column, and its offsets that lie in the row, as `i32`.
  struct Extent {
    Val first, begin, end;
  };

  void adoptLead();
  static Extent getExtent(const Row &row, const Val &number);
  Val getOffset(const Val &lane, const Val &slot) const;
  Val isWhole(const Extent &extent, const Val &lane, int64_t slot) const;
  /// The lead's packs that lie wholly in the row, and zero for the others.
  llvm::SmallVector<Val> fetch(const Thread &thread, const Row &row,
                               const Extent &extent) const;
  Tile read(const Thread &thread, const Row &row, const Extent &extent,
            llvm::ArrayRef<Val> packs);
  /// `leading` has the lead's element for each column, or nothing.
  Tile evaluate(const Row &row, llvm::ArrayRef<Val> places,
                llvm::ArrayRef<Val> leading);

  KernelBuilder &b;
  SweepOp op;
  Direction direction;
  Evaluator evaluator;
  Ptr segments;
  Array lead;
  /// The lead's subscripts before the last.
  llvm::SmallVector<mlir::Value> leadRow;
  /// The consecutive columns that a lane takes.
  int64_t pack = 1;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_SCORES_H
