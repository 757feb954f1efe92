//===- Movement.h - How far rows have moved, soundly ------------*- C++ -*-===//
//
// What the lists of Shortlists.cpp and NeighborLists.cpp share.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_CARRIED_MOVEMENT_H
#define TRIGON_PASSES_CARRIED_MOVEMENT_H

#include "trigon/passes/carried/Loops.h"
#include "trigon/passes/carried/Strategy.h"

namespace trigon {

/// Relates the values of a search's formula to the true metric D, as
/// `trigon.geometry` does. Lengths are values of D, in `f64`. NaN means that
/// nothing is known, and fails every test.
class Gauge {
public:
  /// Why `search` has no gauge; empty if it has one.
  static std::string explainMissing(SearchOp search);
  /// Builds the margins on the host. The methods work wherever `b` is.
  Gauge(ArrayBuilder &b, SearchOp search);

  /// No pair whose formula is at most `value` is farther apart.
  Scalar atMost(mlir::Value value) const;
  /// No pair whose formula is at least `value` is nearer.
  Scalar atLeast(mlir::Value value) const;
  /// About the formula's value at `length`.
  mlir::Value toFormula(Scalar length) const;

  /// The formula, on a row of the search's queries and one of its points.
  mlir::Value score(mlir::Value row, mlir::Value column) const;

  /// At least the length that a row has moved between `then` and `now`, beyond
  /// `flow` unless that is null.
  Scalar measureDrift(mlir::Value now, mlir::Value then, mlir::Value row,
                      mlir::Value flow = {}) const;
  /// The greatest of those among the first `rows`. Called on the host.
  Scalar measureWorstDrift(mlir::Value now, mlir::Value then, mlir::Value rows,
                           mlir::Value flow = {}) const;
  /// A movement that the rows have in common, and that so changes no distance.
  /// Null if the metric is not known to ignore one. Called on the host.
  mlir::Value measureFlow(mlir::Value now, mlir::Value then,
                          mlir::Value rows) const;

private:
  Scalar takeRoot(mlir::Value value) const;

  ArrayBuilder &b;
  SearchOp search;
  double power = 1;
  Scalar relative = 0, absolute = 0, ceiling = 0;
};

/// Makes a strategy rest after it has failed to pay, for longer each time. So
/// the turns that it wastes grow only as the logarithm of all.
class Patience {
public:
  /// Its state is this many of `index`.
  static constexpr size_t kSlots = 2;

  Patience(const Turn &turn, size_t firstSlot);

  Scalar isRested() const { return wait == 0; }
  /// The next state. A turn may have neither paid nor failed.
  ArrayBuilder::Values judge(Scalar hasPaid, Scalar hasFailed) const;

private:
  Scalar wait, penalty;
};

/// Whether the sizes of `site` make a fresh search cost more than a look at a
/// list.
Scalar isWorthListing(const SearchSite &site);

/// `buildIf` between two ways that are both safe whatever the condition, so
/// that the preparation of their searches can leave the loop.
ArrayBuilder::Values
buildEitherWay(ArrayBuilder &b, mlir::Value condition,
               llvm::function_ref<ArrayBuilder::Values()> then,
               llvm::function_ref<ArrayBuilder::Values()> otherwise);

/// Inlines a region of `search`, and gives what it yields.
ArrayBuilder::Values inlineRegion(ArrayBuilder &b, mlir::Region &region,
                                  mlir::ValueRange arguments);

/// A search of other queries, with the points and the metric of `model`.
SearchOp searchLike(ArrayBuilder &b, SearchOp model, Consumer consumer,
                    mlir::Value queries, mlir::Value rows,
                    mlir::ValueRange outs,
                    llvm::function_ref<Score(mlir::ValueRange)> score);

/// Folds `next` over the numbers from `begin` up to `end`, inside a kernel.
Scalar accumulate(ArrayBuilder &b, mlir::Value begin, mlir::Value end,
                  mlir::Value initial,
                  llvm::function_ref<Scalar(Scalar at, Scalar sofar)> next);

/// A sweep of one row, read on the host.
Scalar reduce(ArrayBuilder &b, Consumer consumer, mlir::Value count,
              llvm::function_ref<Score(mlir::Value at)> term);

/// The `count + 1` sums of the first few terms, from none to all, in `i64`.
mlir::Value sumPrefixes(ArrayBuilder &b, Scalar count,
                        llvm::function_ref<Scalar(mlir::Value at)> term);

/// The rising positions at which `mask` is true.
mlir::Value findTrue(ArrayBuilder &b, mlir::Value mask);

const Strategy &getShortlists();
const Strategy &getNeighborLists();

} // namespace trigon

#endif // TRIGON_PASSES_CARRIED_MOVEMENT_H
