//===- Graph.h - Graphs as arguments ------------------------------*- C -*-===//

#ifndef TRIGON_RUNTIME_GRAPH_H
#define TRIGON_RUNTIME_GRAPH_H

#include "trigon/runtime/GraphAbi.h"
#include "trigon/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An immutable graph, which keeps the layouts that calls have built from it.
/// Any context and any number of threads may use it at once.
typedef struct TrigonGraph TrigonGraph;

/// Edges in the host's memory. Loops and parallel edges are kept.
typedef struct TrigonEdges {
  int64_t vertices, count;
  const int64_t *sources, *targets;
  /// Null if each edge weighs 1.
  const void *weights;
  TrigonWeights weightType;
  /// If zero, each edge but a loop stands for its reverse too.
  int32_t isDirected;
} TrigonEdges;

/// Copies the edges. On failure `trigon_context_error` says why.
TrigonStatus trigon_graph_create(TrigonContext *context,
                                 const TrigonEdges *edges, TrigonGraph **graph);
/// No call may be using it. Functions that have bound it live on.
void trigon_graph_destroy(TrigonGraph *graph);

/// The argument for a parameter of type `graph`.
TrigonValue trigon_graph_value(const TrigonGraph *graph);

/// A graph's edges by source, which live as long as it does.
typedef struct TrigonGraphView {
  int64_t vertices, edges;
  const int64_t *offsets;
  const int32_t *targets;
  /// In the narrowest type that holds them exactly.
  const void *weights;
  TrigonWeights weightType;
  /// The host memory of the graph and of all its layouts so far.
  int64_t bytes;
} TrigonGraphView;

void trigon_graph_view(const TrigonGraph *graph, TrigonGraphView *view);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_GRAPH_H
