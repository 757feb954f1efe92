//===- ReductionBuiltins.cpp - Reductions, running sums and groups --------===//

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/frontend/Indexing.h"

using namespace mlir;

namespace trigon::frontend {

/// Sums of bools and of integers are `i64`.
static Object widenForSum(Emitter &ir, const Object &x) {
  return isFloat(x.element) ? x : convert(ir, x, Element::I64);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

namespace {
/// What `f(x, axis, keepdims)` reduces, and the shape that is left.
struct Reduction {
  std::optional<int64_t> axis;
  Shape reduced, kept;
  bool keepsDims = false;
};
} // namespace

static std::optional<Reduction> planReduction(const Call &call, Wanted wanted) {
  if (!call.expect(0, wanted.array()))
    return std::nullopt;
  const Object &x = call[0];
  Reduction plan{.reduced = x.shape};
  if (call.has(2)) {
    if (!call.expect(2, Wanted::bools().scalar()))
      return std::nullopt;
    plan.keepsDims = isTrue(call[2].value);
    if (!plan.keepsDims && !isFalse(call[2].value))
      call.ir.error(call.arguments[2].location)
          << "expected True or False for " << call.describe(2);
  }
  if (!call.has(1))
    return plan;
  std::optional<size_t> axis = call.getAxis(1, x.rank());
  if (!axis)
    return std::nullopt;
  plan.axis = *axis;
  plan.reduced = {x.shape[*axis]};
  plan.kept = x.shape;
  plan.kept.erase(plan.kept.begin() + *axis);
  return plan;
}

static Object reduce(Emitter &ir, const Reduction &plan, Combiner combiner,
                     const Object &x, Element result) {
  Value init = ir.empty(plan.kept, result);
  IntegerAttr axis;
  if (plan.axis && !plan.kept.empty())
    axis = IntegerAttr::get(ir.getType(Element::I64), *plan.axis);
  Value reduced =
      ir.create<ReduceOp>(init.getType(), combiner, x.value, init, axis)
          .getResult(0);
  if (plan.kept.empty())
    reduced = ir.create<tensor::ExtractOp>(reduced, ValueRange());
  if (!plan.keepsDims)
    return {reduced, result, plan.kept};

  Shape shape(x.rank(), ir.index(1));
  if (plan.axis) {
    shape = x.shape;
    shape[*plan.axis] = ir.index(1);
  }
  return ir.map(shape, result, [&](ValueRange at) {
    Shape source(at);
    source.erase(source.begin() + plan.axis.value_or(0));
    return ir.read({reduced, result, plan.kept}, source);
  });
}

static Object emitSum(const Call &call) {
  std::optional<Reduction> plan = planReduction(call, Wanted::numbers());
  if (!plan)
    return {};
  Object x = widenForSum(call.ir, call[0]);
  return reduce(call.ir, *plan, Combiner::Sum, x, x.element);
}

static Object emitMean(const Call &call) {
  Emitter &ir = call.ir;
  std::optional<Reduction> plan = planReduction(call, Wanted::floats());
  if (!plan)
    return {};
  // A metric sums in the rows' own type.
  Element element = call[0].element;
  Element wide = ir.inMetric() ? element : Element::F64;
  Object total = reduce(ir, *plan, Combiner::Sum, call[0], wide);
  Value count = convert(ir, ir.fromIndex(countElements(ir, plan->reduced)),
                        Element::I64, wide);
  return elementwise(ir, total, element, [&](ValueRange x) {
    return convert(ir, ir.pure<arith::DivFOp>(x[0], count), wide, element);
  });
}

template <Combiner combiner>
static Object emitExtreme(const Call &call) {
  Emitter &ir = call.ir;
  StringRef pairwise = combiner == Combiner::Min ? "minimum" : "maximum";
  // Python's own min(a, b) and max(a, b).
  if (call[0].isScalar() && call[1].isScalar() && !call.has(2))
    return applyBinary(ir, pairwise, call[0], call[1]);
  if (call[1].is(Object::Kind::Number) &&
      !Wanted::integers().scalar().accepts(call[1]))
    return ir.error(call.arguments[1].location)
           << "expected an axis, but got " << call[1].describe()
           << "; to compare elements, use " << pairwise;
  std::optional<Reduction> plan = planReduction(call, Wanted::numbers());
  if (!plan)
    return {};
  ir.check(ir.less(0, countElements(ir, plan->reduced)),
           "cannot take the " + call.name + " of no elements");
  Element element = call[0].element;
  Object x =
      element == Element::U8 ? convert(ir, call[0], Element::I32) : call[0];
  return convert(ir, reduce(ir, *plan, combiner, x, x.element), element);
}

template <Combiner combiner>
static Object emitQuantifier(const Call &call) {
  std::optional<Reduction> plan = planReduction(call, Wanted::bools());
  if (!plan)
    return {};
  return reduce(call.ir, *plan, combiner, call[0], Element::Bool);
}

static Object emitCumsum(const Call &call) {
  Emitter &ir = call.ir;
  if (!call.expect(0, Wanted::numbers().array()))
    return {};
  std::optional<size_t> axis = call.getAxis(1, call[0].rank());
  if (!axis)
    return {};
  size_t last = call[0].rank() - 1;
  Object x = moveAxis(ir, widenForSum(ir, call[0]), *axis, last);
  Value init = ir.empty(x.shape, x.element);
  Value sums = ir.create<ScanOp>(init.getType(), x.value, init).getResult(0);
  return moveAxis(ir, {sums, x.element, x.shape}, last, *axis);
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

/// The labels of `f(x, labels, ...)`, as checked `i64`s.
static Object getLabels(const Call &call, Value groups) {
  Emitter &ir = call.ir;
  if (!ir.expectHost(call.name) || !call.expect(1, Wanted::integers().rank(1)))
    return {};
  Object labels = convert(ir, call[1], Element::I64);
  Value rows = call[0].shape.front(), count = labels.shape.front();
  ir.checkShape(ir.equal(rows, count), "there are {} rows, but {} labels",
                {rows, count});
  if (labels.bound != groups)
    ir.forEach(labels, [&](Value label) {
      ir.check(
          ir.either(ir.inRange(ir.toIndex(label), groups), ir.equal(label, -1)),
          "label {} is out of range for {} groups", {label, groups});
    });
  return labels;
}

static Object sumGroups(Emitter &ir, const Object &x, const Object &labels,
                        Value groups, Element result) {
  Shape shape = x.shape;
  shape.front() = groups;
  Value init = ir.empty(shape, result);
  return {ir.create<GroupSumOp>(init.getType(), x.value, labels.value, init)
              .getResult(0),
          result, shape};
}

static Object emitGroupSum(const Call &call) {
  Emitter &ir = call.ir;
  if (!call.expect(0, Wanted::numbers().rank(1, 2)))
    return {};
  Value count = call.getInteger(2);
  if (!count)
    return {};
  Value groups = checkSize(ir, count);
  Object labels = getLabels(call, groups);
  if (!labels)
    return {};
  Object x = widenForSum(ir, call[0]);
  return sumGroups(ir, x, labels, groups, x.element);
}

static Object emitGroupMean(const Call &call) {
  Emitter &ir = call.ir;
  const Object &x = call[0];
  if (!call.expect(0, Wanted::floats().rank(1, 2)) ||
      !call.expect(2, Wanted::floats().rank(x.rank())))
    return {};
  Object fallback = call.getAs(2, x.element);
  if (!fallback)
    return {};
  if (x.rank() == 2)
    ir.checkShape(ir.equal(x.shape[1], fallback.shape[1]),
                  "the rows have {} columns, but the fallback has {}",
                  {x.shape[1], fallback.shape[1]});
  Value groups = fallback.shape.front();
  Object labels = getLabels(call, groups);
  if (!labels)
    return {};

  Object sums = sumGroups(ir, x, labels, groups, Element::F64);
  Value init = ir.empty(groups, Element::I64);
  Object counts(
      ir.create<HistogramOp>(init.getType(), labels.value, init).getResult(0),
      Element::I64, groups);
  return ir.map(fallback.shape, x.element, [&](ValueRange at) {
    Value count = ir.read(counts, at.front());
    Value sum = ir.read(sums, at);
    Value mean = ir.pure<arith::DivFOp>(
        sum, convert(ir, count, Element::I64, Element::F64));
    mean = convert(ir, mean, Element::F64, x.element);
    Value isEmpty = ir.equal(count, 0);
    return ir.select(isEmpty, ir.read(fallback, at), mean);
  });
}

ArrayRef<Builtin> getReductionBuiltins() {
  constexpr StringRef kReduces = "x, axis=, keepdims=";
  static constexpr Builtin kBuiltins[] = {
      {"sum", kReduces, emitSum},
      {"mean", kReduces, emitMean},
      {"min", kReduces, emitExtreme<Combiner::Min>},
      {"max", kReduces, emitExtreme<Combiner::Max>},
      {"all", kReduces, emitQuantifier<Combiner::Min>},
      {"any", kReduces, emitQuantifier<Combiner::Max>},
      {"cumsum", "x, axis=", emitCumsum},
      {"group_sum", "x, labels, groups", emitGroupSum},
      {"group_mean", "x, labels, fallback", emitGroupMean}};
  return kBuiltins;
}

} // namespace trigon::frontend
