//===- Files.cpp - The C API of the file formats --------------------------===//

#include "trigon/codegen/driver/Errors.h"
#include "trigon/runtime/formats/ForestFile.h"
#include "trigon/runtime/formats/GraphFile.h"
#include "trigon/tools/capi/Internal.h"

using namespace trigon;

namespace {
struct Ids {
  int64_t count;
  std::vector<uint64_t> values;
};

struct ModelFile : TrigonModelFile {
  formats::Model owned;
  std::vector<const char *> nameList;
};
} // namespace

TrigonGraph *trigon_graph_load(const char *path, int32_t addsReverses,
                               TrigonValue *ids) {
  std::string error;
  std::optional<formats::GraphFile> file =
      formats::readGraph(path, addsReverses != 0, error);
  if (!file)
    return capi::fail(makeError("{0}", error));
  auto *owner = new Ids{std::ssize(file->ids), std::move(file->ids)};
  *ids = {{owner->values.data(),
           {TRIGON_DEVICE_CPU, 0},
           1,
           {TRIGON_INT, 64, 1},
           &owner->count},
          owner,
          [](void *held) { delete static_cast<Ids *>(held); }};
  return file->graph.release();
}

static TrigonForest *toForest(const std::optional<formats::Model> &model,
                              const std::string &prefix, std::string &error) {
  formats::ForestPointer forest =
      model ? formats::createForest(*model, prefix, error) : nullptr;
  return forest ? forest.release() : capi::fail(makeError("{0}", error));
}

TrigonForest *trigon_forest_load(const char *path) {
  std::string error;
  return toForest(formats::readModel(path, error), std::string(path) + ": ",
                  error);
}

TrigonForest *trigon_forest_parse(const char *bytes, size_t size) {
  std::string error;
  return toForest(formats::parseModel({bytes, size}, error), "", error);
}

static TrigonModelFile *toFile(std::optional<formats::Model> model,
                               const std::string &error) {
  if (!model)
    return capi::fail(makeError("{0}", error));
  auto *file = new ModelFile{.owned = std::move(*model)};
  for (const std::string &name : file->owned.names)
    file->nameList.push_back(name.c_str());
  file->model = file->owned.getView();
  file->names = file->nameList.empty() ? nullptr : file->nameList.data();
  file->categories = file->owned.categories.c_str();
  return file;
}

TrigonModelFile *trigon_model_load(const char *path) {
  std::string error;
  return toFile(formats::readModel(path, error), error);
}

TrigonModelFile *trigon_model_parse(const char *bytes, size_t size) {
  std::string error;
  return toFile(formats::parseModel({bytes, size}, error), error);
}

void trigon_model_destroy(TrigonModelFile *file) {
  delete static_cast<ModelFile *>(file);
}
