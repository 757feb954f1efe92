//===- Indexing.h - Subscripts, slices and changes of shape -----*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_INDEXING_H
#define TRIGON_DIALECT_FRONTEND_INDEXING_H

#include "trigon/dialect/frontend/Arrays.h"

namespace trigon::frontend {

/// One item between the brackets of `x[...]`.
struct Subscript {
  enum class Kind : uint8_t { Index, Slice, NewAxis, Ellipsis };

  Kind kind;
  mlir::Location location;
  /// An integer, an array of them or a mask; for a slice, the tuple of its
  /// start, stop and step.
  Object value;
  /// Whether it is written as a negative number, and so counts from the end.
  bool isFromEnd = false;
};

/// `base[subscripts]` by NumPy's rules, for an array or a tuple.
Object applySubscripts(Emitter &ir, const Object &base,
                       llvm::ArrayRef<Subscript> subscripts);

/// Checks that every `i64` of `indices` lies on an axis of that extent, or is
/// -1 if that is allowed. Returns whether reads still need a guard.
bool checkIndices(Emitter &ir, const Object &indices, mlir::Value extent,
                  size_t axis, bool allowsPadding = false);

/// The length of `range(start, stop, step)`, whose arguments are `i64`s.
mlir::Value countSteps(Emitter &ir, mlir::Value start, mlir::Value stop,
                       mlir::Value step);

/// An `i64` as an extent, after a check that it is not negative.
mlir::Value checkSize(Emitter &ir, mlir::Value size);
/// `extent` less `amount`, or 0.
mlir::Value shorten(Emitter &ir, mlir::Value extent, int64_t amount);

Object moveAxis(Emitter &ir, const Object &array, size_t from, size_t to);
Object transpose(Emitter &ir, const Object &number);
/// `shape` has to hold as many elements as `number`, unless `isValid` is false.
Object reshape(Emitter &ir, const Object &number,
               llvm::ArrayRef<mlir::Value> shape, mlir::Value isValid);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_INDEXING_H
