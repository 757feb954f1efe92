//===- Indexing.cpp - Subscripts, slices and changes of shape -------------===//

#include "trigon/dialect/frontend/Indexing.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace trigon::frontend {

//===----------------------------------------------------------------------===//
// Changes of shape
//===----------------------------------------------------------------------===//

Object transpose(Emitter &ir, const Object &number) {
  if (number.rank() < 2)
    return number;
  Object result = ir.map(
      Shape(llvm::reverse(number.shape)), number.element,
      [&](ValueRange at) { return ir.read(number, Shape(llvm::reverse(at))); });
  result.bound = number.bound;
  return result;
}

Value checkSize(Emitter &ir, Value size) {
  Value extent = ir.toExtent(size);
  if (extent != ir.toIndex(size))
    ir.check(ir.atMost(0, size), "a size cannot be negative, but is {}", size);
  return extent;
}

Object moveAxis(Emitter &ir, const Object &array, size_t from, size_t to) {
  if (from == to)
    return array;
  auto move = [](Shape values, size_t from, size_t to) {
    Value moved = values[from];
    values.erase(values.begin() + from);
    values.insert(values.begin() + to, moved);
    return values;
  };
  return ir.map(move(array.shape, from, to), array.element, [&](ValueRange at) {
    return ir.read(array, move(Shape(at), to, from));
  });
}

/// The subscript along `axis` of the element at a row-major position.
static Value unflatten(Emitter &ir, Value position, ArrayRef<Value> shape,
                       size_t axis) {
  Value row =
      ir.quotient(position, countElements(ir, shape.drop_front(axis + 1)));
  return axis == 0 ? row : ir.remainder(row, shape[axis]);
}

Object reshape(Emitter &ir, const Object &number, ArrayRef<Value> shape,
               Value isValid) {
  if (llvm::equal(number.shape, shape))
    return number;
  // Leading axes that stay as they are need no division.
  size_t kept = llvm::mismatch(shape, number.shape).first - shape.begin();
  ArrayRef<Value> rest = ArrayRef(number.shape).drop_front(kept);
  return ir.map(shape, number.element, [&](ValueRange at) {
    Value position = ir.index(0);
    for (size_t axis = kept; axis < shape.size(); ++axis)
      position = ir.add(ir.mul(position, shape[axis]), at[axis]);
    Shape source(at.take_front(kept));
    for (size_t axis = 0; axis < rest.size(); ++axis)
      source.push_back(unflatten(ir, position, rest, axis));
    return ir.guarded(
        isValid, [&] { return ir.read(number, source); },
        ir.constant(ir.getType(number.element), 0));
  });
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

Value countSteps(Emitter &ir, Value start, Value stop, Value step) {
  if (isZeroInteger(start) && isOneInteger(step))
    return ir.toExtent(stop);
  Value falls = ir.less(step, 0);
  Value low = ir.select(falls, stop, start);
  Value high = ir.select(falls, start, stop);
  // The span and the stride are unsigned, so that neither can overflow.
  Value further = ir.quotient(ir.sub(ir.sub(high, low), 1),
                              ir.select(falls, ir.sub(0, step), step));
  Value count = ir.add(ir.binary<arith::MinUIOp>(further, INT64_MAX - 1), 1);
  return ir.toIndex(ir.select(ir.less(low, high), count, 0));
}

namespace {
/// Element i of a slice is element start + i * step of the axis.
struct Stride {
  Value start, step, count;
};
} // namespace

Value shorten(Emitter &ir, Value extent, int64_t amount) {
  auto sum = extent.getDefiningOp<arith::AddIOp>();
  if (sum && isConstantIntValue(sum.getRhs(), amount))
    return sum.getLhs();
  return amount == 0 ? extent : ir.max(ir.sub(extent, amount), 0);
}

/// `x[a:]` and `x[:b]` for constants, in a form that gives `x[1:]` and `x[:-1]`
/// the same extent.
static std::optional<Stride> trimOneEnd(Emitter &ir, const Object &start,
                                        const Object &stop, Value extent) {
  bool keepsFront = start.isAbsent() || start.getConstantInteger() == 0;
  Value zero = ir.index(0), one = ir.index(1);
  if (keepsFront && stop.isAbsent())
    return Stride{zero, one, extent};
  std::optional<int64_t> cut = (keepsFront ? stop : start).getConstantInteger();
  if (!cut || *cut == INT64_MIN || (!keepsFront && !stop.isAbsent()))
    return std::nullopt;
  if (keepsFront)
    return Stride{zero, one,
                  *cut < 0 ? shorten(ir, extent, -*cut) : ir.min(extent, *cut)};
  if (*cut < 0) {
    Value count = ir.min(extent, -*cut);
    return Stride{ir.sub(extent, count), one, count};
  }
  return Stride{ir.index(*cut), one, shorten(ir, extent, *cut)};
}

static std::optional<Stride> resolveSlice(Emitter &ir, const Object &slice,
                                          Value extent) {
  for (const Object &item : slice.items)
    if (!item.isAbsent() &&
        !ir.expect(item, Wanted::integers().scalar(), "a part of a slice"))
      return std::nullopt;
  const Object &start = slice.items[0], &stop = slice.items[1];
  Value step = slice.items[2].isAbsent()
                   ? ir.i64(1)
                   : convert(ir, slice.items[2], Element::I64).value;
  if (isOneInteger(step))
    if (std::optional<Stride> stride = trimOneEnd(ir, start, stop, extent))
      return stride;
  ir.check(ir.invert(ir.equal(step, 0)), "the step of a slice is 0");

  Value length = ir.fromIndex(extent), falls = ir.less(step, 0);
  Value lowest = ir.select(falls, ir.i64(-1), 0);
  Value highest = ir.add(length, lowest);
  auto clamp = [&](const Object &given, Value omitted) {
    if (given.isAbsent())
      return omitted;
    Value at = convert(ir, given, Element::I64).value;
    return ir.select(ir.less(at, 0), ir.max(ir.add(at, length), lowest),
                     ir.min(at, highest));
  };
  Value first = clamp(start, ir.select(falls, highest, lowest));
  Value end = clamp(stop, ir.select(falls, lowest, highest));
  // In this form the passes can see that the slice reaches the end.
  if (isOneInteger(step) && stop.isAbsent())
    return Stride{ir.toIndex(first), ir.index(1),
                  ir.sub(extent, ir.toIndex(first))};
  return Stride{ir.toIndex(first), ir.toIndex(step),
                step == ir.i64(-1) && start.isAbsent() && stop.isAbsent()
                    ? extent
                    : countSteps(ir, first, end, step)};
}

//===----------------------------------------------------------------------===//
// Subscripts
//===----------------------------------------------------------------------===//

bool checkIndices(Emitter &ir, const Object &indices, Value extent, size_t axis,
                  bool allowsPadding) {
  if (indices.bound && isTrue(ir.atMost(indices.bound, extent)))
    return false;
  bool needsGuard = allowsPadding;
  ir.forEach(indices, [&](Value index) {
    Value isValid = ir.inRange(ir.toIndex(index), extent);
    if (allowsPadding)
      isValid = ir.either(isValid, ir.equal(index, -1));
    needsGuard |= !isTrue(ir.check(isValid,
                                   "index {} is out of range for axis " +
                                       Twine(axis) + ", of size {}",
                                   {index, extent}));
  });
  return needsGuard;
}

namespace {

/// Plans `array[subscripts]`, and then emits it as one map.
class Gather {
public:
  Gather(Emitter &ir, const Object &array) : ir(ir), array(array) {}

  Object apply(ArrayRef<Subscript> subscripts);

private:
  /// How one axis of the array is walked: by a slice, or by `indices`.
  struct Axis {
    Stride stride;
    /// Which of the sliced and new axes of the result walks it.
    size_t source = 0;
    Object indices;
    bool needsGuard = false;
  };

  Value nextExtent() const { return array.shape[axes.size()]; }
  void addSlice(Stride stride);
  void addWholeAxes(size_t count);
  void addIndices(const Subscript &subscript);
  void addMask(const Object &mask);
  Object emit();

  Emitter &ir;
  const Object &array;
  SmallVector<Axis, kMaxRank> axes;
  Shape sliced;
  /// Where the axes of the index arrays go among `sliced`.
  std::optional<size_t> insertAt;
};

} // namespace

void Gather::addSlice(Stride stride) {
  axes.push_back({stride, sliced.size()});
  sliced.push_back(stride.count);
}

void Gather::addWholeAxes(size_t count) {
  for (size_t i = 0; i < count; ++i)
    addSlice({ir.index(0), ir.index(1), nextExtent()});
}

void Gather::addIndices(const Subscript &subscript) {
  Object indices = convert(ir, subscript.value, Element::I64);
  Value extent = nextExtent();
  bool needsGuard = false;
  if (subscript.isFromEnd) {
    Value index = ir.add(ir.fromIndex(extent), indices.value);
    needsGuard = !isTrue(ir.check(ir.atMost(0, index),
                                  "index {} is out of range for axis " +
                                      Twine(axes.size()) + ", of size {}",
                                  {indices.value, extent}));
    indices.value = index;
  } else {
    needsGuard = checkIndices(ir, indices, extent, axes.size());
  }
  axes.push_back({{}, 0, indices, needsGuard});
}

/// A mask stands for the subscripts of its true elements.
void Gather::addMask(const Object &mask) {
  if (!ir.expectHost("indexing by a mask"))
    return;
  for (auto [offset, extent] : llvm::enumerate(mask.shape)) {
    size_t axis = axes.size() + offset;
    ir.checkShape(ir.equal(extent, array.shape[axis]),
                  "the mask has size {}, but axis " + Twine(axis) +
                      " has size {}",
                  {extent, array.shape[axis]});
  }
  Object flat =
      reshape(ir, mask, countElements(ir, mask.shape), ir.boolean(true));
  Value found =
      ir.create<CompactOp>(ir.getTensorType(Value(), Element::I64), flat.value);
  Object positions(found, Element::I64, ir.measure(found, 0));
  for (size_t axis = 0; axis < mask.rank(); ++axis) {
    auto getSubscript = [&](ValueRange position) {
      return ir.fromIndex(
          unflatten(ir, ir.toIndex(position[0]), mask.shape, axis));
    };
    axes.push_back({{},
                    0,
                    mask.rank() == 1 ? positions
                                     : elementwise(ir, positions, Element::I64,
                                                   getSubscript)});
  }
}

static bool isMask(const Subscript &subscript) {
  return Wanted::bools().array().accepts(subscript.value);
}

static size_t countAxesTaken(const Subscript &subscript) {
  if (subscript.kind == Subscript::Kind::Index)
    return isMask(subscript) ? subscript.value.rank() : 1;
  return subscript.kind == Subscript::Kind::Slice ? 1 : 0;
}

Object Gather::apply(ArrayRef<Subscript> subscripts) {
  size_t taken = 0;
  for (const Subscript &subscript : subscripts)
    taken += countAxesTaken(subscript);
  if (taken > array.rank())
    return ir.error() << "too many indices for " << array.describe() << ": "
                      << taken;

  bool hadEllipsis = false, followsIndex = false;
  for (const Subscript &subscript : subscripts) {
    llvm::SaveAndRestore here(ir.location, subscript.location);
    switch (subscript.kind) {
    case Subscript::Kind::NewAxis:
      sliced.push_back(ir.index(1));
      break;
    case Subscript::Kind::Ellipsis:
      if (std::exchange(hadEllipsis, true))
        return ir.error() << "expected at most one '...'";
      addWholeAxes(array.rank() - taken);
      break;
    case Subscript::Kind::Slice:
      if (auto stride = resolveSlice(ir, subscript.value, nextExtent()))
        addSlice(*stride);
      break;
    case Subscript::Kind::Index:
      // Index arrays that stand apart put their axes first.
      if (!followsIndex)
        insertAt = insertAt ? 0 : sliced.size();
      if (isMask(subscript))
        addMask(subscript.value);
      else if (ir.expect(subscript.value, Wanted::integers(), "an index"))
        addIndices(subscript);
    }
    if (ir.hasFailed())
      return {};
    followsIndex = subscript.kind == Subscript::Kind::Index;
  }
  addWholeAxes(array.rank() - axes.size());
  return emit();
}

Object Gather::emit() {
  Shape gathered;
  for (const Axis &axis : axes)
    gathered = broadcastShapes(ir, gathered, axis.indices.shape);
  size_t first = insertAt.value_or(0);
  Shape shape = sliced;
  shape.insert(shape.begin() + first, gathered.begin(), gathered.end());

  Object result = ir.map(shape, array.element, [&](ValueRange at) {
    Shape source;
    Value isValid = ir.boolean(true);
    for (auto [axis, extent] : llvm::zip_equal(axes, array.shape)) {
      if (!axis.indices) {
        Value i = at[axis.source + (axis.source < first ? 0 : gathered.size())];
        source.push_back(
            ir.add(ir.mul(i, axis.stride.step), axis.stride.start));
        continue;
      }
      source.push_back(ir.toIndex(readBroadcast(
          ir, axis.indices, gathered, at.slice(first, gathered.size()))));
      if (axis.needsGuard)
        isValid = ir.both(ir.inRange(source.back(), extent), isValid);
    }
    return ir.guarded(
        isValid, [&] { return ir.read(array, source); },
        ir.constant(ir.getType(array.element), 0));
  });
  if (llvm::none_of(axes, [](const Axis &axis) { return axis.needsGuard; }))
    result.bound = array.bound;
  return result;
}

static Object indexTuple(Emitter &ir, const Object &tuple,
                         ArrayRef<Subscript> subscripts) {
  auto size = static_cast<int64_t>(tuple.items.size());
  const Subscript &only = subscripts.front();
  if (subscripts.size() == 1 && only.kind == Subscript::Kind::Slice) {
    std::optional<Stride> stride = resolveSlice(ir, only.value, ir.index(size));
    if (!stride)
      return {};
    auto start = getConstantIntValue(stride->start);
    auto step = getConstantIntValue(stride->step);
    auto count = getConstantIntValue(stride->count);
    if (start && step && count) {
      std::vector<Object> items;
      items.reserve(*count);
      for (int64_t i = 0; i < *count; ++i)
        items.push_back(tuple.items[*start + i * *step]);
      return Object::tuple(std::move(items));
    }
  }
  std::optional<int64_t> index = only.value.getConstantInteger();
  if (subscripts.size() != 1 || !index)
    return ir.error(only.location)
           << "expected one constant index into a tuple";
  if (*index < -size || *index >= size)
    return ir.error(only.location)
           << "index " << *index << " is out of range for " << tuple.describe();
  return tuple.items[*index < 0 ? *index + size : *index];
}

Object applySubscripts(Emitter &ir, const Object &base,
                       ArrayRef<Subscript> subscripts) {
  if (base.is(Object::Kind::Tuple))
    return indexTuple(ir, base, subscripts);
  if (!base.is(Object::Kind::Number))
    return ir.error() << "expected an array or a tuple to index, but got "
                      << base.describe();
  return Gather(ir, settle(ir, base)).apply(subscripts);
}

} // namespace trigon::frontend
