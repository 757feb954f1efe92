//===- Landmarks.cpp - Edge and angular bounds ----------------------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kAny = ShapedType::kDynamic;

/// The landmarks of `op`, and how it sorts `rows` around them.
template <typename Op>
static LogicalResult verifySorting(Op op, Value rows) {
  Type element = getElementTypeOrSelf(rows);
  Type i64 = IntegerType::get(op.getContext(), 64);
  return success(
      succeeded(verifyArray(op, "the rows", rows, {kAny, kAny}, element)) &&
      succeeded(verifyArray(op, "the landmarks", op.getLandmarks(),
                            {kAny, kAny}, element)) &&
      succeeded(verifyArray(op, "the order", op.getOrder(), kAny, i64)) &&
      succeeded(verifyArray(op, "the offsets", op.getOffsets(), kAny, i64)) &&
      succeeded(verifyArray(op, "the lengths", op.getLengths(), kAny,
                            getDistanceType(element))));
}

LogicalResult GroupOp::verify() {
  if (getErrors() && failed(verifyArray(*this, "the errors", getErrors(), kAny,
                                        Float32Type::get(getContext()))))
    return failure();
  return verifySorting(*this, getPoints());
}

LogicalResult LandmarksOp::verify() {
  SearchOp search = getSearch();
  if (!hasThreshold(search))
    return emitOpError() << "has no threshold to be compared with";
  Metric metric = getBoundMetric(search);
  Space space = getGroups().getType().getSpace();
  bool suits =
      space == Space::Metric ? static_cast<bool>(search.getBound<GeometryOp>())
      : space == Space::InnerProduct
          ? search.getMetric() == Metric::Dot && !search.getBound<ProxiesOp>()
          : metric == Metric::L2 || metric == Metric::SquaredL2;
  if (!suits)
    return emitOpError() << "cannot bound '" << stringifyEnum(metric)
                         << "' in the space '" << stringifyEnum(space) << "'";
  return verifySorting(*this, BoundRows::get(search).queries);
}
