//===- Scene.h - The rows of a search by landmarks --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_SCENE_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_SCENE_H

#include "trigon/codegen/builder/Window.h"
#include "trigon/codegen/gpu/Pairs.h"
#include "trigon/codegen/gpu/landmarks/Crew.h"
#include "trigon/codegen/gpu/landmarks/Groups.h"

namespace trigon::cuda {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The queries, points and landmarks of a search, and the ways to measure
/// between them. It is made on the host, and lays the queries out. In a kernel
/// each thread measures on its own.
class Scene {
public:
  Scene(KernelBuilder &b, SearchOp op);

  /// For a kernel that measures. A block is one warp, so none waits for another
  /// that has more to do.
  BlockShape getBlockShape() const;

  /// The distance of the search's own formula.
  Val measure(const RowId &query, const RowId &point);
  /// The score, and whether to keep it.
  Evaluator::Results score(const Val &row, const Val &column,
                           const Val &distance);
  Window::Limits getLimits(const Val &row, const Val &worst,
                           const Val &column = {});

  /// Where a query lies, seen from a group's landmark.
  Place locateQuery(const RowId &query, const Val &group) {
    return locateRow(queries, query, group);
  }
  /// The same for the landmark `home`, as if it were a query.
  Place locateLandmark(const Val &home, const Val &group) {
    return locateRow(groups.landmarks, {home, home}, group);
  }
  /// A query's distance to its own landmark.
  Val getLength(const RowId &query) const {
    return bound.toLength(lengths[query.number]);
  }
  /// Null without proxies.
  Val getError(const RowId &query) const {
    return errors.isNull() ? Val() : errors[query.number];
  }

  KernelBuilder &b;
  mutable SearchOp op;
  const GroupsType type;
  PairScorer scorer;

private:
  Evaluator evaluator;

public:
  const Window window;
  const LandmarkBound bound;
  const Groups groups;
  /// The queries as the bounds see them.
  Rows queries;

private:
  Place locateRow(const Rows &rows, const RowId &id, const Val &group);
  Val applyFormula(const Rows &lhs, const RowId &lhsId, const Rows &rhs,
                   const RowId &rhsId);

  Ptr lengths, errors;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_SCENE_H
