//===- ArrayOpSupport.h - What the generated array ops call -----*- C++ -*-===//

#ifndef TRIGON_DIALECT_IR_ARRAYOPSUPPORT_H
#define TRIGON_DIALECT_IR_ARRAYOPSUPPORT_H

#include "trigon/dialect/ir/TrigonOps.h"

namespace trigon {

/// Tensors in `outs` give the result types, which are therefore not spelled.
inline mlir::ParseResult
parseTiedResults(mlir::OpAsmParser &, llvm::ArrayRef<mlir::Type> outs,
                 llvm::SmallVectorImpl<mlir::Type> &results) {
  llvm::copy_if(outs, std::back_inserter(results),
                llvm::IsaPred<mlir::RankedTensorType>);
  return mlir::success();
}

template <typename Outs>
void printTiedResults(mlir::OpAsmPrinter &, mlir::Operation *, const Outs &,
                      mlir::TypeRange) {}

inline void getArrayOpEffects(
    mlir::DestinationStyleOpInterface op,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects) {
  for (mlir::OpOperand &operand : op->getOpOperands()) {
    if (!mlir::isa<mlir::MemRefType>(operand.get().getType()))
      continue;
    if (op.isDpsInit(&operand))
      effects.emplace_back(mlir::MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(mlir::MemoryEffects::Read::get(), &operand);
  }
}

} // namespace trigon

#endif // TRIGON_DIALECT_IR_ARRAYOPSUPPORT_H
