//===- SearchRule.cpp - Which variant of a search runs unless forced ------===//

#include "trigon/passes/search/Planning.h"

using namespace mlir;
using namespace trigon;

/// Packing the points pays from this many queries, points and pairs.
constexpr int64_t kDenseQueries = 5, kDensePoints = 24, kDensePairs = 4096;
/// Quantising pays from this many coordinates, while the results are at most
/// one point in this many.
constexpr int64_t kQuantizedCoordinates = 24, kQuantizedPointsPerResult = 64;

Value trigon::buildSearchRule(const SearchSite &site,
                              ArrayRef<SearchVariant> offered) {
  ArrayBuilder &b = site.b;
  SearchOp search = site.front();
  Scalar m(b, search.getRows()), n(b, search.getColumns());
  Scalar d(b, b.extent(search.getPoints(), 1));
  Scalar k(b, isSelection(search.getConsumer())
                  ? b.extent(search.getOuts().front(), 1)
                  : b.index(1));

  Scalar preferred(b, b.index(0));
  auto prefer = [&](SearchVariant variant, Scalar condition) {
    if (const auto *found = llvm::find(offered, variant);
        found != offered.end())
      preferred = select(condition, found - offered.begin(), preferred);
  };
  Scalar packs =
      (m >= kDenseQueries) & (n >= kDensePoints) & (m * n >= kDensePairs);
  prefer(SearchVariant::Dense, packs);
  prefer(SearchVariant::Quantized, packs & (d >= kQuantizedCoordinates) &
                                       (k <= n / kQuantizedPointsPerResult));
  return preferred;
}
