//===- Passes.td - Passes that need the whole compiler -----*- tablegen -*-===//

#ifndef TRIGON_EMBED_PASSES_TD
#define TRIGON_EMBED_PASSES_TD

include "mlir/Pass/PassBase.td"

def BuildLibraryPass : Pass<"trigon-build-library", "::mlir::ModuleOp"> {
  let summary = "Compiles the outlined functions into a shared library";
  let description = [{
    Needs the output of `trigon-outline`. Plans and compiles each outlined
    function, in every variant. Its calls become calls of the library on
    memrefs, between `bufferization.to_buffer` and `bufferization.to_tensor`.
    A tensor result is a `memref.alloc`, which the host frees. The library is
    written even if it has nothing to hold, so that a build can always link it.
  }];
  let options = [
    Option<"library", "library", "std::string", "", "The file to write">,
    Option<"target", "target", "std::string", "\"cpu\"", "cpu, cuda or cuda-sim">,
    Option<"cpu", "cpu", "std::string", "",
           "LLVM's name for the processor; this machine's by default">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::memref::MemRefDialect"
  ];
}

#endif // TRIGON_EMBED_PASSES_TD
