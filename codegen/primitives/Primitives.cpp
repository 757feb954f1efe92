//===- Primitives.cpp - The ops that the primitives implement -------------===//

#include "trigon/codegen/primitives/Primitives.h"
#include "trigon/dialect/ir/TrigonOps.h"

using namespace mlir;
using namespace trigon;

Type trigon::getAccumulatorType(KernelBuilder &b, Type element) {
  return isa<FloatType>(element) ? b.f64 : b.i64;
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
  Grouping grouping = sortByLabel(executor, arrays[1], result.extents[0]);
  sumGroups(executor, grouping, input, result);
}
