//===- Landmarks.h - The CPU's search by landmarks --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_LANDMARKS_LANDMARKS_H
#define TRIGON_CODEGEN_CPU_LANDMARKS_LANDMARKS_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon::cpu {

/// Gives the handle that replaces `op`.
mlir::Value emitGroup(KernelBuilder &b, GroupOp op, const Capabilities &cpu);
void emitLandmarkSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_LANDMARKS_LANDMARKS_H
