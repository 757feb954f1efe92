//===- ForestFile.h - Reading decision forests ------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_FORESTFILE_H
#define TRIGON_RUNTIME_FORMATS_FORESTFILE_H

#include "trigon/runtime/Forest.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trigon::formats {

struct ForestDeleter {
  void operator()(TrigonForest *forest) const { trigon_forest_destroy(forest); }
};
using ForestPointer = std::unique_ptr<TrigonForest, ForestDeleter>;

/// The arrays of a TrigonModel, and what the trainer knew of its features.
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
  TrigonModel getView() const;

  int64_t features = 0;
  std::vector<int64_t> treeOffsets = {0}, roundOffsets, treeOutputs;
  std::vector<TrigonNode> nodes;
  std::vector<double> numbers, bases;
  double scale = 1;
  TrigonLink link = TRIGON_IDENTITY;
  int32_t flags = 0;
  /// One for each feature, or none.
  std::vector<std::string> names;
  /// JSON, as the trainer wrote it: XGBoost's "cats", or LightGBM's
  /// "pandas_categorical".
  std::string categories = "null";
};

/// Reads XGBoost's JSON or UBJSON, or LightGBM's text. On failure it gives
/// nothing, and `error` names the cause.
std::optional<Model> parseModel(std::string_view bytes, std::string &error);
/// The same from a file, gzipped or xz-compressed too.
std::optional<Model> readModel(const std::string &path, std::string &error);
/// Null unless the trees are valid. `error` then gets the cause after `prefix`.
ForestPointer createForest(const Model &model, const std::string &prefix,
                           std::string &error);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_FORESTFILE_H
