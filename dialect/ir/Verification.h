//===- Verification.h - Checks that several verifiers share -----*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_VERIFICATION_H
#define TRIGON_DIALECT_IR_VERIFICATION_H

#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon {

/// `array` has `shape`, where a dynamic extent matches any, and `element`.
mlir::LogicalResult verifyArray(mlir::Operation *op, llvm::StringRef role,
                                mlir::Value array,
                                llvm::ArrayRef<int64_t> shape,
                                mlir::Type element);

/// `region` takes `arguments` and ends in a `trigon.yield`.
mlir::FailureOr<YieldOp> verifyRegion(mlir::Operation *op, llvm::StringRef role,
                                      mlir::Region &region,
                                      mlir::TypeRange arguments);

/// As above, and it yields `results`.
mlir::LogicalResult verifyRegion(mlir::Operation *op, llvm::StringRef role,
                                 mlir::Region &region,
                                 mlir::TypeRange arguments,
                                 mlir::TypeRange results);

/// `result` is a type in which a sum of `input` can be given.
mlir::LogicalResult verifySumType(mlir::Operation *op, mlir::Type input,
                                  mlir::Type result);

/// The types of `count` indices.
llvm::SmallVector<mlir::Type> getIndexTypes(mlir::MLIRContext *context,
                                            size_t count);

} // namespace trigon

#endif // TRIGON_DIALECT_IR_VERIFICATION_H
