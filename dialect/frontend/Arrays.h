//===- Arrays.h - Conversions, broadcasting and operators -------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_ARRAYS_H
#define TRIGON_DIALECT_FRONTEND_ARRAYS_H

#include "trigon/dialect/frontend/Emitter.h"

namespace trigon::frontend {

// Conversions.cpp

/// One scalar as another type: rounded to a float, saturated to an integer.
mlir::Value convert(Emitter &ir, mlir::Value value, Element from, Element to);
/// The conversion that is written `to(number)`.
Object convert(Emitter &ir, const Object &number, Element to);

/// Whether `number` is a literal that can take the type `element`.
bool canAdopt(const Object &number, Element element);
/// Gives a literal that type, in which it has to fit.
Object adopt(Emitter &ir, const Object &literal, Element element);
/// Gives a literal that meets no type its own, `f32` or `int`.
Object settle(Emitter &ir, const Object &object);
/// Gives two numbers one type, by adoption alone. Two literals stay literals.
bool unify(Emitter &ir, Object &a, Object &b, const llvm::Twine &role);

// Broadcasting.cpp

/// The shape that both broadcast to, after a check that they do.
Shape broadcastShapes(Emitter &ir, llvm::ArrayRef<mlir::Value> a,
                      llvm::ArrayRef<mlir::Value> b);
/// The subscript into `extent` for `index`, on an axis broadcast to `target`.
mlir::Value broadcastIndex(Emitter &ir, mlir::Value extent, mlir::Value target,
                           mlir::Value index);
/// The element at `indices` of `number` broadcast to `shape`.
mlir::Value readBroadcast(Emitter &ir, const Object &number,
                          llvm::ArrayRef<mlir::Value> shape,
                          mlir::ValueRange indices);
/// `number`, which `role` names, with exactly that shape.
Object broadcastTo(Emitter &ir, const Object &number,
                   llvm::ArrayRef<mlir::Value> shape, const llvm::Twine &role);
/// Applies `scalar` to the elements of the broadcast operands.
Object elementwise(Emitter &ir, llvm::ArrayRef<Object> operands, Element result,
                   llvm::function_ref<mlir::Value(mlir::ValueRange)> scalar);
/// How many elements the shape has.
mlir::Value countElements(Emitter &ir, llvm::ArrayRef<mlir::Value> shape);

// Operators.cpp

/// `symbol` is `+`, `-` or `~`.
Object applyUnary(Emitter &ir, llvm::StringRef symbol, const Object &operand);
/// `symbol` is an arithmetic or bitwise operator, `minimum` or `maximum`.
Object applyBinary(Emitter &ir, llvm::StringRef symbol, Object a, Object b);
Object applyComparison(Emitter &ir, llvm::StringRef symbol, Object a, Object b);

// Division.cpp

/// The quotient, rounded down, and the remainder, which has the divisor's sign.
/// Any divisor is safe.
struct Division {
  mlir::Value quotient, remainder;
};
Division divideRoundingDown(Emitter &ir, mlir::Value a, mlir::Value b,
                            Element element);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_ARRAYS_H
