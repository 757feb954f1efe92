//===- Groups.h - Points laid out around their landmarks --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_GROUPS_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_GROUPS_H

#include "trigon/codegen/builder/LandmarkBound.h"
#include "trigon/codegen/gpu/landmarks/Rows.h"

namespace trigon::cuda {

/// What the bounds know of a point. As a quad of `f32`, one load brings it.
struct Member {
  static Member fromQuad(const Val &quad);
  Val toQuad() const;

  Place place;
  /// The point's column, as an `i32`.
  Val column;
};

/// An array of members, in global or shared memory.
struct Members {
  Val loadQuad(const Val &position) const;
  void storeQuad(const Val &position, const Val &quad) const;
  Member operator[](const Val &position) const {
    return Member::fromQuad(loadQuad(position));
  }

  Ptr quads;
};

/// The positions of a group's members, as `i32`, and their lengths.
struct Extent {
  Val begin, end, least, most;
};

/// What a handle of `trigon.group` holds.
struct Groups {
  /// Where each array lies in the handle of `op`.
  static Groups get(KernelBuilder &b, LandmarksOp op);

  Extent getExtent(const Val &group) const;
  /// At least the error of each member that has a length; null without proxies.
  Val getError(const Val &group) const;

  Val count;
  Rows points, landmarks;
  Members members;
  /// A quad for each group, and an `f32`.
  Ptr extents, errors;
};

/// The last of `count` groups of which `holds` is true. It must be true of the
/// first, and of none after one of which it is false.
Val findGroup(const Val &count, llvm::function_ref<Val(Val group)> holds);

/// Where a row lies, seen from a landmark. Not for a metric space.
Place locate(const LandmarkBound &bound, const Rows &rows, const RowId &id,
             const Rows &landmarks, const Val &group, bool isQuery);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_GROUPS_H
