//===- Pipelines.cpp - A program's way down -------------------------------===//

#include "trigon/codegen/Pipelines.h"
#include "trigon/codegen/Passes.h"
#include "trigon/codegen/Profiles.h"
#include "trigon/codegen/math/ExpandMath.h"
#include "trigon/passes/Passes.h"
#include "trigon/passes/decision/Tuning.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace trigon;

namespace {
#define GEN_PASS_REGISTRATION
#include "trigon/codegen/Passes.h.inc"
} // namespace

llvm::cl::ValuesClass trigon::getTargetNames() {
  return llvm::cl::values(
      clEnumValN(TargetKind::Cpu, "cpu", "the host's cores"),
      clEnumValN(TargetKind::Cuda, "cuda", "an NVIDIA GPU"),
      clEnumValN(TargetKind::CudaSim, "cuda-sim", "the GPU simulator"));
}

static std::shared_ptr<const Tuning> getDefaultTuning(const Target &target) {
  return std::make_shared<Tuning>(
      Tuning{.defaults = getDefaultProfile(target)});
}

void trigon::buildPlanningPipeline(
    OpPassManager &pm, const Target &target,
    const std::shared_ptr<const Tuning> &tuning) {
  buildPlanningPasses(pm, {.gpu = target.isGpu()}, /*without=*/{},
                      tuning ? tuning : getDefaultTuning(target));
}

void trigon::buildPlanningPipeline(OpPassManager &pm,
                                   const PlanOptions &options) {
  buildPlanningPasses(pm,
                      {.gpu = Target{options.kind}.isGpu(),
                       .hierarchy = options.hierarchy,
                       .buffer = options.buffer,
                       .rescheduling = options.rescheduling,
                       .padding = options.padding,
                       .scaling = options.scaling,
                       .fusion = options.fusion},
                      llvm::to_vector(options.without),
                      getDefaultTuning({options.kind, options.cpu}));
}

void trigon::buildLoweringPipeline(OpPassManager &pm, const Target &target) {
  pm.addPass(createEmitKernelsPass({target.kind, target.cpu}));
  pm.addPass(createExpandMathPass());
  pm.addPass(createOutlineKernelsPass());
  pm.addPass(createLowerToRuntimePass());
  pm.addPass(createConvertToLLVMPass());
}

void trigon::registerPassesAndPipelines() {
  registerTrigonPasses();
  registerCodegenPasses();
  registerPass(createExpandMathPass);
  PassPipelineRegistration<PlanOptions>(
      "trigon-plan", "From a program to units of compilation",
      [](OpPassManager &pm, const PlanOptions &options) {
        buildPlanningPipeline(pm, options);
      });
  PassPipelineRegistration<LowerOptions>(
      "trigon-lower", "From planned units to the LLVM dialect",
      [](OpPassManager &pm, const LowerOptions &options) {
        buildLoweringPipeline(pm, Target{options.kind, options.cpu});
      });
}
