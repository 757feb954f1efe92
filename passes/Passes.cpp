//===- Passes.cpp - From meaning to units of compilation ------------------===//

#include "trigon/passes/Passes.h"

using namespace mlir;

namespace trigon {

#define GEN_PASS_REGISTRATION
#include "trigon/passes/Passes.h.inc"

void registerTrigonPasses() { registerPlanningPasses(); }

void buildPlanningPasses(OpPassManager &pm,
                         const PlanSelectPassOptions &options,
                         ArrayRef<std::string> without,
                         const std::shared_ptr<const Tuning> &tuning) {
  bool forGpu = options.gpu;
  pm.addPass(createNormalizePass());
  pm.addPass(createFusePass());
  pm.addPass(createPlanSearchPass(
      {.gpu = forGpu, .without = llvm::to_vector(without)}));
  pm.addPass(createCarrySumsPass());
  pm.addPass(createCarryBoundsPass({forGpu}));
  pm.addPass(createPlanForestPass({.gpu = forGpu}));
  pm.addPass(createPlanTraversalPass({.gpu = forGpu}));
  // What a classifier asks of fixed data is shared like any preparation.
  pm.addPass(createClassifyPass(tuning));
  pm.addPass(createSharePreparationPass());
  pm.addPass(createPlanSelectPass(options));
  pm.addPass(createClassifyPass(tuning));
  pm.addPass(createExpandMetricsPass());
  // A read that is sunk keeps its array alive, so it precedes the releases.
  if (forGpu)
    pm.addPass(createKeepOnDevicePass());
  pm.addPass(createAssignBuffersPass({forGpu}));
  pm.addPass(createOutlineVariantsPass());
}

} // namespace trigon
