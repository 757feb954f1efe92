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

static TrigonForest *release(formats::ForestPointer forest,
                             const std::string &error) {
  return forest ? forest.release() : capi::fail(makeError("{0}", error));
}

TrigonForest *trigon_forest_load(const char *path) {
  std::string error;
  return release(formats::readForest(path, error), error);
}

TrigonForest *trigon_forest_parse(const char *bytes, size_t size) {
  std::string error;
  return release(formats::parseForest({bytes, bytes + size}, error), error);
}
