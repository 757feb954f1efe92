//===- Ranking.h - Where each group of queries looks first ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_RANKING_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_RANKING_H

#include "trigon/codegen/gpu/landmarks/Crew.h"
#include "trigon/codegen/gpu/landmarks/Scene.h"

namespace trigon::cuda {

/// The part of the first level that serves a selection, whose limit tightens as
/// it goes. It is made on the host, and queues its kernel.
class Ranking {
public:
  Ranking(Scene &scene, const Roster &roster);

  /// The group that this lane holds, with the most promising in the first lane.
  /// Negative once there are no more.
  Val getGroup(const Crew &crew) const;
  /// A radius that the k best of the query lie within. NaN if none is known,
  /// and null if none can be.
  Val getStartingRadius(const Crew &crew) const;

private:
  Val rankGroups(const Thread &thread, const Val &home) const;
  Val findSpan(const Thread &thread, const Val &home, const Val &group,
               const Val &k) const;

  Scene &scene;
  Ptr groups, spans;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_RANKING_H
