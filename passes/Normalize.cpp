//===- Normalize.cpp - Inlines calls, and checks what is left -------------===//

#include "trigon/passes/Support.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

/// A function may grow to this many ops by inlining.
constexpr size_t kMaxInlinedOps = 200000;
/// Calls may nest this deep.
constexpr size_t kMaxCallDepth = 256;
/// A listed element costs two ops, so longer tables belong in an argument.
constexpr int64_t kMaxListedElements = 1024;

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

namespace {
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : symbols(module) {}

  /// Leaves `function`, and all that it calls, without calls.
  LogicalResult flatten(func::FuncOp function);

private:
  LogicalResult inlineCall(func::CallOp call, size_t &added);

  SymbolTable symbols;
  llvm::SetVector<Operation *> callers;
};
} // namespace

LogicalResult CallInliner::flatten(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitError(
        "expected a body of one block, with 'scf' for its control flow");
  callers.insert(function);
  size_t added = 0;
  for (func::CallOp call : collect<func::CallOp>(function))
    if (failed(inlineCall(call, added)))
      return failure();
  callers.pop_back();
  return success();
}

LogicalResult CallInliner::inlineCall(func::CallOp call, size_t &added) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  if (callee.isExternal())
    return call.emitError()
           << "cannot call '" << call.getCallee() << "', which has no body";
  if (callers.contains(callee))
    return call.emitError() << "cannot compile the recursive call of '"
                            << call.getCallee() << "'";
  if (callers.size() > kMaxCallDepth)
    return call.emitError() << "calls nest deeper than " << kMaxCallDepth;
  if (failed(flatten(callee)))
    return failure();
  callee.walk([&](Operation *) { ++added; });
  if (added > kMaxInlinedOps)
    return call.emitError()
           << "inlining this call gives more than " << kMaxInlinedOps << " ops";

  inlineCallee(call, callee);
  return success();
}

SmallVector<Operation *> trigon::inlineCallee(func::CallOp call,
                                              func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  SmallVector<Operation *> copies;
  for (Operation &op : callee.front().without_terminator())
    copies.push_back(builder.clone(op, mapping));
  for (auto [result, returned] : llvm::zip_equal(
           call.getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
  return copies;
}

//===----------------------------------------------------------------------===//
// Upstream's ways to write a map
//===----------------------------------------------------------------------===//

static Value mapList(ArrayBuilder &b, RankedTensorType type,
                     function_ref<Value(int64_t)> element) {
  Value init = tensor::EmptyOp::create(b, type, ValueRange());
  return b.map(init, [&](ValueRange at) {
    Value position = b.index(0);
    for (auto [extent, index] : llvm::zip_equal(type.getShape(), at)) {
      Value row = arith::MulIOp::create(b, position, b.index(extent));
      position = arith::AddIOp::create(b, row, index);
    }
    Value chosen = b.constant(b.getZeroAttr(type.getElementType()));
    for (int64_t i : llvm::seq(type.getNumElements())) {
      Value isHere = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                           position, b.index(i));
      chosen = arith::SelectOp::create(b, isHere, element(i), chosen);
    }
    return chosen;
  });
}

static Value mapConstant(ArrayBuilder &b, DenseElementsAttr elements) {
  auto type = cast<RankedTensorType>(elements.getType());
  auto element = [&](int64_t i) {
    return b.constant(cast<TypedAttr>(elements.getValues<Attribute>()[i]));
  };
  if (elements.isSplat())
    return b.map(tensor::EmptyOp::create(b, type, ValueRange()),
                 [&](ValueRange) { return element(0); });
  return type.getNumElements() > kMaxListedElements ? nullptr
                                                    : mapList(b, type, element);
}

/// A cast, or scalar arithmetic that is applied to whole tensors.
static Value mapElementwise(ArrayBuilder &b, Operation *op,
                            RankedTensorType type) {
  Value init = b.emptyOfType(type, b.extents(op->getOperands().back()));
  return b.map(init, [&](ValueRange at) -> Value {
    if (isa<tensor::CastOp>(op))
      return b.read(op->getOperand(0), at);
    IRMapping elements;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        elements.map(operand, b.read(operand, at));
    Value element = b.clone(*op, elements)->getResult(0);
    element.setType(type.getElementType());
    return element;
  });
}

static Value mapGenerate(ArrayBuilder &b, tensor::GenerateOp op) {
  Value init = tensor::EmptyOp::create(b, op.getType(), op.getDynamicExtents());
  return b.map(init, [&](ValueRange at) {
    Block &body = op.getBody().front();
    IRMapping mapping;
    mapping.map(body.getArguments(), at);
    for (Operation &inner : body.without_terminator())
      b.clone(inner, mapping);
    return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
  });
}

/// The map that `op` amounts to, or null.
static Value toMap(Operation *op, RankedTensorType type) {
  ArrayBuilder b(op);
  if (DenseElementsAttr elements; matchPattern(op, m_Constant(&elements)))
    return mapConstant(b, elements);
  if (auto splat = dyn_cast<tensor::SplatOp>(op))
    return b.map(tensor::EmptyOp::create(b, type, splat.getDynamicSizes()),
                 [&](ValueRange) -> Value { return splat.getInput(); });
  if (isa<tensor::FromElementsOp>(op))
    return mapList(b, type, [&](int64_t i) { return op->getOperand(i); });
  if (auto generate = dyn_cast<tensor::GenerateOp>(op))
    return mapGenerate(b, generate);
  if ((isa<tensor::CastOp>(op) || op->hasTrait<OpTrait::Elementwise>()) &&
      isa<RankedTensorType>(op->getOperands().back().getType()))
    return mapElementwise(b, op, type);
  return nullptr;
}

//===----------------------------------------------------------------------===//
// What can be compiled
//===----------------------------------------------------------------------===//

static bool isElement(Type type) {
  return llvm::any_of(ArrayRef<unsigned>{1, 8, 16, 32, 64},
                      [&](unsigned n) { return type.isSignlessInteger(n); }) ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

bool trigon::isCompilable(Type type) {
  if (auto array = dyn_cast<RankedTensorType>(type))
    return !array.getEncoding() && isElement(array.getElementType());
  return isElement(type) || isa<IndexType, NoneType>(type) || isHandle(type);
}

static bool isScalarCode(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) ||
         isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp, tensor::DimOp, tensor::ExtractOp, CheckOp,
             YieldOp, func::ReturnOp>(op);
}

bool trigon::isCompilable(Operation *op) {
  return isScalarCode(op) || isa_and_present<TrigonDialect>(op->getDialect()) ||
         isa<tensor::CastOp, tensor::EmptyOp, tensor::FromElementsOp,
             tensor::GenerateOp, tensor::SplatOp, tensor::YieldOp>(op);
}

static LogicalResult checkPlace(Operation *op) {
  if (isScalarCode(op) || op->hasTrait<BoundTrait>())
    return success();
  bool fitsFormula =
      isa<ForAllOp, MapOp, ReduceOp, ScanOp, tensor::EmptyOp>(op);
  bool isExecutable = isa<AddressOp, AllocOp, BailOp, ContextOp, DispatchOp,
                          ReadBackOp, ReleaseOp, RetainOp, ScratchOp>(op);
  if (!fitsFormula &&
      (isExecutable || !isa_and_present<TrigonDialect>(op->getDialect())))
    return op->emitError() << "cannot compile '" << op->getName() << "'";

  Region *region = op->getParentRegion();
  while (region && !isKernel(region->getParentOp()))
    region = region->getParentRegion();
  if (isa<FoldOp>(op) && !region)
    return op->emitOpError("belongs inside a metric, a map or a score");
  if (isa<FoldOp>(op) || !region || (fitsFormula && isFormula(*region)))
    return success();
  return op->emitOpError() << "cannot be used inside '"
                           << region->getParentOp()->getName() << "'";
}

static LogicalResult checkValues(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types)
    if (!isCompilable(type))
      return op->emitError() << "cannot compile a value of type " << type;

  for (OpOperand &operand : op->getOpOperands()) {
    auto user = dyn_cast<DestinationStyleOpInterface>(op);
    if (operand.get().getDefiningOp<tensor::EmptyOp>() &&
        !isa<tensor::DimOp>(op) && !(user && user.isDpsInit(&operand)))
      return op->emitOpError("reads a 'tensor.empty', which has no elements");
  }
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto array = cast<ShapedType>(dim.getSource().getType());
    int64_t axis = dim.getConstantIndex().value_or(-1);
    if (axis < 0 || axis >= array.getRank())
      return op->emitOpError() << "expects a constant axis of " << array;
  }
  if (isa<arith::ConstantOp>(op) && isa<TensorType>(types.front()))
    return op->emitError() << "expected a dense constant of at most "
                           << kMaxListedElements
                           << " elements; pass others as arguments";
  if (isScalarCode(op) && getKernelRegion(op) &&
      llvm::any_of(types, llvm::IsaPred<TensorType>))
    return op->emitError(
        "an array needs memory to pass through control flow, and a metric or "
        "a kernel has none");
  return success();
}

LogicalResult trigon::normalizeFunction(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (op->getNumResults() != 1)
      return;
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (Value map = type && isCompilable(type) ? toMap(op, type) : nullptr) {
      op->getResult(0).replaceAllUsesWith(map);
      op->erase();
    }
  });
  WalkResult checked = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    return WalkResult(success((op == function || succeeded(checkPlace(op))) &&
                              succeeded(checkValues(op))));
  });
  return failure(checked.wasInterrupted());
}

LogicalResult trigon::inlineCalls(ModuleOp module) {
  CallInliner inliner(module);
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function)
      return op.emitError()
             << "expected a function, but got '" << op.getName() << "'";
    if (function.isPublic() && failed(inliner.flatten(function)))
      return failure();
  }
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (!function.isPublic())
      function.erase();
  return success();
}

namespace trigon {
#define GEN_PASS_DEF_NORMALIZEPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct Normalize : trigon::impl::NormalizePassBase<Normalize> {
  void runOnOperation() final {
    if (failed(inlineCalls(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(normalizeFunction(function)))
        return signalPassFailure();
  }
};
} // namespace
