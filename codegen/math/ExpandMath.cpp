//===- ExpandMath.cpp - Math with the same bits everywhere ----------------===//

#include "trigon/codegen/math/ExpandMath.h"
#include "trigon/codegen/builder/Builder.h"
#include "trigon/codegen/math/Functions.h"
#include "trigon/codegen/math/NarrowFloats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

/// Whether the functions are written for this type.
static bool isExpandable(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (vector && vector.getRank() == 1 && vector.getNumElements() > 1)
    type = vector.getElementType();
  return isa<Float32Type, Float64Type>(type);
}

/// The code for `op`, or null if it is none of the functions.
static Val expand(Operation *op, KernelBuilder &b) {
  SmallVector<Val> x = b.wrap(op->getOperands());
  return TypeSwitch<Operation *, Val>(op)
      .Case([&](math::ExpOp) { return elementary::exp(x[0]); })
      .Case([&](math::LogOp) { return elementary::log(x[0]); })
      .Case([&](math::TanhOp) { return elementary::tanh(x[0]); })
      .Case([&](math::SinOp) { return elementary::sin(x[0]); })
      .Case([&](math::CosOp) { return elementary::cos(x[0]); })
      .Case([&](math::AsinOp) { return elementary::asin(x[0]); })
      .Case([&](math::PowFOp) { return elementary::pow(x[0], x[1]); })
      .Case([&](arith::RemFOp) { return elementary::remainder(x[0], x[1]); })
      .Default(Val());
}

namespace {
struct ExpandMathPass : PassWrapper<ExpandMathPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandMathPass)

  StringRef getArgument() const override { return "trigon-expand-math"; }
  StringRef getDescription() const override {
    return "Writes math functions and 16-bit floats in basic IEEE operations";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect,
                    scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    widenNarrowFloats(getOperation());
    getOperation()->walk([](Operation *op) {
      if (op->getNumResults() != 1 || !isExpandable(op->getResult(0).getType()))
        return;
      KernelBuilder b(op);
      Val result = expand(op, b);
      if (result.isNull())
        return;
      op->getResult(0).replaceAllUsesWith(result.get());
      op->erase();
    });
  }
};
} // namespace

std::unique_ptr<Pass> trigon::createExpandMathPass() {
  return std::make_unique<ExpandMathPass>();
}
