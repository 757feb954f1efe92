//===- Pipelines.cpp - A program's way down -------------------------------===//

#include "trigon/codegen/Pipelines.h"
#include "trigon/codegen/Passes.h"
#include "trigon/codegen/math/ExpandMath.h"
#include "trigon/passes/Passes.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace trigon;

namespace {
#define GEN_PASS_REGISTRATION
#include "trigon/codegen/Passes.h.inc"

struct TargetOptions : PassPipelineOptions<TargetOptions> {
  Option<TargetKind> kind{*this, "target",
                          llvm::cl::desc("what the kernels run on"),
                          llvm::cl::init(TargetKind::Cpu), getTargetNames()};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc(
          "LLVM's name for the processor; this machine's by default")};
};
} // namespace

llvm::cl::ValuesClass trigon::getTargetNames() {
  return llvm::cl::values(
      clEnumValN(TargetKind::Cpu, "cpu", "the host's cores"),
      clEnumValN(TargetKind::Cuda, "cuda", "an NVIDIA GPU"),
      clEnumValN(TargetKind::CudaSim, "cuda-sim", "the GPU simulator"));
}

void trigon::buildPlanningPipeline(OpPassManager &pm, const Target &target) {
  buildPlanningPasses(pm, target.isGpu());
}

void trigon::buildLoweringPipeline(OpPassManager &pm, const Target &target) {
  pm.addPass(createEmitKernelsPass({target.kind, target.cpu}));
  pm.addPass(createExpandMathPass());
  pm.addPass(createOutlineKernelsPass());
  pm.addPass(createLowerToRuntimePass());
  pm.addPass(createConvertToLLVMPass());
}

static void registerPipeline(StringRef name, StringRef summary,
                             void (*build)(OpPassManager &, const Target &)) {
  PassPipelineRegistration<TargetOptions>(
      name, summary, [build](OpPassManager &pm, const TargetOptions &options) {
        build(pm, {options.kind, options.cpu});
      });
}

void trigon::registerPassesAndPipelines() {
  registerTrigonPasses();
  registerCodegenPasses();
  registerPass(createExpandMathPass);
  registerPipeline("trigon-plan", "From a program to units of compilation",
                   buildPlanningPipeline);
  registerPipeline("trigon-lower", "From planned units to the LLVM dialect",
                   buildLoweringPipeline);
}
