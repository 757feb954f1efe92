//===- BoundOps.td - What lets a search skip pairs ---------*- tablegen -*-===//
//
// These ops have a header of their own, BoundOps.h, as only planning and the
// search kernels need them.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_IR_BOUNDOPS_TD
#define TRIGON_DIALECT_IR_BOUNDOPS_TD

include "trigon/dialect/ir/bounds/Carried.td"
include "trigon/dialect/ir/bounds/Facts.td"
include "trigon/dialect/ir/bounds/Landmarks.td"
include "trigon/dialect/ir/bounds/Nearest.td"
include "trigon/dialect/ir/bounds/Preparation.td"
include "trigon/dialect/ir/bounds/Projection.td"
include "trigon/dialect/ir/bounds/Tree.td"

#endif // TRIGON_DIALECT_IR_BOUNDOPS_TD
