//===- Val.h - Values with operators ----------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_VAL_H
#define TRIGON_CODEGEN_BUILDER_VAL_H

#include "mlir/IR/Value.h"

#include <concepts>
#include <variant>

namespace trigon {

class KernelBuilder;

/// A scalar or a one-dimensional vector of the code being emitted, or a
/// literal.
///
/// In an operation a literal takes the other operand's type, a scalar spreads
/// to the other's lanes, and `index` meets `i64` as `i64`. Nothing else is
/// converted. Integers are signed, apart from `i1`. Floats follow IEEE 754, and
/// no operation is fused unless it is written as `fma`.
class Val {
public:
  Val() = default;
  Val(KernelBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  template <std::integral T>
  Val(T integer) : literal(static_cast<int64_t>(integer)) {}
  Val(double real) : literal(real) {}

  bool isNull() const { return !value && literal.index() == 0; }
  bool isLiteral() const { return literal.index() != 0; }
  /// The integer that it is known to be, in every lane.
  std::optional<int64_t> getConstant() const;

  KernelBuilder &getBuilder() const { return *builder; }
  mlir::Value get() const {
    assert(value && "a literal has no type yet; use KernelBuilder::typed");
    return value;
  }
  mlir::Type getType() const { return get().getType(); }
  mlir::Type getElementType() const;
  bool isFloat() const;
  bool isVector() const;
  /// 1 for a scalar.
  int64_t getLanes() const;

  /// Converts each lane. To an integer, a float truncates and must fit.
  Val to(mlir::Type element) const;
  /// The same, but integers on either side are unsigned.
  Val toUnsigned(mlir::Type element) const;
  Val toIndex() const;
  /// The same bits as lanes of `element`, whose number may change.
  Val bitcast(mlir::Type element) const;

  /// A scalar in each of `lanes` lanes. One lane is the scalar itself.
  Val spread(int64_t lanes) const;
  Val lane(const Val &position) const;
  Val withLane(const Val &position, const Val &scalar) const;
  Val slice(int64_t first, int64_t lanes) const;

private:
  friend class KernelBuilder;

  KernelBuilder *builder = nullptr;
  mlir::Value value;
  std::variant<std::monostate, int64_t, double> literal;
};

Val operator+(Val lhs, Val rhs);
Val operator-(Val lhs, Val rhs);
Val operator*(Val lhs, Val rhs);
/// Integers round towards zero.
Val operator/(Val lhs, Val rhs);
Val operator%(Val lhs, Val rhs);
Val operator&(Val lhs, Val rhs);
Val operator|(Val lhs, Val rhs);
Val operator^(Val lhs, Val rhs);
Val operator<<(Val lhs, Val rhs);
Val operator>>(Val lhs, Val rhs);
Val shiftRightUnsigned(Val lhs, Val rhs);
Val operator-(Val operand);
/// Both flip every bit.
Val operator~(Val operand);
Val operator!(Val operand);

/// As in C, only `!=` holds for NaN.
Val operator==(Val lhs, Val rhs);
Val operator!=(Val lhs, Val rhs);
Val operator<(Val lhs, Val rhs);
Val operator<=(Val lhs, Val rhs);
Val operator>(Val lhs, Val rhs);
Val operator>=(Val lhs, Val rhs);
Val lessUnsigned(Val lhs, Val rhs);
Val isNaN(Val operand);

/// Two literals give an `index`.
Val select(Val condition, Val ifTrue, Val ifFalse);
/// Both give `rhs` if either is NaN. For the language's order, see Order.h.
Val min(Val lhs, Val rhs);
Val max(Val lhs, Val rhs);
/// For a dividend of at least zero and a positive divisor.
Val ceilDiv(Val dividend, Val divisor);
Val roundUp(Val value, Val multiple);

Val abs(Val operand);
Val sqrt(Val operand);
Val floor(Val operand);
Val roundEven(Val operand);
Val copySign(Val magnitude, Val sign);
Val fma(Val lhs, Val rhs, Val addend);
/// Fused only where that is fast, so for bounds that allow both roundings.
Val mulAdd(Val lhs, Val rhs, Val addend);
Val popCount(Val operand);
Val countLeadingZeros(Val operand);
Val countTrailingZeros(Val operand);

/// The lanes of `lhs` and then `rhs`, picked by position.
Val shuffleLanes(Val lhs, Val rhs, llvm::ArrayRef<int64_t> positions);
/// Folds the upper half of the lanes onto the lower until one is left.
Val reduceLanes(Val vector, llvm::function_ref<Val(Val, Val)> combine);
/// A mask as an `i64` whose bit i is lane i.
Val maskBits(Val mask);
Val any(Val mask);
Val all(Val mask);

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_VAL_H
