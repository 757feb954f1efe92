//===- TrigonOps.h - The Trigon dialect -------------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_TRIGONOPS_H
#define TRIGON_DIALECT_IR_TRIGONOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "trigon/dialect/ir/TrigonDialect.h.inc"
#include "trigon/dialect/ir/TrigonEnums.h.inc"

namespace trigon {

class SearchOp;

template <typename ConcreteType>
struct HandleTrait : mlir::TypeTrait::TraitBase<ConcreteType, HandleTrait> {};

inline bool isHandle(mlir::Type type) { return type.hasTrait<HandleTrait>(); }

/// An op in the `bounds` of a search.
template <typename ConcreteType>
struct BoundTrait : mlir::OpTrait::TraitBase<ConcreteType, BoundTrait> {
  template <typename Parent = SearchOp>
  Parent getSearch() {
    return llvm::cast<Parent>(this->getOperation()->getParentOp());
  }
};

} // namespace trigon

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/TrigonTypes.h.inc"

namespace trigon {

/// Builds the element of a map, or the term of a fold, at the given indices.
using ElementFn = llvm::function_ref<mlir::Value(
    mlir::OpBuilder &, mlir::Location, mlir::ValueRange)>;

/// The memory space of arrays that live on the GPU.
constexpr unsigned kDeviceMemorySpace = 1;

/// The parts of a `count` or `fill` row are a multiple of this many columns.
constexpr int64_t kPartGranule = 256;

/// The attributes that carry what a function's MLIR type cannot.
namespace signature {
/// On an argument: its name.
constexpr llvm::StringLiteral kName = "trigon.name";
/// On an array argument: each extent's name or number.
constexpr llvm::StringLiteral kShape = "trigon.shape";
/// On an argument or a result: its `i8` is `u8`.
constexpr llvm::StringLiteral kUnsigned = "trigon.unsigned";
/// On a function: its docstring.
constexpr llvm::StringLiteral kDoc = "trigon.doc";
/// On a function that returns nested tuples: nested arrays of result numbers.
constexpr llvm::StringLiteral kReturns = "trigon.returns";
} // namespace signature

inline bool isSelection(Consumer consumer) {
  return consumer == Consumer::Smallest || consumer == Consumer::Largest;
}

/// The end of the order that `consumer` prefers; `Smallest` if it has none.
inline Direction getDirection(Consumer consumer) {
  return consumer == Consumer::Largest ? Direction::Largest
                                       : Direction::Smallest;
}

/// The effects of an op that reads its memrefs and allocates its results.
void getPreparationEffects(
    mlir::Operation *op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

/// The type of a distance between rows of `element`.
mlir::Type getDistanceType(mlir::Type element);

/// The element type of the rows that `metric` is given.
mlir::Type getRowElementType(Metric metric, mlir::Type element);

/// Whether `metric` is a function of an inner product and the rows' norms.
bool isProductMetric(Metric metric);

/// Whether `region` holds a `trigon.check`.
bool canFault(mlir::Region &region);

/// The value that `combiner` gives for no terms of the scalar `type`.
mlir::TypedAttr getIdentity(Combiner combiner, mlir::Type type);

/// Attaches the models that one-shot bufferization needs.
void registerBufferizationModels(mlir::DialectRegistry &registry);
/// Attaches those for tiling, and for reifying the shapes of results.
void registerTilingModels(mlir::DialectRegistry &registry);

} // namespace trigon

#define GET_OP_CLASSES
#include "trigon/dialect/ir/TrigonOps.h.inc"

#endif // TRIGON_DIALECT_IR_TRIGONOPS_H
