//===- Internal.h - What the files of the C API share -----------*- C++ -*-===//

#ifndef TRIGON_TOOLS_CAPI_INTERNAL_H
#define TRIGON_TOOLS_CAPI_INTERNAL_H

#include "trigon/codegen/driver/Jit.h"
#include "trigon/tools/capi/Trigon.h"

/// A program and the functions that are bound in it share its compiler.
struct TrigonProgram {
  std::shared_ptr<trigon::Jit> jit;
};

namespace trigon::capi {

/// Leaves `error` for `trigon_error`.
std::nullptr_t fail(llvm::Error error);
/// The nonempty items of a list such as "T=f64, U=i32", which may be null.
llvm::SmallVector<llvm::StringRef> splitList(const char *list);
/// Holds `text` until this thread's next call.
const char *keep(std::string text);

} // namespace trigon::capi

#endif // TRIGON_TOOLS_CAPI_INTERNAL_H
