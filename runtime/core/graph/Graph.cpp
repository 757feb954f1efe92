//===- Graph.cpp - A graph, its views and its layouts ---------------------===//

#include "trigon/runtime/core/graph/Graph.h"
#include "trigon/runtime/core/Failure.h"

#include <bit>
#include <cmath>

using namespace trigon::runtime;

static void check(const TrigonEdges &edges) {
  if (edges.vertices < 0 || edges.vertices > INT32_MAX)
    fail(TRIGON_INVALID_ARGUMENT, "a graph has from 0 to ", INT32_MAX,
         " vertices, not ", edges.vertices);
  if (edges.count < 0)
    fail(TRIGON_INVALID_ARGUMENT, "a graph cannot have ", edges.count,
         " edges");
  for (int64_t edge = 0; edge < edges.count; ++edge)
    for (int64_t end : {edges.sources[edge], edges.targets[edge]})
      if (end < 0 || end >= edges.vertices)
        fail(TRIGON_INVALID_ARGUMENT, "edge ", edge, " has the vertex ", end,
             ", which is out of range for ", edges.vertices, " vertices");
}

TrigonWeights Graph::surveyWeights(const TrigonEdges &edges) {
  double least = 1, greatest = 1;
  facts[TRIGON_LEAST_INTEGER] = facts[TRIGON_GREATEST_INTEGER] = 1;
  bool isNarrow = true, hasNaN = false;
  visitWeights(edges.weights, edges.weightType, [&]<typename T>(const T *all) {
    if (edges.count == 0)
      return;
    T low = all[0], high = all[0];
    for (T weight : std::span(all, edges.count)) {
      low = std::min(low, weight);
      high = std::max(high, weight);
      if constexpr (std::is_integral_v<T>) {
        isNarrow &= weight >= -(1 << 24) && weight <= 1 << 24;
      } else {
        auto rounded = static_cast<float>(weight);
        hasNaN |= std::isnan(weight);
        isNarrow &= rounded == weight;
        hasHugeWeight |= std::isinf(rounded) && !std::isinf(weight);
        hasFractionalWeight |= !(std::abs(weight) < 0x1p63) ||
                               static_cast<T>(int64_t(weight)) != weight;
      }
    }
    least = static_cast<double>(low);
    greatest = static_cast<double>(high);
    if (!hasFractionalWeight) {
      facts[TRIGON_LEAST_INTEGER] = static_cast<int64_t>(low);
      facts[TRIGON_GREATEST_INTEGER] = static_cast<int64_t>(high);
    }
  });
  facts[TRIGON_LEAST_REAL] = std::bit_cast<int64_t>(hasNaN ? NAN : least);
  facts[TRIGON_GREATEST_REAL] = std::bit_cast<int64_t>(hasNaN ? NAN : greatest);
  return edges.weights && isNarrow ? TRIGON_F32_WEIGHTS : edges.weightType;
}

Graph::Graph(std::shared_ptr<Pool> given, TrigonEdges edges)
    : pool(std::move(given)) {
  check(edges);
  if (!edges.weights)
    edges.weightType = TRIGON_NO_WEIGHTS;
  Weights narrowed;
  if (TrigonWeights type = surveyWeights(edges); type != edges.weightType) {
    narrowed = Weights::convert(*pool, edges.weights, edges.weightType,
                                edges.count, type);
    edges.weights = narrowed.bytes.begin();
    edges.weightType = type;
  }
  root = this;
  facts[TRIGON_VERTICES] = edges.vertices;
  facts[TRIGON_EDGES] =
      out.emplace(Adjacency::bySource(*pool, edges)).neighbors.size();
  facts[TRIGON_IS_SYMMETRIC] = !edges.isDirected;
}

Graph::Graph(Graph &parent, bool isUndirected)
    : GraphHandle(parent), pool(parent.pool), parent(&parent) {
  facts[TRIGON_IS_SYMMETRIC] = isUndirected;
  if (isUndirected &&
      __builtin_mul_overflow(facts[TRIGON_EDGES], 2, &facts[TRIGON_EDGES]))
    fail(TRIGON_OUT_OF_MEMORY, "out of memory: the graph has too many edges");
}

bool Graph::canConvertTo(TrigonWeights type) const {
  return type == TRIGON_I64_WEIGHTS
             ? !hasFractionalWeight
             : type != TRIGON_F32_WEIGHTS || !hasHugeWeight;
}

Graph &Graph::getReversed() {
  if (facts[TRIGON_IS_SYMMETRIC])
    return *this;
  if (parent)
    return *parent;
  if (!reversed)
    reversed.reset(new Graph(*this, /*isUndirected=*/false));
  return *reversed;
}

Graph &Graph::getUndirected() {
  if (!undirected)
    undirected.reset(new Graph(*this, /*isUndirected=*/true));
  return *undirected;
}

const Adjacency &Graph::getOut() {
  if (out)
    return *out;
  if (!facts[TRIGON_IS_SYMMETRIC])
    return parent->getIn();
  return out.emplace(parent->getOut().join(*pool, parent->getIn()));
}

const Adjacency &Graph::getIn() {
  if (facts[TRIGON_IS_SYMMETRIC])
    return getOut();
  if (parent)
    return parent->getOut();
  return in ? *in : in.emplace(getOut().transpose(*pool));
}

static Part findLeaders(Pool &pool, const Adjacency &in, const Adjacency &out) {
  int64_t vertices = in.getVertices();
  Column<int32_t> leaders(pool, vertices, static_cast<int32_t>(vertices));
  // Bytes, so that the table stays in the cache.
  std::vector<uint8_t> ranks(vertices);
  for (int64_t vertex = 0; vertex < vertices; ++vertex)
    ranks[vertex] = std::bit_width<uint64_t>(out.getDegree(vertex));
  for (int64_t vertex = 0; vertex < vertices; ++vertex) {
    std::span sources(in.neighbors.begin() + in.offsets[vertex],
                      in.getDegree(vertex));
    if (!sources.empty())
      leaders[vertex] =
          std::ranges::max(sources, {}, [&](int32_t v) { return ranks[v]; }) |
          (sources.size() > 1 ? INT32_MIN : 0);
  }
  return leaders;
}

static void findFirstLinks(Pool &pool, const Adjacency &in,
                           const Adjacency &out, GraphLayout &layout) {
  int64_t vertices = out.getVertices();
  Column<int32_t> first(pool, vertices), second(pool, vertices);
  for (int32_t vertex = 0; vertex < vertices; ++vertex) {
    int64_t degree = out.getDegree(vertex);
    const int32_t *targets = out.neighbors.begin() + out.offsets[vertex];
    bool hasOthers = degree > 2 || (&in != &out && in.getDegree(vertex) > 0);
    first[vertex] = degree > 0 ? targets[0] : vertex;
    second[vertex] =
        (degree > 1 ? targets[1] : vertex) | (hasOthers ? INT32_MIN : 0);
  }
  layout.parts[TRIGON_FIRST_LINKS] = first;
  layout.parts[TRIGON_SECOND_LINKS] = second;
}

static Part findHubs(Pool &pool, const Adjacency &in) {
  constexpr int64_t chunk = TRIGON_CHUNK_ENTRIES;
  Column<int32_t> hubs(pool, in.neighbors.size() / chunk, -1);
  for (int32_t vertex = 0; vertex < in.getVertices(); ++vertex)
    for (int64_t next = (in.offsets[vertex] + chunk - 1) / chunk;
         next < in.offsets[vertex + 1] / chunk; ++next)
      hubs[next] = vertex;
  return hubs;
}

GraphLayout Graph::build(TrigonGraphLayout kind, TrigonWeights weights,
                         int64_t shardSize) {
  GraphLayout layout{*this};
  auto &parts = layout.parts;
  auto setRows = [&](const Adjacency &rows) {
    parts[TRIGON_OFFSETS] = rows.offsets;
    parts[TRIGON_NEIGHBORS] = rows.neighbors;
    parts[TRIGON_WEIGHTS] = rows.withWeights(*pool, weights).weights.bytes;
  };
  switch (kind) {
  case TRIGON_OUT_LAYOUT:
    setRows(getOut());
    break;
  case TRIGON_IN_LAYOUT:
    setRows(getIn());
    parts[TRIGON_HUBS] = findHubs(*pool, getIn());
    break;
  case TRIGON_LINKS_LAYOUT:
    // A view links the vertices that its parent does.
    if (parent)
      return parent->build(kind, weights, shardSize);
    [[fallthrough]];
  case TRIGON_BOTH_LAYOUT:
    setRows(getOut());
    parts[TRIGON_IN_OFFSETS] = getIn().offsets;
    parts[TRIGON_IN_NEIGHBORS] = getIn().neighbors;
    if (kind == TRIGON_BOTH_LAYOUT)
      parts[TRIGON_LEADERS] = findLeaders(*pool, getIn(), getOut());
    else
      findFirstLinks(*pool, getIn(), getOut(), layout);
    break;
  case TRIGON_SLICES_LAYOUT:
    buildSlices(*pool, getIn().withWeights(*pool, weights), getOut(), layout);
    break;
  case TRIGON_SHARDS_LAYOUT:
  case TRIGON_WINDOWS_LAYOUT:
    buildShards(*pool, getOut().withWeights(*pool, weights), shardSize,
                kind == TRIGON_WINDOWS_LAYOUT, layout);
  }
  return layout;
}

GraphLayout &Graph::arrange(TrigonGraphLayout kind, TrigonWeights weights,
                            int64_t shardSize) {
  // A layout with weights serves a kernel that reads none.
  for (auto &[key, layout] : layouts)
    if (auto [itsKind, itsWeights, itsSize] = key;
        itsKind == kind && itsSize == shardSize &&
        (itsWeights == weights || weights == TRIGON_NO_WEIGHTS))
      return layout;
  GraphLayout built = build(kind, weights, shardSize);
  return layouts[{kind, weights, shardSize}] = std::move(built);
}

void Graph::collectParts(std::set<Part> &parts) const {
  for (const std::optional<Adjacency> &rows : {out, in})
    if (rows)
      parts.insert({rows->offsets, rows->neighbors, rows->weights.bytes});
  for (const auto &[key, layout] : layouts)
    parts.insert(layout.parts.begin(), layout.parts.end());
  for (const Graph *view : {reversed.get(), undirected.get()})
    if (view)
      view->collectParts(parts);
}
