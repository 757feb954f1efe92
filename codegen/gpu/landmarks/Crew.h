//===- Crew.h - Which threads serve which query -----------------*- C++ -*-===//
//
// A warp takes a tile of one group's queries, so that all its lanes walk the
// same groups of points. Lanes that a short tile would leave idle form teams,
// which divide the points. With fewer queries still, several warps take a part
// of the groups each.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_CREW_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_CREW_H

#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/landmarks/Rows.h"
#include "trigon/dialect/ir/BoundOps.h"

namespace trigon::cuda {

/// The warps that a multiprocessor holds however many registers they take.
constexpr int64_t kLeastResidentWarps = 8;

/// One thread's place in its warp's work. Numbers are `i32`.
struct Crew {
  const Thread &thread;
  /// An idle lane repeats the query of another.
  RowId query;
  Val isLive;
  /// The group of the queries, and which part of the groups of points this
  /// warp takes, of how many.
  Val home, part, parts;
  /// The size of each team, this thread's number in its own, and that team's
  /// lanes and first lane.
  Val teamSize, rank, team, leader;

  Val isLeader() const { return isLive & (rank == 0); }
};

/// Made on the host.
class Roster {
public:
  /// A query's groups are cut into at most `mostParts` parts.
  Roster(KernelBuilder &b, LandmarksOp op, const Val &mostParts);

  Val getParts() const { return parts; }
  Val getWarps() const { return tiles * parts; }
  RowId getQuery(const Val &position) const;
  /// Whether a group has queries.
  Val isInUse(const Val &group) const;

  /// In a kernel with a block for each warp. The body does not run in a warp
  /// that has no queries.
  void assign(const Thread &thread,
              llvm::function_ref<void(const Crew &)> body) const;

private:
  void assignInOrder(Crew crew, const Val &tile,
                     llvm::function_ref<void(const Crew &)> body) const;

  KernelBuilder &b;
  GroupsType type;
  Ptr order, offsets;
  /// The inverse of `order`, if queries are not remapped.
  Ptr positions;
  /// A whole tile has 2 to the `tileBits` queries.
  Val rows, groups, tileBits, tiles, parts;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_CREW_H
