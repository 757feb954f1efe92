//===- Runtime.h - Calling compiled Trigon functions --------------*- C -*-===//
//
// The one calling convention, for the JIT and for libraries from
// `trigon build`:
//
//   TrigonStatus entry(TrigonContext *, const TrigonValue *arguments,
//                      TrigonValue *results);
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_RUNTIME_H
#define TRIGON_RUNTIME_RUNTIME_H

#include "trigon/runtime/Abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TrigonStatus {
  TRIGON_OK = 0,
  /// An argument does not fit the signature.
  TRIGON_INVALID_ARGUMENT = 1,
  /// A check in the program failed: a shape, an index, k, an `assert`.
  TRIGON_FAULT = 2,
  TRIGON_OUT_OF_MEMORY = 3,
  TRIGON_CANCELLED = 4,
  /// The CUDA driver failed, or the simulator found a defect in a kernel.
  TRIGON_DEVICE_ERROR = 5,
  /// A forced variant is unknown, or no site can take it.
  TRIGON_VARIANT_ERROR = 6,
  TRIGON_COMPILE_ERROR = 7,
} TrigonStatus;

/// As the argument of a tunable parameter: leaves its value to the profile.
#define TRIGON_TUNED INT64_MIN

/// The places of a probed decision's settings. A variant of -1 is the cost
/// model's. An extraction other than -1 is timed, and then the call is
/// cancelled.
enum {
  TRIGON_SETTING_VARIANT,
  TRIGON_SETTING_EXTRACTION,
  TRIGON_SETTING_PARAMETERS
};

/// DLPack's device and type codes.
enum { TRIGON_DEVICE_CPU = 1, TRIGON_DEVICE_CUDA = 2 };
enum {
  TRIGON_INT = 0,
  TRIGON_UINT = 1,
  TRIGON_FLOAT = 2,
  /// A graph if it has 64 bits, and a forest if 32; see Graph.h and Forest.h.
  TRIGON_HANDLE = 3,
  TRIGON_BFLOAT = 4,
  TRIGON_BOOL = 6,
};

/// Laid out as DLPack's DLTensor. Strides count elements, and null means
/// row-major. A scalar is a host tensor of rank 0.
typedef struct TrigonTensor {
  void *data;
  struct {
    int32_t type, id;
  } device;
  int32_t rank;
  struct {
    uint8_t code, bits;
    uint16_t lanes;
  } element;
  int64_t *shape;
  int64_t *strides;
  uint64_t byteOffset;
} TrigonTensor;

/// An argument or a result. Arguments are borrowed, and only their `tensor` is
/// read. A result is contiguous, shares memory with no other value, and lives
/// until `release(owner)`, which may come from any thread and after the
/// context is destroyed.
typedef struct TrigonValue {
  TrigonTensor tensor;
  void *owner;
  void (*release)(void *owner);
} TrigonValue;

/// The work that was done on bound arguments; see `trigon_prepare`.
typedef struct TrigonPrepared TrigonPrepared;

/// A compiled function. Its description is JSON:
///
///   {"name": "knn", "doc": "...", "target": "cpu",
///    "parameters": [{"name": "points", "type": "f32", "shape": ["n", 3]},
///                   {"name": "k", "type": "i64"}],
///    "results": [{"type": "f32", "shape": [null, null]}, ...],
///    "returns": [0, 1],
///    "sites": [{"family": "search", "location": "knn.tg:3:12",
///               "variants": [{"name": "plain", "unit": 1}, ...],
///               "declined": {"quantized": "the reason"}}]}
///
/// A value without "shape" is a scalar, or with "graph" a graph whose weights
/// have that type. The "type" of a forest is "forest". "returns" is a result's
/// number, or a possibly nested list of them for a tuple.
///
/// A function that was split by binding "takes" what its binder "makes": words
/// that follow the parameters, or the results, in a frame. Each key lists, for
/// each word, whether it is an address.
typedef struct TrigonFunction {
  int64_t abiVersion;
  const char *description;
  /// One slot a unit.
  TrigonUnit *units;
  /// Gives the code of a unit whose slot is null, from any thread, or returns
  /// null and points `error` at the reason. Null ahead of time.
  TrigonUnit (*compile)(void *compiler, int64_t unit, const char **error);
  void *compiler;
  /// Read only if the description has "takes".
  const TrigonPrepared *prepared;
  /// Null, or told as a `site` enters a `unit`, and with a unit of -1 as that
  /// returns. The caller's own site is -1. Read only if there is a `compile`.
  void (*track)(void *compiler, int64_t site, int64_t unit);
} TrigonFunction;

/// A context runs one call at a time; use one for each calling thread.
/// `threads` of zero means every core that the process may use. Null if
/// there is no memory for it.
TrigonContext *trigon_context_create(int64_t threads);
void trigon_context_destroy(TrigonContext *context);

/// Forces a variant in later calls; a null `variant` lifts that.
void trigon_context_force(TrigonContext *context, const char *family,
                          const char *variant);
/// The CUstream of later calls on the `cuda` target.
void trigon_context_set_stream(TrigonContext *context, void *stream);
/// For the tuner: the numbers that a probed decision reads in later calls.
void trigon_context_set_settings(TrigonContext *context, const int64_t *values,
                                 int64_t count);
/// Promises that the arrays which are bound in this context from now on stay as
/// they are for as long as their function lives. They are then not copied.
void trigon_context_set_lending(TrigonContext *context, int32_t isLending);
/// Stops the running call. Safe from any thread and from a signal handler.
void trigon_context_cancel(TrigonContext *context);

/// How far a call is. A stage is a parallel loop, or a kernel on a GPU. How
/// many are still to come is not known.
typedef struct TrigonProgress {
  /// Counted from 1; 0 before the first.
  int64_t stage;
  /// Of its tasks. Both are 0 for a kernel.
  int64_t done, total;
} TrigonProgress;

/// Safe from any thread.
void trigon_context_progress(const TrigonContext *context,
                             TrigonProgress *progress);

/// Why the last call failed. Valid until the next call.
const char *trigon_context_error(const TrigonContext *context);
/// The record of the last call as JSON, valid until the next call; null if
/// there is no memory for it:
///
///   {"choices": {"search": "dense"},
///    "sites": [{"site": 0, "variant": "dense", "forced": false, "runs": 1}],
///    "decisions": [{"name": "nearest", "reason": "the cost model", "runs": 1,
///                   "left_to_model": false, "features": {"queries": 9}}],
///    "pairs": 0, "pairs_visited": 0, "pairs_scored": 0,
///    "system_allocations": 0, "peak_bytes": 0}
///
/// GPU targets add "launches" and "read_backs", and `cuda-sim` its counters.
const char *trigon_context_report(TrigonContext *context);

/// Checks the arguments against the signature, and runs the function. On
/// failure there are no results, and the context stays usable. On a GPU target
/// the results are on the device if an argument was, and else on the host.
TrigonStatus trigon_call(TrigonContext *context, const TrigonFunction *function,
                         const TrigonValue *arguments, TrigonValue *results);

/// Runs `binder` on a copy of the arguments, and leaves its work in `rest`, the
/// caller's own copy of the function that takes the other arguments. Then
/// `rest` can be called in any context, from many threads at once. It keeps the
/// variants that `context` forces now.
TrigonStatus trigon_prepare(TrigonContext *context,
                            const TrigonFunction *binder,
                            const TrigonValue *arguments, TrigonFunction *rest);
/// Frees that work. The function must not be running.
void trigon_unprepare(TrigonFunction *function);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_RUNTIME_H
