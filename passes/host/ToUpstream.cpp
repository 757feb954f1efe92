//===- ToUpstream.cpp - Lowers for a host that has its own back end -------===//

#include "trigon/passes/fusion/Fusion.h"
#include "trigon/passes/host/Kernels.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

static bool hasLoops(Operation *op) {
  auto search = dyn_cast<SearchOp>(op);
  return isa<CheckOp, CompactOp, DistanceOp, FoldOp, ForAllOp, GroupSumOp,
             HistogramOp, MapOp, ReduceOp, ScanOp, SearchOp, SortOp, SweepOp,
             TopKOp, WithinOp>(op) &&
         !(search && search.getPacked()) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>);
}

/// What replaces `op` may hold Trigon's ops still, but simpler ones.
static LogicalResult lower(Operation *op, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  ArrayBuilder b(op->getLoc(), rewriter);
  if (auto check = dyn_cast<CheckOp>(op)) {
    std::string message =
        llvm::join(llvm::split(check.getMessage(), "{}"), "?");
    rewriter.replaceOpWithNewOp<cf::AssertOp>(op, check.getCondition(),
                                              message);
    return success();
  }
  Values results = fusion::buildSweeps(b, op);
  if (results.empty()) {
    // The formula changes behind the rewriter's back, and so on a copy.
    OwningOpRef<Operation *> copy = OpBuilder(op).clone(*op);
    if (isa<DistanceOp, SearchOp, SortOp>(op) &&
        failed(fusion::scalarizeFormula(*copy)))
      return failure();
    results =
        TypeSwitch<Operation *, Values>(*copy)
            .Case<DistanceOp, FoldOp, ForAllOp, GroupSumOp, HistogramOp, MapOp,
                  ScanOp, SearchOp, SortOp, SweepOp>(
                [&](auto kernel) { return host::Kernels(b).emit(kernel); });
  }
  for (auto [result, replacement] : llvm::zip(op->getResults(), results))
    rewriter.replaceAllUsesWith(result, replacement);
  rewriter.eraseOp(op);
  return success();
}

namespace {
struct LowerOutermost : RewritePattern {
  explicit LowerOutermost(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    if (!hasLoops(op) || getKernelRegion(op))
      return rewriter.notifyMatchFailure(op, "not an outermost op on tensors");
    return lower(op, rewriter);
  }
};
} // namespace

void trigon::populateToUpstreamPatterns(RewritePatternSet &patterns) {
  patterns.add<LowerOutermost>(patterns.getContext());
}

LogicalResult trigon::lowerToUpstream(Operation *root) {
  IRRewriter rewriter(root->getContext());
  while (true) {
    SmallVector<Operation *> outermost;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op == root || !isTrigons(op))
        return WalkResult::advance();
      outermost.push_back(op);
      return WalkResult::skip();
    });
    if (outermost.empty())
      return success();
    for (Operation *op : outermost) {
      if (!hasLoops(op))
        return op->emitOpError("needs Trigon's runtime, or is not on tensors; "
                               "'trigon-offload' can compile it");
      if (failed(lower(op, rewriter)))
        return failure();
    }
  }
}

namespace trigon {
#define GEN_PASS_DEF_TOUPSTREAMPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct ToUpstream : trigon::impl::ToUpstreamPassBase<ToUpstream> {
  void runOnOperation() final {
    SymbolTable symbols(getOperation());
    llvm::SetVector<Operation *> outlined;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function->hasAttr(kOutlinedAttrName) || function.isDeclaration())
        continue;
      if (failed(normalizeFunction(function)) || failed(fuseFunction(function)))
        return signalPassFailure();
      outlined.insert(function);
    }
    if (failed(lowerToUpstream(getOperation())))
      return signalPassFailure();
    for (func::CallOp call : collect<func::CallOp>(getOperation()))
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
          outlined.contains(callee) && callee.getBody().hasOneBlock() &&
          !callee->isAncestor(call))
        inlineCallee(call, callee);
    for (Operation *function : outlined)
      function->erase();
  }
};
} // namespace
