//===- Bayes.cpp - Incremental examination --------------------------------===//
//
// The bins are few, so every course that an examination can take is worked out
// here. That gives a tree, and compiled code needs no probabilities.
//
//===----------------------------------------------------------------------===//

#include "trigon/tools/tune/Classifiers.h"

#include <numeric>

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

/// Added to each count, so that no bin rules a label out.
constexpr double kSmoothing = 0.1;

namespace {
struct Binned {
  std::string name;
  std::vector<double> edges;
  /// By bin and then by label: the chance of that bin.
  Costs likelihoods;
};

struct Examiner {
  Tree examine(ArrayRef<Binned> rest, const std::vector<double> &belief) const;
  /// Finds the bin of the first of `rest`, which is `bin` or a later one.
  Tree findBin(ArrayRef<Binned> rest, size_t bin,
               const std::vector<double> &belief) const;

  Costs matrix;
  double confidence;
};
} // namespace

/// Into bins that have about equal numbers of the `inputs`.
static Binned cut(const Records &records, Inputs inputs, size_t feature,
                  size_t bins, ArrayRef<double> members) {
  std::vector<double> values;
  for (size_t input : inputs)
    values.push_back(records.samples[input].features[feature]);
  std::vector<double> sorted = values;
  sort(sorted);
  Binned binned{records.features[feature].name, {}, {}};
  for (size_t bin = 1; bin < bins; ++bin) {
    double low = sorted[(sorted.size() - 1) * bin / bins];
    auto high = upper_bound(sorted, low);
    if (high != sorted.end() &&
        (binned.edges.empty() || binned.edges.back() < low))
      binned.edges.push_back(findThreshold(low, *high));
  }

  binned.likelihoods.assign(binned.edges.size() + 1,
                            std::vector<double>(members.size(), kSmoothing));
  for (auto [input, value] : zip_equal(inputs, values))
    ++binned.likelihoods[lower_bound(binned.edges, value) -
                         binned.edges.begin()][records.getLabel(input)];
  double smoothing =
      kSmoothing * static_cast<double>(binned.likelihoods.size());
  for (std::vector<double> &row : binned.likelihoods)
    for (auto [count, total] : zip_equal(row, members))
      count /= total + smoothing;
  return binned;
}

Tree Examiner::examine(ArrayRef<Binned> rest,
                       const std::vector<double> &belief) const {
  double total = std::reduce(belief.begin(), belief.end());
  if (!rest.empty() && *max_element(belief) < confidence * total)
    return findBin(rest, 0, belief);
  std::vector<double> expected(belief.size());
  for (auto [chance, row] : zip_equal(belief, matrix))
    for (auto [sum, cost] : zip_equal(expected, row))
      sum += chance * cost;
  return Tree::leaf(min_element(expected) - expected.begin());
}

Tree Examiner::findBin(ArrayRef<Binned> rest, size_t bin,
                       const std::vector<double> &belief) const {
  const Binned &feature = rest.front();
  std::vector<double> updated = belief;
  for (auto [chance, likelihood] : zip_equal(updated, feature.likelihoods[bin]))
    chance *= likelihood;
  Tree within = examine(rest.drop_front(), updated);
  if (bin == feature.edges.size())
    return within;
  Tree beyond = findBin(rest, bin + 1, belief);
  if (within == beyond)
    return within;
  return {feature.name,
          feature.edges[bin],
          0,
          {std::move(within), std::move(beyond)}};
}

Tree tune::examineIncrementally(const Records &records, Inputs inputs,
                                ArrayRef<size_t> features, size_t bins,
                                double confidence) {
  std::vector<double> members(records.landmarks.size());
  for (size_t input : inputs)
    ++members[records.getLabel(input)];
  std::vector<Binned> binned;
  for (size_t feature : features)
    binned.push_back(cut(records, inputs, feature, bins, members));
  return Examiner{buildCostMatrix(records, inputs), confidence}.examine(
      binned, members);
}
