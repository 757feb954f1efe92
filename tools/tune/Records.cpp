//===- Records.cpp - Labels, verdicts and their scores --------------------===//

#include "trigon/tools/tune/Records.h"

#include "llvm/ADT/SmallSet.h"

#include <numeric>
#include <random>

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

size_t Records::getLabel(size_t input) const {
  const std::vector<Outcome> &outcomes = samples[input].outcomes;
  return min_element(outcomes,
                     [&](const Outcome &one, const Outcome &other) {
                       return requirement.prefers(one, other);
                     }) -
         outcomes.begin();
}

Verdict tune::classify(const Records &records, const Tree &tree, size_t input) {
  const Sample &sample = records.samples[input];
  SmallSet<size_t, 4> paid;
  double seconds = 0;
  const Tree *node = &tree;
  while (!node->isLeaf()) {
    auto feature =
        std::ranges::find(records.features, node->feature, &Feature::name);
    if (paid.insert(feature->extraction).second)
      seconds += sample.extractions[feature->extraction];
    double value = sample.features[feature - records.features.begin()];
    node = &node->branches[value <= node->threshold ? 0 : 1];
  }
  return {node->landmark, seconds};
}

Score tune::score(const Records &records, Inputs inputs,
                  ArrayRef<Verdict> verdicts) {
  Score total;
  for (auto [input, verdict] : zip_equal(inputs, verdicts)) {
    const Outcome &outcome = records.samples[input].outcomes[verdict.landmark];
    double full =
        records.getRatio(input, outcome.seconds + verdict.extractionSeconds);
    total.ratio += records.getRatio(input, outcome.seconds);
    total.fullRatio += full;
    total.speed += 1 / full;
    total.worstSpeed = std::min(total.worstSpeed, 1 / full);
    total.accurate += records.requirement.isMet(outcome);
  }
  for (double *sum :
       {&total.ratio, &total.fullRatio, &total.speed, &total.accurate})
    *sum /= static_cast<double>(inputs.size());
  return total;
}

bool tune::isBetter(const Score &one, const Score &other,
                    const Requirement &requirement) {
  auto rank = [&](const Score &each) {
    return std::pair(-std::min(each.accurate, requirement.share),
                     each.fullRatio);
  };
  return rank(one) < rank(other);
}

std::vector<size_t> tune::shuffle(size_t count, uint64_t seed) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  llvm::shuffle(order.begin(), order.end(), std::mt19937_64(seed));
  return order;
}
