//===- TransformOps.h - Trigon's rewrites in the transform dialect -*- C++
//-*-===//

#ifndef TRIGON_EMBED_TRANSFORMOPS_H
#define TRIGON_EMBED_TRANSFORMOPS_H

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

#define GET_OP_CLASSES
#include "trigon/embed/TransformOps.h.inc"

#endif // TRIGON_EMBED_TRANSFORMOPS_H
