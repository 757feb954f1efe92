//===- Predictor.h - A prediction, for its kernels --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_FOREST_PREDICTOR_H
#define TRIGON_CODEGEN_FOREST_PREDICTOR_H

#include "trigon/codegen/primitives/Executor.h"
#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/runtime/ForestAbi.h"

namespace trigon {

/// A planned `trigon.predict`. A strategy either fills `sums` or, if it
/// `recordsLeaves`, records each row's leaf in each tree; `finish` does the
/// rest. Make it on the host.
class Predictor {
public:
  Predictor(Executor &executor, PredictOp op);

  /// On the host; as an `index`.
  Val getFact(TrigonForestFact fact) const;
  Ptr getPart(TrigonForestPart part, mlir::Type element) const;

  /// The keys of a row's columns from `first` on.
  Val getKeys(const Ptr &row, const Val &first, int64_t lanes) const;
  Val goesRight(const Val &key, const Val &column, const Val &threshold) const;
  void recordLeaf(const Val &row, const Val &tree, const Val &leaf) const;
  void finish();

  KernelBuilder &b;
  const bool hasCategories, isLinear, recordsLeaves;
  const Array rows;
  const mlir::Type keyType;

private:
  void sumLinearLeaves();

  Executor &executor;
  PredictOp op;
  Ptr facts, bytes;

public:
  const Val count, columns, outputs, width;
  /// The trees of the wanted rounds are those below this.
  const Val trees;
  const Ptr leafValues, treeOutputs;
  /// `f64`, and `outputs` for each row.
  Ptr sums;

private:
  Val flags, numericColumns;
  Ptr features, columnFlags, categories, sets, leafIds, recorded;
};

/// Turns `sums` into the result of `op`.
void applyLink(Executor &executor, const Predictor &predictor, PredictOp op);

bool isForestOp(mlir::Operation *op);
/// Emits such an op other than a prediction.
void emitForestHandleOp(KernelBuilder &b, mlir::Operation *op);

} // namespace trigon

#endif // TRIGON_CODEGEN_FOREST_PREDICTOR_H
