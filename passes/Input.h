//===- Input.h - Limits on the text that LLVM parses ----------------------===//

#ifndef TRIGON_PASSES_INPUT_H
#define TRIGON_PASSES_INPUT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace trigon {

/// A file's bytes, or an error as soon as they pass `mostMiB`. `what` is such
/// as "a profile".
llvm::Expected<std::string> readAtMost(llvm::StringRef path, size_t mostMiB,
                                       llvm::StringRef what);

/// How deep the brackets of JSON or MLIR go. LLVM's parsers of both recurse.
int64_t measureNesting(llvm::StringRef text);

} // namespace trigon

#endif // TRIGON_PASSES_INPUT_H
