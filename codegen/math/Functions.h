//===- Functions.h - Elementary functions -----------------------*- C++ -*-===//
//
// Each takes scalars or vectors of f32 or f64, and emits only operations that
// IEEE 754 defines to the last bit. docs/math.md has the error bounds.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_MATH_FUNCTIONS_H
#define TRIGON_CODEGEN_MATH_FUNCTIONS_H

#include "trigon/codegen/builder/Val.h"

namespace trigon::elementary {

Val exp(const Val &x);
Val log(const Val &x);
Val pow(const Val &x, const Val &y);
Val tanh(const Val &x);
Val sin(const Val &x);
Val cos(const Val &x);
Val asin(const Val &x);
/// Exact, and with the sign of `x`, as C's `fmod` is.
Val remainder(const Val &x, const Val &y);

} // namespace trigon::elementary

#endif // TRIGON_CODEGEN_MATH_FUNCTIONS_H
