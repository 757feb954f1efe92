//===- Machine.h - From the LLVM dialect to the host's code -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_MACHINE_H
#define TRIGON_CODEGEN_DRIVER_MACHINE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace trigon {

/// LLVM's code generator for one processor of the host's architecture.
class Machine {
public:
  /// `cpu` is LLVM's name for the processor; empty for this machine's own.
  static llvm::Expected<Machine> create(llvm::StringRef cpu);

  llvm::TargetMachine &get() const { return *machine; }

  /// Fails if the code may use instructions that this machine lacks.
  llvm::Error checkRunsHere() const;
  /// Whether it is of another architecture than this process.
  bool isForeign() const;

  /// Cleans up, without changing how any float is rounded.
  llvm::Error optimize(llvm::Module &module) const;
  /// A position-independent object file.
  llvm::Expected<llvm::SmallString<0>> compile(llvm::Module &module) const;

private:
  explicit Machine(llvm::TargetMachine *machine) : machine(machine) {}

  std::unique_ptr<llvm::TargetMachine> machine;
};

/// The file from which this process loaded the Trigon runtime.
std::string getRuntimePath();

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_MACHINE_H
