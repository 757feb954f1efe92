//===- ExpandMath.h - Math with the same bits everywhere --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_MATH_EXPANDMATH_H
#define TRIGON_CODEGEN_MATH_EXPANDMATH_H

#include "mlir/Pass/Pass.h"

#include <memory>

namespace trigon {

/// `trigon-expand-math` replaces `math.exp`, `log`, `tanh`, `sin`, `cos`,
/// `asin`, `powf` and `arith.remf`, on scalars and 1-D vectors, by `arith`,
/// `scf`, `vector`, `math.fma` and `math.sqrt`. It also moves arithmetic on
/// `f16` and `bf16` to `f32`. Run it once kernels are emitted, while control
/// flow is still structured. docs/math.md has the error bounds.
std::unique_ptr<mlir::Pass> createExpandMathPass();

} // namespace trigon

#endif // TRIGON_CODEGEN_MATH_EXPANDMATH_H
