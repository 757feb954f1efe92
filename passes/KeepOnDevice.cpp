//===- KeepOnDevice.cpp - Reads scalars in the kernels that use them ------===//

#include "trigon/passes/Support.h"

using namespace mlir;
using namespace trigon;

/// Whether `op` is on the host, and could as well run in a kernel.
static bool isMovable(Operation *op) {
  return (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
          isa<tensor::ExtractOp>(op)) &&
         !getKernelRegion(op);
}

/// The reads that the host can do without, and what it computes from them.
static llvm::SetVector<Operation *> findDeviceScalars(func::FuncOp function) {
  SmallVector<Operation *> candidates = collect<Operation *>(function);
  llvm::erase_if(candidates, std::not_fn(isMovable));

  DenseSet<Operation *> onlyForKernels;
  for (Operation *op : llvm::reverse(candidates))
    if (llvm::all_of(op->getUsers(), [&](Operation *user) {
          return getKernelRegion(user) || onlyForKernels.contains(user);
        }))
      onlyForKernels.insert(op);

  llvm::SetVector<Operation *> scalars;
  for (Operation *op : candidates)
    if (onlyForKernels.contains(op) &&
        (isa<tensor::ExtractOp>(op) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return scalars.contains(operand.getDefiningOp());
         })))
      scalars.insert(op);
  return scalars;
}

static void sinkIntoKernels(Operation *op) {
  DenseMap<Region *, Operation *> copies;
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    Region *region = getKernelRegion(use.getOwner());
    Operation *&copy = copies[region];
    if (!copy)
      copy = OpBuilder(region).clone(*op);
    use.set(copy->getResult(cast<OpResult>(use.get()).getResultNumber()));
  }
  op->erase();
}

namespace trigon {
#define GEN_PASS_DEF_KEEPONDEVICEPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct KeepOnDevice : trigon::impl::KeepOnDevicePassBase<KeepOnDevice> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      llvm::SetVector<Operation *> scalars = findDeviceScalars(function);
      for (Operation *op : llvm::reverse(scalars)) {
        if (isa<tensor::ExtractOp>(op))
          remarkPassed(op, "OnDevice", "this scalar stays on the device");
        sinkIntoKernels(op);
      }
    }
  }
};
} // namespace
