//===- Bufferization.cpp - Models for one-shot bufferization --------------===//
//
// For hosts that bufferize with upstream's analysis. Trigon's own pipeline
// reaches the same memref form through `trigon-assign-buffers`.
//
//===----------------------------------------------------------------------===//

#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/dialect/ir/GraphOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace trigon;

/// Turns the rows that a formula takes into memrefs.
static void bufferizeRows(RewriterBase &rewriter, Region &region) {
  OpBuilder::InsertionGuard guard(rewriter);
  for (BlockArgument row : region.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(row.getType());
    if (!type)
      continue;
    rewriter.setInsertionPointToStart(&region.front());
    row.setType(MemRefType::get(type.getShape(), type.getElementType()));
    auto tensor = ToTensorOp::create(rewriter, row.getLoc(), type, row);
    rewriter.replaceAllUsesExcept(row, tensor, tensor);
  }
}

namespace {

template <typename Op>
struct ArrayOpModel
    : DstBufferizableOpInterfaceExternalModel<ArrayOpModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<DestinationStyleOpInterface>(op).isDpsInit(&operand);
  }

  bool isWritable(Operation *, Value value, const AnalysisState &) const {
    return isa<OpResult>(value);
  }

  /// The analysis does not see that a region reads while the op writes, so an
  /// `outs` that is not fresh, and may be what the region reads, is replaced.
  LogicalResult resolveConflicts(Operation *op, RewriterBase &rewriter,
                                 const AnalysisState &analysis,
                                 const BufferizationState &state) const {
    if (op->getNumRegions() == 0)
      return cast<BufferizableOpInterface>(op).resolveTensorOpOperandConflicts(
          rewriter, analysis, state);
    for (OpOperand &init : cast<Op>(op).getDpsInitsMutable()) {
      Value array = init.get();
      if (!isa<TensorType>(array.getType()) ||
          (array.hasOneUse() && analysis.isInPlace(init) &&
           isa_and_present<tensor::EmptyOp, AllocTensorOp>(
               array.getDefiningOp())))
        continue;
      FailureOr<Value> fresh = allocateTensorForShapedValue(
          rewriter, op->getLoc(), array, analysis.getOptions(), state,
          /*copy=*/false);
      if (failed(fresh))
        return failure();
      rewriter.modifyOpInPlace(op, [&] { init.set(*fresh); });
    }
    return success();
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    SmallVector<Value> operands(op->getOperands());
    for (Value &operand : operands) {
      if (!isa<TensorType>(operand.getType()))
        continue;
      FailureOr<Value> buffer = getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      operand = *buffer;
    }
    Operation *onBuffers = cloneWithoutRegions(rewriter, op, {}, operands);
    for (auto [from, to] :
         llvm::zip(op->getRegions(), onBuffers->getRegions())) {
      rewriter.inlineRegionBefore(from, to, to.end());
      bufferizeRows(rewriter, to);
    }
    replaceOpWithBufferizedValues(
        rewriter, op,
        cast<DestinationStyleOpInterface>(onBuffers).getDpsInits());
    return success();
  }
};

template <typename Op>
struct PreparationModel
    : BufferizableOpInterface::ExternalModel<PreparationModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const AnalysisState &) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const AnalysisState &) const {
    return false;
  }
  AliasingValueList getAliasingValues(Operation *, OpOperand &,
                                      const AnalysisState &) const {
    return {};
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isa<TensorType>(operand.get().getType()))
        continue;
      FailureOr<Value> buffer =
          getBuffer(rewriter, operand.get(), options, state);
      if (failed(buffer))
        return failure();
      rewriter.modifyOpInPlace(op, [&] { operand.set(*buffer); });
    }
    return success();
  }
};

} // namespace

template <typename... Ops>
static void attachArrayOpModels(MLIRContext &context) {
  (Ops::template attachInterface<ArrayOpModel<Ops>>(context), ...);
}

void trigon::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TrigonDialect *) {
    attachArrayOpModels<AggregateOp, DistanceOp, GroupSumOp, HistogramOp, MapOp,
                        PredictOp, ReduceOp, RelaxOp, ScanOp, SearchOp, SortOp,
                        SweepOp, TabulateOp, TopKOp>(*context);
    GraphOp::attachInterface<PreparationModel<GraphOp>>(*context);
    PackOp::attachInterface<PreparationModel<PackOp>>(*context);
  });
}
