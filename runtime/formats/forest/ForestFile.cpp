//===- ForestFile.cpp - Reading decision forests --------------------------===//

#include "trigon/runtime/formats/ForestFile.h"
#include "trigon/runtime/formats/forest/Model.h"

#include <algorithm>

using namespace trigon;
using namespace trigon::formats;

void Model::makeRounds(int64_t treesPerRound) {
  int64_t trees = std::ssize(treeOutputs);
  if (treesPerRound < 1 || trees % treesPerRound)
    failAsCorrupt("its " + std::to_string(trees) + " trees are not rounds of " +
                  std::to_string(treesPerRound));
  for (int64_t tree = 0; tree <= trees; tree += treesPerRound)
    roundOffsets.push_back(tree);
}

TrigonModel Model::getView() const {
  return {features,
          std::ssize(bases),
          std::ssize(treeOutputs),
          std::ssize(roundOffsets) - 1,
          std::ssize(numbers),
          treeOffsets.data(),
          roundOffsets.data(),
          treeOutputs.data(),
          nodes.data(),
          numbers.data(),
          bases.data(),
          scale,
          link,
          flags};
}

static Model parseByTrainer(std::string_view file) {
  if (file.starts_with("\xEF\xBB\xBF"))
    file.remove_prefix(3);
  file.remove_prefix(std::min(file.find_first_not_of(" \t\r\n"), file.size()));
  if (file.empty())
    throw FormatError("the file is empty");
  if (file.starts_with('{'))
    return parseXgboost(file);
  if (file.starts_with("tree"))
    return parseLightGbm(file);
  std::string advice =
      file.starts_with('\x80')
          ? "; this is a pickle, so unpickle it and call Forest.from_model"
      : file.starts_with('[') || file.starts_with("booster[")
          ? "; a dump lacks the objective, so use save_model"
          : "; XGBoost's old binary format must be saved again as JSON";
  throw FormatError("expected XGBoost's JSON or UBJSON, or LightGBM's text" +
                    advice);
}

static std::optional<Model> parse(std::string_view file) {
  Model model = parseByTrainer(file);
  if (model.roundOffsets.empty())
    failAsCorrupt("it has no rounds");
  if (std::ssize(model.names) != model.features)
    model.names.clear();
  return model;
}

std::optional<Model> formats::parseModel(std::string_view bytes,
                                         std::string &error) {
  return attempt("", error, [&] { return parse(bytes); });
}

std::optional<Model> formats::readModel(const std::string &path,
                                        std::string &error) {
  return attempt(path + ": ", error, [&] {
    Bytes bytes = readFile(path);
    return parse({bytes.data(), bytes.size()});
  });
}

ForestPointer formats::createForest(const Model &model,
                                    const std::string &prefix,
                                    std::string &error) {
  return attempt(prefix, error, [&] {
    TrigonModel view = model.getView();
    Context context = createContext();
    TrigonForest *forest = nullptr;
    if (trigon_forest_create(context.get(), &view, &forest))
      throw FormatError(trigon_context_error(context.get()));
    return ForestPointer(forest);
  });
}
