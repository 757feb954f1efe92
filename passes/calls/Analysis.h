//===- Analysis.h - The calling automaton of a module -----------*- C++ -*-===//

#ifndef TRIGON_PASSES_CALLS_ANALYSIS_H
#define TRIGON_PASSES_CALLS_ANALYSIS_H

#include "trigon/passes/calls/Automaton.h"

#include "mlir/IR/Operation.h"

namespace trigon::calls {

/// Has a routine for each function under `root`, and for each variant of each
/// `trigon.choice`. Their names start with `prefix`.
Automaton analyzeCalls(mlir::Operation *root, llvm::StringRef prefix = "");

} // namespace trigon::calls

#endif // TRIGON_PASSES_CALLS_ANALYSIS_H
