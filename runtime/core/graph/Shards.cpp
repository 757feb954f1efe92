//===- Shards.cpp - G-Shards and Concatenated Windows ---------------------===//
//
// The layouts of CuSha (Khorasani, Vora, Gupta and Bhuyan, HPDC 2014). Vertices
// are cut into ranges. A shard holds the edges into one range, by source, and
// those of them that come from one range are a window.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/graph/Graph.h"

#include <cmath>
#include <numeric>

using namespace trigon::runtime;

int64_t trigon::runtime::chooseShardSize(const GraphHandle &graph,
                                         int64_t multiprocessors) {
  // The mean window should fill a warp, unless that leaves the device idle.
  constexpr double warp = 32, shardsPerMultiprocessor = 2;
  auto vertices = static_cast<double>(graph.facts[TRIGON_VERTICES]);
  auto edges = static_cast<double>(graph.facts[TRIGON_EDGES]);
  double size = std::min(vertices * std::sqrt(warp / (edges + 1)),
                         vertices / shardsPerMultiprocessor /
                             static_cast<double>(multiprocessors));
  return static_cast<int64_t>(std::clamp<double>(
      std::ceil(size / warp) * warp, warp, TRIGON_MOST_SHARD_VERTICES));
}

void trigon::runtime::buildShards(Pool &pool, const Adjacency &out,
                                  int64_t shardSize, bool concatenates,
                                  GraphLayout &layout) {
  int64_t vertices = out.getVertices(), edges = out.neighbors.size();
  if (concatenates && edges > UINT32_MAX)
    fail(TRIGON_VARIANT_ERROR, "'windows' takes at most ", UINT32_MAX,
         " edges, but the graph has ", edges);
  int64_t shards = (vertices + shardSize - 1) / shardSize;
  auto size = static_cast<int32_t>(shardSize);
  Column<int64_t> offsets(pool, shards + 1, 0);
  for (int32_t target : out.neighbors)
    ++offsets[(target / size) + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  Column<int16_t> sources(pool, edges), targets(pool, edges);
  Column<uint32_t> mapper(pool, concatenates ? edges : 0);
  Weights weights(pool, out.weights.type, edges);
  std::vector<int64_t> sourceOffsets = {0}, windowOffsets = {0}, bounds;
  std::vector<int32_t> windowShards;
  // For each shard: its next entry, and that of this range's window in it.
  std::vector<int64_t> next(offsets.begin(), offsets.end());
  std::vector<int64_t> nextInRange(shards), lengths(shards);
  for (int64_t first = 0; first < vertices; first += size) {
    int64_t end = std::min(first + size, vertices);
    out.forEachEntry(first, end, [&](int64_t, int64_t at) {
      if (int32_t shard = out.neighbors[at] / size; lengths[shard]++ == 0)
        windowShards.push_back(shard);
    });
    auto windows = std::span(windowShards).subspan(windowOffsets.back());
    std::ranges::sort(windows);
    for (int64_t position = out.offsets[first]; int32_t shard : windows) {
      if (!concatenates)
        bounds.insert(bounds.end(),
                      {next[shard], next[shard] + lengths[shard]});
      nextInRange[shard] = position;
      position += std::exchange(lengths[shard], 0);
    }
    out.forEachEntry(first, end, [&](int64_t source, int64_t at) {
      int32_t target = out.neighbors[at], shard = target / size;
      int64_t entry = next[shard]++, inRange = nextInRange[shard]++;
      targets[entry] = static_cast<int16_t>(target % size);
      weights.set(entry, out.weights.bytes.begin(), at);
      sources[concatenates ? inRange : entry] =
          static_cast<int16_t>(source - first);
      if (concatenates)
        mapper[inRange] = entry;
    });
    sourceOffsets.push_back(out.offsets[end]);
    windowOffsets.push_back(std::ssize(windowShards));
  }

  layout.facts[TRIGON_PIECES] = shards;
  layout.facts[TRIGON_SHARD_SIZE] = size;
  layout.parts[TRIGON_OFFSETS] = offsets;
  layout.parts[TRIGON_TARGETS] = targets;
  layout.parts[TRIGON_SOURCES] = sources;
  layout.parts[TRIGON_WEIGHTS] = weights.bytes;
  layout.parts[TRIGON_WINDOW_OFFSETS] = Column(pool, windowOffsets);
  layout.parts[TRIGON_WINDOW_SHARDS] = Column(pool, windowShards);
  layout.parts[TRIGON_WINDOW_BOUNDS] = Column(pool, bounds);
  layout.parts[TRIGON_SOURCE_OFFSETS] = Column(pool, sourceOffsets);
  layout.parts[TRIGON_MAPPER] = mapper;
}
