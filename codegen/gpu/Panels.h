//===- Panels.h - Rows laid out for tile kernels ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PANELS_H
#define TRIGON_CODEGEN_GPU_PANELS_H

#include "trigon/codegen/gpu/RowConsumer.h"

namespace trigon::cuda {

constexpr int64_t kPanelRows = kSpanColumns;

/// Rows in panels of 128, each of them transposed: `[panel][k][position]`. So
/// one wide load gives a thread coordinate k of four rows.
struct Panels {
  enum Order : uint8_t {
    /// A row's position is its number.
    Natural,
    /// Position 4 * lane + slot has the column that a Span has there.
    BySlot,
    /// Positions 4 * lane + j and 64 more have columns 8 * lane + j and 4 more.
    ByEights,
  };

  /// The row of a panel that is at `position`.
  static Val getRow(Order order, const Val &position);

  /// The elements of `rows` rows in whole panels.
  static Val getSize(const Val &rows, const Val &depth) {
    return roundUp(rows, kPanelRows) * depth;
  }

  /// Coordinate k and those after it, of the panel that starts at `firstRow`.
  Ptr getSlab(const Val &firstRow, const Val &k) const {
    Ptr panel = data + firstRow * depth;
    return panel + k * kPanelRows;
  }

  /// Sets coordinate k of each row to `element(row, k)`. The last row also
  /// fills what is left of its panel.
  void pack(const Val &rows, Order order,
            llvm::function_ref<Val(Val row, Val k)> element) const;

  Ptr data;
  Val depth;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PANELS_H
