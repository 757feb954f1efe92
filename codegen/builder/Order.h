//===- Order.h - The one order of values ------------------------*- C++ -*-===//
//
// NaN of either sign ranks above +inf, -0 equals +0, and a tie goes to the
// lower index. Everything here takes scalars or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_BUILDER_ORDER_H
#define TRIGON_CODEGEN_BUILDER_ORDER_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon {

/// A value, and the column that it came from.
struct Candidate {
  Val value, index;
};

/// Whether `lhs` is strictly better than `rhs`.
Val isBetter(Direction direction, Val lhs, Val rhs);
/// The same, with ties broken by the indices.
Val isBetter(Direction direction, const Candidate &lhs, const Candidate &rhs);

/// The value that every other beats or ties with.
Val getWorst(KernelBuilder &b, Direction direction, mlir::Type element);
/// The value of the entries that pad a short selection.
Val getPadding(KernelBuilder &b, Direction direction, mlir::Type element);

/// An `i32`, or an `i64` for 64-bit values, that is lower for a better value
/// and equal for a tie.
Val getSortKey(Direction direction, Val value);
/// A value of 32 or 64 bits that has this key.
Val fromSortKey(Direction direction, Val key, mlir::Type element);

Val combine(Combiner combiner, Val lhs, Val rhs);
/// Turns -0 into +0, since which of them wins a tie depends on the schedule.
Val withOneZero(Val value);

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_ORDER_H
