//===- ExecutionOps.cpp - Checks, choices and memory ----------------------===//

#include "trigon/dialect/ir/Verification.h"
#include "trigon/runtime/Abi.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace trigon;

bool trigon::canFault(Region &region) {
  return region.walk([](CheckOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

LogicalResult CheckOp::verify() {
  size_t values = getValues().size();
  if (values > TRIGON_FAULT_VALUES)
    return emitOpError() << "can report " << TRIGON_FAULT_VALUES
                         << " values, but has " << values;
  // Without values the message is the user's own text, braces and all.
  if (size_t places = getMessage().count("{}"); values && places != values)
    return emitOpError() << "has " << values << " values, but its message has "
                         << places << " places for them";
  return success();
}

LogicalResult ChoiceOp::verify() {
  if (getVariants().empty() || getNames().size() != getVariants().size())
    return emitOpError() << "needs a name for each of at least one variant, "
                         << "but has " << getNames().size() << " names and "
                         << getVariants().size() << " variants";
  llvm::SmallDenseSet<Attribute> seen;
  for (auto [name, variant] : llvm::zip(getNames(), getVariants())) {
    if (!seen.insert(name).second)
      return emitOpError() << "has two variants named " << name;
    if (failed(verifyRegion(*this, "variant", variant, {}, getResultTypes())))
      return failure();
  }
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (getNames().size() != getUnits().size())
    return emitOpError() << "has " << getNames().size() << " names for "
                         << getUnits().size() << " units";
  auto type = FunctionType::get(getContext(), getArguments().getTypes(),
                                getResultTypes());
  for (auto name : getUnits().getAsRange<FlatSymbolRefAttr>()) {
    auto unit =
        symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, name);
    if (!unit || unit.getFunctionType() != type)
      return emitOpError() << "expects " << name << " to be a function of type "
                           << type;
  }
  return success();
}

LogicalResult AllocOp::verify() {
  auto array = dyn_cast<MemRefType>(getType());
  size_t expected = array ? array.getNumDynamicDims() : 1;
  if (getDynamicSizes().size() == expected)
    return success();
  return emitOpError() << "expects " << expected << " sizes, but got "
                       << getDynamicSizes().size();
}

LogicalResult ReadBackOp::verify() {
  size_t rank = getBuffer().getType().getRank();
  if (getIndices().size() == rank)
    return success();
  return emitOpError() << "expects " << rank << " indices, but got "
                       << getIndices().size();
}
