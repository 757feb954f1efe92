//===- Passes.h - From planned units to LLVM --------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_PASSES_H
#define TRIGON_CODEGEN_PASSES_H

#include "trigon/codegen/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace trigon {

/// The values of a `target` option.
llvm::cl::ValuesClass getTargetNames();

#define GEN_PASS_DECL
#include "trigon/codegen/Passes.h.inc"

} // namespace trigon

#endif // TRIGON_CODEGEN_PASSES_H
