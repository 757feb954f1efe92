//===- Survey.h - How many sampled pairs each bound leaves ------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCH_SURVEY_H
#define TRIGON_PASSES_SEARCH_SURVEY_H

#include "trigon/passes/search/Costs.h"

namespace trigon {

/// The widths of a projection that are tried, by level: 32, 48, 64, 96 and so
/// on up to 384.
constexpr int64_t kWidthLevels = 8;
Scalar getWidth(Scalar level);

class Survey {
public:
  /// Draws a sample that takes about `budget` nanoseconds to screen.
  Survey(const SearchSite &site, const CostModel &costs, Scalar budget);

  /// The budget of the smallest sample that says anything.
  static Scalar getLeastBudget(const CostModel &costs);

  /// What follows from the distances of the sample alone.
  Rates screen() const;

  /// How many of the widths can be tried in `budget`, and fit in memory.
  Scalar countLevels(Scalar budget) const;
  /// The share of the pairs that each of the first widths leaves.
  Table tryProjections(Scalar levels) const;

private:
  Table measureRounding() const;
  Table measureSpacing() const;
  /// What the bound of a pair loses if each row errs by `share` of its length.
  Scalar getMargin(Scalar query, Scalar point, Scalar share) const;

  ArrayBuilder &b;
  mutable SearchOp search;
  const CostModel &costs;
  SamplePairs pairs;
  Table thresholds;
  /// Both only for a metric that follows from a product.
  std::optional<Table> centre, lengths;
};

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_SURVEY_H
