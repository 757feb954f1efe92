//===- Builder.cpp - Emitting code that reads like the kernel -------------===//

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/TrigonOps.h"
#include "trigon/runtime/Abi.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace trigon {

KernelBuilder::KernelBuilder(Operation *op)
    : i1(IntegerType::get(op->getContext(), 1)),
      i8(IntegerType::get(op->getContext(), 8)),
      i16(IntegerType::get(op->getContext(), 16)),
      i32(IntegerType::get(op->getContext(), 32)),
      i64(IntegerType::get(op->getContext(), 64)),
      index(IndexType::get(op->getContext())),
      f32(Float32Type::get(op->getContext())),
      f64(Float64Type::get(op->getContext())),
      pointer(LLVM::LLVMPointerType::get(op->getContext())), ops(op),
      location(op->getLoc()) {}

Type KernelBuilder::lanesOf(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Type KernelBuilder::withoutIndex(Type type) {
  if (!getElementTypeOrSelf(type).isIndex())
    return type;
  Type integer = IntegerType::get(type.getContext(), 64);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(integer) : integer;
}

Val KernelBuilder::foldOrKeep(Operation *op) {
  SmallVector<Value, 1> folded;
  if (failed(ops.tryFold(op, folded)) || folded.empty())
    return wrap(op->getResult(0));
  op->erase();
  return wrap(folded.front());
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

SmallVector<Val> KernelBuilder::wrap(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return wrap(value); });
}

Val KernelBuilder::typed(const Val &value, Type type) {
  Type element = getElementTypeOrSelf(type);
  auto vector = dyn_cast<VectorType>(type);
  if (!value.isLiteral()) {
    assert(withoutIndex(value.getElementType()) == withoutIndex(element) &&
           "conversions must be written out");
    return value.to(element).spread(vector ? vector.getNumElements() : 1);
  }
  const int64_t *integer = std::get_if<int64_t>(&value.literal);
  TypedAttr scalar;
  if (isa<FloatType>(element)) {
    scalar = FloatAttr::get(element, integer ? static_cast<double>(*integer)
                                             : std::get<double>(value.literal));
  } else {
    assert(integer && "a real literal cannot be an integer");
    unsigned bits = withoutIndex(element).getIntOrFloatBitWidth();
    scalar = IntegerAttr::get(element, APInt(bits, *integer, /*isSigned=*/true,
                                             /*implicitTrunc=*/true));
  }
  return constant(vector ? DenseElementsAttr::get(vector, scalar) : scalar);
}

Val KernelBuilder::constant(TypedAttr attribute) {
  return make<arith::ConstantOp>(attribute);
}

Val KernelBuilder::iota(Type element, int64_t lanes) {
  if (lanes == 1)
    return typed(0, element);
  SmallVector<Attribute> values;
  for (int64_t lane : llvm::seq(lanes))
    values.push_back(IntegerAttr::get(element, lane));
  return constant(
      DenseElementsAttr::get(VectorType::get(lanes, element), values));
}

Val KernelBuilder::firstLanes(const Val &count, int64_t lanes) {
  Val any = count.isLiteral() ? typed(count, i32) : count;
  Val clamped = max(min(any, lanes), 0).to(i32);
  return iota(i32, lanes) < clamped;
}

Val KernelBuilder::intrinsic(StringRef name, Type result,
                             ArrayRef<Val> arguments) {
  auto operands = llvm::map_to_vector(arguments, std::mem_fn(&Val::get));
  if (result)
    return make<LLVM::CallIntrinsicOp>(result, ops.getStringAttr(name),
                                       operands);
  create<LLVM::CallIntrinsicOp>(ops.getStringAttr(name), operands);
  return {};
}

Var KernelBuilder::var(const Val &initial) {
  return var(initial, initial.isLiteral() ? index : initial.getType());
}

Var KernelBuilder::var(const Val &initial, Type type) {
  Var variable(
      make<LLVM::AllocaOp>(pointer, withoutIndex(type), typed(1, i32).get()),
      type);
  variable = initial;
  return variable;
}

Ptr KernelBuilder::local(Type element, int64_t count) {
  Val bytes = typed(count * getStorageBytes(element), i32);
  return {make<LLVM::AllocaOp>(pointer, i8, bytes.get(), TRIGON_ALIGNMENT),
          element};
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void KernelBuilder::within(Block &block, Body body) {
  OpBuilder::InsertionGuard guard(ops);
  if (block.mightHaveTerminator())
    ops.setInsertionPoint(block.getTerminator());
  else
    ops.setInsertionPointToEnd(&block);
  body();
}

void KernelBuilder::forRange(const Val &begin, const Val &end, const Val &step,
                             LoopBody body) {
  Type type = index;
  for (const Val &bound : {step, end, begin})
    if (!bound.isLiteral())
      type = bound.getType();
  Value lower = typed(begin, type).get(), upper = typed(end, type).get();
  auto loop = create<scf::ForOp>(lower, upper, typed(step, type).get());
  within(*loop.getBody(), [&] { body(wrap(loop.getInductionVar())); });
}

void KernelBuilder::forVectors(const Val &begin, const Val &end, int64_t lanes,
                               function_ref<void(Val, Val)> body) {
  assert(llvm::isPowerOf2_64(lanes) && "lanes are a power of two");
  if (lanes == 1)
    return forRange(begin, end, [&](Val first) { body(first, {}); });
  Val rest = typed(max(end - begin, typed(0, index)), index) & (lanes - 1);
  Val whole = end - rest;
  forRange(begin, whole, lanes, [&](Val first) { body(first, {}); });
  ifThen(rest != 0, [&] { body(whole, iota(i32, lanes) < rest.to(i32)); });
}

void KernelBuilder::forEachBit(const Val &bits, LoopBody body) {
  Var rest = var(bits);
  whileLoop([&] { return rest != 0; },
            [&] {
              Val now = rest;
              rest = now & (now - 1);
              body(countTrailingZeros(now).toIndex());
            });
}

void KernelBuilder::whileLoop(function_ref<Val()> condition, Body body) {
  auto loop = create<scf::WhileOp>(TypeRange(), ValueRange());
  within(loop.getBefore().emplaceBlock(),
         [&] { create<scf::ConditionOp>(condition().get(), ValueRange()); });
  within(loop.getAfter().emplaceBlock(), [&] {
    body();
    create<scf::YieldOp>();
  });
}

void KernelBuilder::ifThen(const Val &condition, Body then, Body otherwise) {
  if (std::optional<int64_t> known = condition.getConstant()) {
    if (Body taken = *known ? then : otherwise)
      taken();
    return;
  }
  auto branch = create<scf::IfOp>(condition.get(), bool(otherwise));
  within(*branch.thenBlock(), then);
  if (otherwise)
    within(*branch.elseBlock(), otherwise);
}

void KernelBuilder::ifRarely(const Val &condition, Body then) {
  ifThen(make<LLVM::ExpectOp>(condition.get(), typed(0, i1).get()), then);
}

Val KernelBuilder::ifValue(const Val &condition, function_ref<Val()> then,
                           function_ref<Val()> otherwise) {
  // The op needs its type before its arms exist, so they start detached.
  auto anchor = create<scf::ExecuteRegionOp>(TypeRange());
  Region &arms = anchor.getRegion();
  Type type;
  for (function_ref<Val()> arm : {then, otherwise})
    within(arms.emplaceBlock(), [&] {
      Val result = arm();
      if (!type)
        type = result.isLiteral() ? index : result.getType();
      create<scf::YieldOp>(typed(result, type).get());
    });
  auto branch = create<scf::IfOp>(type, condition.get(),
                                  /*addThenBlock=*/false,
                                  /*addElseBlock=*/false);
  for (Region &region : branch->getRegions())
    region.getBlocks().splice(region.end(), arms.getBlocks(), arms.begin());
  anchor.erase();
  return wrap(branch.getResult(0));
}

//===----------------------------------------------------------------------===//
// On the host
//===----------------------------------------------------------------------===//

Ptr KernelBuilder::addressOf(Value buffer) {
  return {make<AddressOp>(pointer, buffer), i8};
}

Array KernelBuilder::array(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  Array result{addressOf(memref).as(type.getElementType()), {}};
  for (int64_t axis : llvm::seq(type.getRank()))
    result.extents.push_back(
        fold<memref::DimOp>(memref, typed(axis, index).get()));
  return result;
}

Array KernelBuilder::temporary(Type element, ArrayRef<Val> extents,
                               unsigned memorySpace) {
  SmallVector<Value> sizes;
  for (const Val &extent : extents)
    sizes.push_back(typed(extent, index).get());
  auto type = MemRefType::get(
      SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic),
      withoutIndex(element), MemRefLayoutAttrInterface(),
      memorySpace ? ops.getI64IntegerAttr(memorySpace) : nullptr);
  temporaries.push_back(create<AllocOp>(type, sizes));
  return {addressOf(temporaries.back()).as(element), wrap(sizes)};
}

void KernelBuilder::releaseTemporaries() {
  // A temporary made under a condition dies with that block.
  for (Value buffer : std::exchange(temporaries, {})) {
    if (buffer.getParentBlock() == ops.getInsertionBlock())
      create<ReleaseOp>(buffer);
    else
      within(*buffer.getParentBlock(), [&] { create<ReleaseOp>(buffer); });
  }
}

Val KernelBuilder::callRuntime(StringRef name, Type result,
                               ArrayRef<Val> arguments) {
  SmallVector<Value> operands = {create<ContextOp>(pointer)};
  for (const Val &argument : arguments) {
    Type type = argument.isLiteral() ? i64 : withoutIndex(argument.getType());
    operands.push_back(typed(argument, type).get());
  }
  auto module = operands.front().getDefiningOp()->getParentOfType<ModuleOp>();
  auto callee = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    OpBuilder::InsertionGuard guard(ops);
    ops.setInsertionPointToStart(module.getBody());
    callee = create<LLVM::LLVMFuncOp>(
        name, LLVM::LLVMFunctionType::get(
                  result ? result : LLVM::LLVMVoidType::get(ops.getContext()),
                  llvm::to_vector(ValueRange(operands).getTypes())));
  }
  return wrap(create<LLVM::CallOp>(callee, operands).getResult());
}

Val KernelBuilder::request(StringRef name, ArrayRef<Val> arguments) {
  Val address = callRuntime(name, pointer, arguments);
  create<BailOp>((make<LLVM::PtrToIntOp>(i64, address.get()) == 0).get());
  return address;
}

Value KernelBuilder::asHandle(const Val &address, Type type) {
  return create<UnrealizedConversionCastOp>(type, address.get()).getResult(0);
}

Val KernelBuilder::workers() {
  return callRuntime("trigon_rt_workers", i64).toIndex();
}

void KernelBuilder::parallelFor(const Val &tasks, const Val &scratchBytes,
                                function_ref<void(Val, Ptr)> body) {
  Value bytes = typed(scratchBytes, index).get();
  parallelFor(tasks, [&](Val task) {
    body(task, {make<ScratchOp>(pointer, bytes), i8});
  });
}

void KernelBuilder::parallelFor(const Val &tasks, LoopBody body) {
  OpFoldResult count = typed(tasks, index).get();
  auto loop = create<scf::ForallOp>(count, ValueRange(), std::nullopt);
  within(*loop.getBody(), [&] { body(wrap(loop.getInductionVar(0))); });
}

Layout::Field Layout::add(Type element, const Val &count) {
  Field field{bytes, element};
  bytes = bytes + ((count * getStorageBytes(element) + (TRIGON_ALIGNMENT - 1)) &
                   -TRIGON_ALIGNMENT);
  return field;
}

} // namespace trigon
