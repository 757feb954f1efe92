//===- Scalar.cpp - Arithmetic that reads like its formula ----------------===//

#include "trigon/passes/Scalar.h"

using namespace mlir;
using namespace trigon;
using FloatTest = arith::CmpFPredicate;
using IntegerTest = arith::CmpIPredicate;

Scalar Scalar::like(const Scalar &other) const {
  if (value)
    return *this;
  ArrayBuilder &b = *other.builder;
  Type type = other.getType();
  if (isa<FloatType>(type))
    return {b, b.real(type, literal)};
  return {b, b.constant(b.getIntegerAttr(type, static_cast<int64_t>(literal)))};
}

Scalar Scalar::to(Type type) const {
  Type from = getType();
  if (from == type)
    return *this;
  if (from.isIndex() || type.isIndex()) {
    if (from.isIntOrIndex() && type.isIntOrIndex() && !from.isInteger(1))
      return apply<arith::IndexCastOp>(type, value);
    return to(builder->getI64Type()).to(type);
  }
  bool widens = type.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) && isa<FloatType>(type))
    return widens ? apply<arith::ExtFOp>(type, value)
                  : apply<arith::TruncFOp>(type, value);
  if (isa<FloatType>(from))
    return apply<arith::FPToSIOp>(type, value);
  if (from.isInteger(1))
    return isa<FloatType>(type) ? apply<arith::UIToFPOp>(type, value)
                                : apply<arith::ExtUIOp>(type, value);
  if (isa<FloatType>(type))
    return apply<arith::SIToFPOp>(type, value);
  return widens ? apply<arith::ExtSIOp>(type, value)
                : apply<arith::TruncIOp>(type, value);
}

template <typename FloatOp, typename IntegerOp>
static Scalar combine(Scalar lhs, Scalar rhs) {
  lhs = lhs.like(rhs);
  Value left = lhs, right = rhs.like(lhs);
  return isa<FloatType>(left.getType()) ? lhs.apply<FloatOp>(left, right)
                                        : lhs.apply<IntegerOp>(left, right);
}

static Scalar compare(Scalar lhs, Scalar rhs, FloatTest floats,
                      IntegerTest integers) {
  lhs = lhs.like(rhs);
  Value left = lhs, right = rhs.like(lhs);
  return isa<FloatType>(left.getType())
             ? lhs.apply<arith::CmpFOp>(floats, left, right)
             : lhs.apply<arith::CmpIOp>(integers, left, right);
}

namespace trigon {

Scalar operator+(Scalar lhs, Scalar rhs) {
  return combine<arith::AddFOp, arith::AddIOp>(lhs, rhs);
}
Scalar operator-(Scalar lhs, Scalar rhs) {
  return combine<arith::SubFOp, arith::SubIOp>(lhs, rhs);
}
Scalar operator*(Scalar lhs, Scalar rhs) {
  return combine<arith::MulFOp, arith::MulIOp>(lhs, rhs);
}
Scalar operator/(Scalar lhs, Scalar rhs) {
  return combine<arith::DivFOp, arith::DivSIOp>(lhs, rhs);
}
Scalar operator%(Scalar lhs, Scalar rhs) {
  return combine<arith::RemFOp, arith::RemSIOp>(lhs, rhs);
}
Scalar operator&(Scalar lhs, Scalar rhs) {
  return combine<arith::AndIOp, arith::AndIOp>(lhs, rhs);
}
Scalar operator|(Scalar lhs, Scalar rhs) {
  return combine<arith::OrIOp, arith::OrIOp>(lhs, rhs);
}
Scalar operator-(Scalar real) { return real.apply<arith::NegFOp>(Value(real)); }
Scalar operator!(Scalar condition) { return condition == 0; }

Scalar operator==(Scalar lhs, Scalar rhs) {
  return compare(lhs, rhs, FloatTest::OEQ, IntegerTest::eq);
}
Scalar operator!=(Scalar lhs, Scalar rhs) {
  return compare(lhs, rhs, FloatTest::UNE, IntegerTest::ne);
}
Scalar operator<(Scalar lhs, Scalar rhs) {
  return compare(lhs, rhs, FloatTest::OLT, IntegerTest::slt);
}
Scalar operator<=(Scalar lhs, Scalar rhs) {
  return compare(lhs, rhs, FloatTest::OLE, IntegerTest::sle);
}

Scalar select(Scalar condition, Scalar ifTrue, Scalar ifFalse) {
  if (!Value(ifTrue) && !Value(ifFalse))
    ifTrue = ifTrue.like(condition.apply<arith::ConstantIndexOp>(0));
  ifTrue = ifTrue.like(ifFalse);
  return condition.apply<arith::SelectOp>(Value(condition), Value(ifTrue),
                                          Value(ifFalse.like(ifTrue)));
}

Scalar min(Scalar lhs, Scalar rhs) {
  lhs = lhs.like(rhs);
  return select(lhs < rhs, lhs, rhs);
}
Scalar max(Scalar lhs, Scalar rhs) {
  lhs = lhs.like(rhs);
  return select(lhs > rhs, lhs, rhs);
}
Scalar abs(Scalar real) { return real.apply<math::AbsFOp>(Value(real)); }
Scalar sqrt(Scalar real) { return real.apply<math::SqrtOp>(Value(real)); }

Scalar readReal(ArrayBuilder &b, Value rows, ValueRange indices,
                bool isUnsigned) {
  Scalar stored(b, b.read(rows, indices));
  Type real = getDistanceType(stored.getType());
  return isUnsigned ? stored.apply<arith::UIToFPOp>(real, Value(stored))
                    : stored.to(real);
}

} // namespace trigon
