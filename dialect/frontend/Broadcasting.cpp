//===- Broadcasting.cpp - NumPy's rules, on symbolic extents --------------===//

#include "trigon/dialect/frontend/Arrays.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace trigon::frontend {

/// Whether one element along `extent` is known to stand for all of `target`.
/// That is so for `x[:1]` against `x`, although it is empty when `x` is.
static bool isStretched(Value extent, Value target) {
  auto clamped = extent.getDefiningOp<arith::MinSIOp>();
  return isOneInteger(extent) || (clamped && clamped.getLhs() == target &&
                                  isOneInteger(clamped.getRhs()));
}

static Value broadcastExtents(Emitter &ir, Value a, Value b, size_t axis) {
  if (a == b || isStretched(b, a))
    return a;
  if (isStretched(a, b))
    return b;
  Value aIsOne = ir.equal(a, 1);
  Value agree = ir.checkShape(
      ir.either(ir.equal(a, b), ir.either(aIsOne, ir.equal(b, 1))),
      "cannot broadcast sizes {} and {} on axis " + Twine(axis), {a, b});
  Value extent = getConstantIntValue(b) ? b : ir.select(aIsOne, b, a);
  // Where a fault does not stop the code, an empty result reads nothing.
  return ir.select(agree, extent, 0);
}

Shape broadcastShapes(Emitter &ir, ArrayRef<Value> a, ArrayRef<Value> b) {
  size_t rank = std::max(a.size(), b.size());
  auto getExtent = [&](ArrayRef<Value> shape, size_t axis) {
    return axis + shape.size() < rank ? ir.index(1)
                                      : shape[axis + shape.size() - rank];
  };
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis)
    shape.push_back(
        broadcastExtents(ir, getExtent(a, axis), getExtent(b, axis), axis));
  return shape;
}

Value broadcastIndex(Emitter &ir, Value extent, Value target, Value index) {
  if (extent == target)
    return index;
  if (isStretched(extent, target))
    return ir.index(0);
  return ir.select(ir.equal(extent, 1), 0, index);
}

Value readBroadcast(Emitter &ir, const Object &number, ArrayRef<Value> shape,
                    ValueRange indices) {
  size_t rank = number.rank();
  Shape subscripts;
  for (auto [extent, target, index] : llvm::zip_equal(
           number.shape, shape.take_back(rank), indices.take_back(rank)))
    subscripts.push_back(broadcastIndex(ir, extent, target, index));
  return ir.read(number, subscripts);
}

Object broadcastTo(Emitter &ir, const Object &number, ArrayRef<Value> shape,
                   const Twine &role) {
  if (llvm::equal(number.shape, shape))
    return number;
  if (number.rank() > shape.size())
    return ir.error() << "expected at most " << shape.size()
                      << " dimensions for " << role << ", but got "
                      << number.describe();
  Value agree = ir.boolean(true);
  size_t axis = shape.size() - number.rank();
  for (Value extent : number.shape) {
    if (Value target = shape[axis]; !isStretched(extent, target))
      agree = ir.both(
          agree, ir.checkShape(
                     ir.either(ir.equal(extent, target), ir.equal(extent, 1)),
                     "cannot broadcast " + role +
                         " from size {} to {} on axis " + Twine(axis),
                     {extent, target}));
    ++axis;
  }
  return ir.map(shape, number.element, [&](ValueRange at) {
    return ir.guarded(
        agree, [&] { return readBroadcast(ir, number, shape, at); },
        ir.constant(ir.getType(number.element), 0));
  });
}

Object elementwise(Emitter &ir, ArrayRef<Object> operands, Element result,
                   function_ref<Value(ValueRange)> scalar) {
  Shape shape;
  for (const Object &operand : operands)
    shape = broadcastShapes(ir, shape, operand.shape);
  return ir.map(shape, result, [&](ValueRange at) {
    SmallVector<Value> elements;
    for (const Object &operand : operands)
      elements.push_back(readBroadcast(ir, operand, shape, at));
    return scalar(elements);
  });
}

Value countElements(Emitter &ir, ArrayRef<Value> shape) {
  Value count = ir.index(1);
  for (Value extent : shape)
    count = ir.mul(extent, count);
  return count;
}

} // namespace trigon::frontend
