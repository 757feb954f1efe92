//===- Tree.cpp - Bounds from nested boxes --------------------------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

LogicalResult SubdivideOp::verify() {
  constexpr int64_t kAny = ShapedType::kDynamic;
  Type element = getType().getElement();
  if (getErrors() && !element.isF32())
    return emitOpError() << "takes errors only for f32";
  if (getErrors() &&
      failed(verifyArray(*this, "the errors", getErrors(), kAny, element)))
    return failure();
  return verifyArray(*this, "the points", getPoints(), {kAny, kAny}, element);
}

StringRef TreeOp::explainUnsuited(SearchOp search) {
  auto geometry = search.getBound<GeometryOp>();
  if (!isProductMetric(search.getMetric()) &&
      search.getMetric() != Metric::Haversine &&
      !(geometry && geometry.getSeparable()))
    return "the metric is not known to grow with each coordinate's gap, so a "
           "box has no nearest place";
  if (search.getConsumer() == Consumer::Store)
    return "every pair has a result to store, so no box can be skipped";
  if (hasThresholdPerPair(search))
    return "the threshold differs from point to point, so a box has none";
  return "";
}

LogicalResult TreeOp::verify() {
  SearchOp search = getSearch();
  if (!hasThreshold(search))
    return emitOpError() << "has no threshold to be compared with";
  if (StringRef reason = explainUnsuited(search); !reason.empty())
    return emitOpError() << "does not suit its search: " << reason;
  bool isAngular = search.getMetric() == Metric::Cosine ||
                   search.getMetric() == Metric::Haversine;
  if (isAngular != static_cast<bool>(search.getBound<ProxiesOp>()))
    return emitOpError()
           << "takes proxies for 'cosine' and 'haversine', and only for those";
  Type element = getElementTypeOrSelf(BoundRows::get(search).points);
  if (element != getBoxes().getType().getElement())
    return emitOpError() << "expects boxes of " << element << ", but has "
                         << getBoxes().getType();
  return success();
}
