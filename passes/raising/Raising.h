//===- Raising.h - The steps of trigon-raise --------------------*- C++ -*-===//
//
// Each source is first spelled as `trigon.map`s whose bodies hold scalar loops,
// which changes no bit. One lifter then turns those loops into distances,
// selections and sums, whichever dialect they came from.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_RAISING_RAISING_H
#define TRIGON_PASSES_RAISING_RAISING_H

#include "trigon/passes/Scalar.h"

namespace trigon::raising {

using Values = ArrayBuilder::Values;

/// One try at raising. Its ops go into a scratch block, which is dropped unless
/// it is committed, so a refusal leaves the host's IR as it was.
class Attempt {
public:
  /// The block lies before `anchor`, where the remarks point too.
  Attempt(mlir::Operation *anchor, const RaisePassOptions &options);
  Attempt(const Attempt &) = delete;
  ~Attempt();

  mlir::Operation *getHolder() { return holder; }
  mlir::Block &getBlock() { return holder.getRegion().front(); }
  /// Inserts at the end of the block.
  ArrayBuilder append();

  /// For a remark, if the attempt is committed.
  void found(mlir::Location location, const llvm::Twine &text);
  /// Leaves those remarks to an attempt around this one.
  void handFindingsTo(Attempt &outer);
  /// Keeps the first reason why something could not be raised.
  mlir::LogicalResult miss(const llvm::Twine &why);
  /// Gives that reason as a remark.
  void reportMiss();
  /// Moves the ops before the anchor, and gives what became of `results`, or of
  /// what the block yields.
  Values commit(mlir::ValueRange results = {});

  const bool isInexact, isWhole;
  std::string missed;
  /// What has been recognised. A product counts as a distance too.
  size_t distances = 0, products = 0, selections = 0;
  /// Whether it has failed since the distances are needed in memory too.
  bool storesDistances = false;

private:
  mlir::Operation *anchor;
  mlir::scf::ExecuteRegionOp holder;
  std::vector<std::pair<mlir::Location, std::string>> findings;
};

// Scalar code.

std::optional<double> getNumber(mlir::Value value);
mlir::Value getZero(ArrayBuilder &b, mlir::Type type);
/// `value` before any conversions between integers.
mlir::Value skipCasts(mlir::Value value);
/// The arguments of `region` and of the blocks around `value` that it depends
/// on.
llvm::SetVector<mlir::Value> findArguments(mlir::Region &region,
                                           mlir::Value value);
/// Folds and merges the ops inside `root`, turns cheap branches into selects,
/// and drops what is dead, even if a loop carries it.
void clean(mlir::Operation *root);
/// Makes a loop or a branch carry `values` too, and gives them as they leave
/// it. `through` takes them through each block. `op` is replaced.
Values
carry(mlir::Operation *op, mlir::ValueRange values,
      llvm::function_ref<Values(mlir::Block &, mlir::ValueRange)> through);
/// An integer that orders floats as IEEE 754's total order does.
mlir::Value getTotalOrderKey(ArrayBuilder &b, mlir::Value real);

/// Some indices of scalar code, as the axes of arrays.
struct IndexSpace {
  /// The extent of a loop of `region`; null if the host does not know it.
  mlir::Value getExtent(mlir::scf::ForOp loop) const;
  /// Computes `value` before `place`; null if it depends on an index.
  mlir::Value hoist(mlir::Value value) const;
  IndexSpace with(mlir::Value axis, mlir::Value extent) const;
  /// With the axes at these positions only.
  IndexSpace keep(llvm::ArrayRef<size_t> positions) const;
  /// Whether `value` depends on no other index than the axes.
  bool spans(mlir::Value value) const;
  /// The array of `value`, with its loops lifted. It is built before `place`.
  mlir::Value tabulate(Attempt &attempt, mlir::Value value) const;

  /// The op that holds the code, in its first region.
  mlir::Operation *place;
  Values axes, extents;
};

bool isSameExtent(mlir::Value one, mlir::Value other);

// What comparisons amount to. Order.cpp runs them on every kind of pair.

struct Ordering {
  Direction direction;
  /// Whether it holds for NaN and for the two zeros too.
  bool isExact;
  bool nanWins = false;
};

/// A loop that keeps the first of the best candidates, or its position.
struct Selection {
  Ordering ordering;
  unsigned valueSlot;
  /// `position` is null if only the value is wanted, and `mask` if all count.
  mlir::Value candidate, position, mask;
  bool isMaskInverted = false;
};

/// What `result` of `loop` selects. If it nearly does, `why` says what is
/// amiss.
std::optional<Selection> matchSelection(mlir::scf::ForOp loop, unsigned result,
                                        std::string &why);
/// The order in which `precedes` puts `lhs` before `rhs`. A stable sort has
/// `onTies` for equal keys.
std::optional<Ordering> matchComparator(mlir::Value precedes, mlir::Value lhs,
                                        mlir::Value rhs, bool onTies);

// From loops in maps to Trigon's ops.

/// Replaces the loops of `map` by reads of array ops, and gives its array.
mlir::Value liftLoops(Attempt &attempt, MapOp map);

/// The best `k` of each row of `scores`, and their indices.
Values selectBest(Attempt &attempt, ArrayBuilder &host, Direction direction,
                  mlir::Value scores, mlir::Value mask, mlir::Value k);
/// What `result` of `loop` would be after the `rank` best were taken out, for a
/// rank below `k`; or null. `space` has the axes that the loop depends on.
mlir::Value liftSelection(Attempt &attempt, const IndexSpace &space,
                          mlir::scf::ForOp loop, unsigned result, mlir::Value k,
                          mlir::Value rank);

/// What a turn of `loop` adds to `result`; null if it is no plain sum.
mlir::Value matchSum(mlir::scf::ForOp loop, unsigned result);
/// Replaces that sum by a read of a `trigon.distance`, if it is one.
bool liftDistance(Attempt &attempt, const IndexSpace &space,
                  mlir::scf::ForOp loop, unsigned result);
/// Rewrites each |x|^2 - 2 x.y + |y|^2 of `map` as a sum of squared
/// differences.
void contractExpandedForms(Attempt &attempt, MapOp map);

/// The sums of `term` by `label`, for `space`'s rows and perhaps its columns.
/// They are `f64` or `i64`, and have no axis of columns if the term is the
/// constant 1.
mlir::Value sumByLabel(Attempt &attempt, const IndexSpace &space,
                       mlir::Value label, mlir::Value term, mlir::Value groups);

// The host's code.

/// Whether the regions of `op` hold code that runs in order, and is no
/// kernel's.
bool holdsHostCode(mlir::Operation *op);

/// Raises the ops on tensors of `function`, and tells whether there were any.
mlir::FailureOr<bool> raiseTensors(mlir::func::FuncOp function,
                                   const RaisePassOptions &options);
/// The same for its loops over memrefs.
mlir::LogicalResult raiseBuffers(mlir::func::FuncOp function,
                                 const RaisePassOptions &options);

/// Of a `memref.load` or a `memref.store`.
mlir::ValueRange getSubscripts(mlir::Operation *access);
/// Leaves in the attempt's block only `scf` loops from 0 by 1, with each cell
/// that a loop updates as a value that it carries.
mlir::LogicalResult normalizeNests(Attempt &attempt);
/// Turns the memrefs of that block into tensors. `contents` has those from
/// outside, each with its tensor or else null. A memref that the block yields
/// becomes its last contents.
mlir::LogicalResult
convertNests(Attempt &attempt,
             const llvm::MapVector<mlir::Value, mlir::Value> &contents);

} // namespace trigon::raising

#endif // TRIGON_PASSES_RAISING_RAISING_H
