//===- Gauge.h - How good a box or a leaf can be for a query ----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_TREE_GAUGE_H
#define TRIGON_CODEGEN_CPU_TREE_GAUGE_H

#include "trigon/codegen/cpu/Search.h"
#include "trigon/codegen/cpu/tree/TreeFormat.h"

namespace trigon::cpu {

/// Bounds the pairs of one query at a time, in the units of a Window's reach:
/// from below if small distances are good, and else from above. NaN bounds
/// nothing.
class Gauge {
public:
  /// On the host.
  Gauge(Search &search, const TreeFormat &format, Layout &scratch);

  /// Whether the query is finite. If not, the bounds of boxes do not hold.
  Val setQuery(const Ptr &scratch, const Val &row);
  /// A lane for each child. Those of wild boxes do not hold either.
  Val boundBoxes(const Val &node);
  /// A lane for each point. Without proxies, these are the distances.
  Val boundLeaf(const Val &leaf);

  const bool hasProxies;
  /// Whether the bound of a box is a value that the formula itself cannot beat,
  /// so that a tie with it means something.
  const bool isExact;

private:
  /// A bound of the formula holds to within a factor `shrink`, between `floor`
  /// and `ceiling`.
  struct Margins {
    Val shrink, floor, ceiling;
  };
  Margins getMargins() const;
  Val widen(const Val &bounds) const;

  Val getBestPlace(const Val &x, const Val &low, const Val &high) const;
  Val applyFormula(const RowStorage &points);
  Val boundChords(const Ptr &points, const Val &errors) const;

  KernelBuilder &b;
  Search &search;
  const TreeFormat &format;
  Direction direction;
  bool isUnsigned = false;
  Array queries;
  Ptr queryErrors;
  Margins margins;
  Layout::Field queryField, placesField;

  // Of the query at hand.
  Ptr query, places;
  Val queryError;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_TREE_GAUGE_H
