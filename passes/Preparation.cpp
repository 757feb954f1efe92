//===- Preparation.cpp - Shares the preparation of the points -------------===//

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/passes/Support.h"

using namespace mlir;
using namespace trigon;

namespace trigon {
#define GEN_PASS_DEF_SHAREPREPARATIONPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct SharePreparation
    : trigon::impl::SharePreparationPassBase<SharePreparation> {
  void runOnOperation() final {
    for (HintOp hint : collect<HintOp>(getOperation())) {
      hint.replaceAllUsesWith(hint.getActual());
      hint.erase();
    }
  }
};
} // namespace
