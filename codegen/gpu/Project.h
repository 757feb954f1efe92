//===- Project.h - The GPU's kernel for trigon.project ----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PROJECT_H
#define TRIGON_CODEGEN_GPU_PROJECT_H

#include "trigon/codegen/builder/Projector.h"

namespace trigon::cuda {

void emitProject(KernelBuilder &b, ProjectOp op);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PROJECT_H
