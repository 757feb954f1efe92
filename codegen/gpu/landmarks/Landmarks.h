//===- Landmarks.h - Sweet KNN ----------------------------------*- C++ -*-===//
//
// The search of Chen, Ding and Shen ("Sweet KNN: An Efficient KNN on GPU
// through Reconciliation between Redundancy Removal and Regularity", ICDE
// 2017). docs/gpu-landmarks.md says where it departs from theirs.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_LANDMARKS_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_LANDMARKS_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon::cuda {

/// Gives the handle that replaces `op`.
mlir::Value emitGroups(KernelBuilder &b, GroupOp op);
void emitLandmarkSearch(KernelBuilder &b, SearchOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_LANDMARKS_H
