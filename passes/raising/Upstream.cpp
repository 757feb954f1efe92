//===- Upstream.cpp - The elements of linalg's and tensor's ops -----------===//

#include "trigon/passes/raising/Reader.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

static std::optional<unsigned> getLoop(AffineExpr subscript) {
  auto loop = dyn_cast<AffineDimExpr>(subscript);
  return loop ? std::optional(loop.getPosition()) : std::nullopt;
}

/// Whether each element of the results has one place among the parallel loops.
static bool hasPlainResults(linalg::LinalgOp op) {
  AffineMap map = op.getIndexingMapsArray().back();
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
    if (map.isFunctionOfDim(loop) == (kind == utils::IteratorType::reduction) &&
        ranges[loop] != 1)
      return false;
  auto shape = cast<ShapedType>(op->getResult(0).getType()).getShape();
  for (auto [subscript, extent] : llvm::zip_equal(map.getResults(), shape))
    if (!getLoop(subscript) && extent != 1)
      return false;
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           return op.getMatchingIndexingMap(&init) == map;
         });
}

static Values readLinalg(linalg::LinalgOp op, Producer::Kind kind,
                         Reader &reader, ValueRange at) {
  ArrayBuilder &b = reader.b;
  Values loops(op.getNumLoops()), extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands())
    for (auto [axis, subscript] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (std::optional<unsigned> loop = getLoop(subscript)) {
        Value extent = reader.extent(operand.get(), axis);
        if (!extents[*loop])
          extents[*loop] = extent;
        reader.equate(extents[*loop], extent);
      }
  for (auto [subscript, index] :
       llvm::zip_equal(op.getIndexingMapsArray().back().getResults(), at))
    if (std::optional<unsigned> loop = getLoop(subscript))
      loops[*loop] = index;
  SmallVector<size_t> reduced;
  Values lengths, initial;
  for (auto [loop, index] : llvm::enumerate(loops))
    if (!index) {
      reduced.push_back(loop);
      lengths.push_back(extents[loop]);
    }
  for (OpOperand &init : op.getDpsInitsMutable())
    initial.push_back(reduced.empty() && !op.payloadUsesValueFromOperand(&init)
                          ? getZero(b, getElementTypeOrSelf(init.get()))
                          : reader.read(init.get(), at));

  auto turn = [&](ValueRange indices, ValueRange carried) {
    for (auto [loop, index] : llvm::zip_equal(reduced, indices))
      loops[loop] = index;
    IRMapping mapping;
    mapping.map(op.getRegionOutputArgs(), carried);
    for (OpOperand *input : op.getDpsInputOperands()) {
      Value element = input->get();
      if (isa<TensorType>(element.getType()) &&
          op.payloadUsesValueFromOperand(input))
        element = reader.read(
            element,
            *affine::expandAffineMap(b, b.getLoc(),
                                     op.getMatchingIndexingMap(input), loops));
      mapping.map(op.getMatchingBlockArgument(input), element);
    }
    for (Operation &inner : op.getBlock()->without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(inner))
        mapping.map(index.getResult(), loops[index.getDim()]);
      else
        b.clone(inner, mapping);
    }
    return llvm::map_to_vector(
        op.getBlock()->back().getOperands(),
        [&](Value result) { return mapping.lookupOrDefault(result); });
  };
  return reader.reduce(kind, lengths, initial, turn,
                       kind == Producer::Sum ? op->getOperand(0) : Value());
}

static std::optional<Producer> describe(linalg::LinalgOp op) {
  auto isScalarCode = [](Operation &inner) {
    return (isa_and_present<arith::ArithDialect, math::MathDialect>(
                inner.getDialect()) ||
            isa<linalg::IndexOp, tensor::ExtractOp>(inner)) &&
           llvm::all_of(inner.getResultTypes(), [](Type type) {
             return isCompilable(type) && !isa<TensorType>(type);
           });
  };
  auto isLight = [](Operation &inner) {
    return isa<arith::CmpIOp, arith::ConstantOp, arith::MulFOp, arith::NegFOp,
               arith::SelectOp, CastOpInterface, linalg::IndexOp, math::AbsFOp,
               math::FPowIOp, math::PowFOp>(inner);
  };
  auto body = op.getBlock()->without_terminator();
  if (!op.hasPureTensorSemantics() || !llvm::all_of(body, isScalarCode) ||
      !hasPlainResults(op))
    return std::nullopt;
  Producer::Kind kind = body.empty()                  ? Producer::View
                        : llvm::all_of(body, isLight) ? Producer::Light
                                                      : Producer::Elementwise;
  if (op.getNumReductionLoops()) {
    Operation *last = op.getBlock()->back().getOperand(0).getDefiningOp();
    bool adds =
        op->getNumResults() == 1 &&
        isa_and_present<arith::AddFOp, arith::AddIOp, math::FmaOp>(last);
    kind = adds ? Producer::Sum : Producer::Fold;
  }
  return Producer{kind, std::bind_front(readLinalg, op, kind)};
}

static Values readSlice(tensor::ExtractSliceOp op, Reader &reader,
                        ValueRange at) {
  ArrayBuilder &b = reader.b;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Values place;
  for (auto [axis, offset, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    Scalar index(b, dropped[axis] ? reader.zero : at.front());
    at = at.drop_front(dropped[axis] ? 0 : 1);
    place.push_back(
        index *
            Scalar(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), stride)) +
        Scalar(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), offset)));
  }
  return {reader.read(op.getSource(), place)};
}

template <typename Reshape>
static Values readReshaped(Reshape op, Reader &reader, ValueRange at) {
  constexpr bool kExpands = std::is_same_v<Reshape, tensor::ExpandShapeOp>;
  Values fine = reader.extents(kExpands ? op.getResult() : op.getSrc()), place;
  for (auto [axis, group] : llvm::enumerate(op.getReassociationIndices())) {
    ValueRange parts = ValueRange(fine).slice(group.front(), group.size());
    // The extent of the one axis is not needed, and is not 1.
    place.append(
        kExpands ? reshapeIndices(reader, at.slice(group.front(), group.size()),
                                  parts, reader.zero)
                 : reshapeIndices(reader, at[axis], reader.zero, parts));
  }
  place.resize(op.getSrcType().getRank(), reader.zero);
  return {reader.read(op.getSrc(), place)};
}

std::optional<Producer> raising::findUpstreamProducer(Operation *op) {
  auto view = [](auto element) { return Producer{Producer::View, element}; };
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return describe(structured);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return view(std::bind_front(readSlice, slice));
  if (auto wider = dyn_cast<tensor::ExpandShapeOp>(op))
    return view(std::bind_front(readReshaped<tensor::ExpandShapeOp>, wider));
  if (auto narrower = dyn_cast<tensor::CollapseShapeOp>(op))
    return view(
        std::bind_front(readReshaped<tensor::CollapseShapeOp>, narrower));
  if (auto joined = dyn_cast<tensor::ConcatOp>(op))
    return view([op, axis = joined.getDim()](Reader &reader, ValueRange at) {
      return Values{readJoined(reader, op->getOperands(), axis, at)};
    });
  if (isa<tensor::CastOp>(op))
    return view([op](Reader &reader, ValueRange at) {
      return Values{reader.read(op->getOperand(0), at)};
    });
  if (isa<tensor::EmptyOp>(op))
    return view([type](Reader &reader, ValueRange) {
      return Values{getZero(reader.b, type.getElementType())};
    });
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    return view([splat](Reader &reader, ValueRange) {
      return Values{
          reader.b.constant(cast<TypedAttr>(splat.getSplatValue<Attribute>()))};
    });
  return std::nullopt;
}
