//===- Model.h - What the readers of forests share --------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_FOREST_MODEL_H
#define TRIGON_RUNTIME_FORMATS_FOREST_MODEL_H

#include "trigon/runtime/Forest.h"
#include "trigon/runtime/formats/Internal.h"

namespace trigon::formats {

/// The arrays of a TrigonModel.
struct Model {
  /// Ends the tree whose nodes were added last.
  void endTree(int64_t output) {
    treeOffsets.push_back(std::ssize(nodes));
    treeOutputs.push_back(output);
  }
  /// Makes the numbers from `first` on those of `node`.
  void assignNumbers(TrigonNode &node, size_t first) const {
    node.first = static_cast<int64_t>(first);
    node.count = static_cast<int32_t>(numbers.size() - first);
  }
  void makeRounds(int64_t treesPerRound);

  int64_t features = 0;
  std::vector<int64_t> treeOffsets = {0}, roundOffsets, treeOutputs;
  std::vector<TrigonNode> nodes;
  std::vector<double> numbers, bases;
  double scale = 1;
  TrigonLink link = TRIGON_IDENTITY;
  int32_t flags = 0;
};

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
