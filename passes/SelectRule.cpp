//===- SelectRule.cpp - Which selection or sort runs unless forced --------===//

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
