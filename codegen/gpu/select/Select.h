//===- Select.h - The k best of each row of a sweep -------------*- C++ -*-===//
//
// Called on the host. It queues kernels and reads nothing back.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_SELECT_H
#define TRIGON_CODEGEN_GPU_SELECT_SELECT_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon::cuda {

/// A sweep whose consumer is `smallest` or `largest`, by the method it names.
void emitSelection(KernelBuilder &b, SweepOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_SELECT_H
