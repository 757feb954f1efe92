//===- Carried.h - The nearest of points that move --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_CARRIED_CARRIED_H
#define TRIGON_CODEGEN_GPU_CARRIED_CARRIED_H

#include "trigon/codegen/builder/CarriedBound.h"
#include "trigon/codegen/gpu/product/Framer.h"

namespace trigon::cuda {

/// The queries that one warp takes.
constexpr int64_t kBlockRows = 256;

/// What a `group_bounds` handle holds. A point has a *place*: its number once
/// the points are sorted by group. A panel is 32 places. The lower bounds lie
/// block by block, and in a block group by group.
struct GroupState : GroupShape {
  GroupState(KernelBuilder &b, Metric metric, const Source &queries,
             const Val &columns);

  /// Points the arrays below into a handle of `layout`.
  void open(const Ptr &handle);
  /// Encodes `points` and measures their drifts. If `isFirst`, it also encodes
  /// the queries, and groups the points.
  StandIns movePoints(const Source &points, const Val &isFirst) const;

  KernelBuilder &b;
  Source queryRows;
  Val columns, dimensions;
  PackedType packing;
  CarriedBound bound;
  Layout layout;

  StandIns queries;
  /// For each column: the point as it was, normalised for `cosine`, its term,
  /// and its drift.
  Ptr lastPoints, lastTerms, drifts;
  /// The column at each place. The last point fills the last panel.
  Ptr members;
  Ptr groupDrifts;
  /// For each query: the place of its nearest point, and the bounds.
  Ptr nearest, uppers, lowers;

private:
  void measureDrifts(const Framer &points, const StandIns &standIns) const;
  void groupPoints() const;

  Fields queryFields;
  Ptr queryBytes;
  llvm::SmallVector<std::pair<Ptr GroupState::*, Layout::Field>> fields;
};

/// Replaces the uses of `op`.
void emitStartBounds(KernelBuilder &b, StartBoundsOp op);
/// A search with `trigon.group_bounds`.
void emitGroupSearch(KernelBuilder &b, SearchOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_CARRIED_CARRIED_H
