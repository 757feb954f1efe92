//===- Graph.h - A graph, its views and its layouts -------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_GRAPH_GRAPH_H
#define TRIGON_RUNTIME_CORE_GRAPH_GRAPH_H

#include "trigon/runtime/core/Held.h"
#include "trigon/runtime/core/graph/Adjacency.h"

#include <array>
#include <mutex>
#include <optional>
#include <set>

namespace trigon::runtime {

class Graph;

/// What compiled code holds of a graph or a layout.
struct GraphHandle {
  std::array<int64_t, TRIGON_GRAPH_FACTS> facts = {};
  /// The graph that owns it, and every other view and layout of that graph.
  Graph *root = nullptr;
};

struct GraphLayout : GraphHandle {
  std::array<Part, TRIGON_GRAPH_PARTS> parts;
};

/// Views and layouts are built on first use, under the root's mutex.
class Graph : public GraphHandle, public std::enable_shared_from_this<Graph> {
public:
  /// Fails unless the edges are valid.
  Graph(std::shared_ptr<Pool> pool, TrigonEdges edges);

  Graph &getReversed();
  Graph &getUndirected();
  GraphLayout &arrange(TrigonGraphLayout layout, TrigonWeights weights,
                       int64_t shardSize);

  const Adjacency &getOut();
  /// Whether every weight has a value of that type: rounded, for a float.
  bool canConvertTo(TrigonWeights type) const;
  /// Adds the arrays of this graph, of its views and of their layouts.
  void collectParts(std::set<Part> &parts) const;

  std::mutex mutex;
  Uploads uploaded;

private:
  Graph(Graph &parent, bool isUndirected);

  /// Notes their range, and gives the narrowest type that holds them.
  TrigonWeights surveyWeights(const TrigonEdges &edges);
  const Adjacency &getIn();
  GraphLayout build(TrigonGraphLayout layout, TrigonWeights weights,
                    int64_t shardSize);

  std::shared_ptr<Pool> pool;
  /// What this is the reversed view of or, if symmetric, the undirected one.
  Graph *parent = nullptr;
  bool hasHugeWeight = false, hasFractionalWeight = false;
  std::optional<Adjacency> out, in;
  std::unique_ptr<Graph> reversed, undirected;
  std::map<std::tuple<TrigonGraphLayout, TrigonWeights, int64_t>, GraphLayout>
      layouts;
};

/// Fills in the layout `slices`. `out` gives the sources' degrees.
void buildSlices(Pool &pool, const Adjacency &in, const Adjacency &out,
                 GraphLayout &layout);

/// Fills in the layout `shards`, or `windows` if it `concatenates`.
void buildShards(Pool &pool, const Adjacency &out, int64_t shardSize,
                 bool concatenates, GraphLayout &layout);
int64_t chooseShardSize(const GraphHandle &graph, int64_t multiprocessors);

} // namespace trigon::runtime

struct TrigonGraph {
  std::shared_ptr<trigon::runtime::Graph> graph;
};

#endif // TRIGON_RUNTIME_CORE_GRAPH_GRAPH_H
