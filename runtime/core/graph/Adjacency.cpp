//===- Adjacency.cpp - Edges in compressed rows ---------------------------===//

#include "trigon/runtime/core/graph/Adjacency.h"

#include <numeric>

using namespace trigon::runtime;

Weights Weights::convert(Pool &pool, const void *data, TrigonWeights from,
                         size_t count, TrigonWeights to) {
  Weights converted(pool, to, count);
  visitWeights(converted.bytes.begin(), to, [&]<typename To>(const To *fresh) {
    auto *target = const_cast<To *>(fresh);
    if (from == TRIGON_NO_WEIGHTS)
      std::fill_n(target, count, 1);
    visitWeights(data, from, [&]<typename From>(const From *source) {
      // By way of double, as the weights' range is converted.
      using Via = std::conditional_t<std::is_integral_v<To>, To, double>;
      std::transform(source, source + count, target, [](From weight) {
        return static_cast<To>(static_cast<Via>(weight));
      });
    });
  });
  return converted;
}

/// A counting sort. `forEach` calls its argument with each entry's vertex, its
/// neighbour, and the place of its weight among `weights`.
template <typename ForEach>
static Adjacency distribute(Pool &pool, int64_t vertices, const void *weights,
                            TrigonWeights type, ForEach &&forEach) {
  // Entry v + 1 is first the start of vertex v, and ends up as its end.
  Column<int64_t> offsets(pool, vertices + 1, 0);
  forEach([&](int64_t vertex, int64_t, int64_t) { ++offsets[vertex + 1]; });
  int64_t entries = 0;
  for (int64_t &offset : offsets)
    entries += std::exchange(offset, entries);
  Adjacency result{offsets, Column<int32_t>(pool, entries),
                   Weights(pool, type, entries)};
  forEach([&](int64_t vertex, int64_t neighbor, int64_t edge) {
    int64_t position = offsets[vertex + 1]++;
    result.neighbors[position] = static_cast<int32_t>(neighbor);
    result.weights.set(position, weights, edge);
  });
  return result;
}

Adjacency Adjacency::bySource(Pool &pool, const TrigonEdges &edges) {
  return distribute(pool, edges.vertices, edges.weights, edges.weightType,
                    [&](auto &&add) {
                      for (int64_t edge = 0; edge < edges.count; ++edge) {
                        int64_t source = edges.sources[edge];
                        int64_t target = edges.targets[edge];
                        add(source, target, edge);
                        if (!edges.isDirected && source != target)
                          add(target, source, edge);
                      }
                    });
}

Adjacency Adjacency::transpose(Pool &pool) const {
  return distribute(pool, getVertices(), weights.bytes.begin(), weights.type,
                    [&](auto &&add) {
                      forEachEntry(0, getVertices(),
                                   [&](int64_t vertex, int64_t at) {
                                     add(neighbors[at], vertex, at);
                                   });
                    });
}

Adjacency Adjacency::join(Pool &pool, const Adjacency &other) const {
  int64_t entries = neighbors.size() + other.neighbors.size(), position = 0;
  Adjacency result{Column<int64_t>(pool, offsets.size(), 0),
                   Column<int32_t>(pool, entries),
                   Weights(pool, weights.type, entries)};
  for (int64_t vertex = 0; vertex < getVertices(); ++vertex) {
    for (const Adjacency *side : {this, &other})
      side->forEachEntry(vertex, vertex + 1, [&](int64_t, int64_t at) {
        result.neighbors[position] = side->neighbors[at];
        result.weights.set(position++, side->weights.bytes.begin(), at);
      });
    result.offsets[vertex + 1] = position;
  }
  return result;
}

Adjacency Adjacency::withWeights(Pool &pool, TrigonWeights type) const {
  if (type == weights.type)
    return *this;
  return {offsets, neighbors,
          Weights::convert(pool, weights.bytes.begin(), weights.type,
                           neighbors.size(), type)};
}
