//===- Edges.h - What the readers of graphs share ---------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_GRAPH_EDGES_H
#define TRIGON_RUNTIME_FORMATS_GRAPH_EDGES_H

#include "trigon/runtime/Graph.h"
#include "trigon/runtime/formats/graph/Lines.h"

namespace trigon::formats {

struct Edges {
  /// Adds an edge between two fields that count vertices from 1.
  void addNumbered(const Lines &lines, size_t firstField);
  int64_t getVertex(const Lines &lines, size_t field) const;
  /// Weights stay exact integers for as long as all are.
  void addWeight(const Lines &lines, size_t field);
  /// Reads how many vertices there are, and gives how many edges.
  uint64_t readCounts(const Lines &lines, size_t verticesField,
                      size_t edgesField);
  TrigonEdges getView() const;

  int64_t vertices = 0;
  bool isDirected = true;
  std::vector<int64_t> sources, targets, integers;
  std::vector<double> reals;
  /// Empty if the vertices count from 1.
  std::vector<uint64_t> ids;
};

/// Each starts at the first line that is neither blank nor a comment; Matrix
/// Market at its banner.
Edges parseEdgeList(Lines &lines);
Edges parseMatrixMarket(Lines &lines);
Edges parseDimacs(Lines &lines);
Edges parseMetis(Lines &lines);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_GRAPH_EDGES_H
