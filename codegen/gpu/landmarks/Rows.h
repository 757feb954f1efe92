//===- Rows.h - Rows that a warp reads side by side -------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_ROWS_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_ROWS_H

#include "trigon/codegen/builder/Evaluator.h"

namespace trigon::cuda {

/// The coordinates that one load brings.
constexpr int64_t kQuad = 4;

/// Where a row is among the sorted rows, and in the array that it came from.
struct RowId {
  Val position, number;
};

/// Fails the call unless an `i32` can number this many rows.
void checkRowCount(const Val &count);

/// Either an array as it lies, or a sorted copy that holds the first quad of
/// every row, then the second, and so on. Lanes at any rows of a tile of that
/// copy read one stretch of memory, with aligned loads whatever the width.
class Rows {
public:
  Rows() = default;
  Rows(const Array &array, bool isUnsigned)
      : data(array.data), depth(array.extents[1]), isUnsigned(isUnsigned) {}

  /// The elements of a copy of `count` rows.
  Val getCopySize(const Val &count) const {
    return count * roundUp(depth, kQuad);
  }
  /// The copy of `count` rows that lies at `storage`.
  Rows getCopy(const Ptr &storage, const Val &count) const;
  /// Fills one row of this copy.
  void copyRow(const Rows &source, const RowId &id) const;

  Val getDepth() const { return depth; }
  mlir::Type getElementType() const { return data.getElementType(); }

  /// The offset by which the methods below, and a formula, know a row.
  Val locate(const RowId &id) const;
  /// A quad as the type of its distances. `k` is a multiple of four, and
  /// coordinates beyond the row are zero.
  Val readQuad(const Val &row, const Val &k) const;

  /// For any formula.
  RowStorage getStorage() const;
  /// For one whose folds read the rows in order, which it then does by quads.
  /// The rows are filled up to `extent` with zeros.
  RowStorage getQuadStorage(const Val &extent) const;

private:
  bool isCopy() const { return !count.isNull(); }
  Val readStored(const Val &row, const Val &k) const;

  Ptr data;
  Val depth, count;
  bool isUnsigned = false;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_ROWS_H
