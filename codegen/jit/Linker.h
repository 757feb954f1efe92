//===- Linker.h - Object files become code in this process ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_LINKER_H
#define TRIGON_CODEGEN_JIT_LINKER_H

#include "trigon/runtime/Abi.h"

#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace trigon::jit {

/// The code lives as long as the linker.
class Linker {
public:
  Linker();
  ~Linker();

  llvm::Expected<TrigonUnit> link(llvm::StringRef object,
                                  llvm::StringRef symbol);

private:
  llvm::Error start();

  std::unique_ptr<llvm::orc::LLJIT> linker;
  /// What the linker has said of the current object.
  std::string linkErrors;
  unsigned objects = 0;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_LINKER_H
