//===- ForestBuiltins.cpp - Decision forests ------------------------------===//

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/ir/ForestOps.h"

using namespace mlir;

namespace trigon::frontend {

Type getForestType(Emitter &ir) {
  return ForestType::get(ir.getContext(), ForestLayout::Any, Type());
}

static Value describe(Emitter &ir, const Object &forest,
                      ForestProperty property) {
  return ir.pure<DescribeOp>(IndexType::get(ir.getContext()), property,
                             forest.value);
}

Object getForestAttribute(Emitter &ir, const Object &forest, StringRef name) {
  std::optional<ForestProperty> property = symbolizeForestProperty(name);
  if (!property || property > ForestProperty::Outputs)
    return ir.error()
           << "expected features, trees, rounds or outputs, but found '" << name
           << "'";
  return {ir.fromIndex(describe(ir, forest, *property)), Element::I64};
}

static bool checkArguments(const Call &call) {
  if (call[0].is(Object::Kind::Forest))
    return call.ir.expectHost(call.name) &&
           call.expect(1, Wanted::numbers().rank(2));
  call.ir.error(call.arguments[0].location)
      << "expected a forest for " << call.describe(0) << ", but got "
      << call[0].describe();
  return false;
}

static Object emitPrediction(const Call &call, Prediction gives, Value rounds) {
  Emitter &ir = call.ir;
  const Object &forest = call[0];
  Value features = describe(ir, forest, ForestProperty::Features);
  ir.checkShape(ir.equal(features, call[1].shape[1]),
                "the model has {} features, but the rows have {}",
                {features, call[1].shape[1]});
  // `f32` holds every narrower type.
  Element given = call[1].element;
  bool isWide =
      given == Element::F64 || given == Element::I32 || given == Element::I64;
  Object rows = convert(ir, call[1], isWide ? Element::F64 : Element::F32);
  Element element = gives == Prediction::Leaves ? Element::I32
                    : given == Element::F64     ? Element::F64
                                                : Element::F32;
  Shape shape{rows.shape[0],
              describe(ir, forest,
                       gives == Prediction::Leaves ? ForestProperty::Trees
                       : gives == Prediction::Raw  ? ForestProperty::Sums
                                                   : ForestProperty::Outputs)};
  if (ir.hasFailed())
    return {};
  Value init = ir.empty(shape, element);
  auto op = ir.create<PredictOp>(init.getType(), gives, forest.value, rounds,
                                 rows.value, init, ForestStrategyAttr(),
                                 ForestKindAttr());
  return {op.getResult(0), element, shape};
}

static Object emitPredict(const Call &call) {
  Emitter &ir = call.ir;
  if (!checkArguments(call) ||
      (call.has(2) && !call.expect(2, Wanted::bools().scalar())))
    return {};
  bool isRaw = call.has(2) && isTrue(call[2].value);
  if (call.has(2) && !isRaw && !isFalse(call[2].value))
    return ir.error(call.arguments[2].location)
           << "expected True or False for " << call.describe(2);
  Value rounds = describe(ir, call[0], ForestProperty::Rounds);
  if (call.has(3)) {
    Value wanted = call.getInteger(3);
    if (!wanted)
      return {};
    wanted = ir.toIndex(wanted);
    ir.check(ir.inRange(wanted, ir.add(rounds, 1)),
             "rounds is {}, but the model has {}", {wanted, rounds});
    rounds = wanted;
  }
  return emitPrediction(call, isRaw ? Prediction::Raw : Prediction::Values,
                        rounds);
}

static Object emitLeaves(const Call &call) {
  if (!checkArguments(call))
    return {};
  return emitPrediction(call, Prediction::Leaves,
                        describe(call.ir, call[0], ForestProperty::Rounds));
}

ArrayRef<Builtin> getForestBuiltins() {
  static constexpr Builtin kBuiltins[] = {
      {"predict", "model, rows, raw=, rounds=", emitPredict},
      {"leaves", "model, rows", emitLeaves}};
  return kBuiltins;
}

} // namespace trigon::frontend
