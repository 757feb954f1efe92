//===- Annotations.h - Matching values with their annotations ---*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_ANNOTATIONS_H
#define TRIGON_DIALECT_FRONTEND_ANNOTATIONS_H

#include "trigon/dialect/frontend/Closure.h"
#include "trigon/dialect/frontend/Emitter.h"

namespace trigon::frontend {

/// The element type of `type`, which is no tuple and no type variable. A
/// graph's is that of its weights.
std::optional<Element> resolveElement(Emitter &ir, mlir::Location at,
                                      const ast::Type &type);

/// What the type variables and dimension names stand for in one call.
class Bindings {
public:
  explicit Bindings(Emitter &ir) : ir(ir) {}

  /// `object`, which `role` names, as a `type`. A name that is new is bound,
  /// and one that is known is checked.
  Object match(const ast::Type &type, Object object, const llvm::Twine &role);
  /// Lets an integer parameter be named as a dimension.
  void bindSize(llvm::StringRef name, const Object &size);
  /// Makes a variable of each name that the annotations bound.
  void define(Scope &scope) const;

private:
  struct Dimension {
    mlir::Value extent;
    /// Where it was bound; empty for a parameter.
    std::string origin;
  };

  void matchExtent(const ast::Expr &wanted, mlir::Value &extent,
                   const std::string &place);

  Emitter &ir;
  llvm::MapVector<llvm::StringRef, Element> types;
  llvm::MapVector<llvm::StringRef, Dimension> dimensions;
};

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_ANNOTATIONS_H
