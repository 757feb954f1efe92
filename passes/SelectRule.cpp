//===- SelectRule.cpp - Features and costs of selections and sorts --------===//

#include "trigon/passes/SelectPlanning.h"

using namespace mlir;
using namespace trigon;

/// A CPU streams up to this k, and beyond it while the results are at most one
/// column in this many. Rows too short to share among threads stream longer.
constexpr int64_t kCpuStreamResults = 128, kCpuStreamColumnsPerResult = 32;
constexpr int64_t kCpuShortRow = 1 << 18, kCpuShortColumnsPerResult = 6;
/// A GPU streams up to this k.
constexpr int64_t kGpuStreamResults = 256;
/// A GPU's radix sort pays from this many elements a row.
constexpr int64_t kGpuRadixSortColumns = 4096;

static Value exceeds(ArrayBuilder &b, Value size, Value limit) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ugt, size, limit);
}

Value trigon::prefersRadixSelect(ArrayBuilder &b, Value k, Value columns,
                                 bool forGpu) {
  if (forGpu)
    return exceeds(b, k, b.index(kGpuStreamResults));
  Value isLarge = exceeds(b, k, b.index(kCpuStreamResults));
  Value isLong = exceeds(b, columns, b.index(kCpuShortRow));
  Value ofLong = b.index(kCpuStreamColumnsPerResult);
  Value perResult = b.createOrFold<arith::SelectOp>(
      isLong, ofLong, b.index(kCpuShortColumnsPerResult));
  Value mostResults = b.createOrFold<arith::DivUIOp>(columns, perResult);
  return b.createOrFold<arith::AndIOp>(isLarge, exceeds(b, k, mostResults));
}

Value trigon::prefersRadixSort(ArrayBuilder &b, Value columns, bool forGpu) {
  return forGpu ? exceeds(b, columns, b.index(kGpuRadixSortColumns - 1))
                : b.constant(b.getBoolAttr(true));
}

static Scalar multiply(ArrayBuilder &b, ValueRange extents) {
  Scalar product(b, b.index(1));
  for (Value extent : extents)
    product = product * Scalar(b, extent);
  return product;
}

void trigon::addFeatures(ArrayBuilder &b, DecisionBuilder &decision,
                         SweepOp sweep, Value k, Value columns) {
  Type f64 = b.getF64Type();
  Scalar rows = multiply(b, sweep.getRows()), length(b, columns);
  Scalar results(b, k);
  decision.addSizes({{"rows", rows},
                     {"columns", length},
                     {"results", results},
                     {"share", results.to(f64) / max(length, 1).to(f64)}});
  // A position in a ragged array does not say which row it is of.
  if (sweep.getSegments() || !isMemoryEffectFree(sweep))
    return;
  decision.addKeys("", select(rows > 0, length, 0), [&](Value column) {
    Block &score = sweep.getScore().front();
    IRMapping mapping;
    for (Value row : score.getArguments().drop_back())
      mapping.map(row, b.index(0));
    mapping.map(score.getArguments().back(), column);
    for (Operation &step : score.without_terminator())
      b.clone(step, mapping);
    // As for the smallest, so that sorted keys have the best first.
    Value key = mapping.lookupOrDefault(score.getTerminator()->getOperand(0));
    Scalar real = Scalar(b, key).to(f64);
    return sweep.getConsumer() == Consumer::Largest ? -real : real;
  });
}

void trigon::addFeatures(ArrayBuilder &b, DecisionBuilder &decision,
                         SortOp sort) {
  ArrayBuilder::Values extents = b.extents(sort.getInput());
  Scalar rows = multiply(b, ValueRange(extents).drop_back());
  Scalar length(b, extents.back());
  Type key = getElementTypeOrSelf(sort.getInput());
  decision.addSizes({{"rows", rows},
                     {"columns", length},
                     {"key_bits", {b, b.index(key.getIntOrFloatBitWidth())}},
                     {"gives_indices",
                      {b, b.index(sort.getOutput() == SortOutput::Indices)}}});
  decision.addKeys("", select(rows > 0, length, 0), [&](Value column) {
    ArrayBuilder::Values indices(extents.size(), b.index(0));
    indices.back() = column;
    return b.read(sort.getInput(), indices);
  });
}
