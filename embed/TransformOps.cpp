//===- TransformOps.cpp - Trigon's rewrites in the transform dialect ------===//

// With assertions, these headers call functions that a released MLIR lacks.
#ifndef NDEBUG
#define NDEBUG
#endif

#include "trigon/embed/TransformOps.h"
#include "trigon/embed/Embed.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using mlir::transform::TransformResults;
using mlir::transform::TransformRewriter;
using mlir::transform::TransformState;

#define GET_OP_CLASSES
#include "trigon/embed/TransformOps.cpp.inc"

/// `rewrite` appends the functions that the op gives.
static DiagnosedSilenceableFailure applyToFunctions(
    Operation *op, TransformResults &results, TransformState &state,
    function_ref<LogicalResult(func::FuncOp, SmallVector<Operation *> &)>
        rewrite) {
  SmallVector<Operation *> given;
  for (Operation *target : state.getPayloadOps(op->getOperand(0))) {
    auto function = dyn_cast<func::FuncOp>(target);
    if (!function || function.isDeclaration())
      return emitSilenceableFailure(op)
             << "expected a 'func.func' with a body, but got '"
             << target->getName() << "'";
    if (failed(rewrite(function, given)))
      return DiagnosedSilenceableFailure::definiteFailure();
  }
  results.set(op->getResult(0), given);
  return DiagnosedSilenceableFailure::success();
}

namespace trigon::transform {

DiagnosedSilenceableFailure RaiseOp::apply(TransformRewriter &,
                                           TransformResults &results,
                                           TransformState &state) {
  return applyToFunctions(
      *this, results, state,
      [&](func::FuncOp function, SmallVector<Operation *> &given) {
        given.push_back(function);
        return raiseFunction(function, {getInexact(), getDistinctArguments()});
      });
}

DiagnosedSilenceableFailure OutlineOp::apply(TransformRewriter &,
                                             TransformResults &results,
                                             TransformState &state) {
  SymbolTableCollection symbols;
  return applyToFunctions(
      *this, results, state,
      [&](func::FuncOp function, SmallVector<Operation *> &given) {
        llvm::append_range(
            given, outlineFunction(function, symbols.getSymbolTable(
                                                 function->getParentOp())));
        return success();
      });
}

DiagnosedSilenceableFailure FuseOp::apply(TransformRewriter &,
                                          TransformResults &results,
                                          TransformState &state) {
  return applyToFunctions(
      *this, results, state,
      [&](func::FuncOp function, SmallVector<Operation *> &given) {
        given.push_back(function);
        return success(succeeded(normalizeFunction(function)) &&
                       succeeded(fuseFunction(function)));
      });
}

void ToUpstreamPatternsOp::populatePatterns(RewritePatternSet &patterns) {
  populateToUpstreamPatterns(patterns);
}

} // namespace trigon::transform

namespace {
struct TrigonExtension
    : mlir::transform::TransformDialectExtension<TrigonExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TrigonExtension)
  using Base::Base;

  void init() {
    declareGenerated<trigon::TrigonDialect, affine::AffineDialect,
                     bufferization::BufferizationDialect,
                     cf::ControlFlowDialect, linalg::LinalgDialect,
                     memref::MemRefDialect, vector::VectorDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "trigon/embed/TransformOps.cpp.inc"
        >();
  }

  template <typename... Dialects>
  void declareGenerated() {
    (declareGeneratedDialect<Dialects>(), ...);
  }
};
} // namespace

void trigon::registerTransformOps(DialectRegistry &registry) {
  registry.addExtensions<TrigonExtension>();
}
