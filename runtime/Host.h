//===- Host.h - Calls from a host compiler's code -----------------*- C -*-===//
//
// `trigon-offload` emits these calls. `TRIGON_THREADS` limits their threads.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_HOST_H
#define TRIGON_RUNTIME_HOST_H

#include "trigon/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// `words` holds each argument and then each result: a scalar's bits, or an
/// array's address and extents. This sets the results, but for the arrays'
/// addresses. Such code has no way to report a failure, so one is printed, and
/// aborts the process.
void trigon_host_call(const TrigonFunction *function, int64_t *words);
/// Copies the arrays of this thread's last call to the addresses that are by
/// now in `words`, and frees them.
void trigon_host_collect(int64_t *words);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_HOST_H
