//===- LowerToRuntime.cpp - Units, frames and the runtime's services ------===//

#include "trigon/codegen/Passes.h"
#include "trigon/codegen/lowering/RuntimeBuilder.h"
#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/runtime/Abi.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

namespace trigon {
#define GEN_PASS_DEF_LOWERTORUNTIMEPASS
#include "trigon/codegen/Passes.h.inc"
} // namespace trigon

using namespace mlir;
using namespace trigon;

static int64_t countWords(TypeRange types) {
  int64_t words = 0;
  for (Type type : types) {
    auto array = dyn_cast<MemRefType>(type);
    words += 1 + (array ? array.getRank() : 0);
  }
  return words;
}

static int64_t getElementBytes(MemRefType type) {
  return getStorageType(type.getElementType()).getIntOrFloatBitWidth() / 8;
}

namespace {
/// Lowers the host code of one unit. Each `lower` gives its op's results.
class UnitLowering {
public:
  UnitLowering(RuntimeBuilder &b, func::FuncOp source) : b(b), source(source) {}

  void run();

private:
  using Values = SmallVector<Value>;

  Values loadFrame(Value frame, int64_t word, TypeRange types);
  void storeFrame(Value frame, int64_t word, ValueRange values);
  Value getAddress(Value buffer);
  Value getAddress(TypedValue<MemRefType> array, ValueRange indices);
  Value getExtent(Value array, int64_t axis);
  void poll(Operation *loop);

  Values lower(func::ReturnOp op);
  Values lower(DispatchOp op);
  Values lower(ObserveOp op);
  Values lower(ForcedOp op);
  Values lower(SettingOp op);
  Values lower(CheckOp op);
  Values lower(AllocOp op);
  Values lower(AbsentOp op);
  Values lower(RetainOp op);
  Values lower(ReleaseOp op);
  Values lower(ReadBackOp op);
  Values lower(AddressOp op) { return {getAddress(op.getBuffer())}; }
  Values lower(memref::CastOp op);
  Values lower(memref::DimOp op);
  Values lower(memref::LoadOp op);

  RuntimeBuilder &b;
  func::FuncOp source;
  Value ownFrame;
};
} // namespace

UnitLowering::Values UnitLowering::loadFrame(Value frame, int64_t word,
                                             TypeRange types) {
  Values values;
  for (Type type : types) {
    values.push_back(b.load(type, b.wordAt(frame, word)));
    word += countWords(type);
  }
  return values;
}

void UnitLowering::storeFrame(Value frame, int64_t word, ValueRange values) {
  for (Value value : values) {
    b.store(value, b.wordAt(frame, word));
    word += countWords(value.getType());
  }
}

Value UnitLowering::getAddress(Value buffer) {
  Value stored = b.toStorage(buffer);
  if (isHandle(buffer.getType()))
    return stored;
  return LLVM::ExtractValueOp::create(b, stored, 0);
}

Value UnitLowering::getExtent(Value array, int64_t axis) {
  return LLVM::ExtractValueOp::create(b, b.toStorage(array), 1 + axis);
}

Value UnitLowering::getAddress(TypedValue<MemRefType> array,
                               ValueRange indices) {
  Value offset = b.word(0);
  for (int64_t axis = 0; Value index : indices) {
    Value rows =
        b.createOrFold<arith::MulIOp>(offset, getExtent(array, axis++));
    offset = b.createOrFold<arith::AddIOp>(rows, b.toStorage(index));
  }
  return LLVM::GEPOp::create(b, b.getPointerType(),
                             getStorageType(array.getType().getElementType()),
                             getAddress(array), offset);
}

void UnitLowering::poll(Operation *loop) {
  b.setLoc(loop->getLoc());
  b.setInsertionPointToStart(&loop->getRegion(0).front());
  b.callOrBail("poll");
}

UnitLowering::Values UnitLowering::lower(func::ReturnOp op) {
  storeFrame(ownFrame, countWords(source.getArgumentTypes()), op.getOperands());
  LLVM::ReturnOp::create(b, arith::ConstantIntOp::create(b, 0, 32).getResult());
  return {};
}

UnitLowering::Values UnitLowering::lower(DispatchOp op) {
  int64_t argumentWords = countWords(op.getArguments().getTypes());
  Value frame = b.stackSlots(b.getI64Type(),
                             argumentWords + countWords(op.getResultTypes()));
  storeFrame(frame, 0, op.getArguments());
  b.callOrBail("dispatch",
               {b.word(op.getSiteAttr().getInt()), op.getPreferred(), frame});
  return loadFrame(frame, argumentWords, op.getResultTypes());
}

UnitLowering::Values UnitLowering::lower(ObserveOp op) {
  SmallVector<StringRef> lines{op.getDecision(), op.getReason()};
  llvm::append_range(lines, op.getNames().getAsValueRange<StringAttr>());
  Value features = b.stackSlots(b.getI64Type(), std::ssize(lines));
  storeFrame(features, 0, op.getFeatures());
  b.callOrBail("observe",
               {b.text(llvm::join(lines, "\n")), op.getVariant(), features});
  return {op.getVariant()};
}

UnitLowering::Values UnitLowering::lower(ForcedOp op) {
  Value answer = b.call("forced", b.text(op.getFamily()), b.getI64Type());
  return {arith::TruncIOp::create(b, op.getType(), answer)};
}

UnitLowering::Values UnitLowering::lower(SettingOp op) {
  Value value =
      b.call("setting", b.word(op.getNumberAttr().getInt()), b.getI64Type());
  return {b.fromStorage(value, op.getType())};
}

UnitLowering::Values UnitLowering::lower(CheckOp op) {
  Value hasFailed = b.whenFailed(op, [&] {
    Values operands{b.message(op)};
    llvm::append_range(operands, op.getValues());
    operands.resize(1 + TRIGON_FAULT_VALUES, b.word(0));
    b.call("fail", operands);
  });
  BailOp::create(b, hasFailed);
  return {};
}

UnitLowering::Values UnitLowering::lower(AllocOp op) {
  auto array = dyn_cast<MemRefType>(op.getType());
  Values extents;
  auto dynamic = op.getDynamicSizes().begin();
  for (int64_t extent :
       array ? array.getShape() : ArrayRef(ShapedType::kDynamic))
    extents.push_back(ShapedType::isDynamic(extent) ? b.toStorage(*dynamic++)
                                                    : b.word(extent));
  Value address = b.call("allocate",
                         {b.word(array ? getElementBytes(array) : 1),
                          b.word(std::ssize(extents)), b.spill(extents)},
                         b.getPointerType());
  Value null = LLVM::ZeroOp::create(b, b.getPointerType());
  BailOp::create(
      b, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, address, null));
  if (!array)
    return {b.fromStorage(address, op.getType())};

  Value stored = LLVM::PoisonOp::create(b, getStorageType(array));
  stored =
      LLVM::InsertValueOp::create(b, stored, address, ArrayRef<int64_t>{0});
  for (int64_t field = 1; Value extent : extents)
    stored = LLVM::InsertValueOp::create(b, stored, extent, field++);
  return {b.fromStorage(stored, array)};
}

/// A null address, which the runtime takes for a borrowed one.
UnitLowering::Values UnitLowering::lower(AbsentOp op) {
  Value null = LLVM::ZeroOp::create(b, getStorageType(op.getType()));
  return {b.fromStorage(null, op.getType())};
}

UnitLowering::Values UnitLowering::lower(RetainOp op) {
  b.call("retain", getAddress(op.getBuffer()));
  return {};
}

UnitLowering::Values UnitLowering::lower(ReleaseOp op) {
  b.call("release", getAddress(op.getBuffer()));
  return {};
}

UnitLowering::Values UnitLowering::lower(ReadBackOp op) {
  Value slot = b.stackSlots(getStorageType(op.getType()));
  b.callOrBail("read_back",
               {slot, getAddress(op.getBuffer(), op.getIndices()),
                b.word(getElementBytes(op.getBuffer().getType()))});
  return {b.load(op.getType(), slot)};
}

UnitLowering::Values UnitLowering::lower(memref::CastOp op) {
  return {b.fromStorage(b.toStorage(op.getSource()), op.getType())};
}

UnitLowering::Values UnitLowering::lower(memref::DimOp op) {
  Value extent;
  if (std::optional<int64_t> axis = op.getConstantIndex()) {
    extent = getExtent(op.getSource(), *axis);
  } else {
    Value fields = b.stackSlots(getStorageType(op.getSource().getType()));
    b.store(op.getSource(), fields);
    extent = b.load(b.getI64Type(),
                    LLVM::GEPOp::create(b, b.getPointerType(), b.getI64Type(),
                                        b.wordAt(fields, 1),
                                        b.toStorage(op.getIndex())));
  }
  return {b.fromStorage(extent, op.getType())};
}

UnitLowering::Values UnitLowering::lower(memref::LoadOp op) {
  return {b.load(op.getType(), getAddress(op.getMemref(), op.getIndices()))};
}

void UnitLowering::run() {
  b.moveTo(source);
  Type pointer = b.getPointerType();
  auto unit = LLVM::LLVMFuncOp::create(
      b, source.getName(),
      LLVM::LLVMFunctionType::get(b.getI32Type(), {pointer, pointer}));
  unit.getBody().takeBody(source.getBody());

  Block &entry = unit.getBody().front();
  Value context = entry.addArgument(pointer, b.getLoc());
  ownFrame = entry.addArgument(pointer, b.getLoc());
  b.setInsertionPointToStart(&entry);
  Values arguments = loadFrame(ownFrame, 0, source.getArgumentTypes());
  for (auto [argument, loaded] : llvm::zip(entry.getArguments(), arguments))
    argument.replaceAllUsesWith(loaded);
  entry.eraseArguments(0, arguments.size());

  unit.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<scf::ForOp, scf::WhileOp>([&](auto loop) { poll(loop); })
        .Case<func::ReturnOp, DispatchOp, ObserveOp, ForcedOp, SettingOp,
              CheckOp, AllocOp, AbsentOp, RetainOp, ReleaseOp, ReadBackOp,
              AddressOp, memref::CastOp, memref::DimOp, memref::LoadOp>(
            [&](auto typed) {
              b.moveTo(op);
              op->replaceAllUsesWith(lower(typed));
              op->erase();
            });
  });
  unit.walk([&](ContextOp op) {
    op.replaceAllUsesWith(context);
    op.erase();
  });
}

/// Refuses what a frame cannot hold, and what the host cannot reach.
static LogicalResult verifyUnit(func::FuncOp unit) {
  for (ArrayRef<Type> types : {unit.getArgumentTypes(), unit.getResultTypes()})
    for (Type type : types)
      if (!type.isIntOrIndexOrFloat() && !isa<MemRefType>(type) &&
          !isHandle(type))
        return unit.emitOpError("cannot pass ") << type << " in a frame";
  WalkResult result = unit.walk([](memref::LoadOp load) -> WalkResult {
    if (!load.getMemRefType().getMemorySpace())
      return WalkResult::advance();
    return load.emitOpError("reads device memory; use trigon.read_back");
  });
  return failure(result.wasInterrupted());
}

namespace {
struct LowerToRuntime : trigon::impl::LowerToRuntimePassBase<LowerToRuntime> {
  void runOnOperation() override {
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions)
      if (failed(verifyUnit(function)))
        return signalPassFailure();
    RuntimeBuilder builder(getOperation());
    for (func::FuncOp function : functions) {
      if (!function.isDeclaration())
        UnitLowering(builder, function).run();
      function.erase();
    }
  }
};
} // namespace
