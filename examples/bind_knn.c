// Prepares the points once, and then searches them query by query:
//
//   trigon build knn --bind points -o libknn.so
//   cc bind_knn.c -I. ./libknn.so -lTrigonRuntime

#include "libknn.h"

#include <inttypes.h>
#include <stdio.h>

static TrigonValue viewRows(float (*rows)[2], int64_t shape[2]) {
  return (TrigonValue){
      {rows, {TRIGON_DEVICE_CPU, 0}, 2, {TRIGON_FLOAT, 32, 1}, shape}};
}

static TrigonStatus printNearest(TrigonContext *context,
                                 const TrigonFunction *search, float x) {
  float query[1][2] = {{x, x}};
  int64_t k = 1;
  TrigonValue results[2],
      arguments[] = {viewRows(query, (int64_t[]){1, 2}),
                     {{&k, {TRIGON_DEVICE_CPU, 0}, 0, {TRIGON_INT, 64, 1}}}};
  TrigonStatus status = trigon_call(context, search, arguments, results);
  if (status != TRIGON_OK)
    return status;
  printf("point %" PRId64 "\n", *(const int64_t *)results[1].tensor.data);
  for (int i = 0; i < 2; ++i)
    results[i].release(results[i].owner);
  return TRIGON_OK;
}

int main(void) {
  float rows[3][2] = {{3, 4}, {6, 8}, {0, 1}};
  TrigonValue points = viewRows(rows, (int64_t[]){3, 2});

  TrigonContext *context = trigon_context_create(0);
  TrigonFunction search = trigon_function_knn;
  TrigonStatus status =
      trigon_prepare(context, &trigon_function_knn_bind, &points, &search);
  for (int x = 0; x < 9 && status == TRIGON_OK; x += 3)
    status = printNearest(context, &search, (float)x);
  if (status != TRIGON_OK)
    fprintf(stderr, "%s\n", trigon_context_error(context));
  trigon_unprepare(&search);
  trigon_context_destroy(context);
  return status != TRIGON_OK;
}
