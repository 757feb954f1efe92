//===- Passes.h - From meaning to units of compilation ----------*- C++ -*-===//

#ifndef TRIGON_PASSES_PASSES_H
#define TRIGON_PASSES_PASSES_H

#include "trigon/dialect/ir/TrigonOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace trigon {

struct Tuning;

#define GEN_PASS_DECL
#include "trigon/passes/Passes.h.inc"

/// A unit attribute on a search whose pairs the report leaves out: it
/// prepares a bound, or visits the pairs of an earlier one again.
constexpr llvm::StringLiteral kUncountedAttrName = "trigon.uncounted";

// What the passes of these names do to one function. `trigon-normalize` also
// inlines its calls.
mlir::LogicalResult raiseFunction(mlir::func::FuncOp function,
                                  const RaisePassOptions &options);
mlir::LogicalResult normalizeFunction(mlir::func::FuncOp function);
mlir::LogicalResult fuseFunction(mlir::func::FuncOp function);

/// On a function that `trigon-outline` has made.
constexpr llvm::StringLiteral kOutlinedAttrName = "trigon.outlined";
/// Moves the Trigon ops of `function` into new functions, and gives those.
llvm::SmallVector<mlir::func::FuncOp>
outlineFunction(mlir::func::FuncOp function, mlir::SymbolTable &symbols);

/// Patterns that turn Trigon's ops on tensors into loops of upstream dialects.
void populateToUpstreamPatterns(mlir::RewritePatternSet &patterns);
/// Does that to all of them under `root`, and to no other op.
mlir::LogicalResult lowerToUpstream(mlir::Operation *root);

/// `trigon-classify`, with its classifiers at hand and not in a file.
std::unique_ptr<mlir::Pass>
createClassifyPass(const std::shared_ptr<const Tuning> &tuning);

/// Registers each pass of Passes.td.
void registerTrigonPasses();

/// Appends those passes, in order, to a pass manager on a module. The options
/// say whether the target is a GPU, and what its radix selection may use;
/// `without` goes to `trigon-plan-search`, and `tuning` to `trigon-classify`.
void buildPlanningPasses(mlir::OpPassManager &pm,
                         const PlanSelectPassOptions &options,
                         llvm::ArrayRef<std::string> without = {},
                         const std::shared_ptr<const Tuning> &tuning = nullptr);

} // namespace trigon

#endif // TRIGON_PASSES_PASSES_H
