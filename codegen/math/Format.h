//===- Format.h - What the functions need of f32 and f64 --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_MATH_FORMAT_H
#define TRIGON_CODEGEN_MATH_FORMAT_H

#include "trigon/codegen/builder/Builder.h"

#include <cmath>
#include <vector>

namespace trigon::elementary {

/// All that differs between the two precisions.
struct Format {
  /// The format of an `f32` or `f64` value.
  static const Format &of(const Val &value);

  /// The stored bits of the significand, and the bias of the exponent.
  int fractionBits, bias;
  /// Past this magnitude `exp` is zero or infinite.
  double expLimit;
  /// Below this magnitude three terms of pi / 2 reduce an angle well enough.
  double angleLimit;

  /// Constants, as sums of terms that the format holds, from the largest.
  std::vector<double> ln2, halfPi, twoThirds;

  /// Polynomials P from the constant term up, with z = x^2:
  ///
  ///   exp x     = 1 + x + z P(x)               |x| <= 0.35
  ///   2 atanh x = 2 x + x z (2 / 3 + z P(z))    z  <= 0.0295
  ///   tanh x    = x + x z P(z)                 |x| <= 0.625
  ///   sin x     = x + x z P(z)                 |x| <= 0.8
  ///   cos x     = 1 - z / 2 + z^2 P(z)         |x| <= 0.8
  ///   asin x    = x + x z P(z)                 |x| <= 0.5
  std::vector<double> exp, atanh, tanh, sin, cos, asin;

  double getSmallestNormal() const { return std::ldexp(1.0, 1 - bias); }
};

} // namespace trigon::elementary

#endif // TRIGON_CODEGEN_MATH_FORMAT_H
