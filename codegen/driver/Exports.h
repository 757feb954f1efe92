//===- Exports.h - What a built library shows to C --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_EXPORTS_H
#define TRIGON_CODEGEN_DRIVER_EXPORTS_H

#include "trigon/codegen/driver/Plan.h"

namespace llvm {
class Module;
} // namespace llvm

namespace trigon {

/// One function of a library.
struct Export {
  const PlannedFunction *function;
  /// Its own name, unless C or its library has taken that: then `tg_<name>`.
  std::string symbol;
  /// The symbol of each unit.
  std::vector<std::string> units;
};

/// Chooses the symbols, before the plan's module is lowered.
std::vector<Export> nameExports(const Plan &plan);

/// Adds each function's entry and its TrigonFunction, and hides all else.
void defineExports(llvm::Module &module, llvm::ArrayRef<Export> exports);

/// The C header that declares them.
void printHeader(llvm::raw_ostream &os, llvm::ArrayRef<Export> exports);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_EXPORTS_H
