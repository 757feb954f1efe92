//===- Jit.h - Compiling each unit on its first use -------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_JIT_H
#define TRIGON_CODEGEN_DRIVER_JIT_H

#include "trigon/codegen/jit/Linker.h"
#include "trigon/codegen/jit/Supply.h"
#include "trigon/codegen/jit/Tracker.h"
#include "trigon/runtime/Runtime.h"

#include <map>

namespace trigon {

class Jit;

/// One specialisation of a function. Its units compile when they first run.
class JitFunction {
public:
  JitFunction(Jit &owner, jit::Specialization specialization,
              jit::Board::Result plan, double planningSeconds);

  /// What `trigon_call` takes. Its `compiler` is this object.
  const TrigonFunction *get() const { return &parts.front().function; }
  /// What `trigon_prepare` takes, if parameters have been bound.
  const TrigonFunction *getBinder() const { return &parts.back().function; }
  /// The names of the parameters that the binder takes.
  std::vector<std::string> getBound() const;
  size_t countResults() const;
  Jit &getJit() const { return owner; }

  /// This function, with the parameters `names` bound too.
  llvm::Expected<JitFunction &> bind(std::vector<std::string> names) const;

  /// How long callers have waited for its code.
  double getCompileSeconds() const;
  /// The compiler's remarks, joined with a call's report if there is one.
  std::string explain(llvm::StringRef report) const;

private:
  friend class Jit;

  /// The code of one of the plan's functions.
  struct Part {
    std::vector<TrigonUnit> slots;
    /// Why each unit failed to compile, if it did.
    std::vector<std::string> errors;
    /// Each unit's name in the automaton.
    std::vector<std::string> routines;
    TrigonFunction function;
    /// How often the host has called it, until tracking ends.
    int64_t calls = 0;
  };

  template <size_t Number>
  void addPart();
  llvm::Expected<TrigonUnit> link(llvm::StringRef unit);
  /// Needs the compiler's lock.
  void fillSlot(size_t part, size_t unit);
  TrigonUnit getUnit(size_t part, int64_t unit, const char **error);
  void track(Part &part, int64_t site, int64_t unit);

  Jit &owner;
  jit::Specialization specialization;
  jit::Board::Result bytes;
  /// With the remarks of the units so far.
  jit::PlanImage plan;
  llvm::SmallVector<Part, 2> parts;
  double compileSeconds;
};

/// Runs a program in this process. Safe from any thread, and across fork().
class Jit : public std::enable_shared_from_this<Jit> {
public:
  static llvm::Expected<std::unique_ptr<Jit>>
  create(Source source, Target target, Tuning tuning = {});
  ~Jit();

  const Program &getProgram() const { return workshop->getProgram(); }
  /// As Program's.
  llvm::Error check(llvm::StringRef name = "");
  llvm::Error checkVariant(llvm::StringRef family, llvm::StringRef variant);

  /// Plans the entry `name` for these types, once. It lives as long as the JIT.
  llvm::Expected<JitFunction &> specialize(llvm::StringRef name,
                                           const TypeBindings &types,
                                           const Stages &stages = {});

private:
  friend class JitFunction;

  /// When units are compiled.
  enum class Schedule : uint8_t { Ahead, Needed, All };

  Jit(std::unique_ptr<jit::Workshop> workshop, Schedule schedule);
  /// Tells the background what this thread is likely to need.
  void lookAhead(llvm::StringRef prefix = "");
  void writeLog();

  std::unique_ptr<jit::Workshop> workshop;
  Schedule schedule;
  std::optional<jit::Supply> supply;
  std::optional<jit::Tracker> tracker;
  std::optional<jit::Linker> linker;
  /// Until the cache has lacked something, there is nothing to compile ahead.
  std::atomic<bool> hasMissed = false;
  std::string logPath;
  std::map<std::string, JitFunction> functions;
};

/// Frees the results of a call.
inline void release(llvm::ArrayRef<TrigonValue> results) {
  for (const TrigonValue &result : results)
    result.release(result.owner);
}

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_JIT_H
