//===- GraphFile.cpp - Reading graphs -------------------------------------===//

#include "trigon/runtime/formats/GraphFile.h"
#include "trigon/runtime/formats/graph/Edges.h"

#include <algorithm>
#include <numeric>

using namespace trigon;
using namespace trigon::formats;

int64_t Edges::getVertex(const Lines &lines, size_t field) const {
  uint64_t vertex = lines.getUnsigned(field, "a vertex") - 1;
  if (vertex >= static_cast<uint64_t>(vertices))
    lines.failOnField(field, "a vertex from 1 to " + std::to_string(vertices));
  return static_cast<int64_t>(vertex);
}

void Edges::addNumbered(const Lines &lines, size_t firstField) {
  sources.push_back(getVertex(lines, firstField));
  targets.push_back(getVertex(lines, firstField + 1));
}

void Edges::addWeight(const Lines &lines, size_t field) {
  if (reals.empty()) {
    if (std::optional<int64_t> integer = lines.findInteger(field))
      return integers.push_back(*integer);
    reals.assign(integers.begin(), integers.end());
    integers = {};
  }
  reals.push_back(lines.getReal(field, "a weight"));
}

uint64_t Edges::readCounts(const Lines &lines, size_t verticesField,
                           size_t edgesField) {
  uint64_t declared =
      lines.getUnsigned(verticesField, "the number of vertices");
  if (declared > INT32_MAX)
    lines.failOnField(verticesField, "at most 2147483647 vertices");
  // A vertex without edges takes memory, but no room in the file.
  constexpr uint64_t kSpareVertices = 1 << 26, kVerticesPerByte = 16;
  if (uint64_t most = kSpareVertices + kVerticesPerByte * lines.getBytesLeft();
      declared > most)
    lines.failOnField(verticesField, "at most " + std::to_string(most) +
                                         " vertices in a file of this size");
  vertices = static_cast<int64_t>(declared);
  uint64_t count = lines.getUnsigned(edgesField, "the number of edges");
  for (std::vector<int64_t> *ends : {&sources, &targets})
    ends->reserve(std::min<uint64_t>(count, lines.getBytesLeft() / 4));
  return count;
}

TrigonEdges Edges::getView() const {
  TrigonEdges view{
      vertices, std::ssize(sources), sources.data(), targets.data(),
      nullptr,  TRIGON_NO_WEIGHTS,   isDirected};
  if (!reals.empty()) {
    view.weights = reals.data();
    view.weightType = TRIGON_F64_WEIGHTS;
  } else if (!integers.empty()) {
    view.weights = integers.data();
    view.weightType = TRIGON_I64_WEIGHTS;
  }
  return view;
}

/// The contents tell the format, but for METIS, which looks like an edge list.
static Edges parse(const Bytes &file, const std::string &extension) {
  Lines lines(file);
  bool hasData = lines.advanceToData("");
  if (hasData &&
      (extension == ".mtx" || toLower(lines[0]).ends_with("%matrixmarket")))
    return parseMatrixMarket(lines);
  while (hasData && (lines.startsWithAny("#%") || lines[0] == "c"))
    hasData = lines.advanceToData("");
  if (!hasData)
    throw FormatError(file.empty() ? "the file is empty"
                                   : "there are no edges");
  if (lines[0] == "p")
    return parseDimacs(lines);
  if (extension == ".graph" || extension == ".metis")
    return parseMetis(lines);
  return parseEdgeList(lines);
}

static GraphFile build(Edges edges) {
  Context context = createContext();
  TrigonEdges view = edges.getView();
  TrigonGraph *graph = nullptr;
  if (trigon_graph_create(context.get(), &view, &graph))
    throw FormatError(trigon_context_error(context.get()));
  GraphFile file{{graph, trigon_graph_destroy}, std::move(edges.ids)};
  if (file.ids.empty()) {
    file.ids.resize(edges.vertices);
    std::iota(file.ids.begin(), file.ids.end(), 1);
  }
  return file;
}

std::optional<GraphFile> formats::readGraph(const std::string &path,
                                            bool addsReverses,
                                            std::string &error) {
  return attempt(path + ": ", error, [&] {
    Edges edges = parse(readFile(path), getExtension(path));
    edges.isDirected &= !addsReverses;
    return std::optional(build(std::move(edges)));
  });
}
