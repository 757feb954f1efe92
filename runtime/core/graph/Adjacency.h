//===- Adjacency.h - Edges in compressed rows -------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_GRAPH_ADJACENCY_H
#define TRIGON_RUNTIME_CORE_GRAPH_ADJACENCY_H

#include "trigon/runtime/Graph.h"
#include "trigon/runtime/core/Pool.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace trigon::runtime {

/// An array that layouts may share.
using Part = std::shared_ptr<Buffer>;

template <typename T>
class Column {
public:
  Column() = default;
  /// Uninitialised, but for its padding.
  Column(Pool &pool, size_t count)
      : part(std::make_shared<Buffer>(
            pool.allocate((count * sizeof(T)) + TRIGON_GRAPH_PADDING))),
        elements(static_cast<T *>(part->address()), count) {
    std::memset(elements.data() + count, 0, TRIGON_GRAPH_PADDING);
  }
  Column(Pool &pool, size_t count, T value) : Column(pool, count) {
    std::ranges::fill(elements, value);
  }
  Column(Pool &pool, const std::vector<T> &values)
      : Column(pool, values.size()) {
    std::ranges::copy(values, begin());
  }

  T &operator[](size_t position) const { return elements[position]; }
  T *begin() const { return elements.data(); }
  T *end() const { return begin() + size(); }
  int64_t size() const { return std::ssize(elements); }
  operator Part() const { return part; }

private:
  Part part;
  std::span<T> elements;
};

/// One weight for each entry, or none.
struct Weights {
  Weights() = default;
  Weights(Pool &pool, TrigonWeights type, size_t count)
      : type(type), bytes(pool, count * getWidth(type)) {}

  static size_t getWidth(TrigonWeights type) {
    return type == TRIGON_NO_WEIGHTS ? 0 : type == TRIGON_F32_WEIGHTS ? 4 : 8;
  }
  /// `count` weights at `data` as another type. None become ones.
  static Weights convert(Pool &pool, const void *data, TrigonWeights from,
                         size_t count, TrigonWeights to);

  void set(size_t position, const void *others, size_t other) const {
    const char *from = static_cast<const char *>(others);
    if (type == TRIGON_F32_WEIGHTS)
      std::memcpy(&bytes[position * 4], from + (other * 4), 4);
    else if (type != TRIGON_NO_WEIGHTS)
      std::memcpy(&bytes[position * 8], from + (other * 8), 8);
  }

  TrigonWeights type = TRIGON_NO_WEIGHTS;
  Column<char> bytes;
};

/// Calls `visit` with the weights as a pointer of their type, if there are any.
template <typename Visit>
void visitWeights(const void *data, TrigonWeights type, Visit &&visit) {
  if (type == TRIGON_F32_WEIGHTS)
    visit(static_cast<const float *>(data));
  else if (type == TRIGON_F64_WEIGHTS)
    visit(static_cast<const double *>(data));
  else if (type == TRIGON_I64_WEIGHTS)
    visit(static_cast<const int64_t *>(data));
}

/// Each vertex's neighbours, in the order in which the edges were given.
struct Adjacency {
  /// The edges must be valid.
  static Adjacency bySource(Pool &pool, const TrigonEdges &edges);
  Adjacency transpose(Pool &pool) const;
  /// Each vertex's neighbours, and then those that it has in `other`.
  Adjacency join(Pool &pool, const Adjacency &other) const;
  Adjacency withWeights(Pool &pool, TrigonWeights type) const;

  int64_t getVertices() const { return offsets.size() - 1; }
  int64_t getDegree(int64_t vertex) const {
    return offsets[vertex + 1] - offsets[vertex];
  }
  /// Calls `visit` with each entry's vertex and position.
  template <typename Visit>
  void forEachEntry(int64_t first, int64_t end, Visit &&visit) const {
    for (int64_t vertex = first; vertex < end; ++vertex)
      for (int64_t at = offsets[vertex], last = offsets[vertex + 1]; at < last;
           ++at)
        visit(vertex, at);
  }

  Column<int64_t> offsets;
  Column<int32_t> neighbors;
  Weights weights;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_GRAPH_ADJACENCY_H
