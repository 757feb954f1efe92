//===- Primitives.cpp - The ops that the primitives implement -------------===//

#include "trigon/codegen/primitives/Primitives.h"
#include "trigon/dialect/ir/TrigonOps.h"

using namespace mlir;
using namespace trigon;

Type trigon::getAccumulatorType(KernelBuilder &b, Type element) {
  return isa<FloatType>(element) ? b.f64 : b.i64;
}

void Executor::sumByLabel(const Array &terms, const Array &labels,
                          const Array &sums) {
  sumGroups(*this, sortByLabel(*this, labels, sums.extents[0]), terms, sums);
}

void trigon::emitPrimitive(Executor &executor, Operation *op) {
  KernelBuilder &b = executor.getBuilder();
  auto arrays = llvm::map_to_vector(
      op->getOperands(), [&](Value memref) { return b.array(memref); });
  const Array &input = arrays.front(), &result = arrays.back();
  if (isa<ScanOp>(op))
    return scan(executor, input, result);
  if (isa<HistogramOp>(op))
    return executor.histogram(input, result);
  assert(isa<GroupSumOp>(op) && "not a primitive");
  executor.sumByLabel(input, arrays[1], result);
}
