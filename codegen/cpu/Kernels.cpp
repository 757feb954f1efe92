//===- Kernels.cpp - The CPU's kernels ------------------------------------===//

#include "trigon/codegen/cpu/Kernels.h"
#include "trigon/codegen/builder/CarriedBound.h"
#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/codegen/cpu/Project.h"
#include "trigon/codegen/cpu/carried/Carried.h"
#include "trigon/codegen/cpu/forest/Forests.h"
#include "trigon/codegen/cpu/graph/Graphs.h"
#include "trigon/codegen/cpu/landmarks/Landmarks.h"
#include "trigon/codegen/cpu/tree/Tree.h"
#include "trigon/codegen/primitives/Primitives.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

static void emitPack(KernelBuilder &b, PackOp op, const Capabilities &cpu) {
  bool isExact = op.getType().getEncoding() == Encoding::Exact;
  op.replaceAllUsesWith(isExact ? emitExactPack(b, op)
                                : emitBoundPack(b, op, cpu));
}

static void emitSearch(KernelBuilder &b, SearchOp op, const Capabilities &cpu) {
  if (op.getBound<LandmarksOp>())
    emitLandmarkSearch(b, op, cpu);
  else if (op.getBound<TreeOp>())
    emitTreeSearch(b, op, cpu);
  else if (op.getBound<GroupBoundsOp>())
    emitGroupSearch(b, op, cpu);
  else if (op.getBound<BisectorsOp>())
    emitBoxSearch(b, op, cpu);
  else if (!op.getPacked())
    emitPlainSearch(b, op, cpu);
  else if (op.getPacked().getType().getEncoding() == Encoding::Exact)
    emitTiledSearch(b, op, cpu);
  else
    emitBoundedSearch(b, op, cpu);
}

static void emitAnySweep(KernelBuilder &b, SweepOp op,
                         const Capabilities &cpu) {
  if (isSelection(op.getConsumer()))
    emitSelect(b, op, cpu);
  else
    emitSweep(b, op);
}

static void emitSort(KernelBuilder &b, SortOp op, const Capabilities &cpu) {
  if (op.getMethod() == SortMethod::Radix)
    emitRadixSort(b, op, cpu);
  else
    emitMergeSort(b, op);
}

static void emitForestOp(Executor &executor, Operation *op,
                         const Capabilities &cpu) {
  auto predict = dyn_cast<PredictOp>(op);
  if (!predict)
    return emitForestHandleOp(executor.getBuilder(), op);
  Predictor predictor(executor, predict);
  if (predict.getStrategy() == ForestStrategy::Walk)
    emitWalk(predictor, cpu);
  else
    emitRanked(predictor, cpu);
  predictor.finish();
}

static void emitByExecutor(KernelBuilder &b, Operation *op,
                           const Capabilities &cpu) {
  std::unique_ptr<Executor> executor = createCpuExecutor(b);
  if (isPrimitive(op))
    return emitPrimitive(*executor, op);
  if (isForestOp(op))
    return emitForestOp(*executor, op, cpu);
  if (emitPortableGraphOp(*executor, op))
    return;
  if (auto relax = dyn_cast<RelaxOp>(op))
    return emitFrontier(*executor, relax, cpu);
  emitAggregate(*executor, cast<AggregateOp>(op));
}

LogicalResult cpu::emitKernels(ModuleOp module, const Target &target) {
  SmallVector<Operation *> arrayOps;
  module.walk([&](Operation *op) {
    if (isa<MapOp, ForAllOp, SweepOp, SearchOp, PackOp, SortOp, GroupOp,
            ProjectOp, ByteSpeedOp, SubdivideOp, StartBoundsOp, TightenedOp,
            VisitedOp, BoxOp>(op) ||
        isPrimitive(op) || isForestOp(op) || isGraphOp(op))
      arrayOps.push_back(op);
  });

  Capabilities cpu = Capabilities::get(target.cpu);
  for (Operation *op : arrayOps) {
    if (auto sort = dyn_cast<SortOp>(op);
        sort && sort.getMethod() == SortMethod::Warpsort)
      return op->emitOpError("can use 'warpsort' only on a GPU");
    KernelBuilder b(op);
    TypeSwitch<Operation *>(op)
        .Case([&](MapOp map) { emitMap(b, map); })
        .Case([&](ForAllOp checks) { emitForAll(b, checks); })
        .Case([&](SweepOp sweep) { emitAnySweep(b, sweep, cpu); })
        .Case([&](ProjectOp project) { emitProject(b, project, cpu); })
        .Case([&](ByteSpeedOp speed) {
          speed.replaceAllUsesWith(b.typed(cpu.getByteSpeed(), b.f64).get());
        })
        .Case([&](SortOp sort) { emitSort(b, sort, cpu); })
        .Case([&](SearchOp search) { emitSearch(b, search, cpu); })
        .Case([&](PackOp pack) { emitPack(b, pack, cpu); })
        .Case([&](GroupOp group) {
          group.replaceAllUsesWith(emitGroup(b, group, cpu));
        })
        .Case([&](SubdivideOp tree) {
          tree.replaceAllUsesWith(emitSubdivide(b, tree, cpu));
        })
        .Case([&](StartBoundsOp start) { emitStartBounds(b, start, cpu); })
        .Case([&](TightenedOp tightened) { emitTightened(b, tightened); })
        .Case([&](VisitedOp visited) { emitVisited(b, visited); })
        .Case([&](BoxOp box) { emitBox(b, box); })
        .Default([&](Operation *) { emitByExecutor(b, op, cpu); });
    b.releaseTemporaries();
    op->erase();
  }
  return success();
}
