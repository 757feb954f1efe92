//===- Conversions.cpp - From one element type to another -----------------===//

#include "trigon/dialect/frontend/Arrays.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace trigon::frontend {

/// The least and the greatest value of an integer type.
static std::pair<int64_t, int64_t> getRange(Emitter &ir, Element element) {
  unsigned bits = ir.getType(element).getIntOrFloatBitWidth();
  if (isUnsigned(element))
    return {0, static_cast<int64_t>(llvm::maxUIntN(bits))};
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

static Value convertFloat(Emitter &ir, Value value, Type type) {
  if (value.getType() == type)
    return value;
  // Upstream folds only the conversions that are exact.
  if (FloatAttr known; matchPattern(value, m_Constant(&known)))
    return ir.real(type, known.getValueAsDouble());
  unsigned from = value.getType().getIntOrFloatBitWidth();
  if (from == type.getIntOrFloatBitWidth())
    value = ir.pure<arith::ExtFOp>(ir.getType(Element::F32), value);
  else if (from < type.getIntOrFloatBitWidth())
    return ir.pure<arith::ExtFOp>(type, value);
  return ir.pure<arith::TruncFOp>(type, value);
}

static Value saturateFloat(Emitter &ir, Value value, Element to) {
  using Predicate = arith::CmpFPredicate;
  if (!value.getType().isF64())
    value = convertFloat(ir, value, ir.getType(Element::F32));
  auto is = [&](Predicate predicate, double limit) {
    return ir.pure<arith::CmpFOp>(predicate, value,
                                  ir.real(value.getType(), limit));
  };
  // Both limits are zero or a power of two, and so exact.
  auto [least, greatest] = getRange(ir, to);
  auto low = static_cast<double>(least);
  double high = static_cast<double>(greatest) + 1;
  Value fits = ir.both(is(Predicate::OGT, low), is(Predicate::OLT, high));
  Value safe = ir.select(fits, value, 0);
  Value result = isUnsigned(to)
                     ? ir.pure<arith::FPToUIOp>(ir.getType(to), safe)
                     : ir.pure<arith::FPToSIOp>(ir.getType(to), safe);
  result = ir.select(is(Predicate::OLE, low), least, result);
  return ir.select(is(Predicate::OGE, high), greatest, result);
}

static Value saturateInteger(Emitter &ir, Value value, Element from,
                             Element to) {
  auto [fromLeast, fromGreatest] = getRange(ir, from);
  auto [least, greatest] = getRange(ir, to);
  if (fromLeast < least)
    value = ir.max(value, least);
  if (fromGreatest > greatest)
    value = isUnsigned(from) ? ir.binary<arith::MinUIOp>(value, greatest)
                             : ir.min(value, greatest);
  Type type = ir.getType(to);
  if (type == value.getType())
    return value;
  if (type.getIntOrFloatBitWidth() < value.getType().getIntOrFloatBitWidth())
    return ir.pure<arith::TruncIOp>(type, value);
  return isUnsigned(from) ? ir.pure<arith::ExtUIOp>(type, value)
                          : ir.pure<arith::ExtSIOp>(type, value);
}

Value convert(Emitter &ir, Value value, Element from, Element to) {
  if (from == to)
    return value;
  if (to == Element::Bool) {
    Value zero = ir.constant(value.getType(), 0);
    return isFloat(from)
               ? ir.pure<arith::CmpFOp>(arith::CmpFPredicate::UNE, value, zero)
               : ir.compare(arith::CmpIPredicate::ne, value, zero);
  }
  if (isFloat(from))
    return isFloat(to) ? convertFloat(ir, value, ir.getType(to))
                       : saturateFloat(ir, value, to);
  if (!isFloat(to))
    return saturateInteger(ir, value, from, to);
  return isUnsigned(from) ? ir.pure<arith::UIToFPOp>(ir.getType(to), value)
                          : ir.pure<arith::SIToFPOp>(ir.getType(to), value);
}

Object convert(Emitter &ir, const Object &number, Element to) {
  if (number.element == to)
    return {number.value, to, number.shape, number.bound};
  return elementwise(ir, number, to, [&](ValueRange x) {
    return convert(ir, x[0], number.element, to);
  });
}

bool canAdopt(const Object &number, Element element) {
  return number.isLiteral &&
         (isFloat(element) || (isInteger(element) && !isFloat(number.element)));
}

Object adopt(Emitter &ir, const Object &literal, Element element) {
  if (isInteger(element) && element != Element::I64) {
    auto [least, greatest] = getRange(ir, element);
    ir.checkShape(ir.both(ir.atMost(least, literal.value),
                          ir.atMost(literal.value, greatest)),
                  "{} does not fit in " + getName(element), literal.value);
  }
  return convert(ir, literal, element);
}

Object settle(Emitter &ir, const Object &object) {
  if (!object.isLiteral)
    return object;
  return convert(ir, object,
                 isFloat(object.element) ? Element::F32 : Element::I64);
}

bool unify(Emitter &ir, Object &a, Object &b, const Twine &role) {
  if (!ir.expect(a, Wanted::numbers(), role) ||
      !ir.expect(b, Wanted::numbers(), role))
    return false;
  if (a.isLiteral && b.isLiteral) {
    if (a.element != b.element)
      for (Object *literal : {&a, &b})
        *literal = Object::literal(convert(ir, *literal, Element::F64).value);
  } else if (canAdopt(a, b.element)) {
    a = adopt(ir, a, b.element);
  } else if (canAdopt(b, a.element)) {
    b = adopt(ir, b, a.element);
  } else if (a.element != b.element || a.isLiteral || b.isLiteral) {
    Element left = settle(ir, a).element, right = settle(ir, b).element;
    Element wider = std::max(left, right, [](Element x, Element y) {
      return std::tuple(isFloat(x), isInteger(x), x) <
             std::tuple(isFloat(y), isInteger(y), y);
    });
    ir.error() << "expected one element type for " << role << ", but got "
               << a.describe() << " and " << b.describe()
               << "; convert one, as in " << getName(wider) << "(x)";
    return false;
  }
  return true;
}

} // namespace trigon::frontend
