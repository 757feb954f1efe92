//===- Embed.h - Trigon inside another MLIR compiler ------------*- C++ -*-===//

#ifndef TRIGON_EMBED_EMBED_H
#define TRIGON_EMBED_EMBED_H

#include "trigon/codegen/Pipelines.h"
#include "trigon/passes/Passes.h"

#include "mlir/Pass/PassOptions.h"

namespace trigon {

/// Registers the dialect, its interfaces' models, its transform ops, and the
/// upstream dialects that its passes read and write.
void registerAllDialects(mlir::DialectRegistry &registry);
/// Registers every pass and pipeline by name. A host that only builds pipelines
/// in C++ has no need of it.
void registerAllPasses();

/// Only the transform ops.
void registerTransformOps(mlir::DialectRegistry &registry);

template <typename Derived>
struct RaisingOptions : mlir::PassPipelineOptions<Derived> {
  template <typename T>
  using Setting = mlir::detail::PassOptions::Option<T>;

  Setting<bool> inexact{
      *this, "inexact",
      llvm::cl::desc("Allow other rounding, ties and order of NaN")};
  Setting<bool> distinctArguments{
      *this, "distinct-arguments",
      llvm::cl::desc("Take it that no two memref arguments overlap")};
};

struct UpstreamOptions : RaisingOptions<UpstreamOptions> {};

struct OffloadOptions : RaisingOptions<OffloadOptions> {
  Setting<std::string> library{*this, "library",
                               llvm::cl::desc("The shared library to write")};
  Setting<std::string> target{*this, "target",
                              llvm::cl::desc("cpu, cuda or cuda-sim"),
                              llvm::cl::init("cpu")};
  Setting<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc(
          "LLVM's name for the processor; this machine's by default")};
};

/// `trigon-upstream`: raises, fuses, and lowers to upstream dialects alone.
void buildUpstreamPipeline(mlir::OpPassManager &pm,
                           const UpstreamOptions &options);
/// `trigon-offload`: raises, and compiles Trigon's ops into a library, which
/// the module then calls.
void buildOffloadPipeline(mlir::OpPassManager &pm,
                          const OffloadOptions &options);

#define GEN_PASS_DECL
#include "trigon/embed/Passes.h.inc"

} // namespace trigon

#endif // TRIGON_EMBED_EMBED_H
