//===- Slice.h - The work that can be done ahead ----------------*- C++ -*-===//

#ifndef TRIGON_PASSES_PREPARATION_SLICE_H
#define TRIGON_PASSES_PREPARATION_SLICE_H

#include "trigon/passes/Support.h"
#include "trigon/passes/preparation/Dependence.h"
#include "trigon/passes/preparation/Marks.h"

namespace trigon {

/// The fixed work of a loop or a function, with all that it needs.
///
/// Fixed work may lie under control flow that cannot move as a whole, above all
/// in the variants of a search. If what steers that control flow is fixed, the
/// slice gets a *twin* of it, which takes the same way and so does just the
/// work that will be used. The twin yields what it has made, and
/// `trigon.absent` for what its other ways would have.
///
/// Where it is not known whether code will run, the slice *speculates*: it
/// takes only the preparation of searches, and no check. What follows a check
/// goes under an `scf.if` of its condition, and the check stays where it was.
class Slice {
public:
  /// The slice of `scope` that is free of the `moving` arguments. The hints
  /// that it reads are settled.
  static Slice find(mlir::Operation *scope, mlir::ValueRange moving);

  /// Moves it to `b`. `when` ends the remarks, as in "before the loop".
  void moveTo(ArrayBuilder &b, llvm::StringRef when);

private:
  /// What is known of a block.
  struct Place {
    /// It runs whenever the slice's copy of it does, unless the call fails.
    bool isCertain;
    bool isInVariant;
  };

  Slice(mlir::Operation *scope, mlir::ValueRange moving);

  bool searchRegions(mlir::Operation *op, Place place);
  bool searchBlock(mlir::Block &block, Place place);
  void take(mlir::Operation *op);
  bool preparesHandle(mlir::Operation *op) const;

  void moveRegions(ArrayBuilder &b, mlir::Operation *op);
  void moveOps(ArrayBuilder &b, mlir::Operation *first);

  mlir::Operation *scope;
  Dependence dependence;

  /// The ops that move out, and the values that the slice reads.
  llvm::DenseSet<mlir::Operation *> taken;
  llvm::DenseSet<mlir::Value> needed;
  llvm::SmallVector<HintOp> hints;
  /// The checks that stay, and whose condition guards the slice.
  llvm::DenseSet<mlir::Operation *> guards;
  /// The regions that stay and hold some of the slice, and whether the slice
  /// can tell if they will run.
  llvm::DenseMap<mlir::Region *, bool> entered;

  /// For the remarks: the ops that gain, and the choices that cannot.
  llvm::SmallVector<mlir::Operation *> gainers, losers;
};

/// The values of `block` that are used outside it. Such uses get their own copy
/// of a constant or a `tensor.empty`.
llvm::SmallVector<mlir::Value> findEscapingValues(mlir::Block &block);

} // namespace trigon

#endif // TRIGON_PASSES_PREPARATION_SLICE_H
