//===- Fork.h - Surviving fork ----------------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_FORK_H
#define TRIGON_RUNTIME_CORE_FORK_H

#include <cstdint>
#include <mutex>

namespace trigon::runtime {

/// Guards the little state that threads outside a call can reach. `fork` takes
/// it, so a child never inherits that state half changed.
std::mutex &processMutex();

/// Grows in the child of each fork, where other threads no longer exist.
uint64_t forkGeneration();

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_FORK_H
