//===- Runner.cpp - Calls a built library under emulation -----------------===//
//
// `runner LIBRARY FUNCTION [FAMILY VARIANT]` reads its arguments from the
// standard input, and writes the results. Each is 64-bit words (DLPack's code,
// the bits, the rank and the extents) and then the elements. Four arrays stand
// for a graph, and eight for a forest.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/Forest.h"
#include "trigon/runtime/Graph.h"

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <dlfcn.h>
#include <thread>
#include <vector>

// In place of pthreadpool, which Debian has in no cross-compiler's folder.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void *pthreadpool_create(size_t) { return stdout; }
void pthreadpool_destroy(void *) {}
void pthreadpool_parallelize_1d(void *, void (*task)(void *, size_t),
                                void *captures, size_t count, uint32_t) {
  std::vector<std::jthread> threads(count);
  for (size_t job = 0; job < count; ++job)
    threads[job] = std::jthread(task, captures, job);
}
}
// NOLINTEND(readability-identifier-naming)

static void require(bool holds, const char *cause) {
  if (holds)
    return;
  std::fprintf(stderr, "%s\n", cause);
  std::_Exit(1);
}

static size_t countBytes(const TrigonTensor &tensor) {
  size_t bytes = tensor.element.bits / 8;
  for (int32_t axis = 0; axis < tensor.rank; ++axis)
    bytes *= tensor.shape[axis];
  return bytes;
}

template <typename T>
static T *read(size_t count) {
  static std::deque<std::vector<T>> kept;
  T *values = kept.emplace_back(count + 1).data();
  require(std::fread(values, sizeof(T), count, stdin) == count, "cut short");
  return values;
}

static TrigonValue readValue(TrigonContext *context) {
  const int64_t *head = read<int64_t>(3);
  auto next = [&] { return readValue(context).tensor; };
  auto words = [&] { return static_cast<int64_t *>(next().data); };
  if (head[0] == TRIGON_HANDLE && head[1] == 64) {
    int64_t *sizes = words();
    TrigonEdges edges{sizes[0],    sizes[1],           words(), words(),
                      next().data, TRIGON_F32_WEIGHTS, 1};
    TrigonGraph *graph = nullptr;
    require(!trigon_graph_create(context, &edges, &graph), "a wrong graph");
    return trigon_graph_value(graph);
  }
  if (head[0] == TRIGON_HANDLE) {
    int64_t *sizes = words();
    auto reals = [&] { return static_cast<double *>(next().data); };
    TrigonModel model{sizes[0],
                      sizes[1],
                      sizes[2],
                      sizes[3],
                      sizes[4],
                      words(),
                      words(),
                      words(),
                      static_cast<TrigonNode *>(next().data),
                      reals(),
                      reals(),
                      *reals(),
                      static_cast<int32_t>(sizes[5]),
                      static_cast<int32_t>(sizes[6])};
    TrigonForest *forest = nullptr;
    require(!trigon_forest_create(context, &model, &forest), "a wrong forest");
    return trigon_forest_value(forest);
  }
  TrigonTensor tensor{
      nullptr,
      {TRIGON_DEVICE_CPU, 0},
      static_cast<int32_t>(head[2]),
      {static_cast<uint8_t>(head[0]), static_cast<uint8_t>(head[1]), 1},
      read<int64_t>(head[2])};
  tensor.data = read<char>(countBytes(tensor));
  return {tensor};
}

int main(int argc, char **argv) {
  constexpr size_t kMostResults = 16;
  void *library = argc > 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  void *function = library ? dlsym(library, argv[2]) : nullptr;
  require(function, dlerror());
  TrigonContext *context = trigon_context_create(2);
  if (argc > 4)
    trigon_context_force(context, argv[3], argv[4]);
  std::vector<TrigonValue> arguments(*read<int64_t>(1)), results(kMostResults);
  for (TrigonValue &argument : arguments)
    argument = readValue(context);
  TrigonStatus status =
      trigon_call(context, static_cast<TrigonFunction *>(function),
                  arguments.data(), results.data());
  require(status == TRIGON_OK, trigon_context_error(context));
  for (const auto &[tensor, owner, release] : results) {
    if (!release)
      break;
    int64_t head[] = {tensor.element.code, tensor.element.bits, tensor.rank};
    std::fwrite(head, sizeof head, 1, stdout);
    std::fwrite(tensor.shape, sizeof(int64_t), tensor.rank, stdout);
    std::fwrite(tensor.data, 1, countBytes(tensor), stdout);
  }
}
