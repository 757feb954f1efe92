//===- Maps.cpp - Which maps are computed where they are read -------------===//
//
// Maps are classified from first to last, since laziness flows from operands to
// results. They are inlined from last to first, so that each is judged by the
// kernels that will really read it.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/CastInterfaces.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

/// More reads than this in one kernel mean that code grows exponentially.
constexpr size_t kMaxReadsPerKernel = 64;

namespace {
enum class Kind : uint8_t {
  /// An op needs it in memory.
  Stored,
  /// It moves or converts the elements of one array.
  View,
  /// It may be far larger than what it is computed from.
  Lazy,
  /// It moves elements, by subscripts that it reads.
  Gather,
  /// It computes.
  Work,
};
using Kinds = DenseMap<Operation *, Kind>;
} // namespace

static bool haveSameStaticSize(Value a, Value b) {
  auto first = cast<ShapedType>(a.getType());
  auto second = cast<ShapedType>(b.getType());
  return first.hasStaticShape() && second.hasStaticShape() &&
         first.getNumElements() == second.getNumElements();
}

static bool isLazy(Value array, const Kinds &kinds) {
  if (array.getDefiningOp<DistanceOp>())
    return !findStoringUser(array);
  return kinds.lookup(array.getDefiningOp()) == Kind::Lazy;
}

/// Whether `op` costs about as much as computing an address does.
static bool isCheap(Operation *op) {
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return op->getResult(0).getType().isIndex();
  if (isa<tensor::ExtractOp, tensor::DimOp, scf::IfOp, scf::YieldOp, YieldOp,
          CastOpInterface>(op))
    return true;
  return isa<arith::ArithDialect>(op->getDialect()) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<FloatType>);
}

/// The values of `region` from which arithmetic alone leads to `subscripts`.
static llvm::SetVector<Value> traceSubscripts(ValueRange subscripts,
                                              Region &region) {
  llvm::SetVector<Value> sources(subscripts.begin(), subscripts.end());
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (op && !isa<tensor::ExtractOp>(op) &&
        region.isAncestor(op->getParentRegion()))
      sources.insert_range(op->getOperands());
  }
  return sources;
}

static Kind classify(MapOp map, const Kinds &kinds) {
  Value array = map.getResult(0);
  if (findStoringUser(array))
    return Kind::Stored;
  Region &body = map.getBody();
  SmallVector<tensor::ExtractOp> reads = collect<tensor::ExtractOp>(map);
  size_t factors = countFactors(array);
  bool outranksInputs = true, readsLazy = false, gathers = false;
  for (tensor::ExtractOp read : reads) {
    Value input = read.getTensor();
    if (isLazy(input, kinds)) {
      if (factors >= 2 || haveSameStaticSize(array, input))
        return Kind::Lazy;
      readsLazy = true;
    }
    outranksInputs &= countFactors(input) < factors;
    gathers |= llvm::any_of(
        traceSubscripts(read.getIndices(), body), [&](Value source) {
          return llvm::is_contained(reads, source.getDefiningOp());
        });
  }
  if (factors >= 2 && outranksInputs)
    return Kind::Lazy;
  auto findCost = [](Operation *op) {
    return WalkResult(success(isCheap(op)));
  };
  if (readsLazy || body.walk(findCost).wasInterrupted())
    return Kind::Work;
  return reads.size() <= 1 ? Kind::View : gathers ? Kind::Gather : Kind::Work;
}

/// Whether `read` may fetch an element again and again, as a broadcast does.
static bool repeats(tensor::ExtractOp read, Region &region, MapOp map) {
  Operation *kernel = region.getParentOp();
  if (isFormula(region) || kernel->getParentOfType<LoopLikeOpInterface>() !=
                               map->getParentOfType<LoopLikeOpInterface>())
    return true;
  llvm::SetVector<Value> sources = traceSubscripts(read.getIndices(), region);
  for (Operation *op = read->getParentOp(); op != kernel;
       op = op->getParentOp())
    if (isa<scf::WhileOp>(op) ||
        (isa<scf::ForOp, FoldOp>(op) &&
         !sources.contains(op->getRegion(0).getArgument(0))))
      return true;
  // Ragged rows share no column.
  if (isRagged(kernel))
    return !sources.contains(region.getArguments().back());
  for (auto [extent, index] :
       llvm::zip(getIndexSpace(kernel), region.getArguments()))
    if (!isOneInteger(extent) && !sources.contains(index))
      return true;
  return false;
}

/// The distinct reads of `array` in each kernel; those on the host under null.
static auto groupReads(Value array) {
  auto group = [&] {
    llvm::MapVector<Region *, SmallVector<tensor::ExtractOp, 1>> groups;
    for (tensor::ExtractOp read : getReads(array))
      groups[getKernelRegion(read)].push_back(read);
    return groups;
  };
  for (auto &[region, reads] : group())
    if (region && reads.size() > 1)
      mergeEqualOps(region->getParentOp());
  return group();
}

static bool shouldInline(MapOp map, Kind kind) {
  // What a plan has stored, it has stored on purpose.
  if (kind == Kind::Stored || map->getParentOfType<ChoiceOp>())
    return false;
  auto groups = groupReads(map.getResult(0));
  if (kind == Kind::View)
    return true;
  if (kind == Kind::Lazy) {
    if (llvm::all_of(groups, [](auto &group) {
          return !group.first || group.second.size() <= kMaxReadsPerKernel;
        }))
      return true;
    remarkMissed(map, "Stored",
                 "this matrix is stored, because one kernel reads it in more "
                 "than " +
                     Twine(kMaxReadsPerKernel) + " places");
    return false;
  }
  return (kind == Kind::Gather || groups.size() <= 1) &&
         llvm::all_of(groups, [&](auto &group) {
           auto &[region, reads] = group;
           return region && reads.size() == 1 &&
                  !repeats(reads.front(), *region, map);
         });
}

void fusion::inlineMaps(func::FuncOp function) {
  SmallVector<MapOp> maps = collect<MapOp>(function);
  Kinds kinds;
  for (MapOp map : maps) {
    Kind kind = classify(map, kinds);
    kinds[map] = kind;
  }
  for (MapOp map : llvm::reverse(maps)) {
    Kind kind = kinds.lookup(map);
    if (!shouldInline(map, kind))
      continue;
    if (kind == Kind::Lazy)
      moveReadsIntoKernels(map.getResult(0));
    inlineMap(map);
  }
}
