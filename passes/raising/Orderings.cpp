//===- Orderings.cpp - Other projects' sorts and top-k --------------------===//

#include "trigon/passes/raising/Reader.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

constexpr StringLiteral kOwnOrder =
    "it orders NaN, the two zeros or equal keys in its own way, which needs "
    "'inexact'";

bool raising::isOrdering(Operation *op) {
  return llvm::is_contained(
      {"chlo.top_k", "stablehlo.sort", "tm_tensor.sort", "tm_tensor.topk"},
      getForeignName(op));
}

static ShapedType typeOf(Value array) {
  return cast<ShapedType>(array.getType());
}

static Value tabulateCopy(Reader &reader, Value array) {
  return reader.tabulate(array,
                         [&](ValueRange at) { return reader.read(array, at); });
}

/// `source`, with each row in the order of the indices in `order`.
static Value gather(Reader &reader, Value source, Value order) {
  return reader.tabulate(order, [&](ValueRange at) {
    Values place = at;
    place.back() =
        Scalar(reader.b, reader.b.read(order, at)).to(reader.b.getIndexType());
    return reader.read(source, place);
  });
}

/// `array` with the shape and the element type of `model`.
static Value conform(Reader &reader, Value array, Value model) {
  return reader.tabulate(model, [&](ValueRange at) -> Value {
    return Scalar(reader.b, reader.b.read(array, at))
        .to(getElementTypeOrSelf(model));
  });
}

static Values selectChecked(Reader &reader, Direction direction, Value scores,
                            Value k) {
  ArrayBuilder &host = reader.host;
  Value length = host.extents(scores).back();
  if (Value fits = Scalar(host, k) <= Scalar(host, length);
      getNumber(fits) != 1)
    CheckOp::create(host, fits, "k is {}, but a row has {} elements",
                    ValueRange{k, length});
  return selectBest(reader.attempt, host, direction, scores, nullptr, k);
}

/// The order of a comparator, whose first two arguments are the keys.
static std::optional<Ordering> readComparator(Reader &reader, Operation *op,
                                              bool onTies) {
  Region &region = op->getRegion(0);
  Builder types(op);
  if (getForeignName(op) != "stablehlo.sort") {
    Type key = getElementTypeOrSelf(op->getOperand(0));
    if (!region.hasOneBlock() || region.getNumArguments() < 2 ||
        region.front().empty() || region.getArgument(0).getType() != key ||
        region.getArgument(1).getType() != key ||
        region.front().back().getOperandTypes() != TypeRange(types.getI1Type()))
      return std::nullopt;
    return matchComparator(region.front().back().getOperand(0),
                           region.getArgument(0), region.getArgument(1),
                           onTies);
  }
  SmallVector<Type> pairs;
  for (Value operand : op->getOperands())
    pairs.append(2, RankedTensorType::get({}, getElementTypeOrSelf(operand)));
  if (!isScalarRegion(region, pairs,
                      RankedTensorType::get({}, types.getI1Type())))
    return std::nullopt;
  // The scalar code goes into a map that nothing uses.
  ArrayBuilder &b = reader.b;
  std::optional<Ordering> ordering;
  b.setInsertionPointToEnd(reader.host.getBlock());
  b.map(reader.host.empty({}, types.getI1Type()), [&](ValueRange) {
    Values keys;
    for (Type type : pairs)
      keys.push_back(UnrealizedConversionCastOp::create(
                         b, getElementTypeOrSelf(type), ValueRange())
                         .getResult(0));
    Value precedes = reader.call(region, keys).front();
    ordering = matchComparator(precedes, keys[0], keys[1], onTies);
    return precedes;
  });
  return ordering;
}

/// How many columns from the first a slice reads; nothing if `op` is no such
/// slice.
static std::optional<int64_t> findReach(Operation *op) {
  if (!findProducer(op))
    return std::nullopt;
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    int64_t offset = slice.getStaticOffsets().back(),
            size = slice.getStaticSizes().back();
    bool isPrefix =
        offset >= 0 && size >= 0 && slice.getStaticStrides().back() == 1 &&
        llvm::all_of(op->getOperands().drop_front(),
                     [&](Value operand) {
                       Operation *sort = slice.getSource().getDefiningOp(),
                                 *source = operand.getDefiningOp();
                       return !source ||
                              source->getBlock() != sort->getBlock() ||
                              source->isBeforeInBlock(sort);
                     }) &&
        op->getBlock() == slice.getSource().getParentBlock();
    return isPrefix ? std::optional(offset + size) : std::nullopt;
  }
  if (getForeignName(op) != "stablehlo.slice" ||
      getForeignList(op, "strides")->back() != 1)
    return std::nullopt;
  return getForeignList(op, "start_indices")->back() +
         typeOf(op->getResult(0)).getShape().back();
}

static Values sortRows(Reader &reader, Value keys, Direction direction) {
  ArrayBuilder &b = reader.b, &host = reader.host;
  auto flip = [&](Value array) {
    if (direction == Direction::Smallest)
      return array;
    return reader.tabulate(array, [&](ValueRange at) -> Value {
      Scalar key(b, b.read(array, at));
      return isa<FloatType>(key.getType()) ? -key : -1 - key;
    });
  };
  keys = flip(keys);
  auto sort = [&](SortOutput output, Type element) -> Value {
    Value init = host.empty(host.extents(keys), element);
    return SortOp::create(host, init.getType(), output, keys, init,
                          SortMethodAttr(), /*digit_bits=*/{})
        .getResult(0);
  };
  ++reader.attempt.selections;
  return {flip(sort(SortOutput::Values, getElementTypeOrSelf(keys))),
          sort(SortOutput::Indices, host.getI64Type())};
}

static LogicalResult raiseSort(Reader &reader, Operation *op, Values &replaced,
                               Values &arrays) {
  Attempt &attempt = reader.attempt;
  Value keys = op->getOperand(0);
  if (op->getOperandTypes() != op->getResultTypes() ||
      op->getNumRegions() != 1 ||
      !llvm::all_of(op->getOperands(), [&](Value each) {
        return typeOf(each).getShape() == typeOf(keys).getShape();
      }))
    return attempt.miss("it is malformed");
  int64_t axis = getForeignInteger(op, "dimension").value_or(-1);
  if (axis != -1 && axis != typeOf(keys).getRank() - 1)
    return attempt.miss("it does not sort along the last axis");
  // torch-mlir's comparator says whether a pair stays as it is.
  bool isHlo = getForeignName(op) == "stablehlo.sort";
  std::optional<Ordering> ordering =
      readComparator(reader, op, /*onTies=*/!isHlo);
  if (!ordering)
    return attempt.miss(
        "its comparator is no plain order of the first operand");
  bool isReal = isa<FloatType>(getElementTypeOrSelf(keys));
  bool isExact = !isReal || (ordering->isExact && !ordering->nanWins &&
                             ordering->direction == Direction::Smallest);
  if (!isExact && !attempt.isInexact)
    return attempt.miss(kOwnOrder);

  int64_t reach = 0;
  llvm::SetVector<Operation *> slices;
  for (Operation *user : op->getUsers()) {
    reach = std::max(reach, findReach(user).value_or(INT64_MAX));
    slices.insert(user);
  }
  int64_t length = typeOf(keys).getShape().back();
  bool selects =
      reach < (ShapedType::isDynamic(length) ? INT64_MAX : length / 2);
  Value scores = tabulateCopy(reader, keys);
  Values sorted = selects ? selectChecked(reader, ordering->direction, scores,
                                          reader.host.index(reach))
                          : sortRows(reader, scores, ordering->direction);
  attempt.found(
      op->getLoc(),
      Twine(selects ? "only the start of this sort is read, so it is a top-k"
                    : "this is a stable sort") +
          (isExact ? "" : "; NaN and the two zeros may be ordered otherwise"));
  for (auto [given, result] :
       llvm::zip_equal(op->getOperands(), op->getResults())) {
    if (result.use_empty())
      continue;
    Value array = result.getResultNumber() == 0
                      ? sorted[0]
                      : gather(reader, given, sorted[1]);
    reader.substitutes.map(result, array);
    if (!selects) {
      replaced.push_back(result);
      arrays.push_back(conform(reader, array, result));
    }
  }
  for (Operation *slice :
       selects ? slices.getArrayRef() : ArrayRef<Operation *>()) {
    replaced.push_back(slice->getResult(0));
    arrays.push_back(tabulateCopy(reader, slice->getResult(0)));
  }
  return success();
}

static LogicalResult raiseTopK(Reader &reader, Operation *op, Values &arrays) {
  Attempt &attempt = reader.attempt;
  bool isHlo = getForeignName(op) == "chlo.top_k";
  Value given = op->getOperand(0);
  ShapedType type = typeOf(given);
  if (op->getNumResults() != 2 || op->getNumOperands() != (isHlo ? 1 : 3) ||
      op->getNumRegions() != (isHlo ? 0 : 1))
    return attempt.miss("it has indices of its own, or is malformed");
  ShapedType best = typeOf(op->getResult(0)),
             indices = typeOf(op->getResult(1));
  if (best.getShape().drop_back() != type.getShape().drop_back() ||
      best.getShape() != indices.getShape() ||
      best.getElementType() != type.getElementType() ||
      !indices.getElementType().isInteger() ||
      ShapedType::isDynamic(best.getShape().back()) ||
      type.getElementType().isInteger(1) ||
      getForeignInteger(op, "dimension").value_or(type.getRank() - 1) !=
          type.getRank() - 1)
    return attempt.miss("it does not take a known number along the last axis");
  bool isReal = isa<FloatType>(type.getElementType());
  Direction direction = Direction::Largest;
  if (!isHlo) {
    std::optional<Ordering> ordering =
        readComparator(reader, op, /*onTies=*/false);
    if (!ordering)
      return attempt.miss("its comparator is no plain order");
    direction = ordering->direction;
    auto start = tabulateCopy(reader, op->getOperand(1)).getDefiningOp<MapOp>();
    if (!start || getNumber(start.getBody().front().back().getOperand(0)) !=
                      (direction == Direction::Smallest ? HUGE_VAL : -HUGE_VAL))
      return attempt.miss(
          "the best values start from unusual ones, not from the worst");
    if (!attempt.isInexact)
      return attempt.miss(kOwnOrder);
  }

  // StableHLO's order is IEEE 754's total one.
  bool usesKeys = isReal && !attempt.isInexact;
  Value scores = tabulateCopy(reader, given), keys = scores;
  if (usesKeys)
    keys = reader.tabulate(scores, [&](ValueRange at) {
      return getTotalOrderKey(reader.b, reader.b.read(scores, at));
    });
  Values found = selectChecked(reader, direction, keys,
                               reader.host.index(best.getShape().back()));
  attempt.found(op->getLoc(),
                Twine("this is a top-k") +
                    (usesKeys ? " in its own order of NaN and the two zeros, "
                                "so only 'inexact' lets it be pruned"
                     : isReal
                         ? "; NaN and the two zeros may be ordered otherwise"
                         : ""));
  for (auto [array, result] : llvm::zip_equal(
           Values{usesKeys ? gather(reader, scores, found[1]) : found[0],
                  found[1]},
           op->getResults())) {
    reader.substitutes.map(result, array);
    arrays.push_back(conform(reader, array, result));
  }
  return success();
}

LogicalResult raising::raiseOrdering(Reader &reader, Operation *op,
                                     Values &replaced, Values &arrays) {
  auto hasRows = [](Type type) {
    auto array = dyn_cast<RankedTensorType>(type);
    return array && array.getRank() > 0 && isCompilable(type) &&
           !array.getElementType().isIndex();
  };
  if (op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperandTypes(), hasRows) ||
      !llvm::all_of(op->getResultTypes(), hasRows))
    return reader.attempt.miss(
        "its operands are no ranked tensors of numbers that Trigon has");
  if (getForeignName(op).ends_with("sort"))
    return raiseSort(reader, op, replaced, arrays);
  replaced = op->getResults();
  return raiseTopK(reader, op, arrays);
}
