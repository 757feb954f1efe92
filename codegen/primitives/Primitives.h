//===- Primitives.h - Scans, histograms and sums by label -------*- C++ -*-===//
//
// Each is written once, for any Executor. Floats are summed in f64, in an order
// that depends on neither the target nor its threads, and integers wrap. The
// caller releases the builder's temporaries when it is done.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_PRIMITIVES_PRIMITIVES_H
#define TRIGON_CODEGEN_PRIMITIVES_PRIMITIVES_H

#include "trigon/codegen/primitives/Executor.h"

namespace trigon {

/// Inclusive running sums along the last axis; `sums` may be `terms` itself.
/// Despite rounding, a zero term repeats the sum before it and a positive term
/// never lowers it, so the sums can be searched.
void scan(Executor &executor, const Array &terms, const Array &sums);

/// Rows in the order of their labels, and within a label in their own order.
/// Rows whose label is no group come last, as if it were the number of groups.
struct Grouping {
  Val getRow(const Val &position) const;
  Val getLabel(const Val &position) const;

  /// Group g has the positions from `offsets[g]` up to `offsets[g + 1]`.
  Ptr offsets;
  /// For each position, a label above the `rowBits` bits of a row.
  Ptr entries;
  Val rowBits;
};

/// A stable radix sort, in as few passes as the number of groups allows.
Grouping sortByLabel(Executor &executor, const Array &labels,
                     const Val &groups);

/// Sums each group's rows of `terms`, which is `[n]` or `[n, d]`.
void sumGroups(Executor &executor, const Grouping &grouping, const Array &terms,
               const Array &sums);

/// Tells for each column of `terms` whether every sum of its elements is exact.
void proveExactSums(Executor &executor, const Array &terms,
                    const Array &verdicts);

/// Whether `op` is written once for both targets, and so is emitted here.
bool isPrimitive(mlir::Operation *op);
/// Emits such an op on memrefs.
void emitPrimitive(Executor &executor, mlir::Operation *op);

/// The type in which sums of `element` are kept.
mlir::Type getAccumulatorType(KernelBuilder &b, mlir::Type element);

} // namespace trigon

#endif // TRIGON_CODEGEN_PRIMITIVES_PRIMITIVES_H
