//===- Carried.cpp - Work that starts from the last turn's ----------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kAny = ShapedType::kDynamic;

static LogicalResult verifyRows(Operation *op, ShapedType input) {
  if (input.getRank() == 1 || input.getRank() == 2)
    return success();
  return op->emitOpError() << "expects an input of rank 1 or 2, but got "
                           << input;
}

LogicalResult AddsExactlyOp::verify() {
  ShapedType input = getInput().getType();
  if (failed(verifyRows(*this, input)))
    return failure();
  if (!isa<FloatType>(input.getElementType()))
    return emitOpError() << "expects floats, but got " << input;
  return verifyArray(*this, "the result", getOuts(),
                     input.getRank() == 1 ? 1 : input.getDimSize(1),
                     IntegerType::get(getContext(), 1));
}

LogicalResult RegroupOp::verify() {
  ShapedType input = getInput().getType();
  if (failed(verifyRows(*this, input)))
    return failure();
  if (getOuts().size() != 2)
    return emitOpError() << "expects 2 outs, but got " << getOuts().size();
  Builder b(getContext());
  Type i64 = b.getI64Type();
  Type wide = isa<FloatType>(input.getElementType()) ? b.getF64Type() : i64;
  SmallVector<int64_t> shape(input.getShape());
  int64_t rows = std::exchange(shape.front(), kAny);
  auto holds = [&](StringRef role, ValueRange arrays, ArrayRef<int64_t> sizes,
                   Type element) {
    return llvm::all_of(arrays, [&](Value array) {
      return succeeded(verifyArray(*this, role, array, sizes, element));
    });
  };
  return success(holds("the labels", {getLabels(), getBefore()}, rows, i64) &&
                 holds("the sums", {getSums(), getOuts()[0]}, shape, wide) &&
                 holds("the counts", {getCounts(), getOuts()[1]}, kAny, i64));
}
