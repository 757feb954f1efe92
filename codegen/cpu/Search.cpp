//===- Search.cpp - What every search kernel shares -----------------------===//

#include "trigon/codegen/cpu/Search.h"
#include "trigon/passes/Passes.h"
#include "trigon/runtime/Abi.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

Search::Search(KernelBuilder &b, SearchOp op, bool visitsAll)
    : b(b), op(op), evaluator(b, op), queries(b.array(op.getQueries())),
      points(b.array(op.getPoints())), dimensions(points.extents[1]),
      distanceType(op.getDistance().getType()) {
  if (op->hasAttr(kUncountedAttrName))
    return;
  Val pairs = b.wrap(op.getRows()) * b.wrap(op.getColumns());
  b.callRuntime("trigon_rt_count_pairs", nullptr,
                {pairs, visitsAll ? pairs : b.typed(0, b.index)});
  record = {b.callRuntime("trigon_rt_record", b.pointer), b.i64};
}

SinkOperands Search::getSinkOperands(const Capabilities &cpu) {
  return {op.getConsumer(), b.wrap(op.getRows()), b.wrap(op.getColumns()),
          op.getStarts(),   op.getOuts(),         cpu};
}

int64_t Search::getMostReplicas() {
  // Copies of a long formula only lengthen the compilation.
  constexpr int64_t kBudget = 640, kFunctionOps = 40;
  int64_t size = 0;
  op.getFormula().walk([&](Operation *inner) {
    bool isFunction = isa<math::MathDialect>(inner->getDialect()) &&
                      !isa<math::AbsFOp, math::AbsIOp, math::SqrtOp,
                           math::CtPopOp, math::FmaOp>(inner);
    bool isControl = isa<scf::SCFDialect>(inner->getDialect());
    size += isFunction || isControl ? kFunctionOps : 1;
  });
  return Evaluator::hasFold(op.getFormula())
             ? std::max<int64_t>(kBudget / size, 1)
             : 1;
}

int64_t Search::getLockStep(const Capabilities &cpu) {
  // Eight registers of sums hide the latency of their additions.
  int64_t sums =
      8 * cpu.vectorBytes / (kFoldAccumulators * getStorageBytes(distanceType));
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::clamp<int64_t>(std::min(sums, getMostReplicas()), 1, 4)));
}

SmallVector<Val> Search::measure(ArrayRef<std::pair<Val, Val>> pairs) {
  evaluator.bindRows(op.getFormula(),
                     {queries.data, dimensions, op.getIsUnsigned()},
                     {points.data, dimensions, op.getIsUnsigned()});
  DenseMap<Value, Val> offsets;
  auto getOffset = [&](const Val &row) {
    Val &offset = offsets[row.get()];
    if (offset.isNull())
      offset = row * dimensions;
    return offset;
  };
  SmallVector<Evaluator::Arguments> replicas;
  for (const auto &[query, point] : pairs)
    replicas.push_back({getOffset(query), getOffset(point)});
  return llvm::map_to_vector(
      evaluator.evaluateAll(op.getFormula(), replicas),
      [](const Evaluator::Results &results) { return results.front(); });
}

void Search::offerAll(Sink &sink, const Stream &stream, Val first, Val end,
                      const Ptr &distances) {
  int64_t lanes = RegionCost::get(op.getScore()).lanes;
  b.forVectors(first, end, lanes, [&](Val column, Val mask) {
    Val distance = distances.load(column - first, lanes);
    Evaluator::Results score = evaluator.evaluate(
        op.getScore(), {stream.row, Lanes::consecutive(column), distance},
        {lanes, mask});
    sink.offer(stream, column, score[0], score[1], mask);
  });
}

void Search::countVisited(const Val &pairs) {
  if (!record.isNull())
    record.atomicAdd(offsetof(TrigonRecord, pairsVisited) / sizeof(int64_t),
                     pairs);
}

void Search::countScored(const Val &pairs) {
  if (!record.isNull())
    record.atomicAdd(offsetof(TrigonRecord, pairsScored) / sizeof(int64_t),
                     pairs);
}
