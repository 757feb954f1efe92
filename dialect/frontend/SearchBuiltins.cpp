//===- SearchBuiltins.cpp - Distances, selections and sorts ---------------===//

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/frontend/Closure.h"
#include "trigon/dialect/frontend/Indexing.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace trigon::frontend {

//===----------------------------------------------------------------------===//
// Distances
//===----------------------------------------------------------------------===//

/// The region of a custom metric: its function, inlined on two rows.
static BlockPtr emitFormula(const Call &call, Value width, Element element) {
  Emitter &ir = call.ir;
  Type row = ir.getTensorType(width, element);
  Location at = call.arguments[2].location;
  BlockPtr formula = ir.makeBlock({row, row});
  ir.inside(*formula, Emitter::Nesting::Metric, [&] {
    Object score =
        call.invoke(call[2], {{{formula->getArgument(0), element, width}, at},
                              {{formula->getArgument(1), element, width}, at}});
    if (score.isScalar())
      ir.create<YieldOp>(convert(ir, score, element).value);
    else
      ir.error(at) << "expected a metric to return one number, but it returns "
                   << score.describe();
  });
  return formula;
}

static Object scoreRows(const Call &call, Metric metric) {
  Emitter &ir = call.ir;
  Wanted rows =
      metric == Metric::BitHamming ? Wanted::integers() : Wanted::numbers();
  if (!ir.expectHost(call.name) || !call.expect(0, rows.rank(2)) ||
      !call.expect(1, rows.rank(2)))
    return {};
  Object a = call[0], b = call[1];
  if (!unify(ir, a, b, "the rows of " + call.name))
    return {};
  if (a.element == Element::Bool) {
    a = convert(ir, a, Element::U8);
    b = convert(ir, b, Element::U8);
  }
  Value width = a.shape[1];
  ir.checkShape(ir.equal(width, b.shape[1]),
                "cannot compare rows of {} elements with rows of {}",
                {width, b.shape[1]});
  if (metric == Metric::Haversine)
    ir.checkShape(ir.equal(width, 2),
                  "haversine takes rows of 2 coordinates, but these have {}",
                  width);

  Element element = a.element == Element::F64 ? Element::F64 : Element::F32;
  BlockPtr formula;
  if (metric == Metric::Custom)
    formula = emitFormula(call, width, element);
  Shape shape = {a.shape[0], b.shape[0]};
  Value init = ir.empty(shape, element);
  auto distance = ir.create<DistanceOp>(
      init.getType(), metric, a.value, b.value, init, isUnsigned(a.element),
      /*triangle=*/formula && call[2].closure->function->isMetric);
  if (formula)
    distance.getFormula().push_back(formula.release());
  return {distance.getResult(0), element, shape};
}

static Object emitDistance(const Call &call) {
  if (call[2].is(Object::Kind::Metric) || call[2].is(Object::Kind::Function))
    return scoreRows(call, call[2].metric);
  return call.ir.error(call.arguments[2].location)
         << "expected a metric, such as l2, or a function of two rows, but got "
         << call[2].describe();
}

static Object emitDot(const Call &call) { return scoreRows(call, Metric::Dot); }

//===----------------------------------------------------------------------===//
// Selections
//===----------------------------------------------------------------------===//

/// The dialect ranks integers as signed.
static Object toSigned(Emitter &ir, const Object &x) {
  return isUnsigned(x.element) ? convert(ir, x, Element::I32) : x;
}

/// Undoes `toSigned`. Saturation turns padding into the type's own extreme.
static Object fromSigned(Emitter &ir, const Object &x, Element element) {
  if (!isUnsigned(element))
    return x;
  return convert(ir, convert(ir, x, Element::U8), element);
}

/// The `where=` argument in the shape of the first; Missing if there is none.
static Object getMask(const Call &call, size_t argument) {
  if (!call.has(argument))
    return Object(Object::Kind::Missing);
  if (!call.expect(argument, Wanted::bools()))
    return {};
  return broadcastTo(call.ir, call[argument], call[0].shape,
                     call.describe(argument));
}

/// Checks that none of the `rows` stretches between `offsets` is negative.
static void checkRising(Emitter &ir, const Object &offsets, Value rows) {
  ir.forAll(rows, [&](ValueRange at) {
    Value start = ir.read(offsets, at);
    Value end = ir.read(offsets, ir.add(at[0], 1));
    ir.check(ir.atMost(start, end), "offsets cannot fall, but {} follows {}",
             {end, start});
  });
}

/// The `segments=` argument, checked against the first; Missing if there is
/// none.
static Object getSegments(const Call &call, size_t argument) {
  if (!call.has(argument))
    return Object(Object::Kind::Missing);
  if (!call.expect(0, Wanted::numbers().rank(1)) ||
      !call.expect(argument, Wanted::integers().rank(1)))
    return {};
  Emitter &ir = call.ir;
  llvm::SaveAndRestore here(ir.location, call.arguments[argument].location);
  Object offsets = convert(ir, call[argument], Element::I64);
  Value length = call[0].shape[0];
  ir.check(ir.less(0, offsets.shape[0]), "there has to be a first offset");
  ir.forEach(offsets, [&](Value offset) {
    ir.check(ir.inRange(ir.toIndex(offset), ir.add(length, 1)),
             "offset {} is out of range for {} elements", {offset, length});
  });
  checkRising(ir, offsets, shorten(ir, offsets.shape[0], 1));
  return offsets;
}

/// The values, as `toSigned` has them, and the indices.
static std::pair<Object, Object> select(Emitter &ir, Direction direction,
                                        const Object &x, const Object &mask,
                                        Value k, const Object &segments = {}) {
  Object keys = toSigned(ir, x);
  Shape shape = x.shape;
  if (segments.value)
    shape.insert(shape.begin(), shorten(ir, segments.shape[0], 1));
  shape.back() = k;
  Emitter::Values outs = {ir.empty(shape, keys.element),
                          ir.empty(shape, Element::I64)};
  auto top = ir.create<TopKOp>(ValueRange(outs).getTypes(), direction,
                               keys.value, mask.value, outs, segments.value);
  bool mayPad = mask.value || segments.value;
  return {{top.getResult(0), keys.element, shape},
          {top.getResult(1), Element::I64, shape,
           mayPad ? Value() : x.shape.back()}};
}

template <Direction direction>
static Object emitTopK(const Call &call) {
  Emitter &ir = call.ir;
  if (!ir.expectHost(call.name) || !call.expect(0, Wanted::numbers().array()))
    return {};
  Value k = call.getInteger(1);
  Object mask = getMask(call, 2);
  Object segments = getSegments(call, 3);
  if (ir.hasFailed())
    return {};
  Value columns = call[0].shape.back();
  Value isValid = ir.atMost(0, k);
  if (!mask.value && !segments.value)
    isValid = ir.both(isValid, ir.atMost(ir.toIndex(k), columns));
  if (segments.value)
    ir.check(isValid, "k cannot be negative, but is {}", k);
  else
    ir.check(isValid, "k is {}, but a row has {} elements", {k, columns});
  auto [values, indices] =
      select(ir, direction, call[0], mask, ir.toExtent(k), segments);
  return Object::tuple({fromSigned(ir, values, call[0].element), indices});
}

template <Direction direction>
static Object emitBestIndex(const Call &call) {
  Emitter &ir = call.ir;
  if (!ir.expectHost(call.name) || !call.expect(0, Wanted::numbers().array()))
    return {};
  std::optional<size_t> axis = call.getAxis(1, call[0].rank());
  Object mask = getMask(call, 2);
  if (!axis || !mask)
    return {};
  size_t last = call[0].rank() - 1;
  Object x = moveAxis(ir, call[0], *axis, last);
  if (mask.value)
    mask = moveAxis(ir, mask, *axis, last);
  else
    ir.check(ir.less(0, x.shape.back()),
             "cannot take the " + call.name + " of no elements");
  Object indices = select(ir, direction, x, mask, ir.index(1)).second;
  Object result =
      ir.map(ArrayRef(x.shape).drop_back(), Element::I64, [&](ValueRange at) {
        Shape source(at);
        source.push_back(ir.index(0));
        return ir.read(indices, source);
      });
  result.bound = indices.bound;
  return result;
}

static Object emitWithin(const Call &call) {
  Emitter &ir = call.ir;
  const Object &x = call[0];
  if (!ir.expectHost(call.name) || !call.expect(0, Wanted::numbers().rank(2)))
    return {};
  Object radius = call.getAs(1, x.element);
  Object mask = getMask(call, 2);
  if (ir.hasFailed())
    return {};
  // A radius that varies is one more mask.
  if (radius.isArray()) {
    radius = broadcastTo(ir, radius, x.shape, call.describe(1));
    Object isNear = applyComparison(ir, "<=", x, radius);
    mask = mask.value ? applyBinary(ir, "&", isNear, mask) : isNear;
  }
  Object keys = toSigned(ir, x);
  Value bounds = ir.add(x.shape[0], 1);
  auto found = ir.create<WithinOp>(
      ir.getTensorType(bounds, Element::I64),
      ir.getTensorType(Value(), Element::I64),
      ir.getTensorType(Value(), keys.element), keys.value,
      radius.isScalar() ? toSigned(ir, radius).value : Value(), mask.value);
  Value total = ir.measure(found.getIndices(), 0);
  return Object::tuple(
      {{found.getOffsets(), Element::I64, bounds},
       {found.getIndices(), Element::I64, total, x.shape[1]},
       fromSigned(ir, {found.getValues(), keys.element, total}, x.element)});
}

/// How many entries `offsets` spans, after a check that they never fall.
static Value countEntries(Emitter &ir, const Object &offsets, Value rows) {
  checkRising(ir, offsets, rows);
  Value first = ir.read(offsets, ir.index(0));
  return ir.toExtent(ir.sub(ir.read(offsets, rows), first));
}

static Object emitSegmentIds(const Call &call) {
  Emitter &ir = call.ir;
  if (!ir.expectHost(call.name) || !call.expect(0, Wanted::integers().rank(1)))
    return {};
  Object offsets = convert(ir, call[0], Element::I64);
  auto within = offsets.value.getDefiningOp<WithinOp>();
  bool isTrusted = within && offsets.value == within.getOffsets();
  if (!isTrusted)
    ir.check(ir.less(0, offsets.shape[0]), "there has to be a first offset");
  Value rows = shorten(ir, offsets.shape[0], 1);
  Value total = isTrusted ? ir.measure(within.getIndices(), 0)
                          : countEntries(ir, offsets, rows);

  // An entry's row is the number of rows that have ended before it.
  Object ends = ir.map(rows, Element::I64, [&](ValueRange at) {
    Value end = ir.read(offsets, ir.add(at[0], 1));
    return ir.pure<arith::SubIOp>(end, ir.read(offsets, ir.index(0)));
  });
  Value init = ir.empty(total, Element::I64);
  Value ending =
      ir.create<HistogramOp>(init.getType(), ends.value, init).getResult(0);
  Object result(
      ir.create<ScanOp>(init.getType(), ending, ir.empty(total, Element::I64))
          .getResult(0),
      Element::I64, total);
  result.bound = rows;
  return result;
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

/// Turns `u8` into the `i8` of the same rank, and back.
static Object flipTopBit(Emitter &ir, const Object &x, Element result) {
  return elementwise(ir, x, result, [&](ValueRange byte) {
    return ir.binary<arith::XOrIOp>(byte[0], INT8_MIN);
  });
}

/// The region of a sort of `keys`: `less=`, inlined on two elements.
static BlockPtr emitComparator(const Call &call, const Object &keys) {
  Emitter &ir = call.ir;
  Type type = ir.getType(keys.element);
  Location at = call.arguments[1].location;
  BlockPtr less = ir.makeBlock({type, type});
  ir.inside(*less, Emitter::Nesting::Metric, [&] {
    SmallVector<Argument> pair;
    for (Value key : less->getArguments())
      pair.push_back(
          {convert(ir, {key, keys.element, {}, keys.bound}, call[0].element),
           at});
    Object precedes = call.invoke(call[1], pair);
    if (Wanted::bools().scalar().accepts(precedes))
      ir.create<YieldOp>(precedes.value);
    else
      ir.error(at) << "expected a comparator to return one bool, but it "
                   << "returns " << precedes.describe();
  });
  return less;
}

template <SortOutput output>
static Object emitSort(const Call &call) {
  Emitter &ir = call.ir;
  const Object &x = call[0];
  if (!ir.expectHost(call.name) || !call.expect(0, Wanted::numbers().array()))
    return {};
  if (call.has(1) && !call[1].is(Object::Kind::Function))
    return ir.error(call.arguments[1].location)
           << "expected a function of two elements for " << call.describe(1)
           << ", but got " << call[1].describe();

  // The dialect ranks integers as signed.
  bool flips = x.element == Element::U8 && !call.has(1);
  Object keys = flips                        ? flipTopBit(ir, x, Element::I8)
                : x.element == Element::Bool ? convert(ir, x, Element::I8)
                                             : x;
  BlockPtr less = call.has(1) ? emitComparator(call, keys) : nullptr;
  Element element = output == SortOutput::Values ? keys.element : Element::I64;
  Value init = ir.empty(x.shape, element);
  auto sort = ir.create<SortOp>(init.getType(), output, keys.value, init,
                                SortMethodAttr(), /*digit_bits=*/Value());
  if (less)
    sort.getLess().push_back(less.release());

  if (output == SortOutput::Indices)
    return {sort.getResult(0), element, x.shape, x.shape.back()};
  Object sorted(sort.getResult(0), element, x.shape, keys.bound);
  return flips ? flipTopBit(ir, sorted, x.element)
               : convert(ir, sorted, x.element);
}

ArrayRef<Builtin> getSearchBuiltins() {
  static constexpr Builtin kBuiltins[] = {
      {"distance", "a, b, metric", emitDistance},
      {"dot", "a, b", emitDot},
      {"smallest", "x, k, where=, segments=", emitTopK<Direction::Smallest>},
      {"largest", "x, k, where=, segments=", emitTopK<Direction::Largest>},
      {"argmin", "x, axis=, where=", emitBestIndex<Direction::Smallest>},
      {"argmax", "x, axis=, where=", emitBestIndex<Direction::Largest>},
      {"within", "x, radius, where=", emitWithin},
      {"segment_ids", "offsets", emitSegmentIds},
      {"sort", "x, less=", emitSort<SortOutput::Values>},
      {"argsort", "x, less=", emitSort<SortOutput::Indices>}};
  return kBuiltins;
}

} // namespace trigon::frontend
