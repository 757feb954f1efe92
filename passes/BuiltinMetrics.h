//===- BuiltinMetrics.h - The one formula of each metric --------*- C++ -*-===//

#ifndef TRIGON_PASSES_BUILTINMETRICS_H
#define TRIGON_PASSES_BUILTINMETRICS_H

#include "trigon/passes/Support.h"

namespace trigon {

/// Fills the empty `formula` with the built-in `metric` on rows of `queries`.
void spellFormula(mlir::Region &formula, Metric metric,
                  mlir::ShapedType queries, mlir::Location location);

} // namespace trigon

#endif // TRIGON_PASSES_BUILTINMETRICS_H
