//===- Operators.cpp - Arithmetic, bitwise and comparison operators -------===//

#include "trigon/dialect/frontend/Arrays.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace trigon::frontend {

/// Up to here, a whole power of a float is a product.
constexpr int kLargestUnrolledPower = 8;

static Value emitFloatPower(Emitter &ir, Value base, Value exponent) {
  Value one = ir.real(base.getType(), 1);
  FloatAttr known;
  if (!matchPattern(exponent, m_Constant(&known)))
    return ir.pure<math::PowFOp>(base, exponent);
  double power = known.getValueAsDouble();
  if (power == 0.5)
    return ir.pure<math::SqrtOp>(base);
  if (power == -1)
    return ir.pure<arith::DivFOp>(one, base);
  if (power != std::floor(power) || power < 0 || power > kLargestUnrolledPower)
    return ir.pure<math::PowFOp>(base, exponent);
  Value product = power == 0 ? one : base;
  for (int factors = 1; factors < power; ++factors)
    product = ir.pure<arith::MulFOp>(product, base);
  return product;
}

/// By squaring. The exponent is read as unsigned, so a negative one ends too.
static Value emitIntegerPower(Emitter &ir, Value base, Value exponent) {
  auto square = [&](ValueRange state) -> Emitter::Values {
    Value product = state[0], factor = state[1], bits = state[2];
    return {ir.select(ir.equal(ir.both(bits, 1), 1), ir.mul(product, factor),
                      product),
            ir.mul(factor, factor), ir.binary<arith::ShRUIOp>(bits, 1)};
  };
  auto hasBits = [&](ValueRange state) {
    return ir.compare(arith::CmpIPredicate::ne, state[2], 0);
  };
  Emitter::Values state = {ir.constant(base.getType(), 1), base, exponent};
  if (!matchPattern(exponent, m_Constant()))
    return ir.repeatWhile(state, hasBits, square).front();
  while (isTrue(hasBits(state)))
    state = square(state);
  return state.front();
}

/// A shift by the width or more, or by a negative count, shifts all bits out.
static Value emitShift(Emitter &ir, bool isLeft, Value a, Value count,
                       Element element) {
  int64_t width = a.getType().getIntOrFloatBitWidth();
  Value safe = ir.binary<arith::MinUIOp>(count, width - 1);
  if (!isLeft && !isUnsigned(element))
    return ir.pure<arith::ShRSIOp>(a, safe);
  return ir.select(ir.inRange(count, width),
                   isLeft ? ir.pure<arith::ShLIOp>(a, safe)
                          : ir.pure<arith::ShRUIOp>(a, safe),
                   0);
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
static Value emitByType(Emitter &ir, Value a, Value b, Element element) {
  if (isFloat(element))
    return ir.pure<FloatOp>(a, b);
  return isUnsigned(element) ? ir.pure<UnsignedOp>(a, b)
                             : ir.pure<SignedOp>(a, b);
}

static Value emitBinary(Emitter &ir, StringRef symbol, Value a, Value b,
                        Element element) {
  using namespace arith;
  if (symbol == "+")
    return emitByType<AddFOp, AddIOp>(ir, a, b, element);
  if (symbol == "-")
    return emitByType<SubFOp, SubIOp>(ir, a, b, element);
  if (symbol == "*")
    return emitByType<MulFOp, MulIOp>(ir, a, b, element);
  if (symbol == "minimum")
    return emitByType<MinNumFOp, MinSIOp, MinUIOp>(ir, a, b, element);
  if (symbol == "maximum")
    return emitByType<MaximumFOp, MaxSIOp, MaxUIOp>(ir, a, b, element);
  if (symbol == "/")
    return ir.pure<DivFOp>(a, b);
  if (symbol == "//")
    return divideRoundingDown(ir, a, b, element).quotient;
  if (symbol == "%")
    return divideRoundingDown(ir, a, b, element).remainder;
  if (symbol == "**")
    return isFloat(element) ? emitFloatPower(ir, a, b)
                            : emitIntegerPower(ir, a, b);
  if (symbol == "&")
    return ir.both(a, b);
  if (symbol == "|")
    return ir.either(a, b);
  if (symbol == "^")
    return ir.pure<XOrIOp>(a, b);
  return emitShift(ir, symbol == "<<", a, b, element);
}

/// Reports an operator that is not defined on the elements of `operand`.
static bool checkDomain(Emitter &ir, StringRef symbol, const Object &operand) {
  bool isShift = symbol == "<<" || symbol == ">>";
  bool isBitwise = isShift || StringRef("&|^~").contains(symbol);
  Element element = operand.element;
  StringRef wanted, advice;
  if (isBitwise && isFloat(element)) {
    wanted = isShift ? "integers" : "bools or integers";
    if (symbol == "&" || symbol == "|")
      advice = "; a comparison beside it needs brackets";
  } else if (symbol == "/" && !isFloat(element)) {
    wanted = "floats";
    advice = "; convert with f32(x), or round down with '//'";
  } else if (element == Element::Bool && (isShift || !isBitwise) &&
             symbol != "minimum" && symbol != "maximum") {
    wanted = "numbers";
    advice = "; convert with int(x) or f32(x)";
  } else {
    return true;
  }
  ir.error() << "expected " << wanted << " for '" << symbol << "', but got "
             << operand.describe() << advice;
  return false;
}

Object applyUnary(Emitter &ir, StringRef symbol, const Object &operand) {
  if (!ir.expect(operand, Wanted::numbers(), "'" + symbol + "'") ||
      !checkDomain(ir, symbol, operand))
    return {};
  if (symbol == "+")
    return operand;
  Object result = elementwise(ir, operand, operand.element, [&](ValueRange x) {
    if (symbol == "~")
      return ir.invert(x[0]);
    return isFloat(operand.element) ? ir.pure<arith::NegFOp>(x[0])
                                    : ir.sub(0, x[0]);
  });
  result.isLiteral = operand.isLiteral;
  return result;
}

Object applyBinary(Emitter &ir, StringRef symbol, Object a, Object b) {
  // As in Python, 1 / 2 and 10 ** -3 are floats.
  if (a.isLiteral && b.isLiteral &&
      (symbol == "/" ||
       (symbol == "**" && b.getConstantInteger().value_or(0) < 0)))
    a = Object::literal(convert(ir, a, Element::F64).value);
  if (!unify(ir, a, b, "'" + symbol + "'") || !checkDomain(ir, symbol, a))
    return {};

  Element element = a.element;
  if (isInteger(element) && (symbol == "//" || symbol == "%"))
    ir.forEach(b, [&](Value divisor) {
      ir.check(convert(ir, divisor, element, Element::Bool),
               "integer division by zero");
    });
  if (isInteger(element) && !isUnsigned(element) && symbol == "**")
    ir.forEach(b, [&](Value exponent) {
      ir.check(ir.atMost(0, exponent),
               "an integer cannot be raised to the negative power {}",
               convert(ir, exponent, element, Element::I64));
    });
  Object result = elementwise(ir, {a, b}, element, [&](ValueRange x) {
    return emitBinary(ir, symbol, x[0], x[1], element);
  });
  result.isLiteral = a.isLiteral;
  return result;
}

Object applyComparison(Emitter &ir, StringRef symbol, Object a, Object b) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  struct Comparison {
    StringRef symbol;
    F onFloats;
    I onSigned, onUnsigned;
  };
  static constexpr Comparison kComparisons[] = {
      {"<", F::OLT, I::slt, I::ult}, {"<=", F::OLE, I::sle, I::ule},
      {">", F::OGT, I::sgt, I::ugt}, {">=", F::OGE, I::sge, I::uge},
      {"==", F::OEQ, I::eq, I::eq},  {"!=", F::UNE, I::ne, I::ne}};

  if (symbol.starts_with("is")) {
    if (!b.is(Object::Kind::None))
      return ir.error() << "expected None after '" << symbol << "'";
    return {ir.boolean(a.is(Object::Kind::None) == (symbol == "is")),
            Element::Bool};
  }
  if (!unify(ir, a, b, "'" + symbol + "'"))
    return {};
  const Comparison &how = *llvm::find_if(
      kComparisons, [&](const Comparison &c) { return c.symbol == symbol; });
  return elementwise(ir, {a, b}, Element::Bool, [&](ValueRange x) {
    if (isFloat(a.element))
      return ir.pure<arith::CmpFOp>(how.onFloats, x[0], x[1]);
    return ir.compare(isUnsigned(a.element) ? how.onUnsigned : how.onSigned,
                      x[0], x[1]);
  });
}

} // namespace trigon::frontend
