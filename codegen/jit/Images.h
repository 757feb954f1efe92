//===- Images.h - Plans and compiled units as bytes -------------*- C++ -*-===//
//
// Each is JSON, a zero byte, and then bytecode or an object file. Only the
// build that wrote one reads it.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_JIT_IMAGES_H
#define TRIGON_CODEGEN_JIT_IMAGES_H

#include "trigon/codegen/driver/Plan.h"
#include "trigon/passes/calls/Automaton.h"

namespace trigon::jit {

/// All that running a plan takes is at hand without MLIR. Units are compiled
/// from its module, and cached under its digest, so that they agree on their
/// frames whichever process planned it.
struct PlanImage {
  /// The routines' names will start with `prefix`.
  static std::string write(const Plan &plan, llvm::StringRef prefix);
  /// It refers to `bytes`, which `write` gave.
  explicit PlanImage(llvm::StringRef bytes);

  /// As a PlannedFunction.
  struct Part {
    std::string description;
    std::vector<std::string> units;
  };
  std::vector<Part> parts;
  std::vector<Remark> remarks;
  calls::Automaton calls;
  llvm::StringRef bytecode;
  std::string digest;
};

struct UnitImage {
  std::string write() const;
  static UnitImage read(llvm::StringRef bytes);

  std::string symbol;
  std::vector<Remark> remarks;
  llvm::StringRef object;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_IMAGES_H
