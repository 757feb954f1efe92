//===- ForestFile.h - Reading decision forests ------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_FORESTFILE_H
#define TRIGON_RUNTIME_FORMATS_FORESTFILE_H

#include "trigon/runtime/Forest.h"

#include <memory>
#include <string>
#include <vector>

namespace trigon::formats {

struct ForestDeleter {
  void operator()(TrigonForest *forest) const { trigon_forest_destroy(forest); }
};
using ForestPointer = std::unique_ptr<TrigonForest, ForestDeleter>;

/// Reads XGBoost's JSON or UBJSON, or LightGBM's text. On failure it gives
/// null, and `error` names the cause.
ForestPointer parseForest(const std::vector<char> &bytes, std::string &error);
/// The same from a file, gzipped or xz-compressed too.
ForestPointer readForest(const std::string &path, std::string &error);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_FORESTFILE_H
