//===- Analysis.cpp - Whether a search may be pruned ----------------------===//

#include "trigon/passes/search/Analysis.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::analysis;

constexpr StringLiteral kRefusalAttrName = "trigon.unprunable";

std::optional<double> analysis::getConstant(Value value) {
  FloatAttr known;
  if (!matchPattern(value, m_Constant(&known)))
    return std::nullopt;
  return known.getValueAsDouble();
}

static void remarkOnWindow(WindowOp window) {
  bool dropsHigh = window.getDirection() == Direction::Smallest;
  remarkPassed(window, "Window",
               Twine("the score is monotone, so each ") +
                   (window.isPerPair() ? "pair" : "row") + " has a distance " +
                   (dropsHigh ? "above" : "below") +
                   " which the outcome is known");
}

static Refusal proveLegal(SearchOp &search) {
  if (canFault(search.getFormula()) || canFault(search.getScore()))
    return "a check can fail on any pair, so none may be skipped";
  if (!search.getBounds().empty())
    return "";
  // The remarks on a fill speak for its count too.
  bool isTold = search.getConsumer() == Consumer::Count;
  Formula formula = analyzeMetric(search);
  if (!formula.refusal.empty())
    return formula.refusal;
  if (Refusal refusal = exposeThreshold(search, formula); !refusal.empty())
    return refusal;

  addGeometry(search, formula);
  if (isTold)
    return "";
  if (!formula.description.empty())
    remarkPassed(search, "Metric", formula.description);
  if (auto window = search.getBound<WindowOp>())
    remarkOnWindow(window);
  return "";
}

void trigon::analyzeSearch(SearchOp search) {
  if (Refusal refusal = proveLegal(search); !refusal.empty())
    search->setDiscardableAttr(kRefusalAttrName,
                               StringAttr::get(search.getContext(), refusal));
}

StringRef trigon::getRefusal(SearchOp search) {
  auto refusal = search->getAttrOfType<StringAttr>(kRefusalAttrName);
  return refusal ? refusal.getValue() : "";
}
