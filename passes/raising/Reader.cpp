//===- Reader.cpp - The host's tensors, element by element ----------------===//

#include "trigon/passes/raising/Reader.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

size_t raising::countAxes(Value array) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  return shape.size() - llvm::count(shape, 1);
}

std::optional<Producer> raising::findProducer(Operation *op) {
  if (!op || op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) ||
      !hasCompilableTypes(op))
    return std::nullopt;
  return op->getName().getDialectNamespace() == "stablehlo"
             ? findStableHloProducer(op)
             : findUpstreamProducer(op);
}

Value raising::resolveExtent(ArrayBuilder &b, Value array, int64_t axis) {
  while (true) {
    auto type = cast<ShapedType>(array.getType());
    if (!type.isDynamicDim(axis))
      return b.index(type.getDimSize(axis));
    Operation *op = array.getDefiningOp();
    OpFoldResult size;
    if (auto tied = dyn_cast_if_present<DestinationStyleOpInterface>(op)) {
      array = tied.getTiedOpOperand(cast<OpResult>(array))->get();
      continue;
    }
    if (auto empty = dyn_cast_if_present<tensor::EmptyOp>(op))
      size = empty.getDynamicSize(axis);
    else if (auto wider = dyn_cast_if_present<tensor::ExpandShapeOp>(op))
      size = wider.getMixedOutputShape()[axis];
    else if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op);
             slice && slice.getDroppedDims().none())
      size = slice.getMixedSizes()[axis];
    else
      return b.createOrFold<tensor::DimOp>(array, axis);
    if (std::optional<int64_t> fixed = getConstantIntValue(size))
      return b.index(*fixed);
    auto dim = cast<Value>(size).getDefiningOp<tensor::DimOp>();
    auto source =
        dim ? dyn_cast<RankedTensorType>(dim.getSource().getType()) : nullptr;
    int64_t along = source ? dim.getConstantIndex().value_or(-1) : -1;
    if (along < 0 || along >= source.getRank())
      return cast<Value>(size);
    std::tie(array, axis) = std::pair(dim.getSource(), along);
  }
}

Reader::Reader(Attempt &attempt, Block *block, bool opens)
    : attempt(attempt), host(attempt.append()), b(attempt.append()),
      zero(host.index(0)), one(host.index(1)), block(block), opens(opens) {}

bool Reader::looksThrough(Operation *op, Producer::Kind kind) const {
  if (opsLeft <= 0 || kind == Producer::Fold)
    return false;
  if (kind == Producer::View)
    return true;
  // What was computed outside a loop stays there.
  if (op->getBlock() != block)
    return false;
  if (isInSum)
    return kind == Producer::Light ||
           (kind == Producer::Elementwise && countAxes(op->getResult(0)) > 2);
  return kind == Producer::Light || opens;
}

Value Reader::read(Value array, ValueRange at) {
  if (Value scalar = scalars.lookup(array))
    return scalar;
  if (Value other = substitutes.lookupOrNull(array))
    return b.read(other, at);
  Operation *op = array.getDefiningOp();
  std::optional<Producer> producer = findProducer(op);
  bool isInRegion = op && op->getBlock()->getNumArguments() &&
                    scalars.contains(op->getBlock()->getArgument(0));
  if (isInRegion)
    return scalars[array] = Value(producer->element(*this, at).front());
  if (!producer || !looksThrough(op, producer->kind))
    return b.read(array, at);

  std::vector<const void *> key = {op, b.getBlock()};
  for (Value index : at)
    key.push_back(index.getAsOpaquePointer());
  if (!known.contains(key)) {
    --opsLeft;
    Location outer = b.getLoc();
    b.setLoc(op->getLoc());
    Values elements = producer->element(*this, at);
    b.setLoc(outer);
    known[key] = elements;
  }
  return known[key][cast<OpResult>(array).getResultNumber()];
}

Value Reader::extent(Value array, int64_t axis) {
  Value size = resolveExtent(host, substitutes.lookupOrDefault(array), axis);
  for (Value earlier : knownExtents)
    if (isSameExtent(earlier, size) && !size.getDefiningOp<arith::MaxSIOp>())
      return earlier;
  return knownExtents.emplace_back(size);
}

Values Reader::extents(Value array) {
  return llvm::map_to_vector(
      llvm::seq(cast<ShapedType>(array.getType()).getRank()),
      [&](int64_t axis) { return extent(array, axis); });
}

void Reader::equate(Value first, Value second) {
  if (isSameExtent(first, second))
    return;
  CheckOp::create(host, b.getLoc(), Scalar(host, first) == Scalar(host, second),
                  "the operands' extents {} and {} differ",
                  ValueRange{first, second});
}

Value Reader::tabulate(Value model, function_ref<Value(ValueRange)> element) {
  auto type = cast<ShapedType>(model.getType());
  known.clear();
  ranges.clear();
  // The element's type is known only once it is built.
  Value init = host.emptyOfType(type, extents(model));
  b.setInsertionPointToEnd(host.getBlock());
  auto map = b.map(init, element).getDefiningOp<MapOp>();
  Type given = type.clone(map.getBody().front().back().getOperand(0).getType());
  init.setType(given);
  map.getResult(0).setType(given);
  return liftLoops(attempt, map);
}

Values Reader::call(Region &region, ValueRange arguments) {
  llvm::SaveAndRestore outer(scalars);
  for (auto [parameter, argument] :
       llvm::zip_equal(region.getArguments(), arguments))
    scalars[parameter] = argument;
  return llvm::map_to_vector(region.front().back().getOperands(),
                             [&](Value result) { return read(result, {}); });
}

Values Reader::loop(Value extent, ValueRange initial,
                    function_ref<Values(Value, ValueRange)> turn) {
  if (getNumber(extent) == 1)
    return turn(zero, initial);
  auto body = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, turn(index, carried));
  };
  return scf::ForOp::create(b, zero, extent, one, initial, body).getResults();
}

/// The widths of the arrays that were joined, side by side, to the matrix
/// `array`.
static SmallVector<int64_t> findParts(Value array,
                                      std::optional<double> total) {
  Operation *op = array ? array.getDefiningOp() : nullptr;
  if (!op ||
      !llvm::is_contained({"tensor.concat", "stablehlo.concatenate"},
                          getForeignName(op)) ||
      !findProducer(op))
    return {};
  SmallVector<int64_t> parts;
  for (Type type : op->getOperandTypes())
    parts.push_back(cast<ShapedType>(type).getShape().back());
  bool fits = llvm::all_of(parts, [](int64_t part) { return part > 0; }) &&
              llvm::sum_of(parts) == total;
  return fits ? parts : SmallVector<int64_t>();
}

Values Reader::reduce(Producer::Kind kind, ValueRange extents,
                      ValueRange initial, Turn turn, Value joined) {
  llvm::SaveAndRestore level(isInSum, isInSum || kind == Producer::Sum);
  if (SmallVector<int64_t> parts =
          extents.size() == 1 ? findParts(joined, getNumber(extents[0]))
                              : SmallVector<int64_t>();
      !parts.empty()) {
    Values carried = initial;
    int64_t first = 0;
    for (int64_t part : parts) {
      // A part of one column is a term beside the product, such as a norm.
      llvm::SaveAndRestore beside(isInSum, part > 1);
      carried =
          loop(host.index(part), carried, [&](Value index, ValueRange before) {
            Value column = Scalar(b, index) + first;
            ranges[column] = {first, first + part - 1};
            return turn(column, before);
          });
      first += part;
    }
    return carried;
  }
  Values indices;
  std::function<Values(ValueRange)> nest = [&](ValueRange carried) {
    if (indices.size() == extents.size())
      return turn(indices, carried);
    return loop(extents[indices.size()], carried,
                [&](Value index, ValueRange inner) {
                  indices.push_back(index);
                  return nest(inner);
                });
  };
  return nest(initial);
}

std::optional<std::pair<int64_t, int64_t>> Reader::getRange(Value index) const {
  if (std::optional<int64_t> fixed = getConstantIntValue(index))
    return std::pair(*fixed, *fixed);
  return ranges.contains(index) ? std::optional(ranges.lookup(index))
                                : std::nullopt;
}

Value raising::readJoined(Reader &reader, ValueRange parts, int64_t axis,
                          ValueRange at) {
  ArrayBuilder &b = reader.b;
  std::optional<std::pair<int64_t, int64_t>> range = reader.getRange(at[axis]);
  std::function<Value(ValueRange, Scalar)> readFrom =
      [&](ValueRange rest, Scalar first) -> Value {
    Scalar end = Scalar(reader.host, first) +
                 Scalar(reader.host, reader.extent(rest.front(), axis));
    auto readHere = [&] {
      Values place = at;
      place[axis] = Scalar(b, at[axis]) - Scalar(b, first);
      return Values{reader.read(rest.front(), place)};
    };
    std::optional<double> fence = getNumber(end);
    if (rest.size() == 1 || (range && fence && range->second < *fence))
      return readHere()[0];
    if (range && fence && range->first >= *fence)
      return readFrom(rest.drop_front(), end);
    return buildIf(b, Scalar(b, at[axis]) < Scalar(b, end), readHere,
                   [&] { return Values{readFrom(rest.drop_front(), end)}; })[0];
  };
  return readFrom(parts, {b, reader.zero});
}

Values raising::reshapeIndices(Reader &reader, ValueRange at, ValueRange from,
                               ValueRange to) {
  ArrayBuilder &b = reader.b;
  auto isUnit = [](Value extent) { return getNumber(extent) == 1; };
  Values indices, extents, result(to.size(), reader.zero);
  for (auto [index, extent] : llvm::zip_equal(at, from))
    if (!isUnit(extent)) {
      indices.push_back(index);
      extents.push_back(extent);
    }
  // Axes of one element come and go with no arithmetic.
  SmallVector<size_t> places;
  for (auto [place, extent] : llvm::enumerate(to))
    if (!isUnit(extent))
      places.push_back(place);
  if (places.size() == extents.size() &&
      (places.size() == 1 ||
       llvm::all_of_zip(places, extents, [&](size_t place, Value extent) {
         return isSameExtent(to[place], extent);
       }))) {
    for (auto [place, index] : llvm::zip_equal(places, indices))
      result[place] = index;
    return result;
  }
  Scalar position(b, reader.zero);
  for (auto [index, extent] : llvm::zip_equal(indices, extents))
    position = position * Scalar(b, extent) + Scalar(b, index);
  for (size_t place : llvm::reverse(places)) {
    result[place] =
        place == places.front() ? position : position % Scalar(b, to[place]);
    position = position / Scalar(b, to[place]);
  }
  return result;
}
