//===- Merge.h - The best entries of sorted runs ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_MERGE_H
#define TRIGON_CODEGEN_GPU_MERGE_H

#include "trigon/codegen/builder/Order.h"

namespace trigon::cuda {

/// Candidates in the device's memory. A negative index marks padding, which
/// ranks after all else.
struct List {
  static List allocate(KernelBuilder &b, mlir::Type element,
                       llvm::ArrayRef<Val> extents);
  static List select(const Val &condition, const List &ifTrue,
                     const List &ifFalse);

  List operator+(const Val &offset) const {
    return {values + offset, indices + offset};
  }
  Candidate operator[](const Val &position) const {
    return {values[position], indices[position]};
  }
  void store(const Val &position, const Candidate &entry) const {
    values.store(position, entry.value);
    indices.store(position, entry.index);
  }

  Ptr values, indices;
};

/// Rows of `length` entries, each of them sorted in runs of `run`.
struct Runs {
  List entries;
  Val rows, length, run;
};

/// Writes the best `k` entries of each row to `result`, in order; of two equal
/// ones, the lower index wins. Overwrites `runs`. Does nothing if each row is a
/// single run.
void mergeRuns(KernelBuilder &b, Direction direction, const Runs &runs,
               const Val &k, const List &result);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_MERGE_H
