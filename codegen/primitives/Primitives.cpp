//===- Primitives.cpp - The ops that the primitives implement -------------===//

#include "trigon/codegen/primitives/Primitives.h"
#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;

Type trigon::getAccumulatorType(KernelBuilder &b, Type element) {
  return isa<FloatType>(element) ? b.f64 : b.i64;
}

void Executor::forVectors(StringRef name, const Val &count,
                          function_ref<void(Val, const Activity &)> body) {
  int64_t lanes = tuning.lanes;
  forEach(name, ceilDiv(count, lanes), lanes, [&](Val item) {
    Val first = item * lanes;
    body(first,
         {lanes, lanes == 1 ? Val() : b.firstLanes(count - first, lanes)});
  });
}

void Executor::sumByLabel(const Array &terms, const Array &labels,
                          const Array &sums) {
  sumGroups(*this, sortByLabel(*this, labels, sums.extents[0]), terms, sums);
}

static void countPairs(Executor &executor, CountPairsOp op) {
  KernelBuilder &b = executor.getBuilder();
  Val scored = b.wrap(op.getScored());
  b.callRuntime("trigon_rt_count_pairs", {}, {b.wrap(op.getPairs()), scored});
  Ptr record(b.callRuntime("trigon_rt_record", b.pointer), b.i64);
  executor.forEach("count_pairs", b.typed(1, b.index), 1, [&](Val) {
    record.atomicAdd(offsetof(TrigonRecord, pairsScored) / sizeof(int64_t),
                     scored);
  });
}

bool trigon::isPrimitive(Operation *op) {
  return isa<AddsExactlyOp, CountPairsOp, GroupSumOp, HistogramOp, RegroupOp,
             ScanOp>(op);
}

void trigon::emitPrimitive(Executor &executor, Operation *op) {
  if (auto counter = dyn_cast<CountPairsOp>(op))
    return countPairs(executor, counter);
  KernelBuilder &b = executor.getBuilder();
  auto arrays = llvm::map_to_vector(
      op->getOperands(), [&](Value memref) { return b.array(memref); });
  const Array &input = arrays.front(), &result = arrays.back();
  if (isa<ScanOp>(op))
    return scan(executor, input, result);
  if (isa<HistogramOp>(op))
    return executor.histogram(input, result);
  if (isa<AddsExactlyOp>(op))
    return proveExactSums(executor, input, result);
  if (isa<RegroupOp>(op))
    return executor.regroup({arrays[0], arrays[1], arrays[2], arrays[3],
                             arrays[4], arrays[5], arrays[6]});
  assert(isa<GroupSumOp>(op) && "not a primitive");
  executor.sumByLabel(input, arrays[1], result);
}
