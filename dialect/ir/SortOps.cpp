//===- SortOps.cpp - Sorting ----------------------------------------------===//

#include "trigon/dialect/ir/Verification.h"

using namespace mlir;
using namespace trigon;

LogicalResult SortOp::verify() {
  ShapedType input = getInput().getType();
  if (input.getRank() == 0)
    return emitOpError() << "needs an axis, but the input has rank 0";
  Type element = input.getElementType();
  if (failed(verifyArray(*this, "the result", getOuts(), input.getShape(),
                         getOutput() == SortOutput::Values
                             ? element
                             : IntegerType::get(getContext(), 64))))
    return failure();
  if (getLess().empty())
    return success();
  if (getMethod() == SortMethod::Radix)
    return emitOpError() << "cannot use 'radix' with a comparator";
  return verifyRegion(*this, "comparator", getLess(), {element, element},
                      IntegerType::get(getContext(), 1));
}
