//===- Loops.h - State that lasts from turn to turn -------------*- C++ -*-===//

#ifndef TRIGON_PASSES_CARRIED_LOOPS_H
#define TRIGON_PASSES_CARRIED_LOOPS_H

#include "trigon/passes/Scalar.h"
#include "trigon/passes/preparation/Dependence.h"

namespace trigon {

/// The loops on the host around `op`, from the inside out. There are none if it
/// is in a variant or a kernel.
llvm::SmallVector<mlir::Operation *> getLoopsAround(mlir::Operation *op);

/// What differs between the turns of `loop`.
Dependence findMoving(mlir::Operation *loop);
/// What a turn of `loop` computes from the arrays that the last one left.
Dependence findEvolving(mlir::Operation *loop);

/// Takes a site and the state before it, and gives the state after it. It may
/// replace the site.
using Transition = llvm::function_ref<ArrayBuilder::Values(
    mlir::Operation *site, mlir::ValueRange state)>;

/// Passes values of `types` from each run of one of `sites` to the next,
/// through the loops and branches between. They start as zeros and absent
/// arrays, before `first`, and last to the end of its block.
void carryState(mlir::Operation *first, llvm::ArrayRef<mlir::Operation *> sites,
                mlir::TypeRange types, Transition transition);

} // namespace trigon

#endif // TRIGON_PASSES_CARRIED_LOOPS_H
