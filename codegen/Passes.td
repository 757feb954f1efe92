//===- Passes.td - From planned units to LLVM --------------*- tablegen -*-===//

#ifndef TRIGON_CODEGEN_PASSES_TD
#define TRIGON_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmitKernelsPass : Pass<"trigon-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Writes the target's kernels for each array op";
  let description = [{
    Needs planned units, on memrefs. A kernel is an `scf.forall` on the CPU and
    a `gpu.launch` on a GPU, and captures only scalars and pointers.
  }];
  let options = [
    Option<"kind", "target", "::trigon::TargetKind",
           "::trigon::TargetKind::Cpu", "what the kernels run on",
           "::trigon::getTargetNames()">,
    Option<"cpu", "cpu", "std::string", "",
           "LLVM's name for the processor; this machine's by default">
  ];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect", "::mlir::vector::VectorDialect"
  ];
}

def OutlineKernelsPass : Pass<"trigon-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Makes each kernel a function that the runtime starts";
  let description = [{
    A normalised, one-dimensional `scf.forall` becomes a task of
    `trigon_rt_parallel_for`, and a one-dimensional `gpu.launch` a kernel of
    `trigon_rt_launch`. There an `llvm.alloca` in address space 3 stands for an
    array that the block shares. Constants are cloned, and all else that a
    kernel uses from outside is passed to it.

    A kernel cannot return early, so a `trigon.check` inside it claims the
    call's record for its message, if no other has, and execution goes on.
  }];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::gpu::GPUDialect"
  ];
}

def LowerToRuntimePass : Pass<"trigon-lower-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Gives units their calling convention, and calls the runtime";
  let description = [{
    Needs outlined kernels. Each function becomes a `TrigonUnit`, and
    declarations are dropped. An array becomes its address and extents.
    Allocation, dispatch, checks and read-backs become calls, each followed by
    a `trigon.bail` if it can fail, and every loop polls for a cancellation.
  }];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::LLVM::LLVMDialect"
  ];
}

def ConvertToLLVMPass : Pass<"trigon-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Converts what is left to the LLVM dialect";
  let description = [{
    Moves fixed-size stack slots to their function's entry, where LLVM can
    promote them, flattens control flow, and turns `trigon.bail` into a return.
    Arithmetic keeps its IEEE meaning, in kernels as on the host. Any op that
    remains is an error.
  }];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // TRIGON_CODEGEN_PASSES_TD
