//===- GraphAbi.h - Graphs and their layouts, for compiled code ---*- C -*-===//
//
// A handle of a graph or of a layout is counted like an array. It is a host
// address on every target, and points at the words of TrigonGraphFact.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_GRAPHABI_H
#define TRIGON_RUNTIME_GRAPHABI_H

#include "trigon/runtime/Abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TrigonWeights {
  TRIGON_NO_WEIGHTS,
  TRIGON_F32_WEIGHTS,
  TRIGON_F64_WEIGHTS,
  TRIGON_I64_WEIGHTS,
} TrigonWeights;

typedef enum TrigonGraphFact {
  TRIGON_VERTICES,
  TRIGON_EDGES,
  /// Whether it is known that each edge has its reverse.
  TRIGON_IS_SYMMETRIC,
  /// The weights' range as `double`, NaN if one is NaN, and as `int64_t`.
  TRIGON_LEAST_REAL,
  TRIGON_GREATEST_REAL,
  TRIGON_LEAST_INTEGER,
  TRIGON_GREATEST_INTEGER,
  /// The number of a layout's blocks or shards.
  TRIGON_PIECES,
  /// The vertices of a shard.
  TRIGON_SHARD_SIZE,
  /// The length of TRIGON_ORDER; zero if sources keep their numbers.
  TRIGON_SENDERS,
  TRIGON_GRAPH_FACTS,
} TrigonGraphFact;

/// docs/graphs.md describes them.
typedef enum TrigonGraphLayout {
  TRIGON_OUT_LAYOUT = 1,
  TRIGON_IN_LAYOUT,
  TRIGON_BOTH_LAYOUT,
  TRIGON_LINKS_LAYOUT,
  TRIGON_SLICES_LAYOUT,
  TRIGON_SHARDS_LAYOUT,
  TRIGON_WINDOWS_LAYOUT,
} TrigonGraphLayout;

/// The arrays of layouts. TRIGON_GRAPH_PADDING zeros follow each.
typedef enum TrigonGraphPart {
  /// i64: where the entries of each vertex, slice or shard start, and their
  /// end.
  TRIGON_OFFSETS,
  /// i32: each entry's other end. The sign bit alone pads a slice.
  TRIGON_NEIGHBORS,
  TRIGON_WEIGHTS,

  /// `both` and `links`: the same for the incoming edges.
  TRIGON_IN_OFFSETS,
  TRIGON_IN_NEIGHBORS,
  /// `both`, i32: each vertex's source of the highest degree, or else the
  /// number
  /// of vertices. The sign bit says that there are other sources.
  TRIGON_LEADERS,
  /// `links`, i32: each vertex's first and second target, or else itself. The
  /// second's sign bit says that it has other edges, in or out.
  TRIGON_FIRST_LINKS,
  TRIGON_SECOND_LINKS,
  /// `in`, i32: the vertex that has all entries of a chunk, or -1.
  TRIGON_HUBS,

  /// `slices`, i64: each block's first vertex, first slice and long rows.
  TRIGON_BLOCKS,
  /// i16: a block's vertices by falling degree, and each one's place there.
  TRIGON_ROWS,
  TRIGON_PLACES,
  /// i32: the vertex that each number in TRIGON_NEIGHBORS stands for.
  TRIGON_ORDER,

  /// `shards` and `windows`, i16: the ends of each entry, within their ranges.
  /// `windows` holds the sources by range of sources instead.
  TRIGON_TARGETS,
  TRIGON_SOURCES,
  /// i64: where each range's windows start. Empty windows are left out.
  TRIGON_WINDOW_OFFSETS,
  /// i32: each window's shard.
  TRIGON_WINDOW_SHARDS,
  /// `shards`, i64: each window's first entry, and its end.
  TRIGON_WINDOW_BOUNDS,
  /// `windows`: where each range's sources start (i64), and their entries
  /// (u32).
  TRIGON_SOURCE_OFFSETS,
  TRIGON_MAPPER,
  TRIGON_GRAPH_PARTS,
} TrigonGraphPart;

enum {
  TRIGON_GRAPH_PADDING = 128,
  TRIGON_CHUNK_ENTRIES = 128,
  TRIGON_SLICE_LANES = 16,
  TRIGON_BLOCK_VERTICES = 2048,
  /// The place of a vertex that has no incoming edge.
  TRIGON_NO_PLACE = TRIGON_BLOCK_VERTICES + TRIGON_SLICE_LANES,
  TRIGON_MOST_SHARD_VERTICES = 4096,
};

// Services for host code. Each gives null on failure, and a handle comes with
// one reference.

/// A directed graph, from arrays of the target's memory.
void *trigon_rt_graph(TrigonContext *context, int64_t vertices, int64_t edges,
                      const int64_t *sources, const int64_t *targets,
                      const void *weights, int64_t weightType);
void *trigon_rt_reversed(TrigonContext *context, void *graph);
void *trigon_rt_undirected(TrigonContext *context, void *graph);
/// A `shardSize` of zero is chosen from the graph and the device.
void *trigon_rt_arrange(TrigonContext *context, void *graph, int64_t layout,
                        int64_t weightType, int64_t shardSize);
/// An array of a layout in the target's memory, valid while the layout is held.
void *trigon_rt_part(TrigonContext *context, void *layout, int64_t part);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_GRAPHABI_H
