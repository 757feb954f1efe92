//===- Errors.h - How the driver reports what went wrong --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_ERRORS_H
#define TRIGON_CODEGEN_DRIVER_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace trigon {

/// An error whose message, for a user, is formatted as by `llvm::formatv`.
template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// MLIR's diagnostics, as text that has its own locations and severities.
class Diagnostics : public llvm::ErrorInfo<Diagnostics, llvm::StringError> {
public:
  using ErrorInfo::ErrorInfo;
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_ERRORS_H
