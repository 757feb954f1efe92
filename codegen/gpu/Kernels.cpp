//===- Kernels.cpp - The GPU's kernels ------------------------------------===//

#include "trigon/codegen/gpu/Kernels.h"
#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/Emitters.h"
#include "trigon/codegen/gpu/Project.h"
#include "trigon/codegen/gpu/carried/Carried.h"
#include "trigon/codegen/gpu/forest/Forests.h"
#include "trigon/codegen/gpu/graph/Graphs.h"
#include "trigon/codegen/gpu/landmarks/Landmarks.h"
#include "trigon/codegen/gpu/select/Select.h"
#include "trigon/codegen/gpu/sort/Sort.h"
#include "trigon/codegen/primitives/Primitives.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace trigon::cuda {

/// A thread evaluates the region of `op` at each index of the box, and stores
/// what it yields in `result` unless that is null.
static void emitBox(KernelBuilder &b, Operation *op, ArrayRef<Val> extents,
                    const Ptr &result) {
  Evaluator evaluator(b, op);
  evaluator.setFoldSchedule({FoldSchedule::Serial});
  launchEach(
      b, op->getName().stripDialect(), product(b, extents),
      [&](Val position) {
        auto indices =
            llvm::to_vector_of<Lanes>(delinearize(position, extents));
        Evaluator::Results values =
            evaluator.evaluate(op->getRegion(0), indices);
        if (!result.isNull())
          result.store(position, values.front());
      },
      Evaluator::hasFold(op->getRegion(0)) ? kRoomyBlock : BlockShape());
}

static void emit(KernelBuilder &b, MapOp op) {
  Array result = b.array(op.getOuts());
  emitBox(b, op, result.extents, result.data);
}

static void emit(KernelBuilder &b, ForAllOp op) {
  emitBox(b, op, b.wrap(op.getExtents()), {});
}

static void emit(KernelBuilder &b, SweepOp op) {
  if (isSelection(op.getConsumer()))
    return emitSelection(b, op);
  emitSweep(b, op);
}

static void emit(KernelBuilder &b, ProjectOp op) { emitProject(b, op); }

static void emit(KernelBuilder &b, SortOp op) { emitSort(b, op); }

static void emit(KernelBuilder &b, PackOp op) {
  bool isExact = op.getType().getEncoding() == Encoding::Exact;
  op.replaceAllUsesWith(isExact ? emitExactPack(b, op) : emitBoundPack(b, op));
}

static void emit(KernelBuilder &b, GroupOp op) {
  op.replaceAllUsesWith(emitGroups(b, op));
}

static void emit(KernelBuilder &b, StartBoundsOp op) { emitStartBounds(b, op); }

static void emit(KernelBuilder &b, TightenedOp op) { emitTightened(b, op); }

static void emit(KernelBuilder &b, SearchOp op) {
  if (op.getBound<GroupBoundsOp>())
    return emitGroupSearch(b, op);
  if (op.getBound<LandmarksOp>())
    return emitLandmarkSearch(b, op);
  if (!op.getPacked())
    return emitPlainSearch(b, op);
  if (op.getPacked().getType().getEncoding() == Encoding::Exact)
    return emitTiledSearch(b, op);
  emitBoundedSearch(b, op);
}

static void emit(KernelBuilder &b, Operation *op) {
  std::unique_ptr<Executor> executor = createGpuExecutor(b);
  if (isPrimitive(op))
    return emitPrimitive(*executor, op);
  if (auto predict = dyn_cast<PredictOp>(op))
    return emitPrediction(*executor, predict);
  if (isa<AdviseOp>(op))
    measureRates(b);
  if (isForestOp(op))
    return emitForestHandleOp(b, op);
  if (emitPortableGraphOp(*executor, op))
    return;
  bool isSharded = cast<DigraphType>(op->getOperand(0).getType()).getLayout() >=
                   GraphLayout::Shards;
  if (auto relax = dyn_cast<RelaxOp>(op))
    (isSharded ? emitShardedRounds : emitFrontier)(*executor, relax);
  else
    (isSharded ? emitShardedAggregate
               : emitVirtualWarps)(b, cast<AggregateOp>(op));
}

LogicalResult emitKernels(ModuleOp module) {
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<MapOp, ForAllOp, SweepOp, SortOp, PackOp, GroupOp, StartBoundsOp,
              TightenedOp, SearchOp, ScanOp, HistogramOp, ProjectOp, GroupSumOp,
              AddsExactlyOp, RegroupOp, CountPairsOp, AggregateOp, ArrangeOp,
              GraphOp, PropertyOp, RelaxOp, TabulateOp, ViewOp, AdviseOp,
              DescribeOp, LayOutOp, PredictOp>([&](auto typed) {
          KernelBuilder b(op);
          emit(b, typed);
          b.releaseTemporaries();
          op->erase();
        });
  });
  return success();
}

} // namespace trigon::cuda
