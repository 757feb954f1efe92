//===- Liveness.h - What control flow has to pass on ------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_LIVENESS_H
#define TRIGON_DIALECT_FRONTEND_LIVENESS_H

#include "trigon/dialect/frontend/Ast.h"

#include "llvm/ADT/DenseMap.h"

namespace trigon::frontend {

/// What an `if` or a loop does to the code around it.
struct Effects {
  /// The variables that it assigns and that may be read afterwards, which for
  /// a loop includes its own next turn.
  llvm::SmallVector<llvm::StringRef> carried;
  /// Whether it holds a `return`, and for a loop a `break` of its own.
  bool returns = false, breaks = false;
};

using EffectsMap = llvm::DenseMap<const ast::Statement *, Effects>;

/// The effects of each `if` and loop in `function`.
EffectsMap analyzeLiveness(const ast::Function &function);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_LIVENESS_H
