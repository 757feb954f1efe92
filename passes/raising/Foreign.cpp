//===- Foreign.cpp - Ops whose dialect may not be loaded ------------------===//

#include "trigon/passes/raising/Reader.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// A region of scalar code is spelled out whole, by recursion.
constexpr size_t kMostRegionOps = 128;

Attribute raising::getForeignAttr(Operation *op, StringRef name) {
  auto properties =
      op->isRegistered()
          ? nullptr
          : dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties && properties.contains(name) ? properties.get(name)
                                                 : op->getAttr(name);
}

StringRef raising::getForeignName(Operation *op) {
  StringRef name = op->getName().getStringRef();
  auto inner = name == "stablehlo.composite"
                   ? dyn_cast_if_present<StringAttr>(getForeignAttr(op, "name"))
                   : nullptr;
  return inner && inner == "chlo.top_k" ? inner : name;
}

std::optional<int64_t> raising::getForeignInteger(Operation *op,
                                                  StringRef name) {
  auto number = dyn_cast_if_present<IntegerAttr>(getForeignAttr(op, name));
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

std::optional<SmallVector<int64_t>> raising::getForeignList(Operation *op,
                                                            StringRef name) {
  auto list = dyn_cast_if_present<DenseI64ArrayAttr>(getForeignAttr(op, name));
  return list ? std::optional(llvm::to_vector(list.asArrayRef()))
              : std::nullopt;
}

std::string raising::printForeignAttr(Operation *op, StringRef name) {
  Attribute attribute = getForeignAttr(op, name);
  return attribute ? debugString(attribute) : "";
}

SmallVector<int64_t> raising::readField(StringRef text,
                                        const std::string &name) {
  SmallVector<StringRef> words;
  llvm::SplitString(text.split(name + " = [").second.split(']').first, words,
                    ", ");
  return llvm::map_to_vector(words, [](StringRef word) {
    int64_t number = -1;
    return word.getAsInteger(10, number) ? -1 : number;
  });
}

bool raising::hasStaticArrays(Operation *op) {
  auto isStatic = [](Type type) {
    auto array = dyn_cast<RankedTensorType>(type);
    return array && array.hasStaticShape() && isCompilable(type) &&
           !array.getElementType().isIndex();
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}

/// Whether `region` is one block that takes `arguments` and returns `results`,
/// and defines each value before its uses.
static bool isStraight(Region &region, TypeRange arguments, TypeRange results) {
  if (!region.hasOneBlock() || region.front().empty() ||
      region.getArgumentTypes() != arguments ||
      getForeignName(&region.front().back()) != "stablehlo.return" ||
      region.front().back().getOperandTypes() != results)
    return false;
  return llvm::all_of(region.front(), [&](Operation &op) {
    return llvm::all_of(op.getUsers(), [&](Operation *user) {
      Operation *holder = region.front().findAncestorOpInBlock(*user);
      return holder && op.isBeforeInBlock(holder);
    });
  });
}

bool raising::isScalarRegion(Region &region, TypeRange arguments,
                             TypeRange results) {
  auto isScalar = [](Type type) {
    return isa<RankedTensorType>(type) && cast<ShapedType>(type).getRank() == 0;
  };
  return llvm::all_of(arguments, isScalar) &&
         isStraight(region, arguments, results) &&
         llvm::hasNItemsOrLess(region.front(), kMostRegionOps) &&
         llvm::all_of(llvm::drop_end(region.front()), [&](Operation &op) {
           return op.getNumRegions() == 0 &&
                  llvm::all_of(op.getResultTypes(), isScalar) &&
                  findProducer(&op);
         });
}

LogicalResult raising::convertWhile(Operation *op) {
  TypeRange types = op->getOperandTypes();
  ArrayBuilder b(op);
  if (op->getNumRegions() != 2 || op->getResultTypes() != types ||
      !isStraight(op->getRegion(1), types, types) ||
      !isStraight(op->getRegion(0), types,
                  RankedTensorType::get({}, b.getI1Type())))
    return failure();
  auto loop = scf::WhileOp::create(b, types, op->getOperands());
  loop.getBefore().takeBody(op->getRegion(0));
  loop.getAfter().takeBody(op->getRegion(1));
  Operation *test = &loop.getBeforeBody()->back(),
            *next = &loop.getAfterBody()->back();
  b.setInsertionPoint(test);
  scf::ConditionOp::create(b, b.read(test->getOperand(0), {}),
                           loop.getBeforeArguments());
  b.setInsertionPoint(next);
  scf::YieldOp::create(b, next->getOperands());
  test->erase();
  next->erase();
  op->replaceAllUsesWith(loop);
  op->erase();
  // JAX carries what does not change too, which would seem to move.
  for (auto [number, given] : llvm::enumerate(loop.getInits()))
    if (loop.getYieldOp().getOperand(number) ==
        loop.getAfterArguments()[number])
      for (Value same :
           Values{loop.getBeforeArguments()[number],
                  loop.getAfterArguments()[number], loop.getResult(number)})
        same.replaceAllUsesWith(given);
  return success();
}

Value raising::raiseScatter(Reader &reader, Operation *op) {
  if (getForeignName(op) != "stablehlo.scatter" || op->getNumOperands() != 3 ||
      op->getNumResults() != 1 || op->getNumRegions() != 1 ||
      !hasStaticArrays(op))
    return nullptr;
  Value old = op->getOperand(0), labels = op->getOperand(1),
        terms = op->getOperand(2);
  auto type = cast<RankedTensorType>(old.getType()),
       given = cast<RankedTensorType>(terms.getType());
  Type element = type.getElementType(),
       scalar = RankedTensorType::get({}, element);
  std::string numbers = printForeignAttr(op, "scatter_dimension_numbers");
  using Axes = SmallVector<int64_t>;
  if (type.getRank() < 1 || type.getRank() > 2 ||
      given.getRank() != type.getRank() || element.isInteger(1) ||
      given.getElementType() != element ||
      given.getShape().drop_front() != type.getShape().drop_front() ||
      op->getResult(0).getType() != type ||
      !isa<IntegerType>(getElementTypeOrSelf(labels)) ||
      cast<ShapedType>(labels.getType()).getShape() !=
          ArrayRef<int64_t>{given.getDimSize(0), 1} ||
      readField(numbers, "inserted_window_dims") != Axes{0} ||
      readField(numbers, "scatter_dims_to_operand_dims") != Axes{0} ||
      readField(numbers, "update_window_dims") != Axes(type.getRank() - 1, 1) ||
      !isScalarRegion(op->getRegion(0), {scalar, scalar}, scalar))
    return nullptr;
  Block &body = op->getRegion(0).front();
  Operation *sum = body.back().getOperand(0).getDefiningOp();
  if (!sum || getForeignName(sum) != "stablehlo.add" ||
      !llvm::equal(sum->getOperands(), body.getArguments()))
    return nullptr;
  if (isa<FloatType>(element) && !reader.attempt.isInexact) {
    (void)reader.attempt.miss(
        "a sum by label is taken in another order, which needs 'inexact'");
    return nullptr;
  }

  // This map only holds the code of a label and of a term.
  ArrayBuilder &b = reader.b;
  Value label, term;
  Values extents = reader.extents(terms);
  Value groups = reader.extent(old, 0);
  b.setInsertionPointToEnd(reader.host.getBlock());
  auto code = b.map(reader.host.empty(extents, element), [&](ValueRange at) {
                 label = reader.read(labels, {at[0], reader.zero});
                 return term = reader.read(terms, at);
               }).getDefiningOp<MapOp>();
  Value sums = sumByLabel(
      reader.attempt, {code, Values(code.getBody().getArguments()), extents},
      label, term, groups);
  return reader.tabulate(old, [&](ValueRange at) -> Value {
    Scalar total(
        b, b.read(sums,
                  at.take_front(cast<ShapedType>(sums.getType()).getRank())));
    return Scalar(b, reader.read(old, at)) + total.to(element);
  });
}
