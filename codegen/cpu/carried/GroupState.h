//===- GroupState.h - What a `group_bounds` handle holds --------*- C++ -*-===//
//
// A point has a *place*: its number once the points are sorted by group. A
// panel holds the framed points of 16 places: their terms, and then a vector
// for each coordinate. A place that can never win has the term -inf.
//
// The queries' lower bounds lie block by block, and in a block group
// by group.
//
// Queries that are long enough to pay for the room also have *singles*: a lower
// bound for each place, as in Elkan's algorithm. A single is stored plus the
// way that its point had travelled by then, so that it need not be kept up to
// date.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_CARRIED_GROUPSTATE_H
#define TRIGON_CODEGEN_CPU_CARRIED_GROUPSTATE_H

#include "trigon/codegen/builder/CarriedBound.h"
#include "trigon/codegen/cpu/ProductFormat.h"

namespace trigon::cpu {

struct GroupState : GroupShape {
  GroupState(KernelBuilder &b, Metric metric, const Array &queries,
             const Val &columns, const Capabilities &cpu);

  /// Points the arrays below into a handle of `layout`.
  void open(const Ptr &handle);
  /// Chooses the frame, and puts near points into the same group.
  void groupPoints(const Array &points, bool isUnsigned) const;
  /// Replaces the panels, and measures the drifts.
  void movePoints(const Array &points, bool isUnsigned) const;

  Ptr getPanel(const Val &panel) const {
    return words + panel * ((format.dimensions + 1) * kLanes);
  }

  KernelBuilder &b;
  Val columns;
  /// Only frames rows.
  ProductFormat format;
  CarriedBound bound;
  /// The words between framed rows, and the queries that a task takes.
  Val rowStride, blockRows;
  /// The singles of one query, or zero.
  Val singleCount;
  Layout layout;

  /// The pairs that the last search visited, and all its pairs.
  Ptr counts;
  /// The frame's centre, and the panels.
  Ptr centre, words;
  /// For each place: the point's column, or -1, its drift, and the sum of its
  /// drifts since the last infinite one.
  Ptr members, drifts, travels;
  /// The group of each panel, and each group's largest drift.
  Ptr homes, groupDrifts;
  /// For each query: the place of its nearest point, and the bounds.
  Ptr nearest, uppers, lowers, singles;

private:
  /// For each column, whether an earlier point has the same bits.
  Ptr findTwins(const Array &points) const;

  llvm::SmallVector<std::pair<Ptr GroupState::*, Layout::Field>> fields;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_CARRIED_GROUPSTATE_H
