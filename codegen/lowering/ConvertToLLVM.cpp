//===- ConvertToLLVM.cpp - The last step, for the host and for kernels ----===//

#include "trigon/codegen/Passes.h"
#include "trigon/codegen/lowering/RuntimeBuilder.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"

namespace trigon {
#define GEN_PASS_DEF_CONVERTTOLLVMPASS
#include "trigon/codegen/Passes.h.inc"
} // namespace trigon

using namespace mlir;
using namespace trigon;

/// Left in a loop, a slot would also grow the stack with every turn.
static void hoistStackSlots(LLVM::LLVMFuncOp function) {
  if (function.isExternal())
    return;
  auto b = OpBuilder::atBlockBegin(&function.getBody().front());
  function.walk([&](LLVM::AllocaOp slot) {
    std::optional<int64_t> size = getConstantIntValue(slot.getArraySize());
    if (!size)
      return;
    slot.getArraySizeMutable().assign(
        LLVM::ConstantOp::create(b, slot.getLoc(), b.getI64Type(), *size));
    slot->moveBefore(b.getBlock(), b.getInsertionPoint());
  });
}

/// Needs flat control flow, from which any block can leave the function.
static void lowerBails(LLVM::LLVMFuncOp function) {
  SmallVector<BailOp> bails;
  function.walk([&](BailOp bail) { bails.push_back(bail); });
  if (bails.empty())
    return;

  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  Block *exit = b.createBlock(&function.getBody(), function.getBody().end());
  SmallVector<Value, 1> status;
  for (Type type : function.getResultTypes())
    status.push_back(LLVM::ConstantOp::create(b, type, 1));
  LLVM::ReturnOp::create(b, status);

  // From the last, so that no op is moved twice.
  for (BailOp bail : llvm::reverse(bails)) {
    Block *rest = bail->getBlock()->splitBlock(bail->getNextNode());
    b.setInsertionPoint(bail);
    LLVM::CondBrOp::create(b, bail.getLoc(), bail.getFailed(), exit, rest);
    bail.erase();
  }
}

static RewritePatternSet getPatterns(LLVMTypeConverter &converter) {
  RewritePatternSet patterns(&converter.getContext());
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);

  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  return patterns;
}

/// A conversion that must not fail part of the way, and is quicker for it.
static LogicalResult convert(ArrayRef<Operation *> functions,
                             const ConversionTarget &target,
                             RewritePatternSet patterns) {
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyPartialConversion(functions, target, std::move(patterns), config);
}

static LogicalResult flattenControlFlow(ArrayRef<Operation *> functions,
                                        MLIRContext &context) {
  ConversionTarget target(context);
  target.addIllegalOp<scf::ExecuteRegionOp, scf::ForOp, scf::IfOp,
                      scf::IndexSwitchOp, scf::WhileOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  RewritePatternSet patterns(&context);
  populateSCFToControlFlowConversionPatterns(patterns);
  return convert(functions, target, std::move(patterns));
}

static bool isLowered(Operation *op) {
  return llvm::is_contained({"llvm", "nvvm"},
                            op->getName().getDialectNamespace());
}

static LogicalResult convertOps(ArrayRef<Operation *> functions,
                                MLIRContext &context) {
  LLVMTypeConverter converter(&context);
  converter.addConversion([](MemRefType type) { return getStorageType(type); });
  converter.addConversion([](Type type) -> std::optional<Type> {
    return isHandle(type) ? std::optional(getStorageType(type)) : std::nullopt;
  });
  ConversionTarget target(context);
  target.addLegalOp<UnrealizedConversionCastOp>();
  target.markUnknownOpDynamicallyLegal(isLowered);
  if (failed(convert(functions, target, getPatterns(converter))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts, remaining;
  for (Operation *function : functions)
    function->walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts, &remaining);
  if (!remaining.empty())
    return remaining.front().emitOpError("cannot be lowered");
  return success();
}

namespace {
struct ConvertToLLVM : trigon::impl::ConvertToLLVMPassBase<ConvertToLLVM> {
  void runOnOperation() override {
    SmallVector<Operation *> functions;
    getOperation().walk<WalkOrder::PreOrder>([&](LLVM::LLVMFuncOp function) {
      if (!function.isDeclaration())
        functions.push_back(function);
      return WalkResult::skip();
    });
    if (failed(flattenControlFlow(functions, getContext())))
      return signalPassFailure();
    for (Operation *function : functions) {
      hoistStackSlots(cast<LLVM::LLVMFuncOp>(function));
      lowerBails(cast<LLVM::LLVMFuncOp>(function));
    }
    if (failed(convertOps(functions, getContext())))
      signalPassFailure();
  }
};
} // namespace
