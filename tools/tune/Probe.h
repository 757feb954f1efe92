//===- Probe.h - Timed runs of one decision ---------------------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_PROBE_H
#define TRIGON_TOOLS_TUNE_PROBE_H

#include "trigon/codegen/driver/Jit.h"
#include "trigon/tools/tune/Tune.h"

#include "llvm/Support/JSON.h"

namespace trigon::tune {

/// The function, compiled so that one decision takes its configuration from the
/// context. The others follow a profile.
class Probe {
public:
  static llvm::Expected<std::unique_ptr<Probe>>
  create(const Request &request, const Profile &profile,
         const DecisionInfo &decision);

  /// The cost model's outcome, and the features; nothing if the input does not
  /// reach the decision.
  llvm::Expected<std::optional<Sample>> examine(size_t input);
  /// The least of several runs. One that takes several times `toBeat` is cut
  /// short, and so counts as faster than it is.
  llvm::Expected<Outcome> time(size_t input, const Configuration &configuration,
                               double toBeat);

private:
  struct Run {
    TrigonStatus status;
    double seconds;
    /// Empty unless it succeeded.
    std::vector<TrigonValue> results;
  };

  Probe(const Request &request, const DecisionInfo &decision,
        std::unique_ptr<Jit> jit);

  void configure(const Configuration &configuration, int64_t extraction = -1);
  /// Runs until a run needs no compiling.
  llvm::Expected<Run> run(size_t input, double limit);
  /// The probed decision's entry in the last report; empty if it has none.
  llvm::json::Object readDecision();
  llvm::Error extract(size_t input, size_t extraction, double runs,
                      Sample &sample);

  const Request &request;
  const DecisionInfo &decision;
  std::unique_ptr<Jit> compiler;
  std::unique_ptr<TrigonContext, void (*)(TrigonContext *)> context;
};

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_PROBE_H
