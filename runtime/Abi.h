//===- Abi.h - What compiled code and the runtime agree on --------*- C -*-===//
//
// Compiled code is a set of units. Unit 0 is the function's body, and every
// variant of a `trigon.choice` is a unit of its own. Only the compiler and the
// runtime need this header; callers use Runtime.h.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_ABI_H
#define TRIGON_RUNTIME_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRIGON_ABI_VERSION 1

/// Every allocation and every worker's scratch starts at a multiple of this.
#define TRIGON_ALIGNMENT 64

typedef struct TrigonContext TrigonContext;

/// Returns nonzero on failure, and the context then holds the error.
///
/// The frame holds the arguments and then the results, in 8-byte words. A
/// scalar lies at the start of one word, in its own type (a bool as one byte).
/// An array is the address of its row-major, contiguous elements followed by
/// one word for each extent. Arguments are borrowed. Each array result carries
/// one reference, and may be an argument or equal another result.
typedef int32_t (*TrigonUnit)(TrigonContext *context, int64_t *frame);

/// One task of a parallel loop. `scratch` belongs to the worker that runs it.
typedef void (*TrigonTask)(void *captures, int64_t task, void *scratch);

#define TRIGON_FAULT_VALUES 3

/// What the kernels of one call record. It is zeroed when the call starts, and
/// lies in the target's memory. Kernels update it with atomic operations.
typedef struct TrigonRecord {
  /// The host address of the first fault's message, claimed by compare and
  /// swap from zero. Each `{}` in the message stands for the next value.
  int64_t faultMessage;
  int64_t faultValues[TRIGON_FAULT_VALUES];
  /// Pairs that reached the exact formula.
  int64_t pairsScored;
  /// Pairs that got work of their own, if `trigon_rt_count_pairs` left them
  /// out.
  int64_t pairsVisited;
} TrigonRecord;

/// A GPU kernel, whose parameters are scalars and pointers.
typedef struct TrigonKernel {
  const char *name;
  /// The PTX module that holds it; null under the simulator.
  const char *ptx;
  /// Runs one thread of it on the host, as simulator/Hooks.h describes; null on
  /// a real device.
  void (*simulate)(void **arguments);
  int64_t sharedBytes;
} TrigonKernel;

// Services for host code. Those that return int32_t give nonzero on failure.

/// An array of the target's memory, with one reference; null on failure, also
/// when its size overflows. An empty array has an address too.
void *trigon_rt_allocate(TrigonContext *context, int64_t elementBytes,
                         int64_t rank, const int64_t *extents);
/// Both do nothing for a borrowed array.
void trigon_rt_retain(TrigonContext *context, void *array);
void trigon_rt_release(TrigonContext *context, void *array);

/// Fails the call; the message is formatted as TrigonRecord's is. A fault that
/// a kernel recorded earlier takes precedence.
void trigon_rt_fail(TrigonContext *context, const char *message, int64_t first,
                    int64_t second, int64_t third);
TrigonRecord *trigon_rt_record(TrigonContext *context);
/// Fails if the call was cancelled.
int32_t trigon_rt_poll(TrigonContext *context);
/// Adds a search's size to the report.
void trigon_rt_count_pairs(TrigonContext *context, int64_t pairs,
                           int64_t visited);

/// Runs one variant of a choice: the forced one if the site has it, else the
/// site's variant number `preferred`.
int32_t trigon_rt_dispatch(TrigonContext *context, int64_t site,
                           int64_t preferred, int64_t *frame);

/// The reason that a probed decision gives.
#define TRIGON_PROBE_REASON "the tuner"

/// Reports a decision. `text` has a line for its name, one for the reason and
/// one for the name of each of the `features`.
int32_t trigon_rt_observe(TrigonContext *context, const char *text,
                          int64_t variant, const double *features);
/// Whether the caller forces a variant of `family`.
int64_t trigon_rt_forced(TrigonContext *context, const char *family);
/// One of the tuner's settings, or -1.
int64_t trigon_rt_setting(TrigonContext *context, int64_t number);

/// The threads that a parallel loop may use, or the GPU's multiprocessors.
int64_t trigon_rt_workers(TrigonContext *context);
/// Runs the tasks and joins them. Fails on a recorded fault or a cancellation.
int32_t trigon_rt_parallel_for(TrigonContext *context, int64_t tasks,
                               int64_t scratchBytes, TrigonTask body,
                               void *captures);

/// Queues a one-dimensional launch; one of no blocks does nothing.
int32_t trigon_rt_launch(TrigonContext *context, const TrigonKernel *kernel,
                         int64_t blocks, int64_t threads, void **arguments);
/// Waits for the device and copies from it. Fails on a recorded fault.
int32_t trigon_rt_read_back(TrigonContext *context, void *host,
                            const void *device, int64_t bytes);

typedef enum TrigonVerdict {
  TRIGON_UNTESTED,
  TRIGON_PASSED,
  TRIGON_FAILED,
} TrigonVerdict;

/// How the GPU's tensor cores did in their self-test, which the call's report
/// then says too.
TrigonVerdict trigon_rt_tensor_verdict(TrigonContext *context);
/// Reads back whether that test has `failed`, and remembers it for the device.
int32_t trigon_rt_judge_tensor_cores(TrigonContext *context,
                                     const uint8_t *failed);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_ABI_H
