//===- Projector.h - What the kernels of trigon.project share ---*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_PROJECTOR_H
#define TRIGON_CODEGEN_BUILDER_PROJECTOR_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon {

/// The margins count on a kernel that sums the terms of a product in runs of
/// between half this many and this many, and squares in 16 lanes or more.
constexpr int64_t kProjectedRun = 64;

class Projector {
public:
  /// On the host.
  Projector(KernelBuilder &b, ProjectOp op);

  /// Coordinates of a row, in the type of its distances.
  Val read(const Val &row, const Val &k, int64_t lanes, const Val &mask) const;
  /// The same as they are multiplied: normalised, centred and in `f32`.
  /// `normalizer` is null if the op has none.
  Val frame(const Val &row, const Val &normalizer, const Val &k, int64_t lanes,
            const Val &mask) const;
  /// Stores the last coordinate of a row and its error, given the sums of the
  /// squares of the framed row and of its products.
  void finish(const Val &row, const Val &squares, const Val &kept) const;

  const Array rows, basis, result;
  const bool isNormalized, hasErrors;
  /// The rows, their coordinates, and the directions.
  const Val count, depth, width;
  const mlir::Type real;

private:
  KernelBuilder &b;
  Ptr centre, errors;
  bool isUnsigned, isNegated;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_PROJECTOR_H
