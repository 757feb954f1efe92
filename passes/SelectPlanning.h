//===- SelectPlanning.h - The rules of trigon-plan-select -------*- C++ -*-===//

#ifndef TRIGON_PASSES_SELECTPLANNING_H
#define TRIGON_PASSES_SELECTPLANNING_H

#include "trigon/passes/decision/Decision.h"

namespace trigon {

/// The sizes of a selection of `k` of `columns` a row, or of a sort, and what a
/// sample of the first row's keys shows.
void addFeatures(ArrayBuilder &b, DecisionBuilder &decision, SweepOp sweep,
                 mlir::Value k, mlir::Value columns);
void addFeatures(ArrayBuilder &b, DecisionBuilder &decision, SortOp sort);

/// Whether `radix` is expected to be the faster way to select `k` of `columns`.
/// Both are an `index`, and the answer is an `i1`.
mlir::Value prefersRadixSelect(ArrayBuilder &b, mlir::Value k,
                               mlir::Value columns, bool forGpu);

/// The same for a sort of rows of `columns` plain keys.
mlir::Value prefersRadixSort(ArrayBuilder &b, mlir::Value columns, bool forGpu);

} // namespace trigon

#endif // TRIGON_PASSES_SELECTPLANNING_H
