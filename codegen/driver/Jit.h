//===- Jit.h - Compiling each unit on its first use -------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_JIT_H
#define TRIGON_CODEGEN_DRIVER_JIT_H

#include "trigon/codegen/driver/Program.h"
#include "trigon/runtime/Runtime.h"

#include <map>

namespace trigon {

class Jit;

/// A function, its element types, and the parameters that have been bound.
struct Specialization {
  std::string name;
  TypeBindings types;
  Stages stages;
};

/// One specialisation of a function. Its units compile when they first run.
class JitFunction {
public:
  JitFunction(Jit &jit, Specialization specialization, Plan plan,
              double planningSeconds);

  /// What `trigon_call` takes. Its `compiler` is this object.
  const TrigonFunction *get() const { return &parts.front().function; }
  /// What `trigon_prepare` takes, if parameters have been bound.
  const TrigonFunction *getBinder() const { return &parts.back().function; }
  /// The parameters that the binder takes.
  llvm::ArrayRef<frontend::ParameterInfo> getBound() const {
    return plan.functions.back().info.parameters;
  }
  size_t countResults() const;
  Jit &getJit() const { return jit; }

  /// This function, with the parameters `names` bound too.
  llvm::Expected<JitFunction &> bind(std::vector<std::string> names) const;

  /// The time spent on it so far.
  double getCompileSeconds() const;
  /// The compiler's remarks, joined with a call's report if there is one.
  std::string explain(llvm::StringRef report) const;

private:
  /// The code of one of the plan's functions.
  struct Part {
    std::vector<TrigonUnit> slots;
    /// Why each unit failed to compile, if it did.
    std::vector<std::string> errors;
    TrigonFunction function;
  };

  template <size_t Number>
  void addPart();
  TrigonUnit getUnit(size_t part, int64_t unit, const char **error);

  Jit &jit;
  Specialization specialization;
  Plan plan;
  llvm::SmallVector<Part, 2> parts;
  double compileSeconds;
};

/// Runs a program in this process. Safe from any thread, and across fork().
class Jit : public std::enable_shared_from_this<Jit> {
public:
  static llvm::Expected<std::unique_ptr<Jit>>
  create(Source source, Target target, Tuning tuning = {});
  ~Jit();

  const Program &getProgram() const { return *program; }
  /// As Program's.
  llvm::Error check(llvm::StringRef name = "");
  llvm::Error checkVariant(llvm::StringRef family, llvm::StringRef variant);

  /// Plans the entry `name` for these types, once. It lives as long as the JIT.
  llvm::Expected<JitFunction &> specialize(llvm::StringRef name,
                                           const TypeBindings &types,
                                           const Stages &stages = {});

private:
  friend class JitFunction;
  struct Backend;

  Jit(std::unique_ptr<Program> program, std::unique_ptr<Backend> backend);
  llvm::Expected<TrigonUnit> compile(Plan &plan, size_t part, int64_t unit);

  std::unique_ptr<Program> program;
  std::unique_ptr<Backend> backend;
  std::map<std::string, JitFunction> functions;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_JIT_H
