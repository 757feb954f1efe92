//===- ProductTile.h - A product as the bound on a tile ---------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_PRODUCTTILE_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_PRODUCTTILE_H

#include "trigon/codegen/gpu/landmarks/Scene.h"

namespace trigon::cuda {

/// What one lane brings to a tile: a query with its radius, and a member of a
/// group with its length.
struct TileLane {
  RowId query;
  Val radius;
  RowId point;
  Val length;
};

/// Multiplies the queries of a warp by its members of `group`. Gives each lane
/// the lanes whose members its query cannot drop.
Val boundByProduct(Scene &scene, const Thread &thread, const Val &group,
                   const TileLane &own);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_PRODUCTTILE_H
