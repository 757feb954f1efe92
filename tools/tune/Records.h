//===- Records.h - The measurements that level two learns from --*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_RECORDS_H
#define TRIGON_TOOLS_TUNE_RECORDS_H

#include "trigon/passes/decision/Profile.h"

#include "llvm/ADT/ArrayRef.h"

#include <cmath>

namespace trigon::tune {

struct Feature {
  std::string name;
  /// Features of one extraction come at once, and are paid for once.
  size_t extraction;
};

/// One level of one extractor.
struct Extraction {
  size_t extractor;
  bool isFree;
};

/// One run of a configuration.
struct Outcome {
  double seconds;
  double accuracy = 0;
};

/// One input.
struct Sample {
  std::vector<double> features;
  /// The seconds of each extraction.
  std::vector<double> extractions;
  /// One for each landmark.
  std::vector<Outcome> outcomes;
};

struct Requirement {
  bool isMet(const Outcome &outcome) const {
    return outcome.accuracy >= threshold;
  }
  /// Whether `one` is the faster of two that meet it, or else more accurate.
  bool prefers(const Outcome &one, const Outcome &other) const {
    if (!isMet(one) || !isMet(other))
      return std::pair(one.accuracy, other.seconds) >
             std::pair(other.accuracy, one.seconds);
    return one.seconds < other.seconds;
  }

  /// The paper's H1, and H2: the share of the inputs that must reach it.
  double threshold = 0, share = 0.95;
};

/// Positions in `Records::samples`.
using Inputs = llvm::ArrayRef<size_t>;

struct Records {
  /// The best landmark for `input`.
  size_t getLabel(size_t input) const;
  /// `seconds` over the time of that landmark. Costs are such ratios, so that a
  /// small input counts as much as a large one.
  double getRatio(size_t input, double seconds) const {
    return seconds / samples[input].outcomes[getLabel(input)].seconds;
  }

  std::vector<Feature> features;
  std::vector<Extraction> extractions;
  std::vector<Configuration> landmarks;
  std::vector<Sample> samples;
  Requirement requirement;
};

/// What a classifier makes of one input.
struct Verdict {
  size_t landmark;
  double extractionSeconds = 0;
};

Verdict classify(const Records &records, const Tree &tree, size_t input);

/// Means over some inputs.
struct Score {
  /// The time as a ratio, without the extraction and with it.
  double ratio = 0, fullRatio = 0;
  /// The inverse of the full ratio, and its least value.
  double speed = 0, worstSpeed = HUGE_VAL;
  /// The share that reaches the threshold.
  double accurate = 0;
};

/// There is a verdict for each of the `inputs`.
Score score(const Records &records, Inputs inputs,
            llvm::ArrayRef<Verdict> verdicts);

/// The cheaper of two that meet the requirement, and else the more accurate.
bool isBetter(const Score &one, const Score &other,
              const Requirement &requirement);

/// The same order of the numbers below `count` on every machine.
std::vector<size_t> shuffle(size_t count, uint64_t seed);

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_RECORDS_H
