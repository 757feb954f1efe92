//===- Tune.cpp - Two-level input learning --------------------------------===//

#include "trigon/tools/tune/Tune.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Stamp.h"
#include "trigon/tools/tune/Landmark.h"
#include "trigon/tools/tune/Probe.h"

#include <chrono>

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;
using Clock = std::chrono::steady_clock;

/// Every landmark is timed on every input, and few are needed.
constexpr size_t kInputsPerCluster = 3, kMostClusters = 16;
/// The landmarks are timed on an input for this long, in so many rounds. One
/// that takes this many times the best is left after the first.
constexpr double kSecondsPerInput = 0.15, kOutOfReach = 2.5;
/// What a first run may lose to cold memory.
constexpr double kColdSeconds = 0.008;
constexpr int64_t kLeastRounds = 2, kMostRounds = 4;
constexpr size_t kMostTunableValues = 64;

namespace {
/// The two levels for one decision.
class Training {
public:
  Training(const Request &request, const DecisionInfo &decision, Probe &probe);

  /// Nothing if no input reaches the decision.
  Expected<std::optional<Lesson>> run(double budget);

private:
  Error report(StringRef stage, size_t done, size_t total) const;
  size_t addLandmark(const Configuration &configuration);
  Error extractFeatures();
  Expected<std::vector<size_t>> findLandmarks(const Clusters &clusters,
                                              double budget);
  Error timeLandmarks(size_t input, std::vector<Outcome> &outcomes);

  const Request &request;
  const DecisionInfo &decision;
  Probe &probe;
  Records records;
  /// The input of each sample.
  std::vector<size_t> inputs;
};
} // namespace

Training::Training(const Request &request, const DecisionInfo &decision,
                   Probe &probe)
    : request(request), decision(decision), probe(probe) {
  for (auto [number, extraction] : enumerate(decision.extractions)) {
    records.extractions.push_back({extraction.extractor, extraction.isFree});
    for (const std::string &name : extraction.features)
      records.features.push_back({name, number});
  }
  if (decision.key == kArgumentsDecision)
    records.requirement = request.requirement;
  addLandmark({});
}

Error Training::report(StringRef stage, size_t done, size_t total) const {
  if (!request.progress)
    return Error::success();
  return request.progress(decision.key + ": " + stage.str(), done, total);
}

size_t Training::addLandmark(const Configuration &configuration) {
  size_t number =
      find(records.landmarks, configuration) - records.landmarks.begin();
  if (number == records.landmarks.size())
    records.landmarks.push_back(configuration);
  return number;
}

Error Training::extractFeatures() {
  for (size_t input = 0; input < request.inputs.size(); ++input) {
    std::optional<Sample> sample;
    if (Error error = probe.examine(input).moveInto(sample))
      return error;
    if (sample) {
      records.samples.push_back(std::move(*sample));
      inputs.push_back(input);
    }
    if (Error error = report("features", input + 1, request.inputs.size()))
      return error;
  }
  return Error::success();
}

Expected<std::vector<size_t>> Training::findLandmarks(const Clusters &clusters,
                                                      double budget) {
  Clock::time_point start = Clock::now();
  std::vector<size_t> tuned;
  for (size_t cluster = 0; cluster < clusters.size(); ++cluster) {
    size_t sample = clusters.getRepresentative(cluster);
    auto trial = [&](const Configuration &configuration, double toBeat) {
      return probe.time(inputs[sample], configuration, toBeat);
    };
    // What one cluster leaves of its share goes to the next.
    auto hasTime = [&] {
      return std::chrono::duration<double>(Clock::now() - start).count() <
             budget * static_cast<double>(cluster + 1) /
                 static_cast<double>(clusters.size());
    };
    Expected<Configuration> best = searchLandmark(
        decision, records.requirement, records.samples[sample].outcomes.front(),
        trial, hasTime);
    if (!best)
      return best.takeError();
    tuned.push_back(addLandmark(*best));
    if (Error error = report("landmarks", cluster + 1, clusters.size()))
      return error;
  }
  // A variant that wins no cluster's centre may yet win at its edge.
  for (const std::string &variant : decision.variants)
    addLandmark({variant, {}});
  return tuned;
}

/// The landmarks take turns, so that a busy moment spoils none of them alone.
Error Training::timeLandmarks(size_t input, std::vector<Outcome> &outcomes) {
  outcomes.resize(records.landmarks.size(), {HUGE_VAL});
  double spent = 0;
  for (int64_t round = 0; round < kLeastRounds ||
                          (round < kMostRounds && spent < kSecondsPerInput);
       ++round)
    for (auto [landmark, known] : zip_equal(records.landmarks, outcomes)) {
      double toBeat = std::ranges::min(outcomes, {}, &Outcome::seconds).seconds;
      double reach = (toBeat * kOutOfReach) + (round == 1 ? kColdSeconds : 0);
      if (round > 0 && known.seconds > reach &&
          decision.key != kArgumentsDecision)
        continue;
      Expected<Outcome> outcome = probe.time(input, landmark, toBeat);
      if (!outcome)
        return outcome.takeError();
      known = {std::min(known.seconds, outcome->seconds), outcome->accuracy};
      spent += outcome->seconds;
    }
  return Error::success();
}

Expected<std::optional<Lesson>> Training::run(double budget) {
  if (Error error = extractFeatures())
    return error;
  if (inputs.empty())
    return std::nullopt;
  Partition partition(inputs.size());
  Clusters clusters(
      records, partition.training,
      std::min(divideCeil(partition.training.size(), kInputsPerCluster),
               kMostClusters));
  Expected<std::vector<size_t>> tuned = findLandmarks(clusters, budget);
  if (!tuned)
    return tuned.takeError();
  for (auto [number, input, sample] : enumerate(inputs, records.samples)) {
    if (Error error = timeLandmarks(input, sample.outcomes))
      return error;
    if (Error error = report("timing", number + 1, inputs.size()))
      return error;
  }
  return learn(records, partition, clusters, *tuned);
}

static Error checkRequest(const Request &request) {
  if (request.inputs.empty())
    return makeError("tuning needs at least one input");
  if (!(request.budget >= 0))
    return makeError("the budget must be a number of seconds, not {0}",
                     request.budget);
  if (!request.tunables.empty() && !request.accuracy)
    return makeError(
        "tunable parameters need an accuracy function and a threshold");
  if (request.tunables.empty() && request.accuracy)
    return makeError("an accuracy function needs a tunable parameter: the "
                     "built-in variants are exact");
  if (std::isnan(request.requirement.threshold))
    return makeError("the threshold must be a number");
  if (double share = request.requirement.share; !(share > 0 && share <= 1))
    return makeError("the share must be above 0 and at most 1, not {0}", share);
  for (const auto &[name, values] : request.tunables)
    if (values.empty() || values.size() > kMostTunableValues)
      return makeError("'{0}' needs from 1 to {1} values to try, and has {2}",
                       name, kMostTunableValues, values.size());
  return Error::success();
}

/// The earlier profile, without what it says of the function.
static Expected<Profile> startProfile(const Request &request) {
  Profile profile;
  if (request.start) {
    if (Error error =
            checkStamp(*request.start, request.source, request.target))
      return error;
    profile = *request.start;
  }
  stamp(profile, request.source, request.target);
  std::erase_if(profile.classifiers, [&](const auto &entry) {
    return entry.first.starts_with(request.function + "/");
  });
  profile.tunables.erase(request.function);
  for (Tunable tunable : request.tunables) {
    sort(tunable.values, std::greater());
    tunable.values.erase(unique(tunable.values), tunable.values.end());
    profile.tunables[request.function].push_back(std::move(tunable));
  }
  return profile;
}

/// Those of the first input's element types, the arguments' first.
static Expected<std::vector<DecisionInfo>>
findDecisions(const Request &request, const Profile &profile) {
  std::vector<DecisionInfo> decisions;
  auto add = [&](DecisionInfo decision) {
    if (!request.forced.contains(decision.family))
      decisions.push_back(std::move(decision));
  };
  auto jit = Jit::create(
      request.source, request.target,
      {.own = std::make_shared<Profile>(profile), .onDecision = add});
  if (!jit)
    return jit.takeError();
  if (Error error =
          (*jit)
              ->specialize(request.function, request.inputs.front().types)
              .takeError())
    return error;
  return decisions;
}

Expected<Tuned> tune::tune(const Request &request) {
  if (Error error = checkRequest(request))
    return error;
  Tuned tuned;
  if (Error error = startProfile(request).moveInto(tuned.profile))
    return error;
  auto decisions = findDecisions(request, tuned.profile);
  if (!decisions)
    return decisions.takeError();

  for (const DecisionInfo &decision : *decisions) {
    auto probe = Probe::create(request, tuned.profile, decision);
    if (!probe)
      return probe.takeError();
    std::optional<Lesson> lesson;
    double budget = request.budget / static_cast<double>(decisions->size());
    if (Error error =
            Training(request, decision, **probe).run(budget).moveInto(lesson))
      return error;
    if (!lesson)
      continue;
    tuned.profile.classifiers[request.function + "/" + decision.key] =
        lesson->classifier;
    tuned.lessons.emplace_back(decision.key, std::move(*lesson));
  }
  if (tuned.lessons.empty())
    return makeError("there is nothing to tune: on these inputs '{0}' makes no "
                     "choice that is not forced",
                     request.function);
  return tuned;
}
