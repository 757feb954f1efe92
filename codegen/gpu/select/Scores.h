//===- Scores.h - A sweep's rows, read by tiles -----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_SCORES_H
#define TRIGON_CODEGEN_GPU_SELECT_SCORES_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/gpu/select/Tile.h"

namespace trigon::cuda {

constexpr int64_t kTileSlots = 8;
constexpr int64_t kTileColumns = kTileSlots * kWarpSize;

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

  Row getRow(const Val &number) const;
  Tile read(const Thread &thread, const Row &row, const Val &number);
  void scan(const Thread &thread, const Row &row, const Turn &turn,
            TileVisitor visit);
  /// A tile of one slot.
  Tile readColumn(const Row &row, const Val &column);

private:
  void adoptLead();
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
