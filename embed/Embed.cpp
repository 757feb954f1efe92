//===- Embed.cpp - Registration, and the pipelines for hosts --------------===//

#include "trigon/embed/Embed.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace trigon;

namespace trigon {
#define GEN_PASS_REGISTRATION
#include "trigon/embed/Passes.h.inc"
} // namespace trigon

void trigon::registerAllDialects(DialectRegistry &registry) {
  registerDialects(registry);
  registerTransformOps(registry);
}

template <typename Options>
static void addRaising(OpPassManager &pm, const Options &options) {
  pm.addPass(createRaisePass({options.inexact, options.distinctArguments}));
  pm.addPass(createOutlinePass());
}

void trigon::buildUpstreamPipeline(OpPassManager &pm,
                                   const UpstreamOptions &options) {
  addRaising(pm, options);
  pm.addPass(createToUpstreamPass());
}

void trigon::buildOffloadPipeline(OpPassManager &pm,
                                  const OffloadOptions &options) {
  addRaising(pm, options);
  pm.addPass(
      createBuildLibraryPass({options.library, options.target, options.cpu}));
}

void trigon::registerAllPasses() {
  // MLIR refuses a pipeline that is registered twice.
  if (PassPipelineInfo::lookup("trigon-offload"))
    return;
  registerPassesAndPipelines();
  registerEmbedPasses();
  PassPipelineRegistration<UpstreamOptions>(
      "trigon-upstream", "Raises, fuses, and lowers to upstream dialects",
      buildUpstreamPipeline);
  PassPipelineRegistration<OffloadOptions>(
      "trigon-offload", "Raises, and compiles what it finds into a library",
      buildOffloadPipeline);
}
