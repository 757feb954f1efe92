//===- SelfTest.cpp - Whether a GPU's tensor cores are trusted ------------===//

#include "trigon/runtime/core/Context.h"

TrigonVerdict trigon_rt_tensor_verdict(TrigonContext *context) {
  return context->report.tensorVerdict =
             context->call->place.device->tensorVerdict;
}

int32_t trigon_rt_judge_tensor_cores(TrigonContext *context,
                                     const uint8_t *failed) {
  uint8_t hasFailed = 0;
  if (int32_t status =
          trigon_rt_read_back(context, &hasFailed, failed, sizeof hasFailed))
    return status;
  context->call->place.device->tensorVerdict =
      hasFailed ? TRIGON_FAILED : TRIGON_PASSED;
  return 0;
}
