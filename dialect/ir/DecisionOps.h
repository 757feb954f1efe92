//===- DecisionOps.h - Which variant an input gets --------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_DECISIONOPS_H
#define TRIGON_DIALECT_IR_DECISIONOPS_H

#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon {

/// Something that a decision sets, and that one or more variants read.
struct Parameter {
  mlir::DictionaryAttr toAttribute(mlir::Builder &b) const;

  std::string name;
  /// The first is the default.
  std::vector<int64_t> values;
  std::vector<std::string> variants;
};

} // namespace trigon

#define GET_OP_CLASSES
#include "trigon/dialect/ir/DecisionOps.h.inc"

#endif // TRIGON_DIALECT_IR_DECISIONOPS_H
