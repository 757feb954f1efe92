//===- Jit.h - Compiling each unit on its first use -------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_JIT_H
#define TRIGON_CODEGEN_DRIVER_JIT_H

#include "trigon/codegen/driver/Program.h"
#include "trigon/runtime/Runtime.h"

#include <map>

namespace trigon {

class Jit;

/// One specialisation of a function. Its units compile when they first run.
class JitFunction {
public:
  JitFunction(Jit &jit, Plan plan, double planningSeconds);

  /// What `trigon_call` takes. Its `compiler` is this object.
  const TrigonFunction *get() const { return &function; }
  const PlannedFunction &getPlanned() const { return plan.functions.front(); }

  /// The time spent on it so far.
  double getCompileSeconds() const;
  /// The compiler's remarks, joined with a call's report if there is one.
  std::string explain(llvm::StringRef report) const;

private:
  TrigonUnit getUnit(int64_t unit, const char **error);

  Jit &jit;
  Plan plan;
  std::vector<TrigonUnit> slots;
  /// Why each unit failed to compile, if it did.
  std::vector<std::string> errors;
  TrigonFunction function;
  double compileSeconds;
};

/// Runs a program in this process. Safe from any thread, and across fork().
class Jit {
public:
  static llvm::Expected<std::unique_ptr<Jit>> create(Source source,
                                                     Target target);
  ~Jit();

  const Program &getProgram() const { return *program; }
  /// As Program's.
  llvm::Error check(llvm::StringRef name = "");
  llvm::Error checkVariant(llvm::StringRef family, llvm::StringRef variant);

  /// Plans the entry `name` for these types, once. It lives as long as the JIT.
  llvm::Expected<JitFunction &> specialize(llvm::StringRef name,
                                           const TypeBindings &types);

private:
  friend class JitFunction;
  struct Backend;

  Jit(std::unique_ptr<Program> program, std::unique_ptr<Backend> backend);
  llvm::Expected<TrigonUnit> compile(Plan &plan, int64_t unit);

  std::unique_ptr<Program> program;
  std::unique_ptr<Backend> backend;
  std::map<std::string, JitFunction> functions;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_JIT_H
