//===- Workshop.h - One thread's compiler -----------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_WORKSHOP_H
#define TRIGON_CODEGEN_JIT_WORKSHOP_H

#include "trigon/codegen/driver/Machine.h"
#include "trigon/codegen/driver/Program.h"
#include "trigon/codegen/jit/Images.h"

namespace trigon::jit {

/// A function, its element types, and the parameters that have been bound.
struct Specialization {
  /// Such as "knn,T=f32;k,points". A unit's routine is this, '|' and its
  /// symbol.
  std::string getKey() const;
  static Specialization fromKey(llvm::StringRef key);

  std::string name;
  /// For each of its variables.
  TypeBindings types;
  Stages stages;
};

/// Workshops share nothing, so several can compile one program at once.
class Workshop {
public:
  static llvm::Expected<std::unique_ptr<Workshop>>
  create(Source source, Target target, Tuning tuning);

  Program &getProgram() const { return *program; }
  const Machine &getMachine() const { return machine; }

  /// A PlanImage.
  llvm::Expected<std::string> plan(const Specialization &specialization);
  /// The plan of the function `name`, without its remarks.
  llvm::Expected<Plan &> restore(const PlanImage &image, llvm::StringRef name);
  /// A UnitImage. Between its steps it gives up if it `shouldStop`.
  llvm::Expected<std::string> compile(const PlanImage &image,
                                      llvm::StringRef name,
                                      llvm::StringRef unit,
                                      llvm::function_ref<bool()> shouldStop);

private:
  Workshop(Machine machine, std::unique_ptr<Program> program)
      : machine(std::move(machine)), program(std::move(program)) {}

  Machine machine;
  std::unique_ptr<Program> program;
  /// By their images' digests.
  std::map<std::string, Plan> plans;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_WORKSHOP_H
