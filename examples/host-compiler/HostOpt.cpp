//===- HostOpt.cpp - A small compiler that embeds Trigon ------------------===//
//
//   host-opt in.mlir --host-compile                   plain loops, fused
//   host-opt in.mlir --host-compile=library=libk.so   pruned, in that library
//
//===----------------------------------------------------------------------===//

#include "trigon/embed/Embed.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace {
struct HostOptions : PassPipelineOptions<HostOptions> {
  Option<std::string> library{*this, "library"};
};
} // namespace

static void buildHostPipeline(OpPassManager &pm, const HostOptions &options) {
  if (options.library.empty()) {
    trigon::UpstreamOptions upstream;
    upstream.inexact = true;
    trigon::buildUpstreamPipeline(pm, upstream);
  } else {
    trigon::OffloadOptions offload;
    offload.inexact = true;
    offload.library = options.library.getValue();
    trigon::buildOffloadPipeline(pm, offload);
  }
  // From here on the module holds no op of Trigon's.
  (void)parsePassPipeline(
      "one-shot-bufferize{bufferize-function-boundaries "
      "allow-return-allocs-from-loops},"
      "buffer-deallocation-pipeline,convert-bufferization-to-memref,"
      "convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
      "convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts",
      pm);
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  trigon::registerAllDialects(registry);
  PassPipelineRegistration<HostOptions>(
      "host-compile", "From linalg or loops to LLVM", buildHostPipeline);
  return asMainReturnCode(
      MlirOptMain(argc, argv, "A host compiler\n", registry));
}
