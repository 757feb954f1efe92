//===- Landmark.cpp - Level one: the best for one input -------------------===//

#include "trigon/tools/tune/Landmark.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

/// A parameter leaves its default only for more than noise gives.
constexpr double kLeastGain = 0.05;
/// Parameters seldom make up for a variant that is this many times as slow.
constexpr double kHopeless = 2;

namespace {
struct Candidate {
  Configuration configuration;
  Outcome outcome;
};
} // namespace

static Error refine(Candidate &best, const Parameter &parameter,
                    const Requirement &requirement, Trial trial,
                    function_ref<bool()> hasTime) {
  for (int64_t value : drop_begin(parameter.values)) {
    if (!hasTime())
      break;
    Configuration other = best.configuration;
    other.parameters[parameter.name] = value;
    Expected<Outcome> outcome = trial(other, best.outcome.seconds);
    if (!outcome)
      return outcome.takeError();
    if (requirement.prefers(
            {outcome->seconds * (1 + kLeastGain), outcome->accuracy},
            best.outcome))
      best = {std::move(other), *outcome};
  }
  return Error::success();
}

Expected<Configuration> tune::searchLandmark(const DecisionInfo &decision,
                                             const Requirement &requirement,
                                             const Outcome &usual, Trial trial,
                                             function_ref<bool()> hasTime) {
  std::vector<Candidate> candidates;
  for (const std::string &variant : decision.variants) {
    Expected<Outcome> outcome = trial({variant, {}}, usual.seconds);
    if (!outcome)
      return outcome.takeError();
    candidates.push_back({{variant, {}}, *outcome});
  }
  auto isBetter = [&](const Candidate &one, const Candidate &other) {
    return requirement.prefers(one.outcome, other.outcome);
  };
  sort(candidates, isBetter);

  double least = candidates.front().outcome.seconds;
  for (Candidate &candidate : MutableArrayRef(candidates).take_front(2))
    for (const Parameter &parameter : decision.parameters)
      if (candidate.outcome.seconds <= least * kHopeless &&
          is_contained(parameter.variants, candidate.configuration.variant))
        if (Error error =
                refine(candidate, parameter, requirement, trial, hasTime))
          return error;
  return min_element(candidates, isBetter)->configuration;
}
