//===- Pipelines.h - A program's way down -----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_PIPELINES_H
#define TRIGON_CODEGEN_PIPELINES_H

#include "trigon/codegen/Passes.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace trigon {

struct Tuning;

/// Registers the dialects, and their extensions, that the pipelines use.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers every pass and named pipeline of Trigon.
void registerPassesAndPipelines();

template <typename Derived>
struct CommonOptions : mlir::PassPipelineOptions<Derived> {
  template <typename T>
  using Setting = mlir::detail::PassOptions::Option<T>;

  Setting<TargetKind> kind{*this, "target",
                           llvm::cl::desc("what the kernels run on"),
                           llvm::cl::init(TargetKind::Cpu), getTargetNames()};
  Setting<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc(
          "LLVM's name for the processor; this machine's by default")};
};

struct LowerOptions : CommonOptions<LowerOptions> {};

struct PlanOptions : CommonOptions<PlanOptions> {
  /// Passed on to `trigon-plan-select`, which says what each one means.
  struct Technique : Option<bool> {
    Technique(PlanOptions &options, llvm::StringRef name)
        : Option(options, name,
                 llvm::cl::desc("a part of the GPU's radix selection"),
                 llvm::cl::init(true)) {}
  };
  Technique hierarchy{*this, "hierarchy"}, buffer{*this, "buffer"},
      rescheduling{*this, "rescheduling"}, padding{*this, "padding"},
      scaling{*this, "scaling"}, fusion{*this, "fusion"};
  ListOption<std::string> without{
      *this, "without",
      llvm::cl::desc("refinements of `landmarks` to leave out")};
};

/// From the front end's module to units of compilation: each function stays,
/// with its signature's attributes, and calls the functions that hold its
/// variants through `trigon.dispatch`. No unit calls another directly.
///
/// The target's default profile decides, unless `tuning` says otherwise.
void buildPlanningPipeline(
    mlir::OpPassManager &pm, const Target &target,
    const std::shared_ptr<const Tuning> &tuning = nullptr);
void buildPlanningPipeline(mlir::OpPassManager &pm, const PlanOptions &options);

/// From a module of some or all of those units to the LLVM dialect. A function
/// keeps its name and becomes a TrigonUnit; declarations are dropped. On a GPU
/// target, kernels are left in the NVVM dialect in one `gpu.module`, and the
/// host refers to each through an external TrigonKernel named `<kernel>.info`.
void buildLoweringPipeline(mlir::OpPassManager &pm, const Target &target);

} // namespace trigon

#endif // TRIGON_CODEGEN_PIPELINES_H
