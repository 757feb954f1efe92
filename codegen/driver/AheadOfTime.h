//===- AheadOfTime.h - Compiling a whole plan to a file ---------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_AHEADOFTIME_H
#define TRIGON_CODEGEN_DRIVER_AHEADOFTIME_H

#include "trigon/codegen/driver/Program.h"

namespace trigon {

enum class OutputKind : uint8_t {
  /// A shared library, and a C header beside it.
  Shared,
  /// One module with every variant's kernels.
  Ptx,
  /// That module, assembled by ptxas.
  Cubin,
  /// The shared library's optimised IR.
  Llvm,
  /// The plan, which can be compiled further.
  Mlir,
};

/// Makes `variant` the default at every site of `family` that has it.
llvm::Error preferVariant(Plan &plan, llvm::StringRef family,
                          llvm::StringRef variant);

/// Writes a file whole or not at all; "-" is the standard output.
llvm::Error
writeFile(llvm::StringRef path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write);

/// Writes `plan` to such a file. The plan's module is consumed.
llvm::Error writeOutput(Program &program, Plan &plan, OutputKind kind,
                        llvm::StringRef path);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_AHEADOFTIME_H
