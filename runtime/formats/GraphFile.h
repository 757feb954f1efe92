//===- GraphFile.h - Reading graphs -----------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_GRAPHFILE_H
#define TRIGON_RUNTIME_FORMATS_GRAPHFILE_H

#include "trigon/runtime/Graph.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace trigon::formats {

struct GraphFile {
  std::unique_ptr<TrigonGraph, void (*)(TrigonGraph *)> graph;
  /// What the file calls each vertex, in ascending order.
  std::vector<uint64_t> ids;
};

/// Reads an edge list, or a Matrix Market, DIMACS, PACE or METIS file, gzipped
/// or xz-compressed too. If `addsReverses`, a directed file is read as an
/// undirected one. On failure `error` names the file, the line and the cause.
std::optional<GraphFile> readGraph(const std::string &path, bool addsReverses,
                                   std::string &error);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_GRAPHFILE_H
