//===- Model.h - What the readers of forests share --------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_FOREST_MODEL_H
#define TRIGON_RUNTIME_FORMATS_FOREST_MODEL_H

#include "trigon/runtime/formats/ForestFile.h"
#include "trigon/runtime/formats/Internal.h"

namespace trigon::formats {

/// More is a damaged header, and would only exhaust the memory.
constexpr int64_t kMostOutputs = 1 << 20;

[[noreturn]] inline void failAsCorrupt(const std::string &problem) {
  throw FormatError("the model is corrupt: " + problem);
}
[[noreturn]] inline void failAsUnsupported(const std::string &what) {
  throw FormatError(what + " is not supported");
}

Model parseXgboost(std::string_view file);
Model parseLightGbm(std::string_view file);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_FOREST_MODEL_H
