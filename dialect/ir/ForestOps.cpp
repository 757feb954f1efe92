//===- ForestOps.cpp - Decision forests -----------------------------------===//

#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/dialect/ir/ArrayOpSupport.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

#include "trigon/dialect/ir/ForestEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/ForestTypes.cpp.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/ForestOps.cpp.inc"

void TrigonDialect::registerForests() {
  addOperations<
#define GET_OP_LIST
#include "trigon/dialect/ir/ForestOps.cpp.inc"
      >();
  addTypes<ForestType>();
}

OptionalParseResult TrigonDialect::parseForestType(AsmParser &parser,
                                                   Type &type) {
  if (failed(parser.parseOptionalKeyword(ForestType::getMnemonic())))
    return std::nullopt;
  type = ForestType::parse(parser);
  return success(static_cast<bool>(type));
}

LogicalResult TrigonDialect::printForestType(Type type, AsmPrinter &printer) {
  return generatedTypePrinter(type, printer);
}

static bool isReal(Type type) { return type.isF32() || type.isF64(); }

LogicalResult ForestType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ForestLayout layout, Type rows) {
  if (layout == ForestLayout::Any ? !rows : rows && isReal(rows))
    return success();
  return emitError() << "expected a layout with rows of f32 or f64, or neither";
}

ForestLayout trigon::getLayoutFor(ForestStrategy strategy) {
  if (!isForGpu(strategy))
    return strategy == ForestStrategy::Walk ? ForestLayout::Nodes
                                            : ForestLayout::Ranks;
  // Interleaving helps only where a warp's lanes are in different trees.
  return strategy == ForestStrategy::SharedData ? ForestLayout::Interleaved
                                                : ForestLayout::Contiguous;
}

LogicalResult LayOutOp::verify() {
  if (!getType().isLaidOut())
    return emitOpError() << "expects a result with a layout";
  return success();
}

LogicalResult PredictOp::verify() {
  ShapedType rows = getRows().getType(), result = getOuts().getType();
  if (rows.getRank() != 2 || !isReal(rows.getElementType()))
    return emitOpError() << "expects rows of rank 2, and of f32 or f64";
  bool givesLeaves = getGives() == Prediction::Leaves;
  if (result.getRank() != 2 ||
      !(givesLeaves ? result.getElementType().isInteger(32)
                    : isReal(result.getElementType())))
    return emitOpError() << "expects a result of rank 2, and of "
                         << (givesLeaves ? "i32" : "f32 or f64");
  ForestType forest = getForest().getType();
  std::optional<ForestStrategy> strategy = getStrategy();
  if (strategy ? !getKind() || forest.getLayout() != getLayoutFor(*strategy) ||
                     forest.getRows() != rows.getElementType()
               : getKind() || forest.isLaidOut())
    return emitOpError() << "cannot run this way on " << forest;
  return success();
}
