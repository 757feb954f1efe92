//===- EmitKernels.cpp - Hands the array ops to the target ----------------===//

#include "trigon/codegen/Passes.h"
#include "trigon/codegen/cpu/Kernels.h"
#include "trigon/codegen/gpu/Kernels.h"
#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/dialect/ir/GraphOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace trigon {
#define GEN_PASS_DEF_EMITKERNELSPASS
#include "trigon/codegen/Passes.h.inc"
} // namespace trigon

using namespace mlir;
using namespace trigon;

static bool hasKernel(Operation *op, bool isGpu) {
  auto graph = cast<DigraphType>(op->getOperand(0).getType());
  GraphLayout layout = graph.getLayout();
  if (isGpu)
    return graph.isArranged() && layout != GraphLayout::Slices;
  // The lanes of a CPU take either slices or channels.
  auto aggregate = dyn_cast<AggregateOp>(op);
  return graph.isArranged() && layout < GraphLayout::Shards &&
         !(aggregate && layout == GraphLayout::In &&
           aggregate.getOuts().getType().getRank() == 1);
}

/// The emitters take for granted what planning leaves.
static LogicalResult verifyPlanned(ModuleOp module, bool isGpu) {
  auto isPlanned = [](Type type) {
    auto array = dyn_cast<MemRefType>(type);
    return array ? array.getLayout().isIdentity() : !isa<TensorType>(type);
  };
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (auto search = dyn_cast<SearchOp>(op);
        search && search.getFormula().empty())
      return op->emitOpError("needs its formula; run trigon-expand-metrics");
    if (isa<AggregateOp, RelaxOp, TabulateOp>(op) && !hasKernel(op, isGpu))
      return op->emitOpError(
          "has no kernel for this layout on this target; run "
          "trigon-plan-traversal");
    if (auto predict = dyn_cast<PredictOp>(op);
        predict &&
        (!predict.getStrategy() || isForGpu(*predict.getStrategy()) != isGpu))
      return op->emitOpError(
          "has no strategy for this target; run trigon-plan-forest");
    if (llvm::all_of(op->getOperandTypes(), isPlanned))
      return WalkResult::advance();
    return op->emitOpError(
        "must be on row-major memrefs by now; run trigon-plan first");
  });
  return failure(result.wasInterrupted());
}

namespace {
struct EmitKernels : trigon::impl::EmitKernelsPassBase<EmitKernels> {
  using Base::Base;

  void runOnOperation() override {
    Target target{kind, cpu};
    ModuleOp module = getOperation();
    if (failed(verifyPlanned(module, target.isGpu())) ||
        failed(target.isGpu() ? cuda::emitKernels(module)
                              : trigon::cpu::emitKernels(module, target)))
      signalPassFailure();
  }
};
} // namespace
