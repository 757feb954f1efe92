//===- GraphFuzzer.cpp - Graph files --------------------------------------===//

#include "Fuzzer.h"
#include "trigon/runtime/formats/GraphFile.h"

void testInput(std::string_view input) {
  static constexpr const char *kNames[] = {"g", "g.mtx", "g.graph"};
  std::string error;
  auto file = trigon::formats::readGraph(writeInput(input, kNames),
                                         input.size() % 2, error);
  if (!file)
    return require(!error.empty());
  TrigonGraphView view;
  trigon_graph_view(file->graph.get(), &view);
  require(std::ssize(file->ids) == view.vertices);
  for (int32_t target : std::span(view.targets, view.edges))
    require(target >= 0 && target < view.vertices);
}
