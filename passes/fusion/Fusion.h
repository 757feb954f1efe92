//===- Fusion.h - The steps of trigon-fuse ----------------------*- C++ -*-===//

#ifndef TRIGON_PASSES_FUSION_FUSION_H
#define TRIGON_PASSES_FUSION_FUSION_H

#include "trigon/passes/Support.h"

namespace trigon::fusion {

/// Leaves no array op in the formula of `owner`, its first region.
mlir::LogicalResult scalarizeFormula(mlir::Operation *owner);

/// Turns the selections, reductions and compactions into sweeps.
void formSweeps(mlir::func::FuncOp function);

/// Turns each sort that is read only near one end of its rows into a selection.
void narrowSorts(mlir::func::FuncOp function);

/// Copies the readers of a distance that a branch picks into both of its arms.
void moveReadersIntoBranches(mlir::func::FuncOp function);

/// Inlines the maps that are better computed than stored.
void inlineMaps(mlir::func::FuncOp function);

/// Turns each reduction of a broadcast over two arrays' rows into a distance.
/// Needs the maps inlined. Returns whether there was one.
bool formDistances(mlir::func::FuncOp function);

/// Leaves no `trigon.distance`.
void fuseDistances(mlir::func::FuncOp function);

// What the steps share.

/// The extents that `array`, the result of an array op, was created with.
llvm::SmallVector<mlir::OpFoldResult> getSizes(mlir::Value array);

/// The extents of the indices that a map, a sweep, a search or a `for_all`
/// gives to its last region; none for a traversal.
llvm::SmallVector<mlir::OpFoldResult> getIndexSpace(mlir::Operation *kernel);

/// Whether `kernel` is a sweep with segments.
bool isRagged(mlir::Operation *kernel);

/// How many independent sizes multiply to the size of `array`.
size_t countFactors(mlir::Value array);

/// The first op that needs `array` in memory, or null.
mlir::Operation *findStoringUser(mlir::Value array);

/// Every `tensor.extract` from `array`.
llvm::SmallVector<mlir::tensor::ExtractOp> getReads(mlir::Value array);

/// Replaces each read of `map` by its body, and erases it.
void inlineMap(MapOp map);

/// Moves each read of `array` on the host into a map of rank 0.
void moveReadsIntoKernels(mlir::Value array);

/// Inlines the formula of `search`, for a `pair` of rows of the two arrays.
mlir::Value scoreRows(mlir::OpBuilder &builder, SearchOp search,
                      mlir::Value queries, mlir::Value points,
                      mlir::ValueRange pair, bool withChecks = false);
mlir::Value scorePair(mlir::OpBuilder &builder, DistanceOp distance,
                      mlir::ValueRange pair, bool withChecks);

/// The results of a selection, a reduction or a compaction, by sweeps. One that
/// nothing uses may be missing from the end. Empty for any other op.
ArrayBuilder::Values buildSweeps(ArrayBuilder &b, mlir::Operation *op);

/// `value` as the float `type`.
mlir::Value convertFloat(ArrayBuilder &b, mlir::Value value, mlir::Type type);

} // namespace trigon::fusion

#endif // TRIGON_PASSES_FUSION_FUSION_H
