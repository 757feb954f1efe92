// Runs `knn` with VNNI's dot product spelled out, as Intel's manual defines it,
// and compares `quantized` with `plain`.

#include "trigon/runtime/Runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kQueries = 20, kPoints = 3000, kMostDimensions = 4000, kBest = 5 };

TrigonStatus knn(TrigonContext *, const TrigonValue *, TrigonValue *);

void addQuads(int32_t *sums, const uint8_t *left, const int8_t *right) {
  for (int at = 0; at < 64; ++at)
    sums[at / 4] = (int32_t)((uint32_t)sums[at / 4] + left[at] * right[at]);
}

static TrigonValue view(float *data, int64_t *shape) {
  return (TrigonValue){
      {data, {TRIGON_DEVICE_CPU}, 2, {TRIGON_FLOAT, 32, 1}, shape}};
}

static void compare(float *rows, int64_t points, int64_t dimensions) {
  TrigonValue arguments[] = {
      view(rows, (int64_t[]){kQueries, dimensions}),
      view(rows + kQueries * dimensions, (int64_t[]){points, dimensions})};
  TrigonContext *context = trigon_context_create(1);
  TrigonValue results[2][2];
  for (int variant = 0; variant < 2; ++variant) {
    trigon_context_force(context, "search", variant ? "quantized" : "plain");
    if (knn(context, arguments, results[variant]) != TRIGON_OK)
      exit(1);
  }
  int differs = memcmp(results[0][1].tensor.data, results[1][1].tensor.data,
                       sizeof(int64_t) * kQueries * kBest);
  const char *key = "\"pairs_scored\":";
  long scored = atol(strstr(trigon_context_report(context), key) + strlen(key));
  printf("d = %ld: %s, %s\n", (long)dimensions, differs ? "different" : "same",
         4 * scored < kQueries * points ? "pruned" : "not pruned");
  trigon_context_destroy(context);
}

int main(void) {
  static float rows[(kQueries + kPoints) * kMostDimensions / 4];
  for (size_t at = 0; at < sizeof rows / sizeof *rows; ++at)
    rows[at] = (float)(rand() % 2000);
  compare(rows, kPoints, 3);
  compare(rows, kPoints, 130);
  compare(rows, kPoints / 5, kMostDimensions);
  return 0;
}
