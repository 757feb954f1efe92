//===- Held.h - Graphs and forests, as a call holds them --------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_HELD_H
#define TRIGON_RUNTIME_CORE_HELD_H

#include "trigon/runtime/core/Pool.h"

struct TrigonContext;

namespace trigon::runtime {

/// Gives the running call a reference to `handle`, which keeps `owner` alive.
void *hold(TrigonContext &context, std::shared_ptr<const void> owner,
           void *handle);

/// For arrays of the host that are never reused.
std::shared_ptr<Pool> createClosedPool();

/// The copies of an object's arrays on GPUs, by CUDA's number for each.
using Uploads = std::map<std::pair<int32_t, std::shared_ptr<Buffer>>, Buffer>;

/// The address of `array` in the memory of the running call's target.
void *placeOnTarget(TrigonContext &context,
                    const std::shared_ptr<Buffer> &array, Uploads &uploads);

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_HELD_H
