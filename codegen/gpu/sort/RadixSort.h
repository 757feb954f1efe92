//===- RadixSort.h - A stable sort of plain keys ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SORT_RADIXSORT_H
#define TRIGON_CODEGEN_GPU_SORT_RADIXSORT_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon::cuda {

/// The columns of a row must fit in 32 bits.
void radixSort(KernelBuilder &b, const Array &input, SortOutput output,
               const Ptr &result);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_RADIXSORT_H
