//===- Slices.cpp - Incoming edges, laid out for vectors ------------------===//
//
// This is SELL-C-sigma (Kreutzer, Hager, Wellein, Fehske and Bishop, 2014). In
// a block the vertices are sorted by degree, and each 16 of them share a slice,
// which gives each a lane. A long row is a slice by itself.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/graph/Graph.h"

#include <bit>
#include <numeric>

using namespace trigon::runtime;

constexpr int64_t lanes = TRIGON_SLICE_LANES;
constexpr int64_t longRow = 64;
/// Blocks are tasks, and so are balanced by their edges.
constexpr int64_t blockEdges = 1 << 15;

/// The sources by falling class of degree, which packs those that are read most
/// into few cache lines (Faldu, Diamond and Grot, 2019). There are none if all
/// values fit in the cache anyway, or if no source stands out.
static std::vector<int32_t> orderSenders(const Adjacency &out) {
  constexpr int64_t cachedVertices = 1 << 17;
  int64_t vertices = out.getVertices(), edges = out.neighbors.size();
  if (vertices <= cachedVertices)
    return {};
  std::array<std::vector<int32_t>, 64> classes;
  int64_t edgesOfHubs = 0;
  for (int32_t vertex = 0; vertex < vertices; ++vertex) {
    int64_t degree = out.getDegree(vertex);
    if (degree > 0)
      classes[std::countl_zero<uint64_t>(degree)].push_back(vertex);
    edgesOfHubs += degree > 4 * (edges / vertices + 1) ? degree : 0;
  }
  std::vector<int32_t> order;
  if (edgesOfHubs > edges / 3)
    for (const std::vector<int32_t> &members : classes)
      order.insert(order.end(), members.begin(), members.end());
  return order;
}

namespace {
/// Where each vertex's entries go.
struct Slicing {
  Slicing(Pool &pool, const Adjacency &in);
  void addBlock(int64_t first, int64_t end);

  const Adjacency &in;
  std::vector<int64_t> blocks, offsets = {0};
  Column<int16_t> rows, places;
};
} // namespace

Slicing::Slicing(Pool &pool, const Adjacency &in)
    : in(in), rows(pool, in.getVertices()),
      places(pool, in.getVertices(), TRIGON_NO_PLACE) {
  int64_t vertices = in.getVertices();
  for (int64_t first = 0, end = 0; first < vertices; first = end) {
    do
      ++end;
    while (end < std::min(vertices, first + TRIGON_BLOCK_VERTICES) &&
           in.offsets[end] - in.offsets[first] < blockEdges);
    addBlock(first, end);
  }
  blocks.insert(blocks.end(), {vertices, std::ssize(offsets) - 1, 0});
}

void Slicing::addBlock(int64_t first, int64_t end) {
  auto getShortfall = [&](int64_t vertex) {
    return longRow - std::min(in.getDegree(vertex), longRow);
  };
  std::array<int16_t, longRow + 1> next = {};
  for (int64_t vertex = first; vertex < end; ++vertex)
    ++next[getShortfall(vertex)];
  int64_t longRows = next.front(), filled = end - first - next.back();
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  for (int64_t vertex = first; vertex < end; ++vertex) {
    int16_t place = next[getShortfall(vertex)]++;
    rows[first + place] = static_cast<int16_t>(vertex - first);
    if (place < filled)
      places[vertex] = place;
  }

  blocks.insert(blocks.end(), {first, std::ssize(offsets) - 1, longRows});
  for (int64_t place = 0; place < filled;
       place += place < longRows ? 1 : lanes) {
    int64_t degree = in.getDegree(first + rows[first + place]);
    int64_t steps = place < longRows ? (degree + lanes - 1) / lanes : degree;
    offsets.push_back(offsets.back() + (steps * lanes));
  }
}

void trigon::runtime::buildSlices(Pool &pool, const Adjacency &in,
                                  const Adjacency &out, GraphLayout &layout) {
  std::vector<int32_t> order = orderSenders(out);
  std::vector<int32_t> numbers(order.empty() ? 0 : in.getVertices());
  for (int32_t number = 0; int32_t vertex : order)
    numbers[vertex] = number++;

  Slicing slicing(pool, in);
  Column<int32_t> sources(pool, slicing.offsets.back(), INT32_MIN);
  Weights weights(pool, in.weights.type, sources.size());
  std::ranges::fill(weights.bytes, 0);
  int64_t blocks = (std::ssize(slicing.blocks) / 3) - 1;
  for (int64_t number = 0; number < blocks; ++number) {
    const int64_t *block = &slicing.blocks[3 * number];
    const int64_t *starts = &slicing.offsets[block[1]];
    int64_t longRows = block[2];
    for (int64_t vertex = block[0]; vertex < block[3]; ++vertex) {
      if (in.getDegree(vertex) == 0)
        continue;
      int64_t place = slicing.places[vertex], lane = place - longRows;
      int64_t position =
          lane < 0 ? starts[place]
                   : starts[longRows + (lane / lanes)] + (lane % lanes);
      in.forEachEntry(vertex, vertex + 1, [&](int64_t, int64_t at) {
        int32_t source = in.neighbors[at];
        sources[position] = order.empty() ? source : numbers[source];
        weights.set(position, in.weights.bytes.begin(), at);
        position += lane < 0 ? 1 : lanes;
      });
    }
  }

  layout.facts[TRIGON_PIECES] = blocks;
  layout.facts[TRIGON_SENDERS] = std::ssize(order);
  layout.parts[TRIGON_OFFSETS] = Column(pool, slicing.offsets);
  layout.parts[TRIGON_NEIGHBORS] = sources;
  layout.parts[TRIGON_WEIGHTS] = weights.bytes;
  layout.parts[TRIGON_BLOCKS] = Column(pool, slicing.blocks);
  layout.parts[TRIGON_ROWS] = slicing.rows;
  layout.parts[TRIGON_PLACES] = slicing.places;
  layout.parts[TRIGON_ORDER] = Column(pool, order);
}
