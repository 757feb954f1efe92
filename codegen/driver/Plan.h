//===- Plan.h - Functions as units of compilation ---------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_PLAN_H
#define TRIGON_CODEGEN_DRIVER_PLAN_H

#include "trigon/codegen/Target.h"
#include "trigon/dialect/frontend/Frontend.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

namespace trigon {

/// A place in the source. Line 0 means that it is unknown.
struct SourcePosition {
  std::string file;
  unsigned line = 0, column = 0;

  static SourcePosition get(mlir::Location location);
  std::string str() const;
  auto operator<=>(const SourcePosition &) const = default;
};

/// What a pass said about a decision that it made.
struct Remark {
  SourcePosition position;
  std::string text;

  bool operator==(const Remark &) const = default;
};

/// A choice among variants.
struct Site {
  struct Variant {
    std::string name;
    int64_t unit;
  };
  std::string family;
  SourcePosition position;
  std::vector<Variant> variants;
  /// The family's other variants, each with the reason for its absence.
  std::vector<std::pair<std::string, std::string>> declined;
  /// Whether it only prepares the variants of a later site.
  bool prepares = false;
};

/// Whether the choices of `family` are the compiler's own, and not the user's.
inline bool isInternal(llvm::StringRef family) {
  return family.starts_with("_");
}

struct PlannedFunction {
  frontend::FunctionInfo info;
  /// The JSON of a TrigonFunction.
  std::string description;
  /// The function itself, and then its variants.
  std::vector<mlir::func::FuncOp> units;
  std::vector<Site> sites;

  /// Binding splits a function into a binder and the rest.
  enum class Part : uint8_t { Whole, Binder, Rest } part = Part::Whole;

  /// Reads it from a module that the planning pipeline has produced. `name` is
  /// what errors call it.
  static PlannedFunction get(mlir::func::FuncOp function, llvm::StringRef name,
                             Part part, TargetKind target);
};

struct Plan {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The rest of a function is followed by its binder.
  std::vector<PlannedFunction> functions;
  std::vector<Remark> remarks;
};

/// Reports a function that the calling convention cannot express.
mlir::LogicalResult verifySignature(mlir::func::FuncOp function);
/// The signature of a function that has passed `verifySignature`.
frontend::FunctionInfo getFunctionInfo(mlir::func::FuncOp function);
/// Such as "knn(queries: T[m, d], points: T[n, d], k: int)".
std::string formatSignature(const frontend::FunctionInfo &function);

/// "cpu", "cuda" or "cuda-sim".
llvm::StringRef getTargetName(TargetKind kind);
llvm::Expected<TargetKind> parseTargetName(llvm::StringRef name);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_PLAN_H
