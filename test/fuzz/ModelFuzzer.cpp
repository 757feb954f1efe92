//===- ModelFuzzer.cpp - Models of XGBoost and LightGBM -------------------===//

#include "Fuzzer.h"
#include "trigon/runtime/formats/ForestFile.h"

using namespace trigon::formats;

void testInput(std::string_view input) {
  std::string error;
  std::optional<Model> model = parseModel(input, error);
  require((model && createForest(*model, "", error)) || !error.empty());
}
