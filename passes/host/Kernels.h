//===- Kernels.h - Plain loops for Trigon's ops -----------------*- C++ -*-===//

#ifndef TRIGON_PASSES_HOST_KERNELS_H
#define TRIGON_PASSES_HOST_KERNELS_H

#include "trigon/passes/Scalar.h"

namespace trigon::host {

using Values = ArrayBuilder::Values;

/// Writes sequential loops of upstream dialects. Each function gives the op's
/// results, which are new buffers seen as tensors.
class Kernels {
public:
  explicit Kernels(ArrayBuilder &b) : b(b) {}

  Values emit(MapOp op);
  Values emit(ForAllOp op);
  Values emit(FoldOp op);
  Values emit(DistanceOp op);
  Values emit(SweepOp op);
  Values emit(SearchOp op);
  Values emit(SortOp op);
  Values emit(ScanOp op);
  Values emit(HistogramOp op);
  Values emit(GroupSumOp op);

private:
  using Turn =
      llvm::function_ref<Values(Scalar index, mlir::ValueRange carried)>;
  using ScoreFn = llvm::function_ref<Score(mlir::ValueRange)>;

  /// What a sweep or a search does with its scores.
  struct Rows {
    Consumer consumer;
    Values extents;
    mlir::Value columns, starts, segments;
    mlir::ValueRange outs;
  };

  Scalar wrap(mlir::Value value) { return {b, value}; }
  Values loop(Scalar begin, Scalar end, Scalar step, mlir::ValueRange initial,
              Turn turn);
  void forEach(mlir::ValueRange extents,
               llvm::function_ref<void(mlir::ValueRange)> body);
  void when(mlir::Value condition, llvm::function_ref<void()> then);
  /// Copies a region's code, and gives what it yields.
  Values call(mlir::Region &region, mlir::ValueRange arguments);

  /// A buffer shaped like `model`; of its elements, unless others are given.
  mlir::Value allocate(mlir::Value model, mlir::Type element = {});
  Scalar load(mlir::Value buffer, mlir::ValueRange at);
  void store(mlir::Value value, mlir::Value buffer, mlir::ValueRange at);
  mlir::Value seal(mlir::Value buffer);

  /// In the dialect's order, where NaN is the highest.
  Scalar precedes(Scalar x, Scalar y);
  Scalar combine(Combiner combiner, Scalar x, Scalar y);
  Scalar convert(Scalar value, mlir::Type type);

  Values consume(const Rows &rows, ScoreFn score);
  void selectRow(const Rows &rows, mlir::ValueRange buffers,
                 mlir::ValueRange row, ScoreFn score);
  void compactRow(const Rows &rows, mlir::ValueRange buffers,
                  mlir::ValueRange row, ScoreFn score);
  mlir::Value sumByLabel(mlir::Value labels, mlir::Value terms,
                         mlir::Value outs);

  ArrayBuilder &b;
};

} // namespace trigon::host

#endif // TRIGON_PASSES_HOST_KERNELS_H
