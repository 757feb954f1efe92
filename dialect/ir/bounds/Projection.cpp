//===- Projection.cpp - Rows in fewer coordinates -------------------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

LogicalResult ProjectOp::verify() {
  constexpr int64_t kAny = ShapedType::kDynamic;
  Type f32 = Float32Type::get(getContext());
  Type element = getElementTypeOrSelf(getRows());
  ValueRange outs = getOuts();
  if (outs.empty() || outs.size() > 2)
    return emitOpError() << "expects one or two outs, but has " << outs.size();
  if (failed(verifyArray(*this, "the rows", getRows(), {kAny, kAny}, element)))
    return failure();
  int64_t depth = getRows().getType().getDimSize(1);
  if (getCentre() && failed(verifyArray(*this, "the centre", getCentre(), depth,
                                        getDistanceType(element))))
    return failure();
  if (failed(verifyArray(*this, "the basis", getBasis(), {depth, kAny}, f32)) ||
      failed(verifyArray(*this, "the result", outs[0], {kAny, kAny}, f32)))
    return failure();
  int64_t count = cast<ShapedType>(outs[0].getType()).getDimSize(0);
  return outs.size() == 1
             ? success()
             : verifyArray(*this, "the errors", outs[1], count, f32);
}
