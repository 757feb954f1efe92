//===- StandIns.h - Rows as a product bound sees them -----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_STANDINS_H
#define TRIGON_CODEGEN_GPU_STANDINS_H

#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/gpu/Panels.h"

namespace trigon::cuda {

/// The coordinates that the product takes at a time.
constexpr int64_t kSlabDepth = 8;

/// The framed rows of Bound.h, in panels that zeros fill to whole slabs.
struct StandIns {
  /// Those that `trigon.pack` made of `points`, by slot.
  static StandIns inHandle(KernelBuilder &b, mlir::Value handle,
                           const Array &points);
  /// Temporary ones for the rows of `search`, in their natural order.
  static StandIns ofQueries(KernelBuilder &b, SearchOp search,
                            const StandIns &points);

  Panels panels;
  /// For each position of each panel.
  Ptr squaredNorms;
  /// In the distance's type.
  Ptr centre;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_STANDINS_H
