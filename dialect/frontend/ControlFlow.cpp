//===- ControlFlow.cpp - Objects through branches and loops ---------------===//

#include "trigon/dialect/frontend/ControlFlow.h"

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/ir/BoundOps.h"

using namespace mlir;

namespace trigon::frontend {

using Kind = Object::Kind;
using Values = Emitter::Values;
constexpr auto kNested = Emitter::Nesting::ControlFlow;

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

/// The pattern of an object that only one path has.
static Object generalize(Emitter &ir, Object object, StringRef name) {
  // What it has captured may not outlive the path.
  if (object.is(Kind::Function))
    ir.error() << name << " is a function, which cannot be chosen at run time";
  object.value = object.bound = nullptr;
  for (Value &extent : object.shape)
    if (extent && !ir.isVisible(extent))
      extent = nullptr;
  for (Object &item : object.items)
    item = generalize(ir, item, name);
  return object;
}

static Object joinNumbers(const Object &a, const Object &b) {
  if (a.rank() != b.rank())
    return {};
  Object pattern = a;
  if (canAdopt(a, b.element))
    pattern = b;
  else if (!canAdopt(b, a.element) &&
           (a.element != b.element || a.isLiteral != b.isLiteral))
    return {};

  auto common = [](Value x, Value y) { return x == y ? x : Value(); };
  pattern.value = common(a.value, b.value);
  pattern.bound = common(a.bound, b.bound);
  for (auto [extent, x, y] : llvm::zip_equal(pattern.shape, a.shape, b.shape))
    extent = common(x, y);
  return pattern;
}

/// The least pattern that covers both, each being an object or a pattern.
static Object join(Emitter &ir, const Object &a, const Object &b,
                   StringRef name, bool isLoop) {
  Object pattern;
  if (a == b) {
    pattern = a;
  } else if (a.is(Kind::Missing) || b.is(Kind::Missing)) {
    pattern = generalize(ir, a.is(Kind::Missing) ? b : a, name);
  } else if (a.existsAtRunTime() && a.kind == b.kind) {
    pattern = joinNumbers(a, b);
  } else if (a.is(Kind::Tuple) && b.is(Kind::Tuple) &&
             a.items.size() == b.items.size()) {
    pattern = Object::tuple({});
    for (auto [x, y] : llvm::zip_equal(a.items, b.items))
      pattern.items.push_back(join(ir, x, y, name, isLoop));
  }
  if (pattern)
    return pattern;
  if (a.describe() == b.describe())
    return ir.error() << name << " is " << a.describe()
                      << ", which cannot be chosen at run time";
  return ir.error() << "expected one type for " << name << ", but it is "
                    << a.describe()
                    << (isLoop ? " before the loop and " : " on one path and ")
                    << b.describe()
                    << (isLoop ? " after a turn" : " on another")
                    << (a.isScalar() && b.isArray()
                            ? "; make the first an array with full(shape, x)"
                            : "");
}

/// Reports what `pattern` holds that cannot vary at run time.
static void checkPattern(Emitter &ir, const Object &pattern, StringRef name) {
  if (pattern.isArray() && !pattern.value)
    ir.expectHost("passing the array in " + name +
                  " through a loop or an 'if'");
  if (pattern.isHandle() && !pattern.value)
    ir.expectHost("passing " + name + " through a loop or an 'if'");
  for (const Object &item : pattern.items)
    checkPattern(ir, item, name);
}

static Object join(Emitter &ir, const State &a, const State &b,
                   StateNames names, bool isLoop) {
  Object pattern = Object::tuple({});
  for (auto [x, y, name] : llvm::zip_equal(a, b, names)) {
    pattern.items.push_back(join(ir, x, y, name, isLoop));
    checkPattern(ir, pattern.items.back(), name);
  }
  return pattern;
}

/// Appends what `object` has in the places that `pattern` leaves open.
static void flatten(Emitter &ir, const Object &pattern, Object object,
                    Values &values) {
  bool isMissing = object.is(Kind::Missing);
  for (auto [i, item] : llvm::enumerate(pattern.items))
    flatten(ir, item, isMissing ? object : object.items[i], values);
  if (!pattern.existsAtRunTime() || pattern.value)
    return;
  if (pattern.isHandle()) {
    Type type = pattern.is(Kind::Graph) ? getGraphType(ir, pattern.element)
                                        : getForestType(ir);
    return values.push_back(isMissing ? ir.create<AbsentOp>(type)
                                      : object.value);
  }
  if (pattern.isScalar()) {
    if (object.isLiteral)
      object = adopt(ir, object, pattern.element);
    values.push_back(isMissing ? ir.constant(ir.getType(pattern.element), 0)
                               : object.value);
    return;
  }

  RankedTensorType type = ir.getTensorType(pattern.shape, pattern.element);
  if (isMissing) {
    for (Value extent : pattern.shape)
      object.shape.push_back(extent ? extent : ir.index(0));
    Value zero = ir.constant(type.getElementType(), 0);
    values.push_back(ir.mapInto(ir.empty(object.shape, type),
                                [&](ValueRange) { return zero; }));
  } else if (object.value.getType() != type) {
    values.push_back(
        ir.mapInto(ir.empty(object.shape, type),
                   [&](ValueRange at) { return ir.read(object, at); }));
  } else {
    values.push_back(object.value);
  }
  for (auto [known, extent] : llvm::zip_equal(pattern.shape, object.shape))
    if (!known)
      values.push_back(extent);
}

static Values flatten(Emitter &ir, const Object &pattern, const State &state) {
  Values values;
  flatten(ir, pattern, Object::tuple(state), values);
  return values;
}

/// Fills the open places of `pattern` from the front of `values`.
static void fill(Object &pattern, ValueRange &values) {
  auto take = [&](Value &place) {
    if (!place) {
      place = values.front();
      values = values.drop_front();
    }
  };
  for (Object &item : pattern.items)
    fill(item, values);
  if (!pattern.existsAtRunTime())
    return;
  take(pattern.value);
  llvm::for_each(pattern.shape, take);
}

static State rebuild(Object pattern, ValueRange values) {
  fill(pattern, values);
  return std::move(pattern.items);
}

//===----------------------------------------------------------------------===//
// Branches and loops
//===----------------------------------------------------------------------===//

State emitBranch(Emitter &ir, Value condition, StateNames names,
                 function_ref<State(bool)> arm) {
  if (isTrue(condition) || isFalse(condition)) {
    State state = arm(isTrue(condition));
    return ir.hasFailed() ? State() : state;
  }
  BlockPtr then = ir.makeBlock(), otherwise = ir.makeBlock();
  State ifTrue, ifFalse;
  ir.inside(*then, kNested, [&] { ifTrue = arm(true); });
  ir.inside(*otherwise, kNested, [&] { ifFalse = arm(false); });
  if (ir.hasFailed())
    return {};
  Object pattern = join(ir, ifTrue, ifFalse, names, /*isLoop=*/false);
  if (ir.hasFailed())
    return {};
  Values trueValues, falseValues;
  ir.inside(*then, kNested, [&] { trueValues = flatten(ir, pattern, ifTrue); });
  ir.inside(*otherwise, kNested,
            [&] { falseValues = flatten(ir, pattern, ifFalse); });

  // A scalar that both arms take from outside needs only a select, and places
  // that hold the same values share one result.
  Values chosen;
  llvm::SetVector<std::pair<Value, Value>> yielded;
  for (auto [x, y] : llvm::zip_equal(trueValues, falseValues)) {
    bool isSelect =
        x.getType().isIntOrIndexOrFloat() && ir.isVisible(x) && ir.isVisible(y);
    chosen.push_back(isSelect ? ir.select(condition, x, y) : Value());
    if (!isSelect)
      yielded.insert({x, y});
  }
  if (yielded.empty() && then->empty() && otherwise->empty())
    return rebuild(pattern, chosen);

  Values thenYield(llvm::make_first_range(yielded));
  Values elseYield(llvm::make_second_range(yielded));
  ir.inside(*then, kNested, [&] { ir.create<scf::YieldOp>(thenYield); });
  ir.inside(*otherwise, kNested, [&] { ir.create<scf::YieldOp>(elseYield); });
  auto branch = ir.createAround<scf::IfOp>(
      ValueRange(thenYield), condition, std::move(then), std::move(otherwise));
  for (auto [value, x, y] : llvm::zip_equal(chosen, trueValues, falseValues))
    if (!value)
      value = branch.getResult(llvm::find(yielded, std::pair(x, y)) -
                               yielded.begin());
  return rebuild(pattern, chosen);
}

/// A first guess at what a loop carries: values vary, and extents do not.
static void openValues(Object &pattern) {
  pattern.value = nullptr;
  llvm::for_each(pattern.items, openValues);
}

/// The `scf.while` around `body`, whose first argument counts the turns if the
/// loop does.
static ValueRange createWhile(Emitter &ir, const Loop &loop,
                              const Object &pattern, ValueRange initial,
                              BlockPtr body) {
  size_t counters = loop.turns ? 1 : 0;
  BlockPtr before = ir.makeBlock(initial);
  ValueRange arguments = before->getArguments();
  ir.inside(*before, kNested, [&] {
    Value goOn =
        loop.condition(rebuild(pattern, arguments.drop_front(counters)));
    if (ir.hasFailed())
      return;
    if (loop.turns)
      goOn = ir.both(ir.less(arguments.front(), loop.turns), goOn);
    ir.create<scf::ConditionOp>(goOn, arguments);
  });
  return ir
      .createAround<scf::WhileOp>(initial, initial, std::move(before),
                                  std::move(body))
      .getResults()
      .drop_front(counters);
}

State emitLoop(Emitter &ir, const Loop &loop, StateNames names,
               const State &start) {
  Object pattern = Object::tuple(start);
  openValues(pattern);
  while (true) {
    Values initial = flatten(ir, pattern, start);
    if (loop.turns)
      initial.insert(initial.begin(), ir.index(0));
    BlockPtr body = ir.makeBlock(ValueRange(initial));
    ValueRange carried = body->getArguments().drop_front(loop.turns ? 1 : 0);
    Value turn = loop.turns ? body->getArgument(0) : Value();
    State next;
    ir.inside(*body, kNested,
              [&] { next = loop.body(rebuild(pattern, carried), turn); });
    if (ir.hasFailed())
      return {};
    Object wider = join(ir, pattern.items, next, names, /*isLoop=*/true);
    if (ir.hasFailed())
      return {};
    if (wider != pattern) {
      pattern = std::move(wider);
      continue;
    }

    ir.inside(*body, kNested, [&] {
      Values yielded = flatten(ir, pattern, next);
      if (loop.turns && loop.condition)
        yielded.insert(yielded.begin(), ir.add(turn, 1));
      ir.create<scf::YieldOp>(yielded);
    });
    if (loop.condition)
      return rebuild(pattern,
                     createWhile(ir, loop, pattern, initial, std::move(body)));
    initial.insert(initial.begin() + 1, {loop.turns, ir.index(1)});
    auto counted =
        ir.createAround<scf::ForOp>(carried, initial, std::move(body));
    return rebuild(pattern, counted.getResults());
  }
}

} // namespace trigon::frontend
