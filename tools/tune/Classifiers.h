//===- Classifiers.h - The classifiers that level two tries -----*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_CLASSIFIERS_H
#define TRIGON_TOOLS_TUNE_CLASSIFIERS_H

#include "trigon/tools/tune/Records.h"

namespace trigon::tune {

/// By row and then by landmark.
using Costs = std::vector<std::vector<double>>;

/// The paper's matrix: what each landmark costs the `inputs` of each label.
Costs buildCostMatrix(const Records &records, Inputs inputs);
/// What each landmark costs each input of the records: its label's row of that
/// matrix, or its own extra time and `missWeight` times the worst for a miss.
Costs getLabelCosts(const Records &records, Inputs inputs);
Costs getOwnCosts(const Records &records, double missWeight);

/// Max-apriori, which extracts nothing.
Tree findCommonest(const Records &records, Inputs inputs);

/// A tree over the `features`. It keeps a test only if that saves its
/// extraction and `penalty`, counted in whole runs.
Tree growTree(const Records &records, Inputs inputs, const Costs &costs,
              llvm::ArrayRef<size_t> features, double penalty);

/// Incremental examination: naive Bayes over `bins` of each of the `features`
/// in turn, until one label has the probability `confidence`.
Tree examineIncrementally(const Records &records, Inputs inputs,
                          llvm::ArrayRef<size_t> features, size_t bins,
                          double confidence);

/// A number of few digits from `low` up to, and not including, `high`.
double findThreshold(double low, double high);

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_CLASSIFIERS_H
