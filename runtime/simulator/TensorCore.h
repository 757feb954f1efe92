//===- TensorCore.h - The matrix instruction of a warp ----------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_SIMULATOR_TENSORCORE_H
#define TRIGON_RUNTIME_SIMULATOR_TENSORCORE_H

#include "trigon/runtime/simulator/Hooks.h"

#include <span>

namespace trigon::simulator {

/// Runs `mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32` on the registers of
/// each lane. A faulty core gives every lane the sums of its neighbour.
void multiplyFragments(std::span<Fragments *const, 32> lanes, bool isFaulty);

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_TENSORCORE_H
