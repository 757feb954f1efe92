//===- Project.h - The CPU's kernel for trigon.project ----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_PROJECT_H
#define TRIGON_CODEGEN_CPU_PROJECT_H

#include "trigon/codegen/builder/Projector.h"
#include "trigon/codegen/cpu/Capabilities.h"

namespace trigon::cpu {

void emitProject(KernelBuilder &b, ProjectOp op, const Capabilities &cpu);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_PROJECT_H
