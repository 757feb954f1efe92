//===- Programs.h - A vertex program's code, for kernels --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GRAPH_PROGRAMS_H
#define TRIGON_CODEGEN_GRAPH_PROGRAMS_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/graph/Arranged.h"

namespace trigon {

/// A `trigon.aggregate`. Make it on the host.
class Aggregation {
public:
  Aggregation(KernelBuilder &b, AggregateOp op);

  /// The elements of `arrays` at `offset`; see Ptr::load.
  static Evaluator::Arguments read(llvm::ArrayRef<Ptr> arrays,
                                   const Val &offset,
                                   const Activity &activity = {});

  /// What no message gives. Totals of floats are `f64`.
  Val getNothing(int64_t lanes = 1) const;
  /// The message of the layout's `entry`, as a total. If `isAcross`, the lanes
  /// are consecutive entries.
  Val send(Evaluator::Arguments sources, llvm::ArrayRef<Lanes> targets,
           const Val &entry, const Activity &activity = {},
           bool isAcross = false);
  Val join(const Val &total, const Val &other) const {
    return combine(combiner, total, other);
  }
  /// Applies a total, and stores the result. Without channels, `channel` is
  /// null.
  void finish(const Val &total, const Lanes &vertex, const Lanes &channel,
              const Activity &activity = {});

  const Arranged graph;
  const Combiner combiner;
  const mlir::Type totalType;
  const Array result;
  const Val vertices, channels;
  llvm::SmallVector<Ptr> sent, own;
  Evaluator evaluator;

private:
  KernelBuilder &b;
  AggregateOp op;
  Ptr weights;
};

/// A `trigon.relax`, whose kernels work on the values' sort keys. So the best
/// value has the least key, and an integer's atomics serve every type. Make it
/// on the host.
class Relaxation {
public:
  Relaxation(KernelBuilder &b, RelaxOp op);

  Val getFirstKey(const Val &vertex, const Activity &activity = {}) const;
  /// False in idle lanes.
  Val isActive(const Val &vertex, const Activity &activity = {}) const;
  Val getValue(const Val &key) const;
  /// The key that a vertex of the given one sends along the layout's entries
  /// from `entry` on. The ends may be null unless the message reads them.
  Val send(const Val &key, const Val &entry, const Activity &activity = {},
           const Val &source = {}, const Val &target = {});
  /// Whether keys and values differ.
  bool needsDecoding() const;

  const Arranged graph;
  const mlir::Type keyType;
  const Val vertices;
  /// The result, and the same memory as keys.
  const Ptr values, keys;
  Evaluator evaluator;

private:
  KernelBuilder &b;
  mutable RelaxOp op;
  Ptr state, active, weights;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_GRAPH_PROGRAMS_H
