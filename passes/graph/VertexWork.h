//===- VertexWork.h - Work for each vertex, around the edges ----*- C++ -*-===//

#ifndef TRIGON_PASSES_GRAPH_VERTEXWORK_H
#define TRIGON_PASSES_GRAPH_VERTEXWORK_H

#include "trigon/dialect/ir/GraphOps.h"

namespace trigon {

/// Moves what the message computes from one end of its edge alone into maps
/// over the vertices, and drops the arrays that it does not read. Tells
/// whether it has moved anything.
bool hoistVertexWork(AggregateOp aggregate);

/// Makes the map that alone reads the result, element for element, part of the
/// apply step.
void fuseApply(AggregateOp aggregate);

} // namespace trigon

#endif // TRIGON_PASSES_GRAPH_VERTEXWORK_H
