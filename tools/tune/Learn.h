//===- Learn.h - Level two: the cheapest classifier -------------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_LEARN_H
#define TRIGON_TOOLS_TUNE_LEARN_H

#include "trigon/tools/tune/Clusters.h"

namespace trigon::tune {

/// The inputs to learn from, and those that only the report sees. With very few
/// inputs the two are the same.
struct Partition {
  explicit Partition(size_t inputs);

  std::vector<size_t> training, test;
};

/// The paper's table, on the test inputs.
struct Evaluation {
  size_t trainingInputs, testInputs;
  bool isHeldOut;
  /// The best single landmark.
  Configuration staticChoice;
  Score staticOracle, dynamicOracle, model, oneLevel, twoLevel;
  /// The share of the training inputs whose cluster's landmark is not their
  /// best.
  double relabelled;
  /// For one landmark, two and so on: the dynamic oracle's speedup over the
  /// static one, as a mean over random sets of that many.
  std::vector<double> curve;
};

struct Lesson {
  Classifier classifier;
  Evaluation evaluation;
  Records records;
};

/// Picks the way to train by cross-validation on the training inputs, evaluates
/// it on the others, and then trains on all. The first landmark is the cost
/// model, and `tuned` has the landmark of each cluster.
Lesson learn(const Records &records, const Partition &partition,
             const Clusters &clusters, llvm::ArrayRef<size_t> tuned);

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_LEARN_H
