//===- Calls.cpp - Binds arguments and inlines functions ------------------===//

#include "trigon/dialect/frontend/Annotations.h"
#include "trigon/dialect/frontend/Evaluator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace trigon::frontend {

using ast::Expr;
using Kind = Object::Kind;

/// The built-ins that may also be written `x.f(...)`.
constexpr StringRef kMethods[] = {"all", "any",  "argmax", "argmin",  "cumsum",
                                  "max", "mean", "min",    "reshape", "sum"};

Object Evaluator::evaluateCall(const Expr &expr) {
  const Expr &target = *expr.operands[0];
  bool isMethod = target.kind == Expr::Kind::Attribute;
  SmallVector<Argument> arguments;
  Object callee;
  if (isMethod) {
    const Expr &self = *target.operands[0];
    arguments.push_back({evaluate(self), module.locate(self.position)});
    if (llvm::is_contained(kMethods, target.text))
      callee = lookUpBuiltin(ir, target.text);
    else if (target.text == "dtype" && arguments[0].value.is(Kind::Number))
      callee = Object::type(settle(ir, arguments.pop_back_val().value).element);
    else
      return ir.error() << "expected one of the methods "
                        << llvm::join(ArrayRef(kMethods), ", ")
                        << ", but found '" << target.text << "'"
                        << (target.text == "astype"
                                ? "; a conversion is written f32(x)"
                                : "");
  } else {
    callee = evaluate(target);
  }

  for (const Expr *operand : llvm::drop_begin(expr.operands)) {
    bool isNamed = operand->kind == Expr::Kind::Keyword;
    arguments.push_back({evaluate(isNamed ? *operand->operands[0] : *operand),
                         module.locate(operand->position),
                         isNamed ? operand->text : ""});
  }
  // x.reshape(a, b) is x.reshape((a, b)).
  if (isMethod && target.text == "reshape" && arguments.size() > 2) {
    Object shape = Object::tuple({});
    for (const Argument &size : llvm::drop_begin(arguments))
      shape.items.push_back(size.value);
    arguments.truncate(2);
    arguments.back().value = shape;
  }
  return ir.hasFailed() ? Object() : call(callee, arguments);
}

/// Puts `arguments` in the order of `parameters`, of which those that end in
/// '=' may be left out. Empty after an error.
static SmallVector<Argument> arrange(Emitter &ir, StringRef function,
                                     ArrayRef<StringRef> parameters,
                                     ArrayRef<Argument> arguments) {
  std::string usage =
      (function + "(" + llvm::join(parameters, ", ") + ")").str();
  SmallVector<Argument> slots;
  for (StringRef parameter : parameters)
    slots.push_back({Object(Kind::Missing), ir.location, parameter.rtrim('=')});
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    size_t place = position;
    if (StringRef name = argument.name; !name.empty())
      place = llvm::find_if(slots,
                            [&](Argument &slot) { return slot.name == name; }) -
              slots.begin();
    if (place >= slots.size() && argument.name.empty())
      ir.error(argument.location) << "too many arguments for " << usage;
    else if (place >= slots.size())
      ir.error(argument.location)
          << usage << " has no parameter '" << argument.name << "'";
    else if (!slots[place].value.is(Kind::Missing))
      ir.error(argument.location) << "'" << argument.name << "' is given twice";
    else
      slots[place] = {argument.value, argument.location, slots[place].name};
  }
  for (auto [parameter, slot] : llvm::zip_equal(parameters, slots))
    if (slot.value.is(Kind::Missing) && !parameter.ends_with("="))
      ir.error() << "expected the argument '" << parameter << "' of " << usage;
  return ir.hasFailed() ? SmallVector<Argument>() : slots;
}

Object Evaluator::call(const Object &callee, ArrayRef<Argument> arguments) {
  switch (callee.kind) {
  case Kind::Function:
    return callFunction(*callee.closure, arguments);
  case Kind::Builtin:
    return callBuiltin(*callee.builtin, arguments);
  case Kind::Type: {
    StringRef name = getName(callee.element);
    SmallVector<Argument> slots = arrange(ir, name, {"x"}, arguments);
    if (slots.empty() || !Call{ir, name, slots}.expect(0, Wanted::numbers()))
      return {};
    return convert(ir, slots.front().value, callee.element);
  }
  case Kind::Metric:
    return ir.error() << "a built-in metric cannot be called; pass it on, as "
                         "in distance(a, b, "
                      << stringifyEnum(callee.metric) << ")";
  default:
    return ir.error() << "expected a function to call, but got "
                      << callee.describe();
  }
}

Object Evaluator::callBuiltin(const Builtin &builtin,
                              ArrayRef<Argument> arguments) {
  SmallVector<StringRef> parameters;
  builtin.parameters.split(parameters, ", ");
  SmallVector<Argument> slots =
      arrange(ir, builtin.name, parameters, arguments);
  if (ir.hasFailed())
    return {};
  auto invoke = [&](const Object &callee, ArrayRef<Argument> given) {
    return call(callee, given);
  };
  Object result = builtin.emit({ir, builtin.name, slots, invoke});
  return ir.hasFailed() ? Object() : result;
}

Object Evaluator::callFunction(const Closure &closure,
                               ArrayRef<Argument> arguments) {
  const ast::Function &function = *closure.function;
  SmallVector<std::string> parameters;
  for (const ast::Parameter &parameter : function.parameters)
    parameters.push_back(
        (parameter.name + (parameter.defaultValue ? "=" : "")).str());
  SmallVector<Argument> slots = arrange(
      ir, function.name, llvm::to_vector_of<StringRef>(parameters), arguments);
  if (active.contains(&function))
    ir.error() << "'" << function.name << "' calls itself, but functions are "
               << "inlined and cannot be recursive; use a loop";
  if (ir.hasFailed())
    return {};

  for (auto [parameter, slot] : llvm::zip_equal(function.parameters, slots)) {
    if (!slot.value.is(Kind::Missing))
      continue;
    Frame outer = std::exchange(frame, makeFrame(closure.captured));
    slot.value = evaluate(*parameter.defaultValue);
    frame = std::move(outer);
  }
  ir.callSites.push_back(ir.location);
  Object result = run(closure, slots);
  ir.callSites.pop_back();
  return result;
}

Evaluator::Frame Evaluator::makeFrame(Scope variables) {
  ir.size += variables.size();
  return {std::move(variables), getJumps(false, false, false)};
}

/// Checks the arguments against their annotations, and adds them to `scope`.
static void bindParameters(Emitter &ir, const ast::Function &function,
                           ArrayRef<Argument> arguments, Bindings &bindings,
                           Scope &scope) {
  // A call is at fault where it is written, not inside the function.
  llvm::SaveAndRestore sites(ir.callSites);
  if (!ir.callSites.empty())
    ir.callSites.pop_back();

  auto pairs = llvm::zip_equal(function.parameters, arguments);
  for (auto [parameter, argument] : pairs) {
    StringRef name = parameter.name;
    auto namesIt = [&](const ast::Parameter &other) {
      return other.type &&
             llvm::any_of(other.type->extents, [&](const Expr *extent) {
               return extent->text == name;
             });
    };
    llvm::SaveAndRestore here(ir.location, argument.location);
    if (llvm::any_of(function.parameters, namesIt) &&
        ir.expect(argument.value, Wanted::integers().scalar(),
                  "'" + name + "', which is also a dimension"))
      bindings.bindSize(name, argument.value);
  }

  // Literals come last, so that the other arguments decide what `T` is.
  Scope matched;
  for (bool literals : {false, true}) {
    for (auto [parameter, argument] : pairs) {
      if (argument.value.isLiteral != literals || ir.hasFailed())
        continue;
      llvm::SaveAndRestore here(ir.location, argument.location);
      bool isChecked = parameter.type && !(parameter.defaultValue &&
                                           argument.value.is(Kind::None));
      matched[parameter.name].object =
          isChecked ? bindings.match(*parameter.type, argument.value,
                                     "'" + parameter.name + "'")
                    : argument.value;
    }
  }
  bindings.define(scope);
  for (auto &[name, variable] : matched)
    scope[name] = std::move(variable);
}

Object Evaluator::run(const Closure &closure, ArrayRef<Argument> arguments) {
  const ast::Function &function = *closure.function;
  if (analyzed.insert(&function).second)
    for (auto &[statement, found] : analyzeLiveness(function))
      effects[statement] = std::move(found);

  Bindings bindings(ir);
  Frame outer = std::exchange(frame, makeFrame(closure.captured));
  bindParameters(ir, function, arguments, bindings, frame.variables);
  active.insert(&function);
  execute(function.body, {});
  active.erase(&function);
  Frame finished = std::exchange(frame, std::move(outer));
  if (ir.hasFailed())
    return {};

  Object result =
      finished.result.isAbsent() ? Object(Kind::None) : finished.result;
  llvm::SaveAndRestore here(ir.location, module.locate(function.position));
  if (!result.is(Kind::None) && !isTrue(finished.jumps.returns))
    return ir.error() << "expected every path through '" << function.name
                      << "' to end in a 'return'";
  if (!function.returns)
    return result;
  ir.location = module.locate(function.returns->position);
  return bindings.match(*function.returns, result, "the result");
}

} // namespace trigon::frontend
