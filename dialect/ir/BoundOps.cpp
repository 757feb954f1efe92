//===- BoundOps.cpp - Registration of the ops that bound a search ---------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/ArrayOpSupport.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

#include "trigon/dialect/ir/BoundEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/BoundTypes.cpp.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/BoundOps.cpp.inc"

void TrigonDialect::registerBounds() {
  addOperations<
#define GET_OP_LIST
#include "trigon/dialect/ir/BoundOps.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "trigon/dialect/ir/BoundTypes.cpp.inc"
      >();
}

OptionalParseResult TrigonDialect::parseBoundType(AsmParser &parser,
                                                  StringRef *mnemonic,
                                                  Type &type) {
  return generatedTypeParser(parser, mnemonic, type);
}

LogicalResult TrigonDialect::printBoundType(Type type, AsmPrinter &printer) {
  return generatedTypePrinter(type, printer);
}
