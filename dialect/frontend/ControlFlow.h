//===- ControlFlow.h - Objects through branches and loops -------*- C++ -*-===//
//
// Where paths meet, their objects are joined into a pattern: an object whose
// value and extents are null wherever they differ. Only those places become
// results or block arguments, so an extent that no path changes stays the value
// that it was.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_FRONTEND_CONTROLFLOW_H
#define TRIGON_DIALECT_FRONTEND_CONTROLFLOW_H

#include "trigon/dialect/frontend/Emitter.h"

namespace trigon::frontend {

/// The objects that control flow passes on; a Missing one gets a placeholder.
using State = std::vector<Object>;
/// What each object of a state is called in an error.
using StateNames = llvm::ArrayRef<std::string>;

/// The state that `arm(true)` or `arm(false)` gives. Only the one is emitted if
/// `condition` is constant. Empty after an error.
State emitBranch(Emitter &ir, mlir::Value condition, StateNames names,
                 llvm::function_ref<State(bool)> arm);

struct Loop {
  /// If set, the loop has at most this many turns, which it counts from 0.
  mlir::Value turns;
  /// If set, decides before each turn whether it runs.
  llvm::function_ref<mlir::Value(const State &)> condition;
  llvm::function_ref<State(const State &, mlir::Value turn)> body;
};

/// The state after the loop; empty after an error. The body is emitted anew for
/// as long as it turns out to widen what the loop carries.
State emitLoop(Emitter &ir, const Loop &loop, StateNames names,
               const State &start);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_CONTROLFLOW_H
