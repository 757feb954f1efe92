//===- Pipelines.cpp - A program's way down -------------------------------===//

#include "trigon/codegen/Pipelines.h"

using namespace mlir;
using namespace trigon;

void trigon::registerPassesAndPipelines() {}

void trigon::buildPlanningPipeline(OpPassManager &pm, const Target &target) {}

void trigon::buildLoweringPipeline(OpPassManager &pm, const Target &target) {}
