//===- Costs.cpp - What a wrong landmark costs ----------------------------===//

#include "trigon/tools/tune/Classifiers.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

/// The paper's weight of a miss.
constexpr double kBeta = 0.5;
/// The cost model knows of inputs unlike any that were timed, so a landmark
/// must be this much faster to overrule it.
constexpr double kDoubt = 0.02;

/// The extra time of each landmark on `input`.
static std::vector<double> getExtraTimes(const Records &records, size_t input) {
  std::vector<double> extra;
  for (const Outcome &outcome : records.samples[input].outcomes)
    extra.push_back(
        std::max(records.getRatio(input, outcome.seconds) - 1, 0.0));
  return extra;
}

static void addDoubt(const Records &records, Costs &costs) {
  for (std::vector<double> &row : costs)
    for (auto [cost, landmark] : zip_equal(row, records.landmarks))
      cost += landmark.isModel() ? 0 : kDoubt;
}

Costs tune::buildCostMatrix(const Records &records, Inputs inputs) {
  size_t count = records.landmarks.size();
  Costs times(count, std::vector<double>(count)), misses = times;
  std::vector<double> members(count);
  for (size_t input : inputs) {
    size_t label = records.getLabel(input);
    ++members[label];
    for (auto [landmark, extra] : enumerate(getExtraTimes(records, input))) {
      times[label][landmark] += extra;
      misses[label][landmark] +=
          !records.requirement.isMet(records.samples[input].outcomes[landmark]);
    }
  }
  for (auto [row, missed, size] : zip_equal(times, misses, members)) {
    if (size == 0)
      continue;
    double worst = *max_element(row) / size;
    for (auto [cost, miss] : zip_equal(row, missed))
      cost = ((kBeta * miss * worst) + cost) / size;
  }
  return times;
}

Costs tune::getLabelCosts(const Records &records, Inputs inputs) {
  Costs matrix = buildCostMatrix(records, inputs), costs;
  for (size_t input = 0; input < records.samples.size(); ++input)
    costs.push_back(matrix[records.getLabel(input)]);
  addDoubt(records, costs);
  return costs;
}

Costs tune::getOwnCosts(const Records &records, double missWeight) {
  Costs costs;
  for (auto [input, sample] : enumerate(records.samples)) {
    std::vector<double> &row =
        costs.emplace_back(getExtraTimes(records, input));
    double worst = 1 + *max_element(row);
    for (auto [cost, outcome] : zip_equal(row, sample.outcomes))
      cost += records.requirement.isMet(outcome) ? 0 : missWeight * worst;
  }
  addDoubt(records, costs);
  return costs;
}

Tree tune::findCommonest(const Records &records, Inputs inputs) {
  std::vector<size_t> counts(records.landmarks.size());
  for (size_t input : inputs)
    ++counts[records.getLabel(input)];
  return Tree::leaf(max_element(counts) - counts.begin());
}
