//===- SearchRule.cpp - Which variant of a search runs unless forced ------===//

#include "trigon/passes/SearchPlanning.h"

using namespace mlir;
using namespace trigon;

/// Packing the points pays from this many queries, points and pairs.
constexpr int64_t kDenseQueries = 5, kDensePoints = 24, kDensePairs = 4096;
/// Quantising pays from this many coordinates, while the results are at most
/// one point in this many.
constexpr int64_t kQuantizedCoordinates = 24, kQuantizedPointsPerResult = 64;

Value trigon::buildSearchRule(ArrayBuilder &b, const SearchSizes &sizes,
                              bool hasQuantized) {
  auto atLeast = [&](Value size, int64_t least) {
    return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::uge, size,
                                         b.index(least));
  };
  auto pick = [&](ArrayRef<Value> conditions, Value chosen,
                  SearchVariant otherwise) {
    Value holds = conditions.front();
    for (Value condition : conditions.drop_front())
      holds = b.createOrFold<arith::AndIOp>(holds, condition);
    return b.createOrFold<arith::SelectOp>(
        holds, chosen, b.index(llvm::to_underlying(otherwise)));
  };

  auto [m, n, d, k] = sizes;
  Value tiled = b.index(llvm::to_underlying(
      hasQuantized ? SearchVariant::Quantized : SearchVariant::Dense));
  if (hasQuantized) {
    Value mostResults =
        b.createOrFold<arith::DivUIOp>(n, b.index(kQuantizedPointsPerResult));
    tiled = pick({atLeast(d, kQuantizedCoordinates),
                  b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ule, k,
                                                mostResults)},
                 tiled, SearchVariant::Dense);
  }
  Value pairs = b.createOrFold<arith::MulIOp>(m, n);
  return pick({atLeast(m, kDenseQueries), atLeast(n, kDensePoints),
               atLeast(pairs, kDensePairs)},
              tiled, SearchVariant::Plain);
}
