//===- TrigonDialect.cpp - Registration, syntax and bytecode --------------===//

#include "trigon/dialect/ir/ArrayOpSupport.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

namespace {

struct TrigonBytecode : BytecodeDialectInterface {
  TrigonBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  /// Raise it, and upgrade older files in `upgradeFromVersion`, whenever an op
  /// changes its operands, attributes or meaning.
  static constexpr uint64_t kVersion = 1;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version > kVersion) {
      reader.emitError() << "this file holds version " << version
                         << " of the trigon dialect, but this build reads up "
                         << "to version " << kVersion;
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};

struct TrigonInliner : DialectInlinerInterface {
  TrigonInliner(Dialect *dialect) : DialectInlinerInterface(dialect) {}

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

} // namespace

void TrigonDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "trigon/dialect/ir/TrigonOps.cpp.inc"
      >();
  addTypes<PackedType>();
  registerBounds();
  registerForests();
  registerGraphs();
  registerDecisions();
  addInterfaces<TrigonBytecode, TrigonInliner>();
}

static ParseResult
parseVariants(OpAsmParser &parser, ArrayAttr &names,
              SmallVectorImpl<std::unique_ptr<Region>> &regions) {
  SmallVector<Attribute> parsed;
  while (succeeded(parser.parseOptionalKeyword("variant"))) {
    std::string name;
    regions.push_back(std::make_unique<Region>());
    if (parser.parseString(&name) || parser.parseRegion(*regions.back()))
      return failure();
    parsed.push_back(parser.getBuilder().getStringAttr(name));
  }
  names = parser.getBuilder().getArrayAttr(parsed);
  return success();
}

static void printVariants(OpAsmPrinter &printer, Operation *, ArrayAttr names,
                          MutableArrayRef<Region> regions) {
  for (auto [name, region] : llvm::zip(names, regions)) {
    printer.printNewline();
    printer << "variant " << name << ' ';
    printer.printRegion(region);
  }
}

#include "trigon/dialect/ir/TrigonDialect.cpp.inc"
#include "trigon/dialect/ir/TrigonEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/TrigonTypes.cpp.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/TrigonOps.cpp.inc"

Type TrigonDialect::parseType(DialectAsmParser &parser) const {
  SMLoc location = parser.getCurrentLocation();
  if (succeeded(parser.parseOptionalKeyword(PackedType::getMnemonic())))
    return PackedType::parse(parser);
  StringRef mnemonic;
  Type type;
  if (!parseForestType(parser, type).has_value() &&
      !parseGraphType(parser, type).has_value() &&
      !parseBoundType(parser, &mnemonic, type).has_value())
    parser.emitError(location) << "unknown type '" << mnemonic << "'";
  return type;
}

void TrigonDialect::printType(Type type, DialectAsmPrinter &printer) const {
  if (failed(generatedTypePrinter(type, printer)) &&
      failed(printForestType(type, printer)) &&
      failed(printGraphType(type, printer)))
    (void)printBoundType(type, printer);
}
