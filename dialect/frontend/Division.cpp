//===- Division.cpp - Division that rounds down ---------------------------===//

#include "trigon/dialect/frontend/Arrays.h"

using namespace mlir;

namespace trigon::frontend {

using Predicate = arith::CmpFPredicate;

static Division divideIntegers(Emitter &ir, Value a, Value b) {
  // The hardware traps on these two divisors, the second for the least integer.
  Value negates = ir.equal(b, -1);
  Value divisor = ir.select(ir.either(ir.equal(b, 0), negates), 1, b);
  Value quotient = ir.pure<arith::DivSIOp>(a, divisor);
  Value remainder = ir.pure<arith::RemSIOp>(a, divisor);
  Value roundedUp =
      ir.both(ir.compare(arith::CmpIPredicate::ne, remainder, 0),
              ir.less(ir.pure<arith::XOrIOp>(remainder, divisor), 0));
  quotient = ir.select(roundedUp, ir.sub(quotient, 1), quotient);
  return {ir.select(negates, ir.sub(0, a), quotient),
          ir.select(roundedUp, ir.add(remainder, divisor), remainder)};
}

/// Whether `x` is not zero, and has the opposite sign of `y`.
static Value opposes(Emitter &ir, Value x, Value y) {
  Value zero = ir.real(x.getType(), 0);
  return ir.both(
      ir.pure<arith::CmpFOp>(Predicate::ONE, x, zero),
      ir.pure<arith::XOrIOp>(ir.pure<arith::CmpFOp>(Predicate::OLT, x, zero),
                             ir.pure<arith::CmpFOp>(Predicate::OLT, y, zero)));
}

/// Python's `divmod`, rounding for rounding.
static Division divideFloats(Emitter &ir, Value a, Value b) {
  Type type = a.getType();
  Value zero = ir.real(type, 0), one = ir.real(type, 1);
  Value rest = ir.pure<arith::RemFOp>(a, b);
  Value near = ir.pure<arith::DivFOp>(ir.pure<arith::SubFOp>(a, rest), b);
  Value roundedUp = opposes(ir, rest, b);
  rest = ir.select(roundedUp, ir.pure<arith::AddFOp>(rest, b), rest);
  near = ir.select(roundedUp, ir.pure<arith::SubFOp>(near, one), near);

  Value whole = ir.pure<math::FloorOp>(near);
  Value isShort = ir.pure<arith::CmpFOp>(
      Predicate::OGT, ir.pure<arith::SubFOp>(near, whole), ir.real(type, 0.5));
  whole = ir.select(isShort, ir.pure<arith::AddFOp>(whole, one), whole);

  // A zero quotient has the ratio's sign, and a zero remainder the divisor's.
  auto isZero = [&](Value x) {
    return ir.pure<arith::CmpFOp>(Predicate::OEQ, x, zero);
  };
  Value ratio = ir.pure<arith::DivFOp>(a, b);
  whole = ir.select(isZero(whole), ir.pure<arith::MulFOp>(ratio, zero), whole);
  Value signedZero = ir.select(ir.pure<arith::CmpFOp>(Predicate::OLT, b, zero),
                               ir.real(type, -0.0), zero);
  return {ir.select(isZero(b), ratio, whole),
          ir.select(isZero(rest), signedZero, rest)};
}

Division divideRoundingDown(Emitter &ir, Value a, Value b, Element element) {
  if (isUnsigned(element))
    return {ir.quotient(a, b), ir.remainder(a, b)};
  if (isInteger(element))
    return divideIntegers(ir, a, b);
  Element wide = std::max(element, Element::F32);
  auto [quotient, remainder] = divideFloats(ir, convert(ir, a, element, wide),
                                            convert(ir, b, element, wide));
  return {convert(ir, quotient, wide, element),
          convert(ir, remainder, wide, element)};
}

} // namespace trigon::frontend
