//===- Arithmetic.h - Exact steps of floating point -------------*- C++ -*-===//
//
// Everything takes scalars or vectors, of f32 or f64.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_MATH_ARITHMETIC_H
#define TRIGON_CODEGEN_MATH_ARITHMETIC_H

#include "trigon/codegen/math/Format.h"

#include <limits>

namespace trigon::elementary {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A literal in the type of `model`.
Val like(const Val &model, const Val &literal);
/// The bits of a float, as an integer of its width.
Val bitsOf(const Val &value);
/// Evaluates a polynomial that is given from its constant term up.
Val horner(llvm::ArrayRef<double> coefficients, const Val &x);

/// An unevaluated sum that holds about twice the format's bits (Dekker, "A
/// floating-point technique for extending the available precision", 1971). A
/// null `low` is zero.
struct Wide {
  Val high, low = {};
};

/// The first two terms of one of the format's constants.
Wide wideLike(const Val &model, llvm::ArrayRef<double> terms);
/// `large.high` must be a multiple of the last place of `small.high`, as it is
/// when it is the larger or zero.
Wide addOrdered(const Wide &large, const Wide &small);
Wide operator*(const Wide &lhs, const Wide &rhs);

/// A whole number, both as a float and as an integer of the same width.
struct Whole {
  Val real, integer;
};

/// The whole number nearest to a product of magnitude below 2^(fraction - 1).
Whole roundProduct(const Val &x, double factor);

struct Normalized {
  Val significand, exponent;
};

/// Writes a positive, finite `x` as significand * 2^exponent, with the
/// significand in [floor, 2 floor). Both are floats.
Normalized normalize(const Val &x, double floor);

} // namespace trigon::elementary

#endif // TRIGON_CODEGEN_MATH_ARITHMETIC_H
