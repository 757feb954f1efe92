//===- Arithmetic.cpp - Exact steps of floating point ---------------------===//

#include "trigon/codegen/math/Arithmetic.h"
#include "trigon/codegen/math/Functions.h"

using namespace mlir;

namespace trigon::elementary {

Val like(const Val &model, const Val &literal) {
  return model.getBuilder().typed(literal, model.getType());
}

Val bitsOf(const Val &value) {
  KernelBuilder &b = value.getBuilder();
  return value.bitcast(value.getElementType().isF32() ? b.i32 : b.i64);
}

Val horner(ArrayRef<double> coefficients, const Val &x) {
  Val sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, coefficient);
  return sum;
}

Wide wideLike(const Val &model, ArrayRef<double> terms) {
  return {like(model, terms[0]), like(model, terms[1])};
}

Wide addOrdered(const Wide &large, const Wide &small) {
  Val high = large.high + small.high;
  Val low = (large.high - high) + small.high;
  for (const Val &rest : {large.low, small.low})
    if (!rest.isNull())
      low = low + rest;
  return {high, low};
}

Wide operator*(const Wide &lhs, const Wide &rhs) {
  Val high = lhs.high * rhs.high;
  Val low = fma(lhs.high, rhs.high, -high);
  if (!lhs.low.isNull())
    low = fma(lhs.low, rhs.high, low);
  if (!rhs.low.isNull())
    low = fma(lhs.high, rhs.low, low);
  return {high, low};
}

Whole roundProduct(const Val &x, double factor) {
  // The last place of this sum is one. Reading the integer from its bits is
  // defined for NaN too, as a conversion is not.
  Val shift = like(x, std::ldexp(1.5, Format::of(x).fractionBits));
  Val shifted = fma(x, factor, shift);
  Val bits = bitsOf(shifted);
  return {shifted - shift, bits - bitsOf(shift)};
}

Normalized normalize(const Val &x, double floor) {
  const Format &format = Format::of(x);
  int fraction = format.fractionBits;
  Type element = x.getElementType();
  Val isSubnormal = x < format.getSmallestNormal();
  Val bits = bitsOf(select(isSubnormal, x * std::ldexp(1.0, fraction), x));
  Val steps = (bits - bitsOf(like(x, floor))) >> fraction;
  Val significand = (bits - (steps << fraction)).bitcast(element);
  Val exponent = steps.to(x.getBuilder().i32).to(element);
  return {significand, select(isSubnormal, exponent - fraction, exponent)};
}

Val remainder(const Val &x, const Val &y) {
  KernelBuilder &b = x.getBuilder();
  Val dividend = abs(x), divisor = abs(y);
  Val isFinite = dividend < kInfinity;
  Val isDefined = isFinite & (divisor > 0);
  Val significand = normalize(divisor, 1).significand;
  double reach = std::ldexp(1.0, 3 - Format::of(x).fractionBits);

  // Long division. Each step divides by the divisor times a power of two, so
  // large that the quotient is a float and what is left is exact.
  Var rest = b.var(select(isDefined, dividend, kNaN));
  b.whileLoop(
      [&] { return any(rest >= divisor); },
      [&] {
        Val now = rest;
        Val bits = bitsOf(now);
        Val power =
            (bits & bitsOf(like(x, kInfinity))).bitcast(x.getElementType());
        Val step = max(significand * power * reach, divisor);
        Val next = fma(-roundEven(now / step), step, now);
        Val isOvershot = next < 0;
        next = select(isOvershot, next + step, next);
        rest = select(now >= divisor, next, now);
      });
  return copySign(rest, x);
}

} // namespace trigon::elementary
