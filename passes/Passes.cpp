//===- Passes.cpp - From meaning to units of compilation ------------------===//

#include "trigon/passes/Passes.h"

using namespace mlir;

void trigon::registerTrigonPasses() {}

void trigon::buildPlanningPasses(OpPassManager &pm, bool forGpu) {}
