// Compiles a formula of x in this process, and evaluates it:
//
//   cc evaluate.c -lTrigon -lTrigonRuntime
//   ./a.out 'sum(T(arange(5)) * x)' 1.5

#include "trigon/tools/capi/Trigon.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static TrigonStatus printValue(const TrigonFunction *function, double x) {
  TrigonValue result, argument = {.tensor = {.data = &x,
                                             .device = {TRIGON_DEVICE_CPU, 0},
                                             .element = {TRIGON_FLOAT, 64, 1}}};
  TrigonContext *context = trigon_context_create(0);
  TrigonStatus status = trigon_call(context, function, &argument, &result);
  if (status == TRIGON_OK) {
    printf("%g\n", *(const double *)result.tensor.data);
    result.release(result.owner);
  } else {
    fprintf(stderr, "%s\n", trigon_context_error(context));
  }
  trigon_context_destroy(context);
  return status;
}

int main(int argc, char **argv) {
  char source[4096];
  if (argc != 3 ||
      snprintf(source, sizeof source, "def f(x: T) -> T:\n    return %s\n",
               argv[1]) >= (int)sizeof source) {
    fprintf(stderr, "Usage: %s FORMULA X\n", argv[0]);
    return 2;
  }
  TrigonProgram *program =
      trigon_program_create(source, strlen(source), "formula.tg", "cpu", NULL);
  const TrigonFunction *function =
      program ? trigon_program_function(program, "f", "T=f64") : NULL;
  if (!function)
    fprintf(stderr, "%s\n", trigon_error());
  int hasFailed = !function || printValue(function, atof(argv[2])) != TRIGON_OK;
  trigon_program_destroy(program);
  return hasFailed;
}
