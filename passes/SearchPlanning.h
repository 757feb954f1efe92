//===- SearchPlanning.h - The steps of trigon-plan-search -------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCHPLANNING_H
#define TRIGON_PASSES_SEARCHPLANNING_H

#include "trigon/passes/Support.h"

namespace trigon {

/// Rewrites `search`, where it can, to a form that a bound can prune: a
/// selection by the distance, or a count or a fill with a limit.
void exposeThreshold(SearchOp search);

/// The variants of a search, in the order of its choice.
enum class SearchVariant : uint8_t { Plain, Dense, Quantized };

/// m queries, n points, d coordinates, and k results a query (1 unless the
/// search is a selection), each an `index`.
struct SearchSizes {
  mlir::Value m, n, d, k;
};

/// The number of the variant that is expected to be fastest.
mlir::Value buildSearchRule(ArrayBuilder &b, const SearchSizes &sizes,
                            bool hasQuantized);

} // namespace trigon

#endif // TRIGON_PASSES_SEARCHPLANNING_H
