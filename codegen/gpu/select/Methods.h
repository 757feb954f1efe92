//===- Methods.h - The two ways to find the winners -------------*- C++ -*-===//
//
// Both need a row and a k of at least one, and leave each row's winners in no
// particular order.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_METHODS_H
#define TRIGON_CODEGEN_GPU_SELECT_METHODS_H

#include "trigon/codegen/gpu/select/Scores.h"
#include "trigon/codegen/gpu/select/Winners.h"

namespace trigon::cuda {

void selectByQueues(KernelBuilder &b, Scores &scores, const Winners &winners);
void selectByRadix(KernelBuilder &b, Scores &scores, const Winners &winners,
                   Technique without);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_METHODS_H
