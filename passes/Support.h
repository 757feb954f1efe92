//===- Support.h - What the planning passes share ---------------*- C++ -*-===//

#ifndef TRIGON_PASSES_SUPPORT_H
#define TRIGON_PASSES_SUPPORT_H

#include "trigon/passes/Passes.h"

namespace trigon {

/// Whether `trigon-normalize` takes such a value; or such an op, its regions
/// aside.
bool isCompilable(mlir::Type type);
bool isCompilable(mlir::Operation *op);
inline bool hasCompilableTypes(mlir::Operation *op) {
  auto isKnown = [](mlir::Type type) { return isCompilable(type); };
  return llvm::all_of(op->getOperandTypes(), isKnown) &&
         llvm::all_of(op->getResultTypes(), isKnown);
}

/// Inlines every call of the public functions, and erases the others.
mlir::LogicalResult inlineCalls(mlir::ModuleOp module);
/// Replaces `call` by the one block of `callee`, and gives the new ops.
llvm::SmallVector<mlir::Operation *> inlineCallee(mlir::func::CallOp call,
                                                  mlir::func::FuncOp callee);

/// Whether `op` runs its regions once per element, and so not on the host.
bool isKernel(mlir::Operation *op);

/// The region of the outermost kernel around `op`, or null on the host. A
/// bound takes its operands on the host, and its region is a kernel's.
mlir::Region *getKernelRegion(mlir::Operation *op);

/// Whether `region` is the formula of a distance or a search, the comparator of
/// a sort, or a message: the user's code for one pair, whose arrays are never
/// stored.
bool isFormula(mlir::Region &region);

/// The dynamic size that `array` was created with along `axis`, or null.
mlir::Value findDynamicSize(mlir::Value array, int64_t axis);

/// Every `Op` under `root`, so that the caller may rewrite them.
template <typename Op>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> found;
  root->walk([&](Op op) { found.push_back(op); });
  return found;
}

/// Ops of one block, in its order, that move into a region together.
using OpGroup = llvm::SetVector<mlir::Operation *>;

/// The values of `group` that other ops use. Those ops get their own copy of a
/// `tensor.empty`, which only stands for a shape.
llvm::SmallVector<mlir::Value> findResults(const OpGroup &group);

/// Erases `group`, whose `results` give way to `replacements`.
void replaceGroup(const OpGroup &group, mlir::ValueRange results,
                  mlir::ValueRange replacements);

/// Folds, merges equal ops and erases unused ones. Afterwards every `outs` is a
/// `tensor.empty`, and no `tensor.dim` keeps a computed array alive.
void simplify(mlir::func::FuncOp function);

/// Merges the equal ops inside `op`.
void mergeEqualOps(mlir::Operation *op);

/// Frees `buffer` after `last`, in a way that upstream's deallocation leaves
/// alone.
void freeByHand(mlir::memref::AllocOp buffer, mlir::Operation *last);

/// Tells `--explain` what was done at `op`, or what could not be.
void remarkPassed(mlir::Operation *op, llvm::StringLiteral name,
                  const llvm::Twine &text);
void remarkMissed(mlir::Operation *op, llvm::StringLiteral name,
                  const llvm::Twine &text);

/// What a sweep makes of one column. A null `keep` keeps it.
struct Score {
  mlir::Value value, keep;
};

/// A builder with a location, and words for the ops that the passes add.
class ArrayBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  /// Inserts before `op`, at its location.
  explicit ArrayBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  ArrayBuilder(mlir::Location location, const mlir::OpBuilder &builder)
      : ImplicitLocOpBuilder(location, builder) {}

  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value index(int64_t value) { return constant(getIndexAttr(value)); }
  mlir::Value real(mlir::Type type, double value) {
    return constant(getFloatAttr(type, value));
  }

  mlir::Value extent(mlir::Value array, int64_t axis);
  Values extents(mlir::Value array);
  mlir::Value read(mlir::Value array, mlir::ValueRange indices);

  /// A `tensor.empty`, whose extents are static where `sizes` are constant.
  mlir::Value empty(mlir::ValueRange sizes, mlir::Type element);
  /// A `tensor.empty` of exactly `type`.
  mlir::Value emptyOfType(mlir::Type type, mlir::ValueRange sizes);

  /// The callbacks run with this builder inside the new op's region.
  mlir::Value map(mlir::Value init,
                  llvm::function_ref<mlir::Value(mlir::ValueRange)> element);
  mlir::Value fold(Combiner combiner, mlir::Value extent,
                   llvm::function_ref<mlir::Value(mlir::Value)> term);
  /// `space` holds the extents of the rows, and then the number of columns.
  SweepOp sweep(Consumer consumer, mlir::ValueRange space,
                mlir::ValueRange outs,
                llvm::function_ref<Score(mlir::ValueRange)> score,
                mlir::Value starts = {});

  /// A sweep that fills `outs` with the best values and their indices.
  SweepOp select(Direction direction, mlir::ValueRange space,
                 mlir::ValueRange outs,
                 llvm::function_ref<Score(mlir::ValueRange)> score) {
    return sweep(direction == Direction::Smallest ? Consumer::Smallest
                                                  : Consumer::Largest,
                 space, outs, score);
  }

  /// A search like `model`, a distance or a search, with empty regions.
  template <typename Op>
  SearchOp search(Consumer consumer, Op model, mlir::Value rows,
                  mlir::Value columns, mlir::ValueRange outs) {
    return SearchOp::create(
        *this, outs.getTypes(), consumer, model.getMetric(), rows, columns,
        model.getQueries(), model.getPoints(), /*packed=*/{}, /*limit=*/{},
        /*starts=*/{}, outs, model.getIsUnsigned(), model.getTriangle(),
        /*tile=*/{});
  }

  /// Into how many parts a `count` or a `fill` cuts each of `rows` rows.
  mlir::Value countParts(mlir::Value rows, mlir::Value columns);
};

/// An `scf.if` that yields what the callbacks, which run with `b` inside it,
/// give.
ArrayBuilder::Values
buildIf(ArrayBuilder &b, mlir::Value condition,
        llvm::function_ref<ArrayBuilder::Values()> then,
        llvm::function_ref<ArrayBuilder::Values()> otherwise);

/// Whether the op is of Trigon's dialect.
bool isTrigons(mlir::Operation *op);

} // namespace trigon

#endif // TRIGON_PASSES_SUPPORT_H
