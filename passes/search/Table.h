//===- Table.h - Small arrays that read like formulas -----------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCH_TABLE_H
#define TRIGON_PASSES_SEARCH_TABLE_H

#include "trigon/passes/Scalar.h"

namespace trigon {

/// A tensor of one or two axes, read by subscripts.
class Table {
public:
  Table(ArrayBuilder &b, mlir::Value array) : b(&b), array(array) {}

  operator mlir::Value() const { return array; }
  Scalar extent(int64_t axis) const { return {*b, b->extent(array, axis)}; }
  Scalar operator()(Scalar i) const;
  Scalar operator()(Scalar i, Scalar j) const;

private:
  ArrayBuilder *b;
  mlir::Value array;
};

using Formula = llvm::function_ref<Scalar(Scalar)>;
using Formula2 = llvm::function_ref<Scalar(Scalar, Scalar)>;

/// Gives a literal the type `index`.
Scalar asIndex(ArrayBuilder &b, Scalar number);

/// A `tensor.empty` whose extents are all dynamic, so that a loop can carry it.
mlir::Value blank(ArrayBuilder &b, llvm::ArrayRef<Scalar> extents,
                  mlir::Type element);

/// Maps, whose elements are converted to `type`.
Table tabulate(ArrayBuilder &b, Scalar count, mlir::Type type, Formula element);
Table tabulate(ArrayBuilder &b, Scalar rows, Scalar columns, mlir::Type type,
               Formula2 element);

/// A `trigon.fold`, for terms that lie side by side in memory.
Scalar foldAlong(ArrayBuilder &b, Combiner combiner, Scalar count,
                 Formula term);
/// A sum by a loop, for terms that lie side by side with those of the next
/// element of the map around it.
Scalar sumAcross(ArrayBuilder &b, Scalar count, mlir::Type type, Formula term);

/// An `scf.for` from zero. `step` takes the counter and the carried values.
ArrayBuilder::Values iterate(
    ArrayBuilder &b, Scalar count, mlir::ValueRange initial,
    llvm::function_ref<ArrayBuilder::Values(Scalar, mlir::ValueRange)> step);

/// The number below `count` of the first least cost, and that cost in `f64`.
/// If none is finite, they are zero and infinity.
std::pair<Scalar, Scalar> findCheapest(ArrayBuilder &b, Scalar count,
                                       Formula cost);

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_TABLE_H
