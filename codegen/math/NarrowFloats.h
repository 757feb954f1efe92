//===- NarrowFloats.h - f16 and bf16 without library calls ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_MATH_NARROWFLOATS_H
#define TRIGON_CODEGEN_MATH_NARROWFLOATS_H

#include "mlir/IR/Operation.h"

namespace trigon {

/// Rewrites the ops under `root` so that the only operations on `f16` and
/// `bf16` move their bits, or convert between `f16` and `f32`. Arithmetic is
/// done in `f32` and rounded after each op; a conversion rounds once.
void widenNarrowFloats(mlir::Operation *root);

} // namespace trigon

#endif // TRIGON_CODEGEN_MATH_NARROWFLOATS_H
