//===- TrigonOps.td - Every op of the dialect --------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_TRIGONOPS_TD
#define TRIGON_DIALECT_IR_TRIGONOPS_TD

include "trigon/dialect/ir/ArrayOps.td"
include "trigon/dialect/ir/ExecutionOps.td"
include "trigon/dialect/ir/SearchOps.td"
include "trigon/dialect/ir/SortOps.td"

#endif // TRIGON_DIALECT_IR_TRIGONOPS_TD
