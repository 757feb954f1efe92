//===- Expressions.cpp - Evaluates expressions ----------------------------===//

#include "trigon/dialect/frontend/Evaluator.h"
#include "trigon/dialect/frontend/Indexing.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace trigon::frontend {

using ast::Expr;

Evaluator::Visit::Visit(Evaluator &evaluator, ast::Position position)
    : evaluator(evaluator), outer(evaluator.ir.location) {
  Emitter &ir = evaluator.ir;
  ir.location = evaluator.module.locate(position);
  if (++evaluator.depth > kMaxInlinedNesting)
    ir.error() << "with its calls inlined, this is nested more than "
               << kMaxInlinedNesting << " deep";
  if (++ir.size > kMaxInlinedSize)
    ir.error() << "with its calls inlined, this function has more than "
               << kMaxInlinedSize << " operations";
}

Evaluator::Visit::~Visit() {
  --evaluator.depth;
  evaluator.ir.location = outer;
}

Object Evaluator::evaluate(const Expr &expr) {
  Visit visit(*this, expr.position);
  if (ir.hasFailed())
    return {};
  ArrayRef<const Expr *> operands = expr.operands;
  switch (expr.kind) {
  case Expr::Kind::Name:
    return evaluateName(expr.text);
  case Expr::Kind::Integer:
    return Object::literal(ir.i64(expr.integer));
  case Expr::Kind::Float:
    return Object::literal(ir.real(ir.getType(Element::F64), expr.real));
  case Expr::Kind::Bool:
    return {ir.boolean(expr.integer != 0), Element::Bool};
  case Expr::Kind::None:
    return Object(Object::Kind::None);
  case Expr::Kind::Tuple:
  case Expr::Kind::Slice:
    return evaluateTuple(expr);
  case Expr::Kind::Unary:
    return evaluateUnary(expr);
  case Expr::Kind::Binary: {
    Object left = evaluate(*operands[0]);
    return applyBinary(ir, expr.text, std::move(left), evaluate(*operands[1]));
  }
  case Expr::Kind::Logical:
    return evaluateLogical(expr);
  case Expr::Kind::Comparison:
    return evaluateChain(evaluate(*operands[0]), operands.drop_front());
  case Expr::Kind::Conditional:
    return choose(evaluateCondition(*operands[0]), [&](bool isTaken) {
      return evaluate(*operands[isTaken ? 1 : 2]);
    });
  case Expr::Kind::Attribute:
    return evaluateAttribute(expr);
  case Expr::Kind::Call:
    return evaluateCall(expr);
  case Expr::Kind::Subscript:
    return evaluateSubscript(expr);
  case Expr::Kind::Lambda: {
    Object function(Object::Kind::Function);
    ir.size += frame.variables.size();
    function.closure =
        &closures.emplace_back(Closure{expr.function, frame.variables});
    return function;
  }
  default:
    return ir.error() << "expected a value, but found '" << expr.text << "'";
  }
}

Value Evaluator::toCondition(const Object &object) {
  if (Wanted::bools().scalar().accepts(object))
    return object.value;
  StringRef advice;
  if (object.isArray())
    advice = "; reduce it with all() or any(), or use where(), '&', '|' or '~'";
  else if (object.isScalar())
    advice = "; compare it, as in x != 0";
  ir.error() << "expected one bool as a condition, but got "
             << object.describe() << advice;
  return {};
}

Value Evaluator::evaluateCondition(const Expr &expr) {
  Visit visit(*this, expr.position);
  return toCondition(evaluate(expr));
}

/// What to write in place of a name that Python or NumPy has.
static StringRef getAdvice(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"np", "numpy", "math"}, "built-ins need no module's name")
      .Case("range", "outside 'for ... in', use arange")
      .Cases({"zeros", "ones", "zeros_like", "ones_like"},
             "use full(shape, value)")
      .Cases({"float", "float32", "float64"}, "use f32 or f64")
      .Case("clip", "use minimum and maximum")
      .Case("floor", "use x // 1")
      .Case("isnan", "use x != x")
      .Cases({"pow", "power", "square"}, "use '**'")
      .Case("bincount", "use group_sum")
      .Default("");
}

Object Evaluator::evaluateName(StringRef name) {
  auto local = frame.variables.find(name);
  bool isLocal = local != frame.variables.end();
  if (isLocal && !local->second.object.is(Object::Kind::Missing)) {
    if (Value isSet = local->second.isSet)
      ir.checkAtRunTime(isSet, "'" + name + "' has not been given a value");
    return local->second.object;
  }
  if (const Expr *global = module.globals.lookup(name))
    return evaluateGlobal(name, *global);
  if (Object builtin = lookUpBuiltin(ir, name); !builtin.isAbsent())
    return builtin;
  if (isLocal)
    return ir.error() << "'" << name
                      << "' has no value yet; give it one before this";
  if (StringRef advice = getAdvice(name); !advice.empty())
    return ir.error() << "'" << name << "' is not defined; " << advice;

  auto known =
      llvm::to_vector_of<StringRef>(llvm::make_first_range(frame.variables));
  llvm::append_range(known, module.globals.keys());
  llvm::append_range(known, getBuiltinNames());
  return ir.error() << "'" << name << "' is not defined"
                    << suggest(name, known);
}

/// A constant is evaluated at each use, since it may be an array.
Object Evaluator::evaluateGlobal(StringRef name, const Expr &value) {
  if (auto known = globalFunctions.find(&value); known != globalFunctions.end())
    return known->second;
  if (!active.insert(&value).second)
    return ir.error() << "'" << name << "' is defined in terms of itself";
  Frame outer = std::exchange(frame, makeFrame({}));
  Object object = evaluate(value);
  frame = std::move(outer);
  active.erase(&value);
  if (value.kind == Expr::Kind::Lambda)
    globalFunctions[&value] = object;
  return object;
}

static size_t countItems(const Object &object) {
  size_t count = object.items.size();
  for (const Object &item : object.items)
    count += countItems(item);
  return count;
}

Object Evaluator::evaluateTuple(const Expr &expr) {
  Object tuple = Object::tuple({});
  size_t count = 0;
  for (const Expr *item : expr.operands) {
    count += 1 + countItems(tuple.items.emplace_back(evaluate(*item)));
    if (count > kMaxTupleSize)
      return ir.error() << "a tuple holds at most " << kMaxTupleSize
                        << " values";
  }
  return ir.hasFailed() ? Object() : tuple;
}

Object Evaluator::evaluateUnary(const Expr &expr) {
  if (expr.text != "not")
    return applyUnary(ir, expr.text, evaluate(*expr.operands[0]));
  Value condition = evaluateCondition(*expr.operands[0]);
  return condition ? Object(ir.invert(condition), Element::Bool) : Object();
}

Object Evaluator::choose(Value condition, function_ref<Object(bool)> arm) {
  if (!condition)
    return {};
  State state = emitBranch(ir, condition, std::string("this expression"),
                           [&](bool isTaken) { return State{arm(isTaken)}; });
  return state.empty() ? Object() : state.front();
}

Object Evaluator::evaluateLogical(const Expr &expr) {
  bool decider = expr.text == "or";
  return choose(evaluateCondition(*expr.operands[0]), [&](bool left) {
    return Object(left == decider ? ir.boolean(decider)
                                  : evaluateCondition(*expr.operands[1]),
                  Element::Bool);
  });
}

/// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
Object Evaluator::evaluateChain(const Object &left,
                                ArrayRef<const Expr *> links) {
  const Expr &link = *links.front();
  Visit visit(*this, link.position);
  Object right = evaluate(*link.operands[0]);
  Object holds = applyComparison(ir, link.text, left, right);
  if (links.size() == 1)
    return holds;
  return choose(toCondition(holds), [&](bool isTaken) {
    return isTaken ? evaluateChain(right, links.drop_front())
                   : Object(ir.boolean(false), Element::Bool);
  });
}

Object Evaluator::evaluateAttribute(const Expr &expr) {
  Object base = settle(ir, evaluate(*expr.operands[0]));
  if (base.is(Object::Kind::Forest))
    return getForestAttribute(ir, base, expr.text);
  if (base.is(Object::Kind::Graph))
    return getGraphAttribute(ir, base, expr.text);
  if (!ir.expect(base, Wanted::numbers(), "'." + expr.text + "'"))
    return {};
  auto toInteger = [&](Value extent) {
    return Object(ir.fromIndex(extent), Element::I64);
  };
  if (expr.text == "T")
    return transpose(ir, base);
  if (expr.text == "dtype")
    return Object::type(base.element);
  if (expr.text == "size")
    return toInteger(countElements(ir, base.shape));
  if (expr.text == "ndim")
    return {ir.i64(static_cast<int64_t>(base.rank())), Element::I64};
  if (expr.text != "shape")
    return ir.error() << "expected T, shape, size, ndim or dtype, but found '"
                      << expr.text << "'";
  Object shape = Object::tuple({});
  llvm::transform(base.shape, std::back_inserter(shape.items), toInteger);
  return shape;
}

Object Evaluator::evaluateSubscript(const Expr &expr) {
  Object base = evaluate(*expr.operands[0]);
  std::vector<Subscript> subscripts;
  for (const Expr *item : llvm::drop_begin(expr.operands)) {
    Subscript &subscript = subscripts.emplace_back(
        Subscript{Subscript::Kind::Ellipsis, module.locate(item->position)});
    if (item->kind == Expr::Kind::Ellipsis)
      continue;
    subscript.value = evaluate(*item);
    subscript.isFromEnd =
        item->kind == Expr::Kind::Integer && item->integer < 0;
    if (item->kind == Expr::Kind::Slice)
      subscript.kind = Subscript::Kind::Slice;
    else if (subscript.value.is(Object::Kind::None))
      subscript.kind = Subscript::Kind::NewAxis;
    else
      subscript.kind = Subscript::Kind::Index;
  }
  return ir.hasFailed() ? Object() : applySubscripts(ir, base, subscripts);
}

} // namespace trigon::frontend
