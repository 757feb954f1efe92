//===- SearchOps.cpp - Distance, selection and search ---------------------===//

#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kAny = ShapedType::kDynamic;

Type trigon::getDistanceType(Type element) {
  return element.isF64() ? element : Float32Type::get(element.getContext());
}

Type trigon::getRowElementType(Metric metric, Type element) {
  return metric == Metric::BitHamming ? element : getDistanceType(element);
}

bool trigon::isProductMetric(Metric metric) {
  return llvm::is_contained(
      {Metric::L2, Metric::SquaredL2, Metric::Cosine, Metric::Dot}, metric);
}

LogicalResult PackedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Encoding encoding, Metric metric) {
  if (encoding == Encoding::Exact || isProductMetric(metric))
    return success();
  return emitError() << "a product gives no bound on '" << stringifyEnum(metric)
                     << "'";
}

/// The operands and the formula that `distance` and `search` have in common.
template <typename Op>
static LogicalResult verifyMetric(Op op) {
  ShapedType queries = op.getQueries().getType();
  Type element = queries.getElementType();
  if (failed(verifyArray(op, "the queries", op.getQueries(), {kAny, kAny},
                         element)) ||
      failed(verifyArray(op, "the points", op.getPoints(),
                         {kAny, queries.getDimSize(1)}, element)))
    return failure();
  if (op.getMetric() == Metric::BitHamming && !isa<IntegerType>(element))
    return op.emitOpError() << "'bit_hamming' takes integers, not " << element;
  if (op.getMetric() == Metric::Haversine && !queries.isDynamicDim(1) &&
      queries.getDimSize(1) != 2)
    return op.emitOpError() << "'haversine' takes rows of 2 coordinates, not "
                            << queries.getDimSize(1);

  Region &formula = op.getFormula();
  if (formula.empty()) {
    if (op.getMetric() == Metric::Custom)
      return op.emitOpError() << "needs a formula for a custom metric";
    return success();
  }
  if (formula.getNumArguments() != 2 ||
      !llvm::all_of(formula.getArgumentTypes(),
                    llvm::IsaPred<RankedTensorType, MemRefType>))
    return op.emitOpError() << "expects its formula to take two rows";
  for (Value row : formula.getArguments())
    if (failed(verifyArray(op, "a row", row, queries.getDimSize(1),
                           getRowElementType(op.getMetric(), element))))
      return failure();
  return verifyRegion(op, "formula", formula, formula.getArgumentTypes(),
                      getDistanceType(element));
}

LogicalResult DistanceOp::verify() {
  if (failed(verifyMetric(*this)))
    return failure();
  if (getMetric() != Metric::Custom && !getFormula().empty())
    return emitOpError() << "takes a formula only for a custom metric";
  ShapedType queries = getQueries().getType();
  return verifyArray(
      *this, "the result", getOuts(),
      {queries.getDimSize(0), getPoints().getType().getDimSize(0)},
      getDistanceType(queries.getElementType()));
}

/// `outs` are the values and the indices of a selection from rows of `rows`.
static LogicalResult verifySelection(Operation *op, ValueRange outs,
                                     ArrayRef<int64_t> rows, Type element) {
  if (outs.size() != 2)
    return op->emitOpError() << "expects values and indices in 'outs', but got "
                             << outs.size() << " arrays";
  SmallVector<int64_t> shape(rows);
  shape.push_back(kAny);
  if (failed(verifyArray(op, "the values", outs[0], shape, element)))
    return failure();
  return verifyArray(op, "the indices", outs[1],
                     cast<ShapedType>(outs[0].getType()).getShape(),
                     IntegerType::get(op->getContext(), 64));
}

static LogicalResult verifyMask(Operation *op, Value mask, ShapedType input) {
  if (!mask)
    return success();
  return verifyArray(op, "the mask", mask, input.getShape(),
                     IntegerType::get(op->getContext(), 1));
}

static LogicalResult verifySegments(Operation *op, Value segments) {
  return verifyArray(op, "the segments", segments, kAny,
                     IntegerType::get(op->getContext(), 64));
}

LogicalResult TopKOp::verify() {
  ShapedType input = getInput().getType();
  if (input.getRank() == 0)
    return emitOpError() << "needs an axis, but the input has rank 0";
  if (failed(verifyMask(*this, getMask(), input)))
    return failure();
  if (!getSegments())
    return verifySelection(*this, getOuts(), input.getShape().drop_back(),
                           input.getElementType());
  if (input.getRank() != 1)
    return emitOpError() << "cuts a flat input into segments, but got "
                         << input;
  if (failed(verifySegments(*this, getSegments())))
    return failure();
  return verifySelection(*this, getOuts(), kAny, input.getElementType());
}

LogicalResult WithinOp::verify() {
  ShapedType input = getInput().getType();
  Type element = input.getElementType();
  if (getRadius() && getRadius().getType() != element)
    return emitOpError() << "expects a radius of type " << element
                         << ", but got " << getRadius().getType();
  if (failed(verifyMask(*this, getMask(), input)))
    return failure();
  int64_t bounds = input.isDynamicDim(0) ? kAny : input.getDimSize(0) + 1;
  if (failed(verifyArray(*this, "the offsets", getOffsets(), bounds,
                         getElementTypeOrSelf(getOffsets()))))
    return failure();
  if (getIndices().getType().hasStaticShape() ||
      getValues().getType().hasStaticShape())
    return emitOpError() << "cannot know how many entries it finds";
  return verifyArray(*this, "the values", getValues(), kAny, element);
}

/// The score region and the consumer that `sweep` and `search` have in common.
template <typename Op>
static LogicalResult verifyConsumer(Op op, size_t rowRank,
                                    TypeRange arguments) {
  FailureOr<YieldOp> yield =
      verifyRegion(op, "score", op.getScore(), arguments);
  if (failed(yield))
    return failure();
  TypeRange yielded = yield->getValues().getTypes();
  if (yielded.size() != 2 || !yielded[0].isIntOrFloat() ||
      !yielded[1].isInteger(1))
    return op.emitOpError() << "expects its score to yield a number and an i1, "
                            << "but it yields (" << yielded << ")";

  Type score = yielded[0];
  Type i64 = IntegerType::get(op.getContext(), 64);
  Consumer consumer = op.getConsumer();
  ValueRange outs = op.getOuts();
  SmallVector<int64_t> rows(rowRank, kAny), parts(rowRank + 1, kAny);
  if (static_cast<bool>(op.getStarts()) != (consumer == Consumer::Fill))
    return op.emitOpError() << "takes 'starts' exactly when it fills";
  if (isSelection(consumer))
    return verifySelection(op, outs, rows, score);
  if (outs.size() != 1 && (consumer != Consumer::Fill || outs.size() != 2))
    return op.emitOpError() << "cannot " << stringifyEnum(consumer) << " into "
                            << outs.size() << " arrays";

  switch (consumer) {
  case Consumer::Fill:
    return success(
        succeeded(verifyArray(op, "the starts", op.getStarts(), parts, i64)) &&
        succeeded(verifyArray(op, "the indices", outs[0], kAny, i64)) &&
        (outs.size() == 1 ||
         succeeded(verifyArray(op, "the values", outs[1], kAny, score))));
  case Consumer::Count:
    return verifyArray(op, "the counts", outs[0], parts, i64);
  case Consumer::Store:
    return verifyArray(op, "the result", outs[0], parts, score);
  case Consumer::Sum:
    if (failed(verifySumType(op, score, getElementTypeOrSelf(outs[0]))))
      return failure();
    score = getElementTypeOrSelf(outs[0]);
    [[fallthrough]];
  default:
    return verifyArray(op, "the result", outs[0], rows, score);
  }
}

LogicalResult SweepOp::verify() {
  size_t rank = getRows().size();
  if ((getSegments() || getMethod() || getWithout()) &&
      !isSelection(getConsumer()))
    return emitOpError() << "takes segments or a method only to select";
  if (getSegments() && rank != 1)
    return emitOpError() << "has segments, but " << rank << " axes of rows";
  if (getSegments() && failed(verifySegments(*this, getSegments())))
    return failure();
  return verifyConsumer(*this, rank, getIndexTypes(getContext(), rank + 1));
}

bool SearchOp::selectsByDistance() {
  return isSelection(getConsumer()) &&
         getScore().front().getTerminator()->getOperand(0) == getDistance();
}

LogicalResult SearchOp::verify() {
  Type distance = getDistanceType(getElementTypeOrSelf(getQueries()));
  SmallVector<Type> arguments = getIndexTypes(getContext(), 2);
  arguments.push_back(distance);
  if (failed(verifyMetric(*this)) ||
      failed(verifyConsumer(*this, 1, arguments)))
    return failure();
  if (getLimit() && getLimit().getType() != distance)
    return emitOpError() << "expects a limit of type " << distance
                         << ", but got " << getLimit().getType();
  if (getLimit() && getConsumer() != Consumer::Count &&
      getConsumer() != Consumer::Fill)
    return emitOpError() << "takes a limit only to count or to fill";
  return success();
}

void trigon::getPreparationEffects(
    Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  // Once arrays are buffers, a handle is an allocation that is counted.
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    for (OpResult handle : op->getResults())
      if (isHandle(handle.getType()))
        effects.emplace_back(MemoryEffects::Allocate::get(), handle);
}

LogicalResult PackOp::verify() {
  if (getErrors() && getType().getEncoding() != Encoding::Int8)
    return emitOpError() << "takes errors only for int8";
  if (getErrors() && failed(verifyArray(*this, "the errors", getErrors(), kAny,
                                        Float32Type::get(getContext()))))
    return failure();
  return verifyArray(*this, "the points", getPoints(), {kAny, kAny},
                     getElementTypeOrSelf(getPoints()));
}
