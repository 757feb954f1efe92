//===- OutlineKernels.cpp - Kernels become functions ----------------------===//

#include "trigon/codegen/Passes.h"
#include "trigon/codegen/lowering/RuntimeBuilder.h"
#include "trigon/runtime/Abi.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cstddef>

namespace trigon {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "trigon/codegen/Passes.h.inc"
} // namespace trigon

using namespace mlir;
using namespace trigon;

namespace {
class Outliner {
public:
  explicit Outliner(ModuleOp module) : module(module), b(module) {}

  LogicalResult outline(scf::ForallOp loop);
  LogicalResult outline(gpu::LaunchOp launch);

private:
  void recordFaults(Operation *kernel);
  FailureOr<SmallVector<Value>> findCaptures(Operation *kernel);
  LLVM::LLVMFuncOp createFunction(Operation *kernel, StringRef role,
                                  ArrayRef<Type> parameters);
  void moveBody(Operation *kernel, LLVM::LLVMFuncOp function);
  void defineSharedArrays(LLVM::LLVMFuncOp kernel);
  SymbolTable &getDeviceSymbols();

  ModuleOp module;
  RuntimeBuilder b;
  std::optional<SymbolTable> deviceSymbols;
};
} // namespace

void Outliner::recordFaults(Operation *kernel) {
  Value record;
  DenseMap<std::pair<Location, Attribute>, Value> messages;
  kernel->walk([&](CheckOp check) {
    // A GPU knows the message only by its address on the host.
    b.moveTo(kernel);
    if (!record)
      record = b.call("record", {}, b.getPointerType());
    Value &message = messages[{check.getLoc(), check.getMessageAttr()}];
    if (!message)
      message = LLVM::PtrToIntOp::create(b, b.getI64Type(), b.message(check));

    b.moveTo(check);
    b.whenFailed(check, [&] {
      constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
      static_assert(offsetof(TrigonRecord, faultMessage) == 0);
      Value claim = LLVM::AtomicCmpXchgOp::create(b, record, b.word(0), message,
                                                  relaxed, relaxed);
      if (check.getValues().empty())
        return;
      Value isFirst = LLVM::ExtractValueOp::create(b, claim, 1);
      b.setInsertionPointToStart(scf::IfOp::create(b, isFirst).thenBlock());
      int64_t word = offsetof(TrigonRecord, faultValues) / sizeof(int64_t);
      for (Value value : check.getValues())
        b.store(value, b.wordAt(record, word++));
    });
    check.erase();
  });
}

/// Readies the kernel for outlining, and gives what it must then be passed.
FailureOr<SmallVector<Value>> Outliner::findCaptures(Operation *kernel) {
  kernel->walk([&](ContextOp context) { context->moveBefore(kernel); });
  recordFaults(kernel);

  Region &body = kernel->getRegion(0);
  SetVector<Value> used;
  getUsedValuesDefinedAbove(body, used);
  SmallVector<Value> captures;
  b.setInsertionPointToStart(&body.front());
  for (Value value : used) {
    Operation *source = value.getDefiningOp();
    if (matchPattern(value, m_Constant()) && !isa<LLVM::AddressOfOp>(source))
      replaceAllUsesInRegionWith(value, b.clone(*source)->getResult(0), body);
    else if (isa<TensorType, BaseMemRefType>(value.getType()) ||
             isHandle(value.getType()))
      return kernel->emitOpError("can capture scalars and pointers, but not ")
             << value.getType();
    else
      captures.push_back(value);
  }
  return captures;
}

/// Leaves the builder inside a new function, which belongs to no module yet.
LLVM::LLVMFuncOp Outliner::createFunction(Operation *kernel, StringRef role,
                                          ArrayRef<Type> parameters) {
  if (auto name = dyn_cast<NameLoc>(kernel->getLoc()))
    role = name.getName();
  b.setLoc(kernel->getLoc());
  b.clearInsertionPoint();
  StringRef unit = kernel->getParentOfType<FunctionOpInterface>().getName();
  auto function = LLVM::LLVMFuncOp::create(
      b, (unit + "." + role).str(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), parameters));
  b.setInsertionPointToStart(function.addEntryBlock(b));
  return function;
}

void Outliner::moveBody(Operation *kernel, LLVM::LLVMFuncOp function) {
  Block &from = kernel->getRegion(0).front(), &to = function.getBody().front();
  to.getOperations().splice(to.end(), from.getOperations(), from.begin(),
                            from.getTerminator()->getIterator());
  b.setInsertionPointToEnd(&to);
  LLVM::ReturnOp::create(b, ValueRange());
}

/// The type of a struct that holds the values.
static Type getStructType(MLIRContext *context, ValueRange values) {
  return LLVM::LLVMStructType::getLiteral(
      context, llvm::map_to_vector(values.getTypes(), getStorageType));
}

static Value getField(RuntimeBuilder &b, Type type, Value base, size_t field) {
  return LLVM::GEPOp::create(
      b, b.getPointerType(), type, base,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)});
}

LogicalResult Outliner::outline(scf::ForallOp loop) {
  if (loop.getRank() != 1 || !loop.isNormalized() || loop.getNumResults())
    return loop.emitOpError(
        "must count from zero in one dimension, and have no results");
  SmallVector<ScratchOp> scratches;
  loop.walk([&](ScratchOp scratch) { scratches.push_back(scratch); });
  if (scratches.size() > 1)
    return scratches[1].emitOpError("is the second in its loop");
  b.moveTo(loop);
  Value scratchBytes = b.word(0);
  if (!scratches.empty()) {
    ScratchOp scratch = scratches.front();
    Value bytes = scratch.getBytes();
    if (std::optional<int64_t> constant = getConstantIntValue(bytes))
      scratchBytes = b.word(*constant);
    else if (loop.getRegion().isAncestor(bytes.getParentRegion()))
      return scratch.emitOpError("needs a size from outside its loop");
    else
      scratchBytes = bytes;
    // The size is for the runtime; the task need not capture it.
    scratch->setOperands({});
  }
  FailureOr<SmallVector<Value>> captures = findCaptures(loop);
  if (failed(captures))
    return failure();

  Type pointer = b.getPointerType();
  Type layout = getStructType(b.getContext(), *captures);
  LLVM::LLVMFuncOp task =
      createFunction(loop, "task", {pointer, b.getI64Type(), pointer});
  task.setLinkage(LLVM::Linkage::Internal);
  task.setArgAttr(2, LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr());
  b.define(task);
  for (auto [field, value] : llvm::enumerate(*captures)) {
    Value address = getField(b, layout, task.getArgument(0), field);
    replaceAllUsesInRegionWith(value, b.load(value.getType(), address),
                               loop.getRegion());
  }
  loop.getInductionVar(0).replaceAllUsesWith(
      b.fromStorage(task.getArgument(1), b.getIndexType()));
  for (ScratchOp scratch : scratches) {
    scratch.replaceAllUsesWith(task.getArgument(2));
    scratch.erase();
  }
  moveBody(loop, task);

  b.moveTo(loop);
  Value packed = b.stackSlots(layout);
  for (auto [field, value] : llvm::enumerate(*captures))
    b.store(value, getField(b, layout, packed, field));
  b.callOrBail("parallel_for", {loop.getUpperBound(b).front(), scratchBytes,
                                LLVM::AddressOfOp::create(b, task), packed});
  loop.erase();
  return success();
}

SymbolTable &Outliner::getDeviceSymbols() {
  if (!deviceSymbols) {
    OpBuilder detached(module.getContext());
    auto kernels =
        gpu::GPUModuleOp::create(detached, module.getLoc(), "trigon.kernels");
    b.define(kernels);
    deviceSymbols.emplace(kernels);
  }
  return *deviceSymbols;
}

void Outliner::defineSharedArrays(LLVM::LLVMFuncOp kernel) {
  constexpr auto shared = static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);
  kernel.walk([&](LLVM::AllocaOp array) {
    std::optional<int64_t> size = getConstantIntValue(array.getArraySize());
    if (array.getType().getAddressSpace() != shared || !size)
      return;
    OpBuilder detached(kernel.getContext());
    auto global = LLVM::GlobalOp::create(
        detached, array.getLoc(),
        LLVM::LLVMArrayType::get(array.getElemType(), *size),
        /*isConstant=*/false, LLVM::Linkage::Internal, "shared", Attribute(),
        array.getAlignment().value_or(0), shared);
    getDeviceSymbols().insert(global);
    b.moveTo(array);
    array.replaceAllUsesWith(LLVM::AddressOfOp::create(b, global).getResult());
    array.erase();
  });
}

/// Gives the body's thread and block numbers, and their counts, a meaning.
static void readRegisters(RuntimeBuilder &b, gpu::LaunchOp launch) {
  auto define = [&]<typename Register>(gpu::KernelDim3 values, Register,
                                       int64_t otherAxes) {
    if (!values.x.use_empty())
      values.x.replaceAllUsesWith(arith::IndexCastUIOp::create(
          b, b.getIndexType(), Register::create(b, b.getI32Type())));
    for (Value value : {values.y, values.z})
      if (!value.use_empty())
        value.replaceAllUsesWith(arith::ConstantIndexOp::create(b, otherAxes));
  };
  define(launch.getBlockIds(), NVVM::BlockIdXOp(), 0);
  define(launch.getThreadIds(), NVVM::ThreadIdXOp(), 0);
  define(launch.getGridSize(), NVVM::GridDimXOp(), 1);
  define(launch.getBlockSize(), NVVM::BlockDimXOp(), 1);
}

LogicalResult Outliner::outline(gpu::LaunchOp launch) {
  Value otherAxes[] = {launch.getGridSizeY(), launch.getGridSizeZ(),
                       launch.getBlockSizeY(), launch.getBlockSizeZ()};
  if (!llvm::all_of(otherAxes, isOneInteger) ||
      !launch.getBody().hasOneBlock() || launch.getAsyncToken() ||
      launch.getBody().getNumArguments() != launch.kNumConfigRegionAttributes)
    return launch.emitOpError("must be a plain launch in one dimension");
  FailureOr<SmallVector<Value>> captures = findCaptures(launch);
  if (failed(captures))
    return failure();

  LLVM::LLVMFuncOp kernel = createFunction(
      launch, "kernel",
      llvm::map_to_vector(ValueRange(*captures).getTypes(), getStorageType));
  for (NamedAttribute attribute : launch->getDialectAttrs())
    if (isa_and_present<NVVM::NVVMDialect>(attribute.getNameDialect()))
      kernel->setAttr(attribute.getName(), attribute.getValue());
  kernel->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
  if (std::optional<int64_t> size = getConstantIntValue(launch.getBlockSizeX()))
    kernel->setAttr(NVVM::NVVMDialect::getMaxntidAttrName(),
                    b.getDenseI32ArrayAttr({static_cast<int32_t>(*size)}));
  getDeviceSymbols().insert(kernel);
  for (auto [value, parameter] : llvm::zip(*captures, kernel.getArguments()))
    replaceAllUsesInRegionWith(value, b.fromStorage(parameter, value.getType()),
                               launch.getBody());
  readRegisters(b, launch);
  moveBody(launch, kernel);
  defineSharedArrays(kernel);

  b.clearInsertionPoint();
  auto info = LLVM::GlobalOp::create(
      b, b.getI8Type(), /*isConstant=*/true, LLVM::Linkage::External,
      (kernel.getName() + ".info").str(), Attribute());
  b.define(info);

  b.moveTo(launch);
  SmallVector<Value> addresses;
  for (Value value : *captures) {
    addresses.push_back(b.stackSlots(getStorageType(value.getType())));
    b.store(value, addresses.back());
  }
  b.callOrBail("launch",
               {LLVM::AddressOfOp::create(b, info), launch.getGridSizeX(),
                launch.getBlockSizeX(), b.spill(addresses)});
  launch.erase();
  return success();
}

namespace {
struct OutlineKernels : trigon::impl::OutlineKernelsPassBase<OutlineKernels> {
  void runOnOperation() override {
    SmallVector<Operation *> kernels;
    getOperation().walk([&](Operation *op) {
      if (isa<scf::ForallOp, gpu::LaunchOp>(op))
        kernels.push_back(op);
    });
    Outliner outliner(getOperation());
    for (Operation *kernel : kernels) {
      auto loop = dyn_cast<scf::ForallOp>(kernel);
      if (failed(loop ? outliner.outline(loop)
                      : outliner.outline(cast<gpu::LaunchOp>(kernel))))
        return signalPassFailure();
    }
  }
};
} // namespace
