//===- Traversal.h - The steps of trigon-plan-traversal ---------*- C++ -*-===//

#ifndef TRIGON_PASSES_GRAPH_TRAVERSAL_H
#define TRIGON_PASSES_GRAPH_TRAVERSAL_H

#include "trigon/dialect/ir/GraphOps.h"
#include "trigon/passes/Scalar.h"

namespace trigon {

/// Gives `op`, an aggregate, a relaxation or a table, its graph in `layout`,
/// with weights only if it reads them. A `shardSize` that is null or zero is
/// left open.
void arrange(mlir::Operation *op, GraphLayout layout,
             mlir::Value shardSize = {});

/// Replaces `relax`, which gives parents, by one that does not and by what
/// finds them.
void expandParents(RelaxOp relax);

/// Builds the rounds of `relax` as a loop around an aggregate, which `plan`
/// gets, and gives the values.
mlir::Value expandRounds(ArrayBuilder &b, RelaxOp relax,
                         llvm::function_ref<void(AggregateOp)> plan);

/// The least and the greatest of some values. One is NaN if any value is.
struct Extremes {
  Scalar least, greatest;
};

/// That a relaxation's message is monotone, and never better than its input.
class Proof {
public:
  explicit Proof(RelaxOp relax);

  /// Why there is no proof; empty if there is one.
  llvm::StringRef getFailure() const { return failure; }
  bool isIdentity() const { return failure.empty() && terms.empty(); }

  /// The range of the values that send first.
  Extremes buildSeeds(ArrayBuilder &b) const;
  /// Whether the weights and the seeds are as the proof assumes.
  Scalar buildCondition(ArrayBuilder &b, const Extremes &seeds) const;

private:
  /// How a value that does not depend on the input enters the message.
  enum class Role : uint8_t {
    Added,
    Subtracted,
    Factor,
    /// The worse of it and the rest is taken.
    Limit,
    /// The better of the two is taken.
    Cap,
    /// It is sent in place of the rest, along some edges.
    Fallback,
  };
  struct Term {
    Role role;
    mlir::Value value;
  };

  bool prove(mlir::Value value, bool isMessage);
  bool has(Role role) const;
  Extremes buildRange(ArrayBuilder &b, mlir::Value term) const;

  mutable RelaxOp relax;
  bool isMin;
  llvm::SetVector<mlir::Value> dependents;
  llvm::DenseSet<mlir::Value> proved;
  llvm::SmallVector<Term> terms;
  std::string failure;
};

} // namespace trigon

#endif // TRIGON_PASSES_GRAPH_TRAVERSAL_H
