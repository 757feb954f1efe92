//===- Builtins.h - The functions that are always in scope ------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_BUILTINS_H
#define TRIGON_DIALECT_FRONTEND_BUILTINS_H

#include "trigon/dialect/frontend/Arrays.h"

namespace trigon::frontend {

struct Argument {
  Object value;
  mlir::Location location;
  /// Empty if it is given by position.
  llvm::StringRef name;
};

/// One use of a built-in. Its arguments are in the order of the parameters, and
/// one that was left out is Missing.
struct Call {
  Emitter &ir;
  llvm::StringRef name;
  llvm::ArrayRef<Argument> arguments;
  /// Inlines a function that was passed as an argument.
  llvm::function_ref<Object(const Object &, llvm::ArrayRef<Argument>)> invoke;

  const Object &operator[](size_t i) const { return arguments[i].value; }
  bool has(size_t i) const { return !arguments[i].value.isAbsent(); }
  /// Such as "'k' of smallest".
  std::string describe(size_t i) const;
  /// Reports, at argument `i`, if it is not as wanted.
  bool expect(size_t i, Wanted wanted) const;
  /// Argument `i` as an `i64`; null after an error.
  mlir::Value getInteger(size_t i) const;
  /// Argument `i` as a constant axis of an array of that rank; by default the
  /// last.
  std::optional<size_t> getAxis(size_t i, size_t rank) const;
  /// Argument `i`, which has to be a literal or of that type already.
  Object getAs(size_t i, Element element) const;
};

struct Builtin {
  llvm::StringRef name;
  /// Such as "x, k, where=": one that ends in '=' may be left out.
  llvm::StringRef parameters;
  Object (*emit)(const Call &);
};

llvm::ArrayRef<Builtin> getArrayBuiltins();
llvm::ArrayRef<Builtin> getForestBuiltins();
llvm::ArrayRef<Builtin> getGraphBuiltins();
llvm::ArrayRef<Builtin> getReductionBuiltins();
llvm::ArrayRef<Builtin> getSearchBuiltins();

mlir::Type getForestType(Emitter &ir);
Object getForestAttribute(Emitter &ir, const Object &forest,
                          llvm::StringRef name);

mlir::Type getGraphType(Emitter &ir, Element weights);
/// A property or a view, such as `g.vertices`.
Object getGraphAttribute(Emitter &ir, const Object &graph,
                         llvm::StringRef name);

/// The function, type, metric or constant of that name; else Missing.
Object lookUpBuiltin(Emitter &ir, llvm::StringRef name);
std::vector<llvm::StringRef> getBuiltinNames();

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_BUILTINS_H
