//===- Window.h - The threshold that a bound is compared with ---*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_WINDOW_H
#define TRIGON_CODEGEN_BUILDER_WINDOW_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon {

/// The threshold of a search, be it the distance that a selection must beat, a
/// `limit`, or a `trigon.window`.
class Window {
public:
  /// In the distance's type, and in the units of `getBoundMetric`. NaN settles
  /// no pair.
  struct Limits {
    /// A pair strictly beyond it, against `direction`, can be dropped.
    Val reach;
    /// A pair strictly inside it stores true. Null unless `isTwoSided`.
    Val sure;
  };

  /// On the host. `evaluator` is that of the search.
  Window(KernelBuilder &b, Evaluator &evaluator, SearchOp search);

  /// `worst` is the worst score that can still enter a selection, and else
  /// ignored. So are the columns, unless `isPerPair`.
  Limits get(const Val &row, const Val &worst, const Lanes &columns = {},
             const Activity &activity = {}) const;

  const Direction direction;
  const bool isPerPair;
  /// Whether the search stores a comparison, so that a dropped pair is false.
  const bool isStored;
  /// Whether a bound from the other side can settle pairs too. It need not.
  const bool isTwoSided;
  /// The length of the search's rows or of their proxies, whichever is more.
  /// The margins of a bound must be made for that.
  Val dimensions;

private:
  Val toChord(Direction side, Val limit) const;

  KernelBuilder &b;
  Evaluator &evaluator;
  mutable SearchOp search;
};

inline Direction getOpposite(Direction direction) {
  return direction == Direction::Smallest ? Direction::Largest
                                          : Direction::Smallest;
}

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_WINDOW_H
