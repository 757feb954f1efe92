//===- DecisionOps.cpp - Which variant an input gets ----------------------===//

#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace trigon;

#define GET_OP_CLASSES
#include "trigon/dialect/ir/DecisionOps.cpp.inc"

void TrigonDialect::registerDecisions() {
  addOperations<
#define GET_OP_LIST
#include "trigon/dialect/ir/DecisionOps.cpp.inc"
      >();
}

DictionaryAttr Parameter::toAttribute(Builder &b) const {
  return b.getDictionaryAttr(
      {{"name", b.getStringAttr(name)},
       {"values", b.getDenseI64ArrayAttr(values)},
       {"variants",
        b.getStrArrayAttr(llvm::to_vector_of<StringRef>(variants))}});
}

static std::optional<Parameter> readParameter(DictionaryAttr entry) {
  auto name = entry.getAs<StringAttr>("name");
  auto values = entry.getAs<DenseI64ArrayAttr>("values");
  auto variants = entry.getAs<ArrayAttr>("variants");
  if (!name || !values || values.empty() || !variants ||
      !llvm::all_of(variants, llvm::IsaPred<StringAttr>))
    return std::nullopt;
  Parameter parameter{name.str(), values.asArrayRef(), {}};
  for (StringRef variant : variants.getAsValueRange<StringAttr>())
    parameter.variants.push_back(variant.str());
  return parameter;
}

LogicalResult FeaturesOp::verify() {
  if (getCosts().empty())
    return emitOpError("needs the cost of at least one level");
  if (getNames().size() != getNumResults())
    return emitOpError("needs a name for each result");
  if (!llvm::all_of((*this)->getUsers(), llvm::IsaPred<DecideOp>))
    return emitOpError("may only be used by 'trigon.decide'");
  return trigon::verifyRegion(*this, "extractor", getExtractor(),
                              Float64Type::get(getContext()), getResultTypes());
}

SmallVector<Parameter> DecideOp::readParameters() {
  SmallVector<Parameter> parameters;
  for (auto entry : getParameters().getAsRange<DictionaryAttr>())
    if (std::optional<Parameter> parameter = readParameter(entry))
      parameters.push_back(*parameter);
  return parameters;
}

std::vector<FeaturesOp> DecideOp::getExtractors() {
  llvm::SmallSetVector<FeaturesOp, 4> extractors;
  for (Value feature : getFeatures())
    extractors.insert(feature.getDefiningOp<FeaturesOp>());
  return {extractors.begin(), extractors.end()};
}

LogicalResult DecideOp::verify() {
  if (getVariants().empty())
    return emitOpError("needs a variant");
  if (!llvm::all_of(getFeatures(), [](Value feature) {
        return feature.getDefiningOp<FeaturesOp>();
      }))
    return emitOpError("takes its features from 'trigon.features'");
  if (!getAdmitted().empty() && getAdmitted().size() != getVariants().size())
    return emitOpError("admits each variant or none");
  if (readParameters().size() != getParameters().size())
    return emitOpError("needs each parameter's name, values and variants");
  if (getParameters().size() != getValues().size())
    return emitOpError("needs a result for each parameter");
  return trigon::verifyRegion(*this, "model", getModel(), {}, getResultTypes());
}

LogicalResult ObserveOp::verify() {
  if (getNames().size() != getFeatures().size())
    return emitOpError("needs a name for each feature");
  return success();
}
