//===- StandIns.h - Rows as a product bound sees them -----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PRODUCT_STANDINS_H
#define TRIGON_CODEGEN_GPU_PRODUCT_STANDINS_H

#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/gpu/product/Tile.h"

namespace trigon::cuda {

/// The stand-ins of Bound.h. Copies of the last fill them to a multiple of 128.
struct StandIns {
  /// Those that `trigon.pack` made for `search`.
  static StandIns ofPoints(KernelBuilder &b, SearchOp search);
  /// Temporary ones for the rows of `search`.
  static StandIns ofQueries(KernelBuilder &b, SearchOp search,
                            const ProductBound &bound, const StandIns &points);

  bool isQuantized() const { return !scales.isNull(); }
  RowSummary getSummary(const Val &row) const {
    return {squaredNorms[row], isQuantized() ? residuals[row] : Val()};
  }
  /// What a code of 1 stands for; null in `f32`.
  Val getScale(const Val &row) const {
    return isQuantized() ? scales[row] : Val();
  }

  Factor factor;
  /// In the distance's type.
  Ptr centre;
  Ptr squaredNorms, residuals = {}, scales = {};
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PRODUCT_STANDINS_H
