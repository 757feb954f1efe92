//===- Network.h - Sorting in registers -------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_NETWORK_H
#define TRIGON_CODEGEN_CPU_SORT_NETWORK_H

#include "trigon/codegen/builder/Builder.h"

namespace trigon::cpu {

/// Sorts all the integers of a power-of-two number of vectors, lowest first.
void sortRegisters(llvm::SmallVectorImpl<Val> &vectors);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_NETWORK_H
