//===- ProductTile.h - A few queries times one panel ------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_PRODUCTTILE_H
#define TRIGON_CODEGEN_CPU_PRODUCTTILE_H

#include "trigon/codegen/cpu/ProductFormat.h"

namespace trigon::cpu {

/// A tile can take any queries, as each has its words to itself: those of its
/// steps, and then one for each segment from which the sums start.
class ProductTile {
public:
  explicit ProductTile(const ProductFormat &format)
      : format(format), b(format.b) {}

  /// The words that each query takes.
  Val getQueryWords() const { return format.paddedSteps + format.segments; }
  /// Adds the starts to a query that has been encoded.
  void finishQuery(const Ptr &words) const;

  /// Multiplies the slice that begins at `firstSegment`. The last slice leaves
  /// a row of products for each query: `f32`, or `i32` if quantised.
  /// `eachStep` runs where the product has issue slots free.
  void multiply(llvm::ArrayRef<Ptr> queries, const Ptr &panel,
                const Val &firstSegment, const Ptr &products,
                KernelBuilder::Body eachStep) const;

private:
  mlir::Type getSumElement() const;
  Val widen(const Val &sum) const;
  Val multiplyAdd(Val sum, Val points, Val query) const;
  Val callOnRegister(llvm::StringRef avx2, llvm::StringRef avx512,
                     mlir::Type element, llvm::ArrayRef<Val> operands) const;

  const ProductFormat &format;
  KernelBuilder &b;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_PRODUCTTILE_H
