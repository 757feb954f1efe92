//===- GraphOps.cpp - Graphs and vertex programs --------------------------===//

#include "trigon/dialect/ir/GraphOps.h"
#include "trigon/dialect/ir/ArrayOpSupport.h"
#include "trigon/dialect/ir/Verification.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

#include "trigon/dialect/ir/GraphEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "trigon/dialect/ir/GraphTypes.cpp.inc"

#define GET_OP_CLASSES
#include "trigon/dialect/ir/GraphOps.cpp.inc"

constexpr int64_t kAny = ShapedType::kDynamic;

void TrigonDialect::registerGraphs() {
  addOperations<
#define GET_OP_LIST
#include "trigon/dialect/ir/GraphOps.cpp.inc"
      >();
  addTypes<DigraphType>();
}

OptionalParseResult TrigonDialect::parseGraphType(AsmParser &parser,
                                                  Type &type) {
  if (failed(parser.parseOptionalKeyword(DigraphType::getMnemonic())))
    return std::nullopt;
  type = DigraphType::parse(parser);
  return success(static_cast<bool>(type));
}

LogicalResult TrigonDialect::printGraphType(Type type, AsmPrinter &printer) {
  return generatedTypePrinter(type, printer);
}

LogicalResult DigraphType::verify(function_ref<InFlightDiagnostic()> emitError,
                                  Type weights, GraphLayout layout) {
  if (weights.isF32() || weights.isF64() || weights.isSignlessInteger(64) ||
      (isa<NoneType>(weights) && layout != GraphLayout::Any))
    return success();
  return emitError() << "expected weights of f32, f64 or i64, but got "
                     << weights;
}

LogicalResult GraphOp::verify() {
  Type i64 = IntegerType::get(getContext(), 64);
  if (failed(verifyArray(*this, "the sources", getSources(), kAny, i64)))
    return failure();
  ArrayRef<int64_t> edges = getSources().getType().getShape();
  if (failed(verifyArray(*this, "the targets", getTargets(), edges, i64)))
    return failure();
  return verifyArray(*this, "the weights", getWeights(), edges,
                     getType().getWeights());
}

LogicalResult ArrangeOp::verify() {
  DigraphType type = getType();
  if (!type.isArranged())
    return emitOpError() << "expects a result with a layout";
  if (getShardSize() && type.getLayout() < GraphLayout::Shards)
    return emitOpError() << "has a shard size, but no shards";
  if (type.hasWeights() &&
      type.getWeights() != getGraph().getType().getWeights())
    return emitOpError() << "cannot change the type of the weights";
  return success();
}

static Type getPropertyType(GraphProperty kind, Value graph) {
  if (kind == GraphProperty::Vertices || kind == GraphProperty::Edges)
    return IndexType::get(graph.getContext());
  if (kind == GraphProperty::Symmetric)
    return IntegerType::get(graph.getContext(), 1);
  return cast<DigraphType>(graph.getType()).getWeights();
}

void PropertyOp::build(OpBuilder &builder, OperationState &state,
                       GraphProperty kind, Value graph) {
  build(builder, state, getPropertyType(kind, graph), kind, graph);
}

LogicalResult PropertyOp::verify() {
  if (Type type = getPropertyType(getKind(), getGraph()); type != getType())
    return emitOpError() << "expects a result of " << type;
  return success();
}

LogicalResult TabulateOp::verify() {
  DigraphType graph = getGraph().getType();
  if (graph.isArranged() && graph.getLayout() != GraphLayout::Out)
    return emitOpError() << "expects the layout 'out', or none";
  if (getGivesWeights() && !graph.hasWeights())
    return emitOpError() << "expects a layout with weights";
  return verifyArray(*this, "the result", getOuts(), kAny,
                     getGivesWeights() ? graph.getWeights()
                                       : IntegerType::get(getContext(), 64));
}

/// Checks that `message` takes `arguments`, of which number `weight` is to be
/// the weight of an edge of `graph`, and gives the type that it yields.
static FailureOr<Type> verifyMessage(Operation *op, DigraphType graph,
                                     SmallVector<Type> arguments,
                                     unsigned weight) {
  Region &message = op->getRegion(0);
  arguments[weight] = graph.getWeights();
  if (!graph.hasWeights() && weight < message.getNumArguments()) {
    if (!message.getArgument(weight).use_empty())
      return op->emitOpError() << "reads weights, but its layout has none";
    arguments[weight] = message.getArgument(weight).getType();
  }
  FailureOr<YieldOp> yield = verifyRegion(op, "message", message, arguments);
  if (failed(yield))
    return failure();
  if (yield->getValues().size() == 1)
    if (Type type = yield->getValues().front().getType();
        type.isIntOrFloat() &&
        llvm::is_contained({32U, 64U}, type.getIntOrFloatBitWidth()))
      return type;
  return op->emitOpError() << "expects its message to yield one f32, f64, i32 "
                              "or i64";
}

LogicalResult AggregateOp::verify() {
  ShapedType result = getOuts().getType();
  DigraphType graph = getGraph().getType();
  if (result.getRank() != 1 && result.getRank() != 2)
    return emitOpError() << "expects a result of rank 1 or 2";
  if (llvm::is_contained(
          {GraphLayout::Out, GraphLayout::Both, GraphLayout::Links},
          graph.getLayout()) ||
      (graph.getLayout() == GraphLayout::Slices && result.getRank() != 1))
    return emitOpError() << "cannot run on " << graph;
  SmallVector<Type> arguments;
  for (Value array : llvm::concat<Value>(getSent(), getOwn())) {
    arguments.push_back(getElementTypeOrSelf(array));
    if (failed(verifyArray(*this, "each array", array, result.getShape(),
                           arguments.back())))
      return failure();
  }
  arguments.emplace_back();
  FailureOr<Type> total =
      verifyMessage(*this, graph, arguments, arguments.size() - 1);
  if (failed(total))
    return failure();
  arguments = getIndexTypes(getContext(), result.getRank() + 1);
  arguments.front() = *total;
  return verifyRegion(*this, "apply step", getApply(), arguments,
                      result.getElementType());
}

bool RelaxOp::readsEnds() {
  return llvm::any_of(getMessage().getArguments().take_back(2),
                      [](Value end) { return !end.use_empty(); });
}

static bool canRun(std::optional<RelaxSchedule> schedule, GraphLayout layout) {
  if (!schedule)
    return layout == GraphLayout::Any;
  switch (*schedule) {
  case RelaxSchedule::Rounds:
    return layout == GraphLayout::Out || layout >= GraphLayout::Shards;
  case RelaxSchedule::Buckets:
    return layout == GraphLayout::Out;
  case RelaxSchedule::Levels:
    return layout == GraphLayout::Both;
  case RelaxSchedule::UnionFind:
    return layout == GraphLayout::Links;
  }
  llvm_unreachable("unknown schedule");
}

LogicalResult RelaxOp::verify() {
  Builder builder(getContext());
  DigraphType graph = getGraph().getType();
  Type element = getElementTypeOrSelf(getState());
  if (getOuts().empty() || getOuts().size() > (getSchedule() ? 1 : 2))
    return emitOpError() << "expects the values in its outs and, without a "
                            "schedule, perhaps the parents";
  ArrayRef<int64_t> shape = getState().getType().getShape();
  if (failed(verifyArray(*this, "the state", getState(), kAny, element)) ||
      failed(verifyArray(*this, "the values", getOuts()[0], shape, element)) ||
      (getActive() && failed(verifyArray(*this, "the mask", getActive(), shape,
                                         builder.getI1Type()))) ||
      (getOuts().size() > 1 &&
       failed(verifyArray(*this, "the parents", getOuts()[1], shape,
                          builder.getI64Type()))))
    return failure();
  Type index = builder.getIndexType();
  FailureOr<Type> sent =
      verifyMessage(*this, graph, {element, {}, index, index}, 1);
  if (failed(sent))
    return failure();
  if (*sent != element)
    return emitOpError() << "expects its message to yield " << element;
  if (!canRun(getSchedule(), graph.getLayout()) ||
      (graph.getLayout() >= GraphLayout::Both && readsEnds()))
    return emitOpError() << "cannot run this way on " << graph;
  return success();
}
