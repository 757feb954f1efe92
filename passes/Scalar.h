//===- Scalar.h - Arithmetic that reads like its formula --------*- C++ -*-===//

#ifndef TRIGON_PASSES_SCALAR_H
#define TRIGON_PASSES_SCALAR_H

#include "trigon/passes/Support.h"

namespace trigon {

/// A scalar that a pass computes with, or a literal, which takes the type of
/// the other operand. Integers are signed, and nothing is converted unasked.
class Scalar {
public:
  Scalar(ArrayBuilder &b, mlir::Value value) : builder(&b), value(value) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Scalar(T number) : literal(static_cast<double>(number)) {}

  operator mlir::Value() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  /// To an integer, a float truncates and must fit.
  Scalar to(mlir::Type type) const;

  /// The result of `Op`, folded if it can be.
  template <typename Op, typename... Args>
  Scalar apply(Args... args) const {
    return {*builder, builder->createOrFold<Op>(args...)};
  }
  /// Gives a literal the type of `other`.
  Scalar like(const Scalar &other) const;

private:
  ArrayBuilder *builder = nullptr;
  mlir::Value value;
  double literal = 0;
};

Scalar operator+(Scalar lhs, Scalar rhs);
Scalar operator-(Scalar lhs, Scalar rhs);
Scalar operator*(Scalar lhs, Scalar rhs);
Scalar operator/(Scalar lhs, Scalar rhs);
Scalar operator%(Scalar lhs, Scalar rhs);
Scalar operator&(Scalar lhs, Scalar rhs);
Scalar operator|(Scalar lhs, Scalar rhs);
Scalar operator-(Scalar real);
Scalar operator!(Scalar condition);

/// As in C, only `!=` holds for NaN.
Scalar operator==(Scalar lhs, Scalar rhs);
Scalar operator!=(Scalar lhs, Scalar rhs);
Scalar operator<(Scalar lhs, Scalar rhs);
Scalar operator<=(Scalar lhs, Scalar rhs);
inline Scalar operator>(Scalar lhs, Scalar rhs) { return rhs < lhs; }
inline Scalar operator>=(Scalar lhs, Scalar rhs) { return rhs <= lhs; }

/// Two literals give an `index`.
Scalar select(Scalar condition, Scalar ifTrue, Scalar ifFalse);
/// Both give `rhs` if either is NaN.
Scalar min(Scalar lhs, Scalar rhs);
Scalar max(Scalar lhs, Scalar rhs);
Scalar abs(Scalar real);
Scalar sqrt(Scalar real);

/// An element of a search's rows, in the distance's type.
Scalar readReal(ArrayBuilder &b, mlir::Value rows, mlir::ValueRange indices,
                bool isUnsigned);

} // namespace trigon

#endif // TRIGON_PASSES_SCALAR_H
