//===- Trigon.h - The compiler's C API ----------------------------*- C -*-===//
//
// Compiles programs in this process. The functions that it gives are called
// through Runtime.h. Everything here is safe from any thread.
//
// A function that fails returns null or a nonzero status, and `trigon_error`
// says why. A returned string is valid until the same thread's next call of a
// function in this header.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_TOOLS_CAPI_TRIGON_H
#define TRIGON_TOOLS_CAPI_TRIGON_H

#include "trigon/runtime/Forest.h"
#include "trigon/runtime/Graph.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TrigonProgram TrigonProgram;

/// Such as "0.1.0".
const char *trigon_version(void);

/// Why this thread's last call failed.
const char *trigon_error(void);

/// Parses and checks `size` bytes of `.tg` source, MLIR text or MLIR bytecode.
/// `name` is what messages call it. `target` is "cpu", "cuda" or "cuda-sim",
/// and `cpu` is LLVM's name for a processor. Each of the three may be null.
TrigonProgram *trigon_program_create(const char *source, size_t size,
                                     const char *name, const char *target,
                                     const char *cpu);
/// The same, but code of other dialects may be rounded otherwise as it is
/// raised.
TrigonProgram *trigon_program_create_inexact(const char *source, size_t size,
                                             const char *name,
                                             const char *target,
                                             const char *cpu);
/// The same for the standard program `name`, such as "knn".
TrigonProgram *trigon_program_create_standard(const char *name,
                                              const char *target,
                                              const char *cpu);
/// The same program and target, but deciding by a profile: `size` bytes of
/// JSON, which messages call `name`. Fails if it is damaged, or for something
/// else.
TrigonProgram *trigon_program_with_profile(const TrigonProgram *program,
                                           const char *profile, size_t size,
                                           const char *name);
/// Frees the program and its functions, none of which may be running. Those
/// from `trigon_bind` live on.
void trigon_program_destroy(TrigonProgram *program);

/// The functions that can be called, as JSON:
///
///   [{"name": "knn", "doc": "...", "type_variables": ["T"],
///     "parameters": [{"name": "queries", "annotation": "T[m, d]",
///                     "type": "T", "rank": 2, "default": null}, ...]}, ...]
///
/// A scalar's rank is null, and its default, if it has one, is a literal's
/// text.
const char *trigon_program_describe(const TrigonProgram *program);

/// Gives TRIGON_VARIANT_ERROR unless a variant has this name.
TrigonStatus trigon_program_check_variant(TrigonProgram *program,
                                          const char *family,
                                          const char *variant);

/// The function `name`, for `trigon_call`. `types` binds its type variables, as
/// in "T=f64,U=i32"; those left out are f32. It is planned once for each
/// binding, and each variant is compiled when it first runs.
const TrigonFunction *trigon_program_function(TrigonProgram *program,
                                              const char *name,
                                              const char *types);

/// Does, in `context`, all the work of `function` that depends only on the
/// parameters `names`, such as "points,k", whose values are `arguments`. It
/// keeps a copy of what it needs. `*bound` takes the other parameters, in any
/// context and from many threads at once, and may be bound again. It keeps the
/// variants that `context` forces now.
TrigonStatus trigon_bind(TrigonContext *context, const TrigonFunction *function,
                         const char *names, const TrigonValue *arguments,
                         const TrigonFunction **bound);
/// Frees a function from `trigon_bind`, which must not be running.
void trigon_unbind(const TrigonFunction *bound);

/// What the compiler decided for a function from this header.
/// `report` is null, or what `trigon_context_report` gave after a call of it.
const char *trigon_explain(const TrigonFunction *function, const char *report);

/// As `trigon_call` and `trigon_bind`, but SIGINT cancels the work before it
/// goes on to the process's own handler. For one thread of the process only.
TrigonStatus trigon_call_interruptibly(TrigonContext *context,
                                       const TrigonFunction *function,
                                       const TrigonValue *arguments,
                                       TrigonValue *results);
TrigonStatus trigon_bind_interruptibly(TrigonContext *context,
                                       const TrigonFunction *function,
                                       const char *names,
                                       const TrigonValue *arguments,
                                       const TrigonFunction **bound);

/// Reads a graph in one of the formats of docs/graphs.md; as an undirected one
/// if `addsReverses`. `*ids` becomes a result that holds the bits of the
/// `uint64_t` by which the file knows each vertex.
TrigonGraph *trigon_graph_load(const char *path, int32_t addsReverses,
                               TrigonValue *ids);

/// Read a model in one of the formats of docs/forests.md, from a file or from
/// `size` bytes.
TrigonForest *trigon_forest_load(const char *path);
TrigonForest *trigon_forest_parse(const char *bytes, size_t size);

/// A model before `trigon_forest_create` has checked it.
typedef struct TrigonModelFile {
  TrigonModel model;
  /// One for each feature; null if they have none.
  const char *const *names;
  /// JSON: XGBoost's "cats", LightGBM's "pandas_categorical", or null.
  const char *categories;
} TrigonModelFile;

/// As the two above.
TrigonModelFile *trigon_model_load(const char *path);
TrigonModelFile *trigon_model_parse(const char *bytes, size_t size);
void trigon_model_destroy(TrigonModelFile *file);

/// k-means over many configurations, as docs/clustering.md describes it.
typedef struct TrigonSweep TrigonSweep;

typedef struct TrigonSweepOptions {
  /// Row-major, and a class for each or null. Both are copied.
  const float *points;
  int64_t rows, columns;
  const int64_t *labels;
  const int64_t *ks;
  int64_t kCount;
  /// Numbers of principal components; with none, the points as they are.
  const int64_t *features;
  int64_t featureCount;
  /// "none", "exact" or "centers".
  const char *reuse;
  int64_t isTwoPhase, seed, folds, maxSteps;
} TrigonSweepOptions;

/// `cluster` is the standard program of that name. The sweep runs in `context`,
/// and so is for one thread at a time.
TrigonSweep *trigon_sweep_create(TrigonProgram *cluster, TrigonContext *context,
                                 const TrigonSweepOptions *options);
void trigon_sweep_destroy(TrigonSweep *sweep);
/// Runs one trial. Gives the share of them that are done, or -1 on failure.
double trigon_sweep_advance(TrigonSweep *sweep);
/// Once all are done, as JSON: {"rows": [...], "table": text, "plot": SVG}.
const char *trigon_sweep_describe(const TrigonSweep *sweep);
/// The k x features centres of one of those rows.
const float *trigon_sweep_centers(const TrigonSweep *sweep, int64_t row);

typedef struct TrigonTuneInput {
  /// As `trigon_program_function` takes them.
  const char *types;
  /// One for each parameter. Those of tunable ones are not read.
  const TrigonValue *arguments;
} TrigonTuneInput;

/// An `int` parameter whose value the profile is to choose from `values`.
typedef struct TrigonTunable {
  const char *name;
  const int64_t *values;
  int64_t count;
} TrigonTunable;

/// A callback that gives other than zero stops the tuning.
typedef struct TrigonTuneOptions {
  const char *function;
  const TrigonTuneInput *inputs;
  int64_t inputCount;
  /// As `trigon_context_create` takes it.
  int64_t threads;
  /// Null, or such as "search=dense,sort=radix". These are not tuned.
  const char *forced;
  /// The seconds that the search for configurations may take.
  double budget;
  const TrigonTunable *tunables;
  int64_t tunableCount;
  /// With tunables: `share` of the inputs must reach `threshold` by `accuracy`,
  /// which takes over the results.
  double threshold, share;
  int32_t (*accuracy)(void *user, int64_t input, const TrigonValue *results,
                      double *accuracy);
  /// May be null.
  int32_t (*progress)(void *user, const char *stage, int64_t done,
                      int64_t total);
  void *user;
} TrigonTuneOptions;

/// Trains a profile, which keeps what the program's own says of its other
/// functions. Gives JSON: the text of the "profile", that of a "report", and
/// the report's figures by name in "decisions".
const char *trigon_tune(const TrigonProgram *program,
                        const TrigonTuneOptions *options);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_TOOLS_CAPI_TRIGON_H
