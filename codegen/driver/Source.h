//===- Source.h - A program's text, and where it comes from -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_SOURCE_H
#define TRIGON_CODEGEN_DRIVER_SOURCE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace trigon {

/// A `.tg` program, or an MLIR module as text or bytecode.
struct Source {
  /// What messages call it.
  std::string name;
  std::string text;
  /// Whether raising other dialects' code may change its rounding.
  bool isInexact = false;

  /// Whether it is MLIR: by its name's extension, or else by its text.
  bool isMlir() const;

  static llvm::Expected<Source> read(llvm::StringRef path);

  /// The files of programs/.
  static llvm::ArrayRef<Source> getStandard();
  /// The standard file that defines the function `name`, or that is called
  /// `name`.tg; null if there is none.
  static const Source *findStandard(llvm::StringRef name);
};

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_SOURCE_H
