//===- Nearest.cpp - The nearest of points that move ----------------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kAny = ShapedType::kDynamic;

bool trigon::findsOneNearest(SearchOp search) {
  return search.getConsumer() == Consumer::Smallest &&
         search.selectsByDistance() &&
         cast<ShapedType>(search.getOuts().front().getType()).getDimSize(1) ==
             1 &&
         matchPattern(search.getScore().front().getTerminator()->getOperand(1),
                      m_One());
}

static LogicalResult verifyQueries(Operation *op, Value queries) {
  return verifyArray(op, "the queries", queries, {kAny, kAny},
                     getElementTypeOrSelf(queries));
}

/// `bound` is in a search for the nearest point, by one of `metrics`.
static LogicalResult verifyNearest(Operation *bound, ArrayRef<Metric> metrics) {
  auto search = cast<SearchOp>(bound->getParentOp());
  if (!findsOneNearest(search))
    return bound->emitOpError()
           << "expects a search for the one nearest point, with no mask";
  if (!llvm::is_contained(metrics, search.getMetric()))
    return bound->emitOpError()
           << "cannot bound '" << stringifyEnum(search.getMetric()) << "'";
  return success();
}

LogicalResult StartBoundsOp::verify() {
  Metric metric = getType().getMetric();
  if (!isProductMetric(metric) || metric == Metric::Dot)
    return emitOpError() << "cannot bound '" << stringifyEnum(metric) << "'";
  return verifyQueries(*this, getQueries());
}

LogicalResult GroupBoundsOp::verify() {
  return verifyNearest(*this, getBounds().getType().getMetric());
}

LogicalResult TightenedOp::verify() {
  return verifyArray(*this, "the indices", getIndices(), {kAny, 1},
                     IntegerType::get(getContext(), 64));
}

LogicalResult BoxOp::verify() {
  if (failed(verifyQueries(*this, getQueries())))
    return failure();
  return verifyArray(*this, "the order", getOrder(), kAny,
                     IntegerType::get(getContext(), 64));
}

LogicalResult BisectorsOp::verify() {
  return verifyNearest(*this, {Metric::L2, Metric::SquaredL2});
}
