//===- Warpsort.h - A comparison sort by independent warps ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SORT_WARPSORT_H
#define TRIGON_CODEGEN_GPU_SORT_WARPSORT_H

#include "trigon/codegen/gpu/sort/Sorting.h"

namespace trigon::cuda {

/// Reads each row whole before it writes any of it, so it can sort in place.
void warpsort(KernelBuilder &b, Sorting &sorting);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_WARPSORT_H
