//===- Tiling.cpp - Models for tiling and for reifying shapes -------------===//

#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/dialect/ir/GraphOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace trigon;

using Sizes = SmallVector<OpFoldResult>;

static Sizes getSizes(OpBuilder &b, Location location, Value array) {
  return isa<TensorType>(array.getType())
             ? tensor::getMixedSizes(b, location, array)
             : memref::getMixedSizes(b, location, array);
}

static Value getFirstInit(Operation *op) {
  return cast<DestinationStyleOpInterface>(op).getDpsInits().front();
}

/// The loops are the leading axes of the results. A row is never split.
static int64_t countLoops(Operation *op) {
  int64_t rank = cast<ShapedType>(getFirstInit(op).getType()).getRank();
  if (auto topk = dyn_cast<TopKOp>(op); topk && topk.getSegments())
    return 0;
  return isa<DistanceOp, MapOp, ReduceOp>(op) ? rank : rank - 1;
}

/// The loop that runs along an axis of an operand, if any does.
static std::optional<int64_t> findLoop(OpOperand &operand, int64_t axis) {
  Operation *op = operand.getOwner();
  if (!cast<DestinationStyleOpInterface>(op).isDpsInit(&operand)) {
    if (isa<DistanceOp>(op))
      return axis == 0 ? std::optional<int64_t>(operand.getOperandNumber())
                       : std::nullopt;
    if (auto reduce = dyn_cast<ReduceOp>(op)) {
      int64_t reduced = reduce.getAxis().value_or(axis);
      return axis == reduced ? std::nullopt
                             : std::optional(axis - (axis > reduced));
    }
  }
  return axis < countLoops(op) ? std::optional(axis) : std::nullopt;
}

static void locateTile(OpBuilder &b, OpOperand &operand,
                       ArrayRef<OpFoldResult> offsets,
                       ArrayRef<OpFoldResult> sizes, Sizes &ownOffsets,
                       Sizes &ownSizes) {
  ownSizes = getSizes(b, operand.getOwner()->getLoc(), operand.get());
  ownOffsets.assign(ownSizes.size(), b.getIndexAttr(0));
  for (size_t axis = 0; axis < ownSizes.size(); ++axis)
    if (std::optional<int64_t> loop = findLoop(operand, axis))
      std::tie(ownOffsets[axis], ownSizes[axis]) =
          std::pair(offsets[*loop], sizes[*loop]);
}

static TilingResult buildTile(Operation *op, OpBuilder &b,
                              ArrayRef<OpFoldResult> offsets,
                              ArrayRef<OpFoldResult> sizes) {
  TilingResult tile;
  Location location = op->getLoc();
  SmallVector<Value> operands(op->getOperands());
  SmallVector<Type> types;
  for (auto [operand, part] : llvm::zip_equal(op->getOpOperands(), operands)) {
    if (!isa<ShapedType>(part.getType()))
      continue;
    Sizes ownOffsets, ownSizes;
    locateTile(b, operand, offsets, sizes, ownOffsets, ownSizes);
    Sizes strides(ownSizes.size(), b.getIndexAttr(1));
    bool isTensor = isa<TensorType>(part.getType());
    part = isTensor ? Value(tensor::ExtractSliceOp::create(
                          b, location, part, ownOffsets, ownSizes, strides))
                    : Value(memref::SubViewOp::create(
                          b, location, part, ownOffsets, ownSizes, strides));
    tile.generatedSlices.push_back(part.getDefiningOp());
    if (isTensor && cast<DestinationStyleOpInterface>(op).isDpsInit(&operand))
      types.push_back(part.getType());
  }
  Operation *tiled = b.clone(*op);
  tiled->setOperands(operands);
  for (auto [result, type] : llvm::zip_equal(tiled->getResults(), types))
    result.setType(type);
  if (auto map = dyn_cast<MapOp>(tiled)) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&map.getBody().front());
    for (auto [index, offset] :
         llvm::zip_equal(map.getBody().getArguments(), offsets)) {
      auto shifted = arith::AddIOp::create(
          b, location, index,
          getValueOrCreateConstantIndexOp(b, location, offset));
      Value(index).replaceAllUsesExcept(shifted, shifted);
    }
  }
  tile.tiledOps = {tiled};
  tile.tiledValues = tiled->getResults();
  return tile;
}

namespace {
template <typename Op>
struct TilingModel : TilingInterface::ExternalModel<TilingModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(countLoops(op),
                                            utils::IteratorType::parallel);
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    Sizes sizes = getSizes(b, op->getLoc(), getFirstInit(op));
    return llvm::map_to_vector(
        ArrayRef(sizes).take_front(countLoops(op)), [&](OpFoldResult size) {
          return Range{b.getIndexAttr(0), size, b.getIndexAttr(1)};
        });
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &b,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    return buildTile(op, b, offsets, sizes);
  }

  LogicalResult getResultTilePosition(Operation *op, OpBuilder &b,
                                      unsigned result,
                                      ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes,
                                      Sizes &resultOffsets,
                                      Sizes &resultSizes) const {
    locateTile(b, cast<Op>(op).getDpsInitsMutable()[result], offsets, sizes,
               resultOffsets, resultSizes);
    return success();
  }

  /// For fusion into a consumer's loop. Of a whole row, it takes the part that
  /// is wanted.
  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &b, unsigned result,
                          ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    int64_t loops = countLoops(op);
    TilingResult tile =
        buildTile(op, b, offsets.take_front(loops), sizes.take_front(loops));
    Value part = tile.tiledValues[result];
    if (loops < std::ssize(sizes)) {
      Sizes inside(offsets);
      std::fill_n(inside.begin(), loops, b.getIndexAttr(0));
      part = b.createOrFold<tensor::ExtractSliceOp>(
          op->getLoc(), part, inside, sizes,
          Sizes(sizes.size(), b.getIndexAttr(1)));
    }
    tile.tiledValues = {part};
    return tile;
  }
};

template <typename Op>
struct ShapeModel
    : ReifyRankedShapedTypeOpInterface::ExternalModel<ShapeModel<Op>, Op> {
  LogicalResult reifyResultShapes(Operation *op, OpBuilder &b,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    for (Value init :
         cast<DestinationStyleOpInterface>(op).getDpsInits().take_front(
             op->getNumResults()))
      shapes.push_back(getSizes(b, op->getLoc(), init));
    return success();
  }
};
} // namespace

template <template <typename> class Model, typename... Ops>
static void attach(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

void trigon::registerTilingModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TrigonDialect *) {
    attach<TilingModel, DistanceOp, MapOp, PredictOp, ReduceOp, ScanOp, SortOp,
           TopKOp>(*context);
    attach<ShapeModel, AggregateOp, DistanceOp, GroupSumOp, HistogramOp, MapOp,
           PredictOp, ReduceOp, RelaxOp, ScanOp, SearchOp, SortOp, SweepOp,
           TabulateOp, TopKOp>(*context);
  });
}
