// Calls a library that needs no LLVM:
//
//   trigon build knn -o libknn.so
//   cc call_knn.c -I. ./libknn.so -lTrigonRuntime

#include "libknn.h"

#include <inttypes.h>
#include <stdio.h>

static TrigonValue view(void *data, uint8_t code, uint8_t bits, int32_t rank,
                        int64_t *shape) {
  return (TrigonValue){.tensor = {.data = data,
                                  .device = {TRIGON_DEVICE_CPU, 0},
                                  .rank = rank,
                                  .element = {code, bits, 1},
                                  .shape = shape}};
}

int main(void) {
  float queries[1][2] = {{0, 0}}, points[3][2] = {{3, 4}, {6, 8}, {0, 1}};
  int64_t k = 2;
  TrigonValue arguments[] = {
      view(queries, TRIGON_FLOAT, 32, 2, (int64_t[]){1, 2}),
      view(points, TRIGON_FLOAT, 32, 2, (int64_t[]){3, 2}),
      view(&k, TRIGON_INT, 64, 0, NULL)};

  TrigonContext *context = trigon_context_create(0);
  TrigonValue results[2];
  TrigonStatus status = knn(context, arguments, results);
  if (status == TRIGON_OK) {
    const float *distances = results[0].tensor.data;
    const int64_t *indices = results[1].tensor.data;
    for (int64_t rank = 0; rank < k; ++rank)
      printf("point %" PRId64 " at %g\n", indices[rank], distances[rank]);
    puts(trigon_context_report(context));
    results[0].release(results[0].owner);
    results[1].release(results[1].owner);
  } else {
    fprintf(stderr, "%s\n", trigon_context_error(context));
  }
  trigon_context_destroy(context);
  return status != TRIGON_OK;
}
