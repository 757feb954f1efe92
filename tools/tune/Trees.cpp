//===- Trees.cpp - Decision trees that pay for their features -------------===//

#include "trigon/tools/tune/Classifiers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

constexpr size_t kMostDepth = 9;
/// A leaf has at least one input in this many, and one.
constexpr size_t kInputsPerLeast = 200;
/// Often no one test changes the cheapest landmark, though two would. So growth
/// also seeks, with this weight, to part inputs whose costs differ.
constexpr double kSpreadWeight = 2;

double tune::findThreshold(double low, double high) {
  double middle =
      low > 0 ? std::sqrt(low) * std::sqrt(high) : (low / 2) + (high / 2);
  for (int digits : {1, 2, 5}) {
    double rounded = 0;
    to_float(formatv("{0}", format("%.*e", digits, middle)).str(), rounded);
    if (low <= rounded && rounded < high)
      return rounded;
  }
  return low;
}

namespace {
/// Sums over the inputs of a node, by landmark.
struct Totals {
  explicit Totals(size_t landmarks) : costs(landmarks), logarithms(landmarks) {}

  void add(ArrayRef<double> row, double sign) {
    count += sign;
    for (auto [cost, logarithm, value] : zip_equal(costs, logarithms, row)) {
      cost += sign * value;
      logarithm += sign * std::log1p(value);
    }
  }
  double getCost() const { return *min_element(costs); }
  /// The cost, and up to a constant the variance of the logarithms.
  double getImpurity() const {
    double squares = 0;
    for (double sum : logarithms)
      squares += sum * sum / count;
    return getCost() -
           (kSpreadWeight * squares / static_cast<double>(costs.size()));
  }

  std::vector<double> costs, logarithms;
  double count = 0;
};

struct Split {
  size_t feature;
  double threshold, impurity;
};

struct Grown {
  Tree tree;
  double cost;
};

struct Grower {
  using Paid = std::vector<size_t>;

  double getValue(size_t input, size_t feature) const {
    return records.samples[input].features[feature];
  }
  double getPrice(Inputs inputs, size_t feature, const Paid &paid) const;
  std::optional<Split> findSplit(Inputs inputs, const Totals &all,
                                 const Paid &paid) const;
  Grown grow(Inputs inputs, Paid paid) const;

  const Records &records;
  const Costs &costs;
  ArrayRef<size_t> features;
  double penalty;
  size_t leastInputs;
};
} // namespace

double Grower::getPrice(Inputs inputs, size_t feature, const Paid &paid) const {
  size_t extraction = records.features[feature].extraction;
  if (records.extractions[extraction].isFree || is_contained(paid, extraction))
    return 0;
  double price = 0;
  for (size_t input : inputs)
    price +=
        records.getRatio(input, records.samples[input].extractions[extraction]);
  return price;
}

std::optional<Split> Grower::findSplit(Inputs inputs, const Totals &all,
                                       const Paid &paid) const {
  std::optional<Split> best;
  double high = 0;
  std::vector<size_t> sorted(inputs);
  for (size_t feature : features) {
    std::ranges::sort(sorted, {}, [&](size_t input) {
      return std::pair(getValue(input, feature), input);
    });
    double price = getPrice(inputs, feature, paid);
    Totals below(all.costs.size()), above = all;
    for (size_t count = 1; count + leastInputs <= sorted.size(); ++count) {
      below.add(costs[sorted[count - 1]], 1);
      above.add(costs[sorted[count - 1]], -1);
      double low = getValue(sorted[count - 1], feature);
      double next = getValue(sorted[count], feature);
      if (count < leastInputs || low == next)
        continue;
      double impurity = below.getImpurity() + above.getImpurity() + price;
      // Rounding must not decide between equally good features.
      if (!best || impurity < best->impurity - 1e-9) {
        best = {feature, low, impurity};
        high = next;
      }
    }
  }
  if (best)
    best->threshold = findThreshold(best->threshold, high);
  return best;
}

Grown Grower::grow(Inputs inputs, Paid paid) const {
  Totals all(records.landmarks.size());
  for (size_t input : inputs)
    all.add(costs[input], 1);
  Grown leaf{Tree::leaf(min_element(all.costs) - all.costs.begin()),
             all.getCost()};
  if (paid.size() == kMostDepth || leaf.cost <= penalty)
    return leaf;
  std::optional<Split> split = findSplit(inputs, all, paid);
  if (!split)
    return leaf;

  const Feature &feature = records.features[split->feature];
  Grown node{{feature.name, split->threshold, 0, {}},
             penalty + getPrice(inputs, split->feature, paid)};
  paid.push_back(feature.extraction);
  for (bool isLow : {true, false}) {
    auto side = filter_to_vector(inputs, [&](size_t input) {
      return (getValue(input, split->feature) <= split->threshold) == isLow;
    });
    Grown branch = grow(side, paid);
    node.tree.branches.push_back(std::move(branch.tree));
    node.cost += branch.cost;
  }
  return node.cost < leaf.cost ? node : leaf;
}

Tree tune::growTree(const Records &records, Inputs inputs, const Costs &costs,
                    ArrayRef<size_t> features, double penalty) {
  size_t leastInputs = std::max<size_t>(inputs.size() / kInputsPerLeast, 1);
  return Grower{records, costs, features, penalty, leastInputs}
      .grow(inputs, {})
      .tree;
}
