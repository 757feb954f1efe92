//===- Build.h - Which build of the compiler this is ------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_BUILD_H
#define TRIGON_CODEGEN_JIT_BUILD_H

#include <string>

namespace trigon::jit {

/// The linker's ids of the loaded files that hold Trigon, its runtime, MLIR and
/// LLVM. Empty if one of them has none.
std::string identifyBuild();

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_BUILD_H
