//===- Frontend.h - From .tg source to the Trigon dialect -------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_FRONTEND_H
#define TRIGON_DIALECT_FRONTEND_FRONTEND_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SourceMgr.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trigon::frontend {

namespace ast {
struct Module;
} // namespace ast

struct ParameterInfo {
  std::string name;
  /// As written, such as "T[m, d]"; empty if there is none.
  std::string annotation;
  /// "f32", "i64" (also for `int`), "graph", or a type variable such as "T".
  std::string element;
  /// None for a scalar.
  std::optional<int64_t> rank;
  /// The default of a scalar, if it is a literal: "10", "-0.5", "inf", "True".
  std::optional<std::string> defaultValue;
};

struct FunctionInfo {
  std::string name, doc;
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> typeVariables;
  /// Whether every parameter is annotated, so that it can be compiled alone.
  bool isEntry = false;
};

/// A parsed source file. It keeps its own copy of the text.
class Program {
public:
  /// Parses the main buffer of `sources`; null on error. Errors, here and
  /// later, are diagnostics of `context` with file, line and column.
  static std::unique_ptr<Program> parse(const llvm::SourceMgr &sources,
                                        mlir::MLIRContext &context);
  ~Program();

  llvm::ArrayRef<FunctionInfo> functions() const { return infos; }

  /// A module with the one function `name`, its calls inlined; null on error.
  /// `types` binds type variables ("T" to "f64"); the default is f32.
  mlir::OwningOpRef<mlir::ModuleOp>
  build(llvm::StringRef name, const llvm::StringMap<std::string> &types) const;

  /// Every entry function in one module.
  mlir::OwningOpRef<mlir::ModuleOp>
  buildAll(const llvm::StringMap<std::string> &types) const;

private:
  Program(std::unique_ptr<ast::Module> syntax, mlir::MLIRContext &context);

  std::unique_ptr<ast::Module> syntax;
  mlir::MLIRContext &context;
  std::vector<FunctionInfo> infos;
};

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_FRONTEND_H
