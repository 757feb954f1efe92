//===- Program.h - A source file on its way down ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_PROGRAM_H
#define TRIGON_CODEGEN_DRIVER_PROGRAM_H

#include "trigon/codegen/driver/Plan.h"
#include "trigon/codegen/driver/Source.h"
#include "trigon/passes/decision/Tuning.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassManager.h"

namespace trigon {

/// Element types by type variable: "T" to "f64".
using TypeBindings = llvm::StringMap<std::string>;

/// Reads bindings that are written as "T=f64".
llvm::Expected<TypeBindings>
parseTypeBindings(llvm::ArrayRef<llvm::StringRef> texts);

/// The names of the parameters that are bound, for each time that some were.
using Stages = std::vector<std::vector<std::string>>;

/// A parsed source, and the MLIR context in which it is compiled for one
/// target. Not thread-safe; see Jit.
class Program {
public:
  /// `tuning` gets the target's default profile.
  static llvm::Expected<std::unique_ptr<Program>>
  parse(Source source, Target target, Tuning tuning = {});

  const Source &getSource() const { return source; }
  const Target &getTarget() const { return target; }
  const Tuning &getTuning() const { return *tuning; }

  /// The functions that can be called from outside.
  llvm::ArrayRef<frontend::FunctionInfo> getEntries() const { return entries; }
  /// The entry `name`, or the only one if `name` is empty.
  llvm::Expected<const frontend::FunctionInfo &>
  findEntry(llvm::StringRef name) const;

  /// Reports the type errors of the entry `name`, or of all of them. A generic
  /// one is wrong only if no common element type suits it.
  llvm::Error check(llvm::StringRef name = "");
  /// Fails unless Trigon, or a choice in this program, has such a variant.
  llvm::Error checkVariant(llvm::StringRef family, llvm::StringRef variant);

  /// Plans the entry `name`, or all of them if it is empty.
  /// With `stages` it gives the binder of the last, and what is left after it.
  llvm::Expected<Plan> plan(llvm::StringRef name, const TypeBindings &types,
                            const Stages &stages = {});

  /// The plan of the entry `name`, from the bytecode of its module.
  llvm::Expected<Plan> restore(llvm::StringRef bytecode, llvm::StringRef name);

  /// Lowers a module of units in place.
  llvm::Error lower(mlir::ModuleOp units, std::vector<Remark> &remarks);

  /// What the context has reported since the last call.
  llvm::Error takeDiagnostics();

private:
  Program(Source source, Target target);

  mlir::LogicalResult parseLanguage();
  mlir::LogicalResult parseModule();
  mlir::LogicalResult raiseModule();
  mlir::OwningOpRef<mlir::ModuleOp> build(llvm::StringRef name,
                                          const TypeBindings &types);
  llvm::Error adopt(Tuning given);
  llvm::ArrayRef<Tunable> getTunables(llvm::StringRef function) const;
  llvm::Error run(llvm::function_ref<void(mlir::OpPassManager &)> buildPipeline,
                  mlir::ModuleOp module, std::vector<Remark> &remarks);

  Source source;
  Target target;
  std::shared_ptr<const Tuning> tuning;
  llvm::SourceMgr sources;
  std::string diagnostics;
  llvm::raw_string_ostream diagnosticStream{diagnostics};
  std::vector<Remark> pendingRemarks, raisingRemarks;
  // A thread pool would not survive fork().
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::SourceMgrDiagnosticHandler handler{sources, &context, diagnosticStream};

  /// One of these two holds the parsed source.
  std::unique_ptr<frontend::Program> syntax;
  mlir::OwningOpRef<mlir::ModuleOp> parsedModule;
  std::vector<frontend::FunctionInfo> entries;
};

/// Gives a function a symbol that no C library has; its variants have such
/// already.
void renameBody(mlir::func::FuncOp function);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_PROGRAM_H
