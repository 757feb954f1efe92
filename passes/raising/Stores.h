//===- Stores.h - Where the stores of a nest land ---------------*- C++ -*-===//

#ifndef TRIGON_PASSES_RAISING_STORES_H
#define TRIGON_PASSES_RAISING_STORES_H

#include "trigon/passes/raising/Raising.h"

namespace trigon::raising {

/// For each axis of a buffer, the digits of its subscript from the highest. A
/// digit is a loop's index, a label, or a value that is the same for the whole
/// nest.
using Placement = llvm::SmallVector<Values>;

struct Store {
  enum Kind : uint8_t {
    /// Each turn has a cell of its own.
    Plain,
    /// It adds `term` to the row of `label`.
    ByLabel,
    /// It takes the best element out, so that the next turn finds the second
    /// best.
    Removal,
  };

  Kind kind = Plain;
  Placement placement;
  mlir::Value label, term;
};

/// What a nest's stores do, provided that each can run for all turns before the
/// next.
struct NestStores {
  llvm::DenseMap<mlir::Operation *, Store> stores;
  /// For a buffer that is scratch space, the loops of which each turn has its
  /// own.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::scf::ForOp>> owners;
};

/// The loops around `op` in `nest`, from the outermost.
llvm::SmallVector<mlir::scf::ForOp> getLoops(mlir::Operation *op,
                                             mlir::scf::ForOp nest);

mlir::FailureOr<NestStores> analyzeStores(Attempt &attempt,
                                          mlir::scf::ForOp nest);

} // namespace trigon::raising

#endif // TRIGON_PASSES_RAISING_STORES_H
