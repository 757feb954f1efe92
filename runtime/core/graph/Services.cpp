//===- Services.cpp - Graphs for callers and for compiled code ------------===//

#include "trigon/runtime/core/Context.h"
#include "trigon/runtime/core/Values.h"
#include "trigon/runtime/core/graph/Graph.h"

#include <bit>

using namespace trigon::runtime;

//===----------------------------------------------------------------------===//
// For callers
//===----------------------------------------------------------------------===//

TrigonStatus trigon_graph_create(TrigonContext *context,
                                 const TrigonEdges *edges,
                                 TrigonGraph **graph) {
  *graph = nullptr;
  context->error = {};
  context->failed = false;
  return context->guard([&] {
    *graph =
        new TrigonGraph{std::make_shared<Graph>(createClosedPool(), *edges)};
  });
}

void trigon_graph_destroy(TrigonGraph *graph) { delete graph; }

TrigonValue trigon_graph_value(const TrigonGraph *graph) {
  return {{const_cast<TrigonGraph *>(graph),
           {TRIGON_DEVICE_CPU, 0},
           0,
           {TRIGON_HANDLE, 64, 1}}};
}

void trigon_graph_view(const TrigonGraph *held, TrigonGraphView *view) {
  Graph &graph = *held->graph;
  std::lock_guard lock(graph.mutex);
  const Adjacency &out = graph.getOut();
  *view = {out.getVertices(),         out.neighbors.size(),
           out.offsets.begin(),       out.neighbors.begin(),
           out.weights.bytes.begin(), out.weights.type};
  std::set<Part> parts;
  graph.collectParts(parts);
  for (const Part &part : parts)
    view->bytes += part ? static_cast<int64_t>(part->size()) : 0;
}

//===----------------------------------------------------------------------===//
// For compiled code
//===----------------------------------------------------------------------===//

/// Gives the call a reference to `handle`, which keeps its whole graph alive.
static void *hold(TrigonContext *context, GraphHandle &handle) {
  return hold(*context, handle.root->shared_from_this(), &handle);
}

int64_t trigon::runtime::passGraph(TrigonContext &context,
                                   const ValueType &parameter,
                                   const TrigonTensor &tensor) {
  Graph &graph = *static_cast<TrigonGraph *>(tensor.data)->graph;
  auto type = parameter.element.code == TRIGON_INT ? TRIGON_I64_WEIGHTS
              : parameter.element.bits == 64       ? TRIGON_F64_WEIGHTS
                                                   : TRIGON_F32_WEIGHTS;
  if (!graph.canConvertTo(type))
    fail(TRIGON_INVALID_ARGUMENT, "argument '", parameter.name, "' of '",
         context.report.signature->name, "' has a weight that ",
         parameter.element.name(), " cannot hold");
  return std::bit_cast<int64_t>(hold(&context, graph));
}

/// Runs `find` on what `handle` is, under its graph's lock.
template <typename Handle, typename Find>
static void *serve(TrigonContext *context, void *handle, Find &&find) {
  void *result = nullptr;
  context->guard([&] {
    auto &typed = static_cast<Handle &>(*static_cast<GraphHandle *>(handle));
    std::lock_guard lock(typed.root->mutex);
    result = find(typed);
  });
  return result;
}

void *trigon_rt_graph(TrigonContext *context, int64_t vertices, int64_t edges,
                      const int64_t *sources, const int64_t *targets,
                      const void *weights, int64_t weightType) {
  void *result = nullptr;
  context->guard([&] {
    // The program's own check of the edges says where it failed.
    context->checkRecord();
    Call &call = *context->call;
    std::vector<Buffer> copies;
    auto onHost = [&]<typename T>(const T *array, size_t width) {
      if (!call.place.device)
        return array;
      Buffer &copy =
          copies.emplace_back(context->hostPool->allocate(edges * width));
      call.place.device->download(copy.address(), array, copy.size());
      return static_cast<const T *>(copy.address());
    };
    auto type = static_cast<TrigonWeights>(weightType);
    auto graph = std::make_shared<Graph>(
        context->hostPool,
        TrigonEdges{vertices, edges, onHost(sources, sizeof *sources),
                    onHost(targets, sizeof *targets),
                    onHost(weights, Weights::getWidth(type)), type,
                    /*isDirected=*/1});
    result = hold(context, *graph);
  });
  return result;
}

void *trigon_rt_reversed(TrigonContext *context, void *graph) {
  return serve<Graph>(context, graph, [&](Graph &graph) {
    return hold(context, graph.getReversed());
  });
}

void *trigon_rt_undirected(TrigonContext *context, void *graph) {
  return serve<Graph>(context, graph, [&](Graph &graph) {
    return hold(context, graph.getUndirected());
  });
}

void *trigon_rt_arrange(TrigonContext *context, void *graph, int64_t layout,
                        int64_t weightType, int64_t shardSize) {
  return serve<Graph>(context, graph, [&](Graph &graph) {
    if (layout >= TRIGON_SHARDS_LAYOUT && shardSize == 0)
      shardSize = chooseShardSize(graph, trigon_rt_workers(context));
    return hold(context, graph.arrange(static_cast<TrigonGraphLayout>(layout),
                                       static_cast<TrigonWeights>(weightType),
                                       shardSize));
  });
}

void *trigon_rt_part(TrigonContext *context, void *layout, int64_t number) {
  return serve<GraphLayout>(context, layout, [&](GraphLayout &layout) {
    return placeOnTarget(*context, layout.parts[number], layout.root->uploaded);
  });
}
