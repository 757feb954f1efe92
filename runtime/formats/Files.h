//===- Files.h - Reading and writing arrays ---------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_FILES_H
#define TRIGON_RUNTIME_FORMATS_FILES_H

#include "trigon/runtime/formats/Array.h"

#include <functional>

namespace trigon::formats {

/// What the other arguments of a call say about a table's columns.
struct Expectation {
  /// A model's. If the header has one of them, they are the columns to read.
  std::vector<std::string> features;
  /// A model's number of features.
  size_t width = 0;
  /// Those of other tables. One with the same names gives the order.
  std::vector<std::vector<std::string>> headers;
};

/// Reads `.npy`, `.npz`, IDX, `.fvecs` and its kin, or a table of text, gzipped
/// or xz-compressed too. "file.npz:key" picks one array of several, and
/// "file.csv:x,y" some columns. On failure `error` names the file and the
/// cause.
std::optional<Array> readArray(const std::string &path, std::string &error,
                               const Expectation &expected = {});
/// The keys of an `.npz` file.
std::optional<std::vector<std::string>> listArrays(const std::string &path,
                                                   std::string &error);

/// Takes a file's bytes, piece by piece.
using Sink = std::function<void(std::string_view)>;

/// NumPy has no bf16, so that is written as f32.
void writeNpy(ArrayView array, const Sink &sink);
/// Returns false if libarchive cannot write the archive.
bool writeNpz(std::span<const std::pair<std::string, ArrayView>> arrays,
              const Sink &sink);
/// A line for each row of an array of rank 2 or less; bools are 0 and 1.
void writeTable(ArrayView array, char separator, const Sink &sink);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_FILES_H
