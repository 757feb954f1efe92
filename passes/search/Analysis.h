//===- Analysis.h - Whether a search may be pruned --------------*- C++ -*-===//
//
// A search may be pruned if its formula is known well enough to be bounded, and
// its consumer gives the bound a threshold. docs/analysis.md has the rules.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_SEARCH_ANALYSIS_H
#define TRIGON_PASSES_SEARCH_ANALYSIS_H

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/passes/Dataflow.h"
#include "trigon/passes/Scalar.h"

namespace trigon {

/// Proves what bounds need to know of `search`, and records it as a metric, a
/// limit or a window, and a geometry. A reduction may give way to a new search.
void analyzeSearch(SearchOp search);

/// Why the analysis lets no pair of `search` be skipped; empty if it does.
llvm::StringRef getRefusal(SearchOp search);

namespace analysis {

/// Why a step did not succeed; empty if it did.
using Refusal = std::string;

/// A sum or a maximum of terms `weight[k] * abs(a[k] - b[k]) ** power`.
struct Minkowski {
  double power = 1;
  /// A term errs by at most this many roundings.
  double roundings = 1;
  /// The square root of the total is taken, and `power` is 2.
  bool isRooted = false;
  bool isWeighted = false;
  bool isSeparable = true;
  /// Null for a built-in metric.
  FoldOp fold;
  /// The values on the way from `a[k] - b[k]`, the first, to the term.
  llvm::SmallVector<mlir::Value> steps;
};

/// What a formula is, beyond what the metric of its search says.
struct Formula {
  std::optional<Minkowski> minkowski;
  /// The author vouches for it.
  bool isPromised = false;
  /// Neither below zero nor -0.
  bool isNonNegative = false;
  /// For a remark; empty if there is nothing to tell.
  std::string description;
  Refusal refusal;
};

/// Gives `search` the built-in metric that its formula spells, if there is one.
/// What the formula does to a known distance afterwards moves into the score.
Formula analyzeMetric(SearchOp search);

/// Adds the `trigon.geometry` that `formula` warrants, if any.
void addGeometry(SearchOp search, const Formula &formula);

/// Gives `search` a threshold, or replaces it by a search that has one.
Refusal exposeThreshold(SearchOp &search, const Formula &formula);

/// Adds the `trigon.window` of a selection, a count, a fill or a store.
Refusal addWindow(SearchOp search, const Formula &formula);

/// The end of the distances at which rows are alike. Few pairs lie there.
inline Direction getAlikeEnd(SearchOp search) {
  return search.getMetric() == Metric::Dot ? Direction::Largest
                                           : Direction::Smallest;
}

/// The value of a float constant.
std::optional<double> getConstant(mlir::Value value);

} // namespace analysis
} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_ANALYSIS_H
