//===- Window.cpp - The threshold that a bound is compared with -----------===//

#include "trigon/codegen/builder/Window.h"
#include "trigon/codegen/builder/Bound.h"

using namespace mlir;
using namespace trigon;

static bool hasOneSidedProxies(SearchOp search) {
  auto proxies = search.getBound<ProxiesOp>();
  return proxies && proxies.getOneSided();
}

Window::Window(KernelBuilder &b, Evaluator &evaluator, SearchOp search)
    : direction(getBoundDirection(search)),
      isPerPair(hasThresholdPerPair(search)),
      isStored(search.getConsumer() == Consumer::Store),
      isTwoSided(isStored && !hasOneSidedProxies(search)),
      dimensions(b.array(search.getPoints()).extents[1]), b(b),
      evaluator(evaluator), search(search) {
  if (auto proxies = search.getBound<ProxiesOp>())
    dimensions = max(b.array(proxies.getPoints()).extents[1], dimensions);
}

/// The distance of two ideal proxies beyond which the formula passes `limit`.
Val Window::toChord(Direction side, Val limit) const {
  if (!search.getBound<ProxiesOp>() || search.getMetric() == Metric::Dot)
    return limit;
  return ProductBound(b, search.getMetric(), dimensions)
      .getExactRadius(side, limit.to(b.f32))
      .to(limit.getElementType());
}

Window::Limits Window::get(const Val &row, const Val &worst,
                           const Lanes &columns,
                           const Activity &activity) const {
  auto window = search.getBound<WindowOp>();
  if (!window) {
    Val limit = search.getLimit() ? b.wrap(search.getLimit()) : worst;
    return {toChord(direction, limit), {}};
  }
  Evaluator::Arguments arguments{row, isPerPair ? columns : Lanes(0)};
  if (isSelection(search.getConsumer()))
    arguments.push_back(worst);
  Evaluator::Results limits =
      evaluator.evaluate(window.getBody(), arguments, activity);
  return {toChord(direction, limits[0]),
          isTwoSided ? toChord(getOpposite(direction), limits[1]) : Val()};
}
