//===- RuntimeBuilder.cpp - Host code that talks to the runtime -----------===//

#include "trigon/codegen/lowering/RuntimeBuilder.h"

using namespace mlir;
using namespace trigon;

Type trigon::getStorageType(Type type) {
  Builder builder(type.getContext());
  Type pointer = LLVM::LLVMPointerType::get(type.getContext());
  if (auto array = dyn_cast<MemRefType>(type)) {
    SmallVector<Type> fields(1 + array.getRank(), builder.getI64Type());
    fields.front() = pointer;
    return LLVM::LLVMStructType::getLiteral(type.getContext(), fields);
  }
  if (isHandle(type))
    return pointer;
  if (type.isIndex())
    return builder.getI64Type();
  return type.isInteger(1) ? builder.getI8Type() : type;
}

RuntimeBuilder::RuntimeBuilder(ModuleOp module)
    : ImplicitLocOpBuilder(module.getLoc(), module.getContext()),
      symbols(module) {}

void RuntimeBuilder::moveTo(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

Value RuntimeBuilder::word(int64_t value) {
  return arith::ConstantIntOp::create(*this, value, 64);
}

Value RuntimeBuilder::stackSlots(Type type, int64_t count) {
  return LLVM::AllocaOp::create(*this, getPointerType(), type, word(count));
}

Value RuntimeBuilder::wordAt(Value address, int64_t index) {
  if (index == 0)
    return address;
  return LLVM::GEPOp::create(*this, getPointerType(), getI64Type(), address,
                             LLVM::GEPArg(static_cast<int32_t>(index)));
}

Value RuntimeBuilder::spill(ValueRange words) {
  Value address = stackSlots(getI64Type(), std::ssize(words));
  for (int64_t index = 0; Value value : words)
    store(value, wordAt(address, index++));
  return address;
}

Value RuntimeBuilder::toStorage(Value value) {
  Type type = value.getType(), stored = getStorageType(type);
  if (type == stored)
    return value;
  if (type.isIndex())
    return arith::IndexCastOp::create(*this, stored, value);
  if (type.isInteger(1))
    return arith::ExtUIOp::create(*this, stored, value);
  if (auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
      cast && cast.getInputs().getTypes() == TypeRange(stored))
    return cast.getInputs().front();
  return UnrealizedConversionCastOp::create(*this, stored, value).getResult(0);
}

Value RuntimeBuilder::fromStorage(Value stored, Type type) {
  if (type == stored.getType())
    return stored;
  if (type.isIndex())
    return arith::IndexCastOp::create(*this, type, stored);
  if (type.isInteger(1))
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, stored,
                                 arith::ConstantIntOp::create(*this, 0, 8));
  return UnrealizedConversionCastOp::create(*this, type, stored).getResult(0);
}

Value RuntimeBuilder::load(Type type, Value address) {
  return fromStorage(LLVM::LoadOp::create(*this, getStorageType(type), address),
                     type);
}

void RuntimeBuilder::store(Value value, Value address) {
  LLVM::StoreOp::create(*this, toStorage(value), address);
}

Value RuntimeBuilder::call(StringRef service, ValueRange operands,
                           Type result) {
  SmallVector<Value> arguments{ContextOp::create(*this, getPointerType())};
  for (Value operand : operands)
    arguments.push_back(toStorage(operand));

  std::string name = ("trigon_rt_" + service).str();
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder detached(getContext());
    callee = LLVM::LLVMFuncOp::create(
        detached, getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(getContext()),
            llvm::to_vector(ValueRange(arguments).getTypes())));
    define(callee);
  }
  auto call = LLVM::CallOp::create(*this, callee, arguments);
  return result ? call.getResult() : Value();
}

void RuntimeBuilder::callOrBail(StringRef service, ValueRange operands) {
  Value status = call(service, operands, getI32Type());
  Value ok = arith::ConstantIntOp::create(*this, 0, 32);
  BailOp::create(*this, arith::CmpIOp::create(*this, arith::CmpIPredicate::ne,
                                              status, ok));
}

static std::string escapeBraces(StringRef text) {
  std::string escaped;
  for (char c : text)
    escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

Value RuntimeBuilder::message(CheckOp check) {
  std::string text;
  if (auto place = check.getLoc()->findInstanceOf<FileLineColRange>())
    text = llvm::formatv("{0}:{1}:{2}: ", escapeBraces(place.getFilename()),
                         place.getStartLine(), place.getStartColumn());
  text += check.getValues().empty() ? escapeBraces(check.getMessage())
                                    : check.getMessage().str();
  return this->text(text);
}

Value RuntimeBuilder::text(StringRef characters) {
  std::string text = characters.str() + '\0';
  LLVM::GlobalOp &global = messages[text];
  if (!global) {
    OpBuilder detached(getContext());
    global = LLVM::GlobalOp::create(
        detached, getLoc(), LLVM::LLVMArrayType::get(getI8Type(), text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "trigon.message." + std::to_string(messages.size()),
        getStringAttr(text));
    define(global);
  }
  return LLVM::AddressOfOp::create(*this, global);
}

Value RuntimeBuilder::whenFailed(CheckOp check, function_ref<void()> report) {
  Value hasFailed = arith::XOrIOp::create(
      *this, check.getCondition(), arith::ConstantIntOp::create(*this, 1, 1));
  auto branch = scf::IfOp::create(*this, hasFailed);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  report();
  return hasFailed;
}
