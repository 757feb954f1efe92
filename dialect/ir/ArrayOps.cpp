//===- ArrayOps.cpp - Maps, reductions and primitives ---------------------===//

#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

TypedAttr trigon::getIdentity(Combiner combiner, Type type) {
  if (combiner == Combiner::Sum)
    return Builder(type.getContext()).getZeroAttr(type);
  bool highest = combiner == Combiner::Min;
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &semantics = real.getFloatSemantics();
    return FloatAttr::get(type, highest ? APFloat::getNaN(semantics)
                                        : APFloat::getInf(semantics, true));
  }
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits == 1)
    return IntegerAttr::get(type, APInt(1, highest));
  return IntegerAttr::get(type, highest ? APInt::getSignedMaxValue(bits)
                                        : APInt::getSignedMinValue(bits));
}

/// Adds a region that takes `rank` indices, and enters it.
static ValueRange enterIndexedRegion(OpBuilder &builder, OperationState &state,
                                     size_t rank) {
  SmallVector<Location> locations(rank, state.location);
  return builder
      .createBlock(state.addRegion(), {},
                   getIndexTypes(builder.getContext(), rank), locations)
      ->getArguments();
}

void MapOp::build(OpBuilder &builder, OperationState &state, Value init,
                  ElementFn element) {
  auto type = cast<ShapedType>(init.getType());
  state.addOperands(init);
  if (isa<TensorType>(type))
    state.addTypes(type);
  OpBuilder::InsertionGuard guard(builder);
  ValueRange indices = enterIndexedRegion(builder, state, type.getRank());
  YieldOp::create(builder, state.location,
                  element(builder, state.location, indices));
}

LogicalResult MapOp::verify() {
  ShapedType type = getOuts().getType();
  if (canFault(getBody()))
    return emitOpError() << "cannot hold a check; use 'trigon.for_all'";
  return verifyRegion(*this, "body", getBody(),
                      getIndexTypes(getContext(), type.getRank()),
                      type.getElementType());
}

void ForAllOp::build(
    OpBuilder &builder, OperationState &state, ValueRange extents,
    function_ref<void(OpBuilder &, Location, ValueRange)> checks) {
  state.addOperands(extents);
  OpBuilder::InsertionGuard guard(builder);
  checks(builder, state.location,
         enterIndexedRegion(builder, state, extents.size()));
  YieldOp::create(builder, state.location);
}

LogicalResult ForAllOp::verify() {
  return verifyRegion(*this, "body", getRegion(), getExtents().getTypes(), {});
}

void FoldOp::build(OpBuilder &builder, OperationState &state, Combiner combiner,
                   Value extent, ElementFn term) {
  state.addOperands(extent);
  state.getOrAddProperties<Properties>().combiner =
      CombinerAttr::get(builder.getContext(), combiner);
  OpBuilder::InsertionGuard guard(builder);
  Value value =
      term(builder, state.location, enterIndexedRegion(builder, state, 1));
  YieldOp::create(builder, state.location, value);
  state.addTypes(value.getType());
}

LogicalResult FoldOp::verify() {
  return verifyRegion(*this, "body", getBody(), getExtent().getType(),
                      getType());
}

LogicalResult ReduceOp::verify() {
  ShapedType input = getInput().getType();
  SmallVector<int64_t> shape;
  if (std::optional<uint64_t> axis = getAxis()) {
    if (*axis >= input.getShape().size())
      return emitOpError() << "has axis " << static_cast<int64_t>(*axis)
                           << ", but the input has rank " << input.getRank();
    shape.assign(input.getShape());
    shape.erase(shape.begin() + *axis);
  }
  Type element = input.getElementType();
  if (getCombiner() == Combiner::Sum) {
    element = getElementTypeOrSelf(getOuts());
    if (failed(verifySumType(*this, input.getElementType(), element)))
      return failure();
  }
  return verifyArray(*this, "the result", getOuts(), shape, element);
}

LogicalResult ScanOp::verify() {
  ShapedType input = getInput().getType();
  if (input.getRank() == 0)
    return emitOpError() << "needs an axis, but the input has rank 0";
  return verifyArray(*this, "the result", getOuts(), input.getShape(),
                     input.getElementType());
}

LogicalResult HistogramOp::verify() {
  Type i64 = IntegerType::get(getContext(), 64);
  if (failed(verifyArray(*this, "the labels", getLabels(), ShapedType::kDynamic,
                         i64)))
    return failure();
  return verifyArray(*this, "the result", getOuts(), ShapedType::kDynamic, i64);
}

LogicalResult GroupSumOp::verify() {
  ShapedType input = getInput().getType();
  if (input.getRank() != 1 && input.getRank() != 2)
    return emitOpError() << "expects an input of rank 1 or 2, but got "
                         << input;
  Type i64 = IntegerType::get(getContext(), 64);
  Type element = getElementTypeOrSelf(getOuts());
  SmallVector<int64_t> shape(input.getShape());
  shape.front() = ShapedType::kDynamic;
  if (failed(verifyArray(*this, "the labels", getLabels(), input.getDimSize(0),
                         i64)) ||
      failed(verifySumType(*this, input.getElementType(), element)))
    return failure();
  return verifyArray(*this, "the result", getOuts(), shape,
                     isa<FloatType>(element) ? element : i64);
}
