//===- ArrayBuiltins.cpp - Elementwise functions, shapes and gathers ------===//

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/frontend/Indexing.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace trigon::frontend {

//===----------------------------------------------------------------------===//
// Elementwise functions
//===----------------------------------------------------------------------===//

/// The 16-bit floats are computed in `f32` and rounded once.
static Object emitFloatFunction(const Call &call,
                                function_ref<Value(Value)> function) {
  Emitter &ir = call.ir;
  if (!call.expect(0, Wanted::floats()))
    return {};
  if (call[0].isLiteral)
    return Object::literal(function(convert(ir, call[0], Element::F64).value));
  Element element = call[0].element, wide = std::max(element, Element::F32);
  return elementwise(ir, call[0], element, [&](ValueRange x) {
    return convert(ir, function(convert(ir, x[0], element, wide)), wide,
                   element);
  });
}

template <typename Op>
static Object emitMath(const Call &call) {
  return emitFloatFunction(call, [&](Value x) { return call.ir.pure<Op>(x); });
}

static Object emitSigmoid(const Call &call) {
  Emitter &ir = call.ir;
  return emitFloatFunction(call, [&](Value x) {
    Value one = ir.real(x.getType(), 1);
    Value odds = ir.pure<math::ExpOp>(ir.pure<arith::NegFOp>(x));
    return ir.pure<arith::DivFOp>(one, ir.pure<arith::AddFOp>(odds, one));
  });
}

static Object emitAbs(const Call &call) {
  Emitter &ir = call.ir;
  if (!call.expect(0, Wanted::numbers()))
    return {};
  const Object &x = call[0];
  if (isUnsigned(x.element))
    return x;
  Object result = elementwise(ir, x, x.element, [&](ValueRange at) {
    return isFloat(x.element) ? ir.pure<math::AbsFOp>(at[0])
                              : ir.pure<math::AbsIOp>(at[0]);
  });
  result.isLiteral = x.isLiteral;
  return result;
}

static Object emitExtreme(const Call &call) {
  return applyBinary(call.ir, call.name, call[0], call[1]);
}

static Object emitWhere(const Call &call) {
  Emitter &ir = call.ir;
  Object x = call[1], y = call[2];
  if (!call.expect(0, Wanted::bools()) || !unify(ir, x, y, "the arms of where"))
    return {};
  x = settle(ir, x);
  y = settle(ir, y);
  return elementwise(ir, {call[0], x, y}, x.element, [&](ValueRange at) {
    return ir.select(at[0], at[1], at[2]);
  });
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// The `i64`s of a shape, which is one integer or a tuple of them.
static std::optional<Shape> getSizes(const Call &call, size_t argument) {
  Emitter &ir = call.ir;
  llvm::SaveAndRestore here(ir.location, call.arguments[argument].location);
  const Object &shape = call[argument];
  Shape sizes;
  for (const Object &size : shape.is(Object::Kind::Tuple)
                                ? ArrayRef(shape.items)
                                : ArrayRef(shape)) {
    if (!ir.expect(size, Wanted::integers().scalar(), "a size"))
      return std::nullopt;
    sizes.push_back(convert(ir, size, Element::I64).value);
  }
  return sizes;
}

static Object emitFull(const Call &call) {
  Emitter &ir = call.ir;
  std::optional<Shape> shape = getSizes(call, 0);
  if (!shape || !call.expect(1, Wanted::numbers()))
    return {};
  for (Value &size : *shape)
    size = checkSize(ir, size);
  return broadcastTo(ir, settle(ir, call[1]), *shape, call.describe(1));
}

static Object emitArange(const Call &call) {
  Emitter &ir = call.ir;
  Value first = call.getInteger(0);
  Value start = call.has(1) ? first : ir.i64(0);
  Value stop = call.has(1) ? call.getInteger(1) : first;
  Value step = call.has(2) ? call.getInteger(2) : ir.i64(1);
  if (ir.hasFailed())
    return {};
  ir.check(ir.invert(ir.equal(step, 0)), "the step of arange is 0");
  Value count = countSteps(ir, start, stop, step);
  Object result = ir.map(count, Element::I64, [&](ValueRange at) {
    return ir.add(ir.mul(ir.fromIndex(at[0]), step), start);
  });
  if (start == ir.i64(0) && step == ir.i64(1))
    result.bound = count;
  return result;
}

static Object emitLen(const Call &call) {
  Emitter &ir = call.ir;
  if (call[0].is(Object::Kind::Tuple))
    return {ir.i64(static_cast<int64_t>(call[0].items.size())), Element::I64};
  if (!call.expect(0, Wanted::numbers().array()))
    return {};
  return {ir.fromIndex(call[0].shape.front()), Element::I64};
}

/// Whether the extents multiply to `count`, with no overflow on the way.
static Value holdsExactly(Emitter &ir, ArrayRef<Value> shape, Value count) {
  Value product = ir.index(1), fits = ir.boolean(true);
  for (Value extent : shape) {
    fits = ir.both(
        fits, ir.atMost(extent, ir.quotient(ir.index(INT64_MAX), product)));
    product = ir.mul(extent, product);
  }
  return ir.both(fits, ir.equal(product, count));
}

static Object emitReshape(const Call &call) {
  Emitter &ir = call.ir;
  std::optional<Shape> sizes = getSizes(call, 1);
  if (!call.expect(0, Wanted::numbers()) || !sizes)
    return {};
  Object x = settle(ir, call[0]);
  Value count = countElements(ir, x.shape);
  Shape shape;
  std::optional<size_t> inferred;
  for (Value size : *sizes) {
    if (size != ir.i64(-1))
      shape.push_back(checkSize(ir, size));
    else if (std::exchange(inferred, shape.size()))
      return ir.error(call.arguments[1].location)
             << "expected at most one size of -1";
  }
  Value given = countElements(ir, shape);
  if (inferred)
    shape.insert(shape.begin() + *inferred, ir.quotient(count, given));
  Value isValid = ir.check(
      holdsExactly(ir, shape, count),
      inferred ? "cannot reshape {} elements into a multiple of {}"
               : "cannot reshape {} elements into a shape that holds {}",
      {count, given});
  return reshape(ir, x, shape, isValid);
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

static Object emitTake(const Call &call) {
  Emitter &ir = call.ir;
  if (!call.expect(0, Wanted::numbers().array()) ||
      !call.expect(1, Wanted::integers()) ||
      !call.expect(2, Wanted::numbers().scalar()))
    return {};
  const Object &x = call[0];
  Object fill = call.getAs(2, x.element);
  if (!fill)
    return {};
  Object indices = convert(ir, call[1], Element::I64);
  checkIndices(ir, indices, x.shape.front(), 0, /*allowsPadding=*/true);
  Shape shape = indices.shape;
  llvm::append_range(shape, llvm::drop_begin(x.shape));
  return ir.map(shape, x.element, [&](ValueRange at) {
    Shape source = {
        ir.toIndex(ir.read(indices, at.take_front(indices.rank())))};
    llvm::append_range(source, at.drop_front(indices.rank()));
    return ir.guarded(
        ir.inRange(source.front(), x.shape.front()),
        [&] { return ir.read(x, source); }, fill.value);
  });
}

static Object emitTakeAlongAxis(const Call &call) {
  Emitter &ir = call.ir;
  const Object &x = call[0];
  if (!call.expect(0, Wanted::numbers().array()) ||
      !call.expect(1, Wanted::integers().rank(x.rank())))
    return {};
  std::optional<size_t> axis = call.getAxis(2, x.rank());
  if (!axis)
    return {};
  Object indices = convert(ir, call[1], Element::I64);
  Shape others = x.shape;
  others[*axis] = ir.index(1);
  Shape shape = broadcastShapes(ir, indices.shape, others);
  bool needsGuard = checkIndices(ir, indices, x.shape[*axis], *axis);
  return ir.map(shape, x.element, [&](ValueRange at) {
    Shape source;
    for (auto [extent, target, index] : llvm::zip_equal(others, shape, at))
      source.push_back(broadcastIndex(ir, extent, target, index));
    source[*axis] = ir.toIndex(readBroadcast(ir, indices, shape, at));
    return ir.guarded(
        needsGuard ? ir.inRange(source[*axis], x.shape[*axis])
                   : ir.boolean(true),
        [&] { return ir.read(x, source); },
        ir.constant(ir.getType(x.element), 0));
  });
}

ArrayRef<Builtin> getArrayBuiltins() {
  static constexpr Builtin kBuiltins[] = {
      {"abs", "x", emitAbs},
      {"sqrt", "x", emitMath<math::SqrtOp>},
      {"exp", "x", emitMath<math::ExpOp>},
      {"log", "x", emitMath<math::LogOp>},
      {"tanh", "x", emitMath<math::TanhOp>},
      {"sin", "x", emitMath<math::SinOp>},
      {"cos", "x", emitMath<math::CosOp>},
      {"sigmoid", "x", emitSigmoid},
      {"minimum", "x, y", emitExtreme},
      {"maximum", "x, y", emitExtreme},
      {"where", "condition, x, y", emitWhere},
      {"full", "shape, value", emitFull},
      {"arange", "start, stop=, step=", emitArange},
      {"len", "x", emitLen},
      {"reshape", "x, shape", emitReshape},
      {"take", "x, indices, fill", emitTake},
      {"take_along_axis", "x, indices, axis=", emitTakeAlongAxis}};
  return kBuiltins;
}

} // namespace trigon::frontend
