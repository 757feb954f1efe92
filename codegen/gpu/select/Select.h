//===- Select.h - The k best of each row of a sweep -------------*- C++ -*-===//
//
// All are called on the host. They queue kernels and read nothing back.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_SELECT_H
#define TRIGON_CODEGEN_GPU_SELECT_SELECT_H

#include "trigon/codegen/gpu/Merge.h"

namespace trigon::cuda {

/// A sweep whose consumer is `smallest` or `largest`, by the method it names.
void emitSelection(KernelBuilder &b, SweepOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_SELECT_H
