//===- Fuse.cpp - Computes arrays where they are read ---------------------===//

#include "trigon/passes/fusion/Fusion.h"
#include "trigon/passes/graph/VertexWork.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

SmallVector<OpFoldResult> fusion::getSizes(Value array) {
  auto producer = array.getDefiningOp<DestinationStyleOpInterface>();
  Value init = producer.getTiedOpOperand(cast<OpResult>(array))->get();
  return init.getDefiningOp<tensor::EmptyOp>().getMixedSizes();
}

SmallVector<OpFoldResult> fusion::getIndexSpace(Operation *kernel) {
  if (isa<MapOp>(kernel))
    return getSizes(kernel->getResult(0));
  // A traversal's regions do not run once for each index of a box.
  if (isa<AggregateOp, RelaxOp>(kernel))
    return {};
  if (auto search = dyn_cast<SearchOp>(kernel))
    return {search.getRows(), search.getColumns()};
  if (auto checks = dyn_cast<ForAllOp>(kernel))
    return getAsOpFoldResult(checks.getExtents());
  auto sweep = cast<SweepOp>(kernel);
  SmallVector<OpFoldResult> space = getAsOpFoldResult(sweep.getRows());
  space.push_back(sweep.getColumns());
  return space;
}

bool fusion::isRagged(Operation *kernel) {
  auto sweep = dyn_cast<SweepOp>(kernel);
  return sweep && sweep.getSegments();
}

size_t fusion::countFactors(Value array) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  size_t factors = shape.size() - llvm::count(shape, 1);
  // A flattened matrix is as large as it was.
  if (shape.size() == 1 && array.getDefiningOp<MapOp>())
    if (auto size = dyn_cast<Value>(getSizes(array).front()))
      factors += size.getDefiningOp<arith::MulIOp>() ? 1 : 0;
  return factors;
}

Operation *fusion::findStoringUser(Value array) {
  for (Operation *user : array.getUsers())
    if (!isa<tensor::ExtractOp>(user))
      return user;
  return nullptr;
}

SmallVector<tensor::ExtractOp> fusion::getReads(Value array) {
  SmallVector<tensor::ExtractOp> reads;
  for (Operation *user : array.getUsers())
    if (auto read = dyn_cast<tensor::ExtractOp>(user))
      reads.push_back(read);
  return reads;
}

void fusion::inlineMap(MapOp map) {
  Block &body = map.getBody().front();
  for (tensor::ExtractOp read : getReads(map.getResult(0))) {
    OpBuilder builder(read);
    IRMapping mapping;
    mapping.map(body.getArguments(), read.getIndices());
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping);
    read.replaceAllUsesWith(
        mapping.lookupOrDefault(body.getTerminator()->getOperand(0)));
    read.erase();
  }
  map.erase();
}

void fusion::moveReadsIntoKernels(Value array) {
  for (tensor::ExtractOp read : getReads(array)) {
    if (getKernelRegion(read))
      continue;
    ArrayBuilder b(read);
    Value cell = b.map(b.empty({}, read.getType()), [&](ValueRange) {
      return b.read(array, read.getIndices());
    });
    read.replaceAllUsesWith(b.read(cell, {}));
    read.erase();
  }
}

Value fusion::convertFloat(ArrayBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (width < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  // Between f16 and bf16 the way leads through f32.
  if (width == 16)
    value = arith::ExtFOp::create(b, b.getF32Type(), value);
  return arith::TruncFOp::create(b, type, value);
}

LogicalResult trigon::fuseFunction(func::FuncOp function) {
  simplify(function);
  SmallVector<Operation *> owners = collect<Operation *>(function);
  llvm::erase_if(
      owners,
      std::not_fn(
          llvm::IsaPred<AggregateOp, DistanceOp, RelaxOp, SearchOp, SortOp>));
  for (Operation *op : owners)
    if (failed(scalarizeFormula(op)))
      return failure();

  for (AggregateOp op : collect<AggregateOp>(function))
    if (hoistVertexWork(op))
      remarkPassed(op, "Hoisted",
                   "work on one end of an edge is done once for each vertex");

  // Each step matches subscripts and counts readers, so it needs clean code.
  auto run = [&](std::initializer_list<void (*)(func::FuncOp)> steps) {
    for (auto step : steps) {
      step(function);
      simplify(function);
    }
  };
  run({formSweeps, narrowSorts, moveReadersIntoBranches, inlineMaps});
  // A slice of a slice, or of a conversion, shows only once they are inlined.
  if (!collect<SortOp>(function).empty())
    run({narrowSorts, inlineMaps});
  // The maps that read a new distance are lazy from now on.
  if (formDistances(function)) {
    simplify(function);
    run({moveReadersIntoBranches, inlineMaps});
  }
  run({fuseDistances});
  llvm::for_each(collect<AggregateOp>(function), fuseApply);
  return success();
}

namespace trigon {
#define GEN_PASS_DEF_FUSEPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct Fuse : trigon::impl::FusePassBase<Fuse> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(fuseFunction(function)))
        return signalPassFailure();
  }
};
} // namespace
