//===- Verification.cpp - Checks that several verifiers share -------------===//

#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

LogicalResult trigon::verifyArray(Operation *op, StringRef role, Value array,
                                  ArrayRef<int64_t> shape, Type element) {
  auto type = cast<ShapedType>(array.getType());
  if (type.getElementType() == element &&
      succeeded(verifyCompatibleShape(type.getShape(), shape)))
    return success();
  return op->emitOpError() << "expects " << role << " to match "
                           << RankedTensorType::get(shape, element)
                           << ", but got " << type;
}

FailureOr<YieldOp> trigon::verifyRegion(Operation *op, StringRef role,
                                        Region &region, TypeRange arguments) {
  Block &block = region.front();
  if (block.getArgumentTypes() != arguments)
    return op->emitOpError()
           << "expects its " << role << " to take (" << arguments
           << "), but it takes (" << block.getArgumentTypes() << ")";
  auto yield = block.empty() ? nullptr : dyn_cast<YieldOp>(block.back());
  if (!yield)
    return op->emitOpError()
           << "expects its " << role << " to end in 'trigon.yield'";
  return yield;
}

LogicalResult trigon::verifyRegion(Operation *op, StringRef role,
                                   Region &region, TypeRange arguments,
                                   TypeRange results) {
  FailureOr<YieldOp> yield = verifyRegion(op, role, region, arguments);
  if (failed(yield))
    return failure();
  if (yield->getValues().getTypes() == results)
    return success();
  InFlightDiagnostic error = op->emitOpError()
                             << "expects its " << role << " to yield ("
                             << results << "), but it yields ("
                             << yield->getValues().getTypes() << ")";
  error.attachNote(yield->getLoc()) << "yielded here";
  return error;
}

LogicalResult trigon::verifySumType(Operation *op, Type input, Type result) {
  if (input == result || (isa<FloatType>(input) && isa<FloatType>(result)))
    return success();
  return op->emitOpError() << "cannot sum " << input << " into " << result;
}

SmallVector<Type> trigon::getIndexTypes(MLIRContext *context, size_t count) {
  return SmallVector<Type>(count, IndexType::get(context));
}
