//===- Closure.h - Variables, and functions that capture them ---*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_CLOSURE_H
#define TRIGON_DIALECT_FRONTEND_CLOSURE_H

#include "trigon/dialect/frontend/Ast.h"
#include "trigon/dialect/frontend/Object.h"

#include <map>

namespace trigon::frontend {

struct Variable {
  Object object = Object(Object::Kind::Missing);
  /// Where only some paths assign it, the `i1` that says whether this one did.
  mlir::Value isSet;
};

using Scope = std::map<llvm::StringRef, Variable>;

/// A function, with the variables as they were where it was written.
struct Closure {
  const ast::Function *function;
  Scope captured;
};

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_CLOSURE_H
