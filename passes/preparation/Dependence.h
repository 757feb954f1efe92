//===- Dependence.h - What moves, and what stays fixed ----------*- C++ -*-===//

#ifndef TRIGON_PASSES_PREPARATION_DEPENDENCE_H
#define TRIGON_PASSES_PREPARATION_DEPENDENCE_H

#include "trigon/dialect/ir/BoundOps.h"

namespace trigon {

/// What depends, inside a loop or a function, on some of its arguments. All
/// else is *fixed*: it is the same in every turn, or in every call.
///
/// A hint is fixed if either of its values is. An op with regions is fixed only
/// as a whole, but for what feeds the unused side of a hint.
class Dependence {
public:
  /// Once a check has found two extents equal, `scope` is changed to use the
  /// fixed one: the queries' width must not tie the points' work to them.
  Dependence(mlir::Operation *scope, mlir::ValueRange arguments);

  bool moves(mlir::Value value) const { return values.contains(value); }
  bool moves(mlir::Operation *op) const { return ops.contains(op); }
  bool anyMoves(mlir::ValueRange range) const {
    return llvm::any_of(range, [&](mlir::Value value) { return moves(value); });
  }

  /// The value of a fixed hint that is fixed.
  mlir::Value choose(HintOp hint) const {
    return moves(hint.getActual()) ? hint.getTypical() : hint.getActual();
  }

private:
  bool visit(mlir::Operation *op);
  bool visitRegions(mlir::Operation *op);
  bool markArguments(mlir::Operation *op);
  void useEquality(CheckOp check) const;

  llvm::DenseSet<mlir::Value> values;
  llvm::DenseSet<mlir::Operation *> ops;
};

} // namespace trigon

#endif // TRIGON_PASSES_PREPARATION_DEPENDENCE_H
