//===- Tuning.h - What planning is told of profiles -------------*- C++ -*-===//

#ifndef TRIGON_PASSES_DECISION_TUNING_H
#define TRIGON_PASSES_DECISION_TUNING_H

#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/passes/decision/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace trigon {

/// What the tuner needs to know of a `trigon.decide`.
struct DecisionInfo {
  /// "sort", then "sort.2" and so on within a function.
  std::string key;
  std::string family;
  std::vector<std::string> variants;
  std::vector<Parameter> parameters;
  /// The features that are extracted together: a list for each extractor and
  /// each of its levels.
  struct Extraction {
    std::vector<std::string> features;
    size_t extractor;
    bool isFree;
  };
  std::vector<Extraction> extractions;
};

struct Tuning {
  /// Each may be null. The first that has a classifier for a decision gives it.
  std::shared_ptr<const Profile> own, defaults;
  /// The key of the decision that reads the tuner's settings.
  std::string probe;
  /// If set, it is told of each decision.
  std::function<void(DecisionInfo)> onDecision;
};

/// Lets a decision set the `tunables` among the parameters of `function`, which
/// have `names` and are `i64`, wherever the caller passes TRIGON_TUNED.
void leaveArgumentsOpen(mlir::func::FuncOp function,
                        llvm::ArrayRef<std::string> names,
                        llvm::ArrayRef<Tunable> tunables);

} // namespace trigon

#endif // TRIGON_PASSES_DECISION_TUNING_H
