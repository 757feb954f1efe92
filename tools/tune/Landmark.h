//===- Landmark.h - Level one: the best for one input -----------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_LANDMARK_H
#define TRIGON_TOOLS_TUNE_LANDMARK_H

#include "trigon/passes/decision/Tuning.h"
#include "trigon/tools/tune/Records.h"

namespace trigon::tune {

/// Runs a configuration, and may give up well after `toBeat` seconds.
using Trial = llvm::function_ref<llvm::Expected<Outcome>(const Configuration &,
                                                         double toBeat)>;

/// Tries each variant, and then each parameter of the two best in turn, while
/// it `hasTime`. `usual` is the cost model's outcome.
llvm::Expected<Configuration>
searchLandmark(const DecisionInfo &decision, const Requirement &requirement,
               const Outcome &usual, Trial trial,
               llvm::function_ref<bool()> hasTime);

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_LANDMARK_H
