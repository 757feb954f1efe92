//===- Explain.h - What the compiler decided, for a reader ------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_EXPLAIN_H
#define TRIGON_CODEGEN_DRIVER_EXPLAIN_H

#include "trigon/codegen/driver/Program.h"

namespace trigon {

/// The plan's remarks and choices under their source lines. `report` is empty,
/// or the JSON record of a call of the plan's first function.
std::string explain(const Program &program, const Plan &plan,
                    llvm::StringRef report);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_EXPLAIN_H
