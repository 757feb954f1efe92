//===- Sort.h - Sorting rows on a GPU ---------------------------*- C++ -*-===//
//
// Both are called on the host. They queue kernels and read nothing back, and
// the caller releases the builder's temporaries when it is done.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SORT_SORT_H
#define TRIGON_CODEGEN_GPU_SORT_SORT_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon::cuda {

void emitSort(KernelBuilder &b, SortOp op);

/// Sorts, in place, `rows` contiguous rows of `length` values and their `i64`
/// indices: the best value first, and a tie by index. Values keep their bits.
/// An index of -1 or INT64_MAX marks padding, which goes last and is kept as it
/// is, whatever its value. The other indices of a row must differ. Either
/// extent may be zero.
void sortCandidates(KernelBuilder &b, Direction direction, const Ptr &values,
                    const Ptr &indices, const Val &rows, const Val &length);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_SORT_H
