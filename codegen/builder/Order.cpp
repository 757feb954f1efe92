//===- Order.cpp - The one order of values --------------------------------===//

#include "trigon/codegen/builder/Order.h"

using namespace mlir;
using namespace trigon;

Val trigon::isBetter(Direction direction, Val lhs, Val rhs) {
  if (direction == Direction::Largest)
    std::swap(lhs, rhs);
  if (!lhs.isFloat())
    return lhs < rhs;
  Val notAbove = !(lhs >= rhs);
  return notAbove & !isNaN(lhs);
}

Val trigon::isBetter(Direction direction, const Candidate &lhs,
                     const Candidate &rhs) {
  Val wins = isBetter(direction, lhs.value, rhs.value);
  Val loses = isBetter(direction, rhs.value, lhs.value);
  return wins | ((lhs.index < rhs.index) & !loses);
}

Val trigon::getWorst(KernelBuilder &b, Direction direction, Type element) {
  return b.constant(getIdentity(
      direction == Direction::Smallest ? Combiner::Min : Combiner::Max,
      element));
}

Val trigon::getPadding(KernelBuilder &b, Direction direction, Type element) {
  if (isa<FloatType>(element) && direction == Direction::Smallest)
    return b.typed(std::numeric_limits<double>::infinity(), element);
  return getWorst(b, direction, element);
}

Val trigon::getSortKey(Direction direction, Val value) {
  KernelBuilder &b = value.getBuilder();
  bool isWide = getStorageBytes(value.getElementType()) == 8;
  Type integer = isWide ? b.i64 : b.i32;
  Val key;
  if (value.isFloat()) {
    Val real = value.to(isWide ? b.f64 : b.f32);
    int64_t highest = isWide ? INT64_MAX : INT32_MAX;
    Val bits = real.bitcast(integer);
    Val magnitude = bits & highest;
    key = select(bits < 0, -magnitude, magnitude);
    key = select(isNaN(real), highest, key);
  } else {
    key = value.to(integer);
  }
  return direction == Direction::Smallest ? key : ~key;
}

Val trigon::fromSortKey(Direction direction, Val key, Type element) {
  if (direction == Direction::Largest)
    key = ~key;
  if (!isa<FloatType>(element))
    return key;
  int64_t sign = getStorageBytes(element) == 8 ? INT64_MIN : INT32_MIN;
  return select(key < 0, -key | sign, key).bitcast(element);
}

Val trigon::combine(Combiner combiner, Val lhs, Val rhs) {
  if (combiner == Combiner::Sum)
    return lhs + rhs;
  // `min` and `max` give their second operand if either is NaN.
  if (combiner == Combiner::Min)
    return lhs.isFloat() ? select(isNaN(rhs), lhs, min(lhs, rhs))
                         : min(lhs, rhs);
  return lhs.isFloat() ? select(isNaN(lhs), lhs, max(lhs, rhs)) : max(lhs, rhs);
}

Val trigon::withOneZero(Val value) {
  return value.isFloat() ? value + 0.0 : value;
}
