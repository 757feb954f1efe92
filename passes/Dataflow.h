//===- Dataflow.h - What scalar code depends on -----------------*- C++ -*-===//

#ifndef TRIGON_PASSES_DATAFLOW_H
#define TRIGON_PASSES_DATAFLOW_H

#include "trigon/passes/Support.h"

namespace trigon {

/// `sources`, which belong to `region`, and what it computes from them. An op
/// depends on all that its regions use. Their arguments depend on nothing.
llvm::SetVector<mlir::Value> findDependents(mlir::Region &region,
                                            mlir::ValueRange sources);

/// The ops of `region` that compute `value` from the values of `known`, each
/// after those that it uses.
llvm::SmallVector<mlir::Operation *> findSlice(mlir::Region &region,
                                               mlir::Value value,
                                               const mlir::IRMapping &known);

/// Copies that slice, and gives the copy of `value`. `mapping` must cover the
/// block arguments that it needs.
mlir::Value cloneSlice(mlir::OpBuilder &builder, mlir::Region &region,
                       mlir::Value value, mlir::IRMapping &mapping);

/// Whether `size` is the extent of `array` along `axis` by the time that `user`
/// runs: by construction, or because a check has passed.
bool isExtentOf(mlir::Value size, mlir::Value array, int64_t axis,
                mlir::Operation *user);

} // namespace trigon

#endif // TRIGON_PASSES_DATAFLOW_H
