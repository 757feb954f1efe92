//===- Forests.h - Predictions on a GPU -------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_FOREST_FORESTS_H
#define TRIGON_CODEGEN_GPU_FOREST_FORESTS_H

#include "trigon/codegen/forest/Predictor.h"
#include "trigon/codegen/gpu/Device.h"

namespace trigon::cuda {

void emitPrediction(Executor &executor, PredictOp op);

/// Sets the device's TrigonRates, unless it has them.
void measureRates(KernelBuilder &b);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_FOREST_FORESTS_H
