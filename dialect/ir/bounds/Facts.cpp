//===- Facts.cpp - What the compiler has proved of a search ---------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

YieldOp trigon::getBoundsYield(SearchOp search) {
  if (!search.getBounds().empty())
    return cast<YieldOp>(search.getBounds().front().getTerminator());
  OpBuilder builder(search.getContext());
  builder.createBlock(&search.getBounds());
  return YieldOp::create(builder, search.getLoc());
}

bool trigon::hasThreshold(SearchOp search) {
  return search.selectsByDistance() || search.getLimit() ||
         search.getBound<WindowOp>();
}

bool trigon::hasThresholdPerPair(SearchOp search) {
  auto window = search.getBound<WindowOp>();
  return window && window.isPerPair();
}

Direction trigon::getBoundDirection(SearchOp search) {
  if (auto window = search.getBound<WindowOp>())
    return window.getDirection();
  return getDirection(search.getConsumer());
}

Metric trigon::getBoundMetric(SearchOp search) {
  return search.getBound<ProxiesOp>() && search.getMetric() != Metric::Dot
             ? Metric::L2
             : search.getMetric();
}

BoundRows BoundRows::get(SearchOp search) {
  if (auto proxies = search.getBound<ProxiesOp>())
    return {proxies.getQueries(), proxies.getPoints(), proxies.getQueryErrors(),
            proxies.getPointErrors(), false};
  return {search.getQueries(), search.getPoints(), nullptr, nullptr,
          search.getIsUnsigned()};
}

LogicalResult SearchOp::verifyRegions() {
  DenseSet<OperationName> seen;
  for (Operation &bound : getBounds().getOps()) {
    if (!bound.hasTrait<BoundTrait>() && !isa<YieldOp>(bound))
      return bound.emitOpError() << "is no bound";
    if (!seen.insert(bound.getName()).second)
      return bound.emitOpError() << "is a bound that the search has already";
  }
  if (!getPacked())
    return success();

  PackedType packed = getPacked().getType();
  bool isExact = packed.getEncoding() == Encoding::Exact;
  Metric metric = isExact ? getMetric() : getBoundMetric(*this);
  if (packed.getMetric() != metric)
    return emitOpError() << "scores by '" << stringifyEnum(metric)
                         << "', but the points are packed for '"
                         << stringifyEnum(packed.getMetric()) << "'";
  if (!isExact && !hasThreshold(*this))
    return emitOpError() << "has a bound, but no threshold to compare it with";
  if (getBound<ProxiesOp>() && packed.getEncoding() != Encoding::Int8)
    return emitOpError() << "needs its proxies packed as int8";
  return success();
}

LogicalResult WindowOp::verify() {
  SearchOp search = getSearch();
  Consumer consumer = search.getConsumer();
  Type score =
      search.getScore().front().getTerminator()->getOperand(0).getType();
  SmallVector<Type> arguments = getIndexTypes(getContext(), 2);
  SmallVector<Type> results{search.getDistance().getType()};
  if (isSelection(consumer) && isa<FloatType>(score))
    arguments.push_back(score);
  else if (consumer == Consumer::Store && score.isInteger(1))
    results.push_back(results.front());
  else if (consumer != Consumer::Count && consumer != Consumer::Fill)
    return emitOpError() << "cannot bound a '" << stringifyEnum(consumer)
                         << "' of " << score;
  return verifyRegion(*this, "body", getBody(), arguments, results);
}

LogicalResult GeometryOp::verify() {
  if (double power = getPower().convertToDouble();
      power <= 0 || !std::isfinite(power))
    return emitOpError() << "expects a positive power";
  return success();
}

LogicalResult ProxiesOp::verify() {
  constexpr int64_t kAny = ShapedType::kDynamic;
  Metric metric = getSearch().getMetric();
  if (!isProductMetric(metric) && metric != Metric::Haversine)
    return emitOpError() << "cannot stand for the rows of '"
                         << stringifyEnum(metric) << "'";
  Type f32 = Float32Type::get(getContext());
  return success(
      succeeded(
          verifyArray(*this, "the queries", getQueries(), {kAny, kAny}, f32)) &&
      succeeded(
          verifyArray(*this, "the points", getPoints(), {kAny, kAny}, f32)) &&
      succeeded(
          verifyArray(*this, "the errors", getQueryErrors(), kAny, f32)) &&
      succeeded(verifyArray(*this, "the errors", getPointErrors(), kAny, f32)));
}
