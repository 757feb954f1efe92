//===- Retarget.cpp - Kernels as host code for the simulator --------------===//

#include "trigon/codegen/device/Retarget.h"

#include "trigon/codegen/device/Nvptx.h"
#include "trigon/runtime/simulator/Hooks.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace trigon::simulator;

namespace trigon {
namespace {

constexpr uint32_t warpSize = 32;

/// Moves one kernel's body into a function that the simulator can call.
class KernelRewriter {
public:
  explicit KernelRewriter(Function &kernel)
      : kernel(kernel), b(kernel.getContext()) {}

  Error run();

private:
  void placeSharedArrays();
  Function *moveBody();
  Function *makeEntry(Function *body);
  Error rewrite(Instruction &instruction);
  void checkAccess(Use &pointer, Value *bytes, Align alignment, uint32_t flags);
  template <typename Access>
  void checkAccess(Access &access, Type *type, uint32_t flags);
  Value *replaceIntrinsic(CallInst &call, StringRef name);
  Value *specialRegister(StringRef name);
  Value *shuffle(CallInst &call, StringRef name);
  Value *vote(CallInst &call, StringRef name);
  Value *blockBarrier(CallInst &call, StringRef name);
  Value *matrixProduct(CallInst &call);
  Value *byteProduct(CallInst &call);
  Value *startCopy(CallInst &call);
  Value *meet(Meeting meeting, Value *mask, ArrayRef<Value *> operands);

  Value *field(size_t offset, Type *type) {
    return b.CreateLoad(type, b.CreatePtrAdd(thread, b.getInt64(offset)));
  }
  Value *callHook(size_t offset, Type *result, ArrayRef<Value *> operands);

  Function &kernel;
  IRBuilder<> b;
  Value *thread = nullptr, *fragments = nullptr;
  uint32_t accessSites = 0, meetingSites = 0;
};

Value *KernelRewriter::callHook(size_t offset, Type *result,
                                ArrayRef<Value *> operands) {
  SmallVector<Value *> arguments{thread};
  append_range(arguments, operands);
  SmallVector<Type *> types;
  for (Value *argument : arguments)
    types.push_back(argument->getType());
  return b.CreateCall(FunctionType::get(result, types, false),
                      field(offset, b.getPtrTy()), arguments);
}

void KernelRewriter::placeSharedArrays() {
  for (auto [global, start, size] : SharedLayout(kernel).arrays) {
    convertUsersOfConstantsToInstructions({global}, &kernel);
    // A layout that does not fit 16 bits is refused when it is launched.
    Constant *address = ConstantExpr::getIntToPtr(
        b.getInt64(SharedAddress::encode(start, size)), global->getType());
    global->replaceUsesWithIf(address, [&](Use &use) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      return user && user->getFunction() == &kernel;
    });
  }
}

/// Gives `void body(SimulatedThread *thread, void **arguments)`.
Function *KernelRewriter::moveBody() {
  Type *pointer = b.getPtrTy();
  Function *body = Function::Create(
      FunctionType::get(b.getVoidTy(), {pointer, pointer}, false),
      GlobalValue::InternalLinkage, kernel.getName() + ".body",
      kernel.getParent());
  body->splice(body->end(), &kernel);
  thread = body->getArg(0);
  return body;
}

/// The entry checks the launch before the body's frame, which may be too large
/// for the stack, exists.
Function *KernelRewriter::makeEntry(Function *body) {
  const DataLayout &layout = kernel.getDataLayout();
  Type *pointer = b.getPtrTy();
  b.SetInsertPointPastAllocas(body);
  for (Argument &parameter : kernel.args()) {
    Value *slot =
        b.CreateConstGEP1_32(pointer, body->getArg(1), parameter.getArgNo());
    parameter.replaceAllUsesWith(b.CreateAlignedLoad(
        parameter.getType(), b.CreateLoad(pointer, slot), Align(1)));
  }

  uint64_t localBytes = 0;
  for (Instruction &instruction : instructions(body))
    if (auto *local = dyn_cast<AllocaInst>(&instruction))
      localBytes +=
          local->getAllocationSize(layout).value_or(TypeSize::getZero());
  auto declared = [&](StringRef name, uint32_t threads) {
    StringRef extents = kernel.getFnAttribute(name).getValueAsString();
    extents.consumeInteger(10, threads);
    return threads;
  };
  uint32_t leastThreads = declared("nvvm.reqntid", 1);
  uint32_t mostThreads =
      declared("nvvm.reqntid", declared("nvvm.maxntid", 1024));

  Function *entry =
      Function::Create(FunctionType::get(b.getVoidTy(), pointer, false),
                       GlobalValue::ExternalLinkage, "", kernel.getParent());
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", entry));
  thread = b.CreateLoad(pointer, entry->getArg(0));
  callHook(offsetof(SimulatedThread, enter), b.getVoidTy(),
           {b.getInt32(leastThreads), b.getInt32(mostThreads),
            b.getInt64(localBytes)});
  Value *arguments =
      b.CreateLoad(pointer, b.CreateConstGEP1_32(pointer, entry->getArg(0), 1));
  b.CreateCall(body, {thread, arguments});
  b.CreateRetVoid();
  return entry;
}

void KernelRewriter::checkAccess(Use &pointer, Value *bytes, Align alignment,
                                 uint32_t flags) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  if (all_of(objects, IsaPred<AllocaInst, GlobalVariable>))
    return;
  Value *address = b.CreatePtrToInt(pointer, b.getInt64Ty());
  pointer.set(callHook(offsetof(SimulatedThread, access), pointer->getType(),
                       {address, b.CreateZExt(bytes, b.getInt64Ty()),
                        b.getInt32(alignment.value()), b.getInt32(flags),
                        b.getInt32(accessSites++)}));
}

template <typename Access>
void KernelRewriter::checkAccess(Access &access, Type *type, uint32_t flags) {
  if (access.isAtomic() || access.isVolatile())
    flags |= Atomic;
  checkAccess(access.getOperandUse(Access::getPointerOperandIndex()),
              b.getInt64(kernel.getDataLayout().getTypeStoreSize(type)),
              access.getAlign(), flags);
  if (access.isAtomic())
    access.setSyncScopeID(SyncScope::System);
  else
    access.setAlignment(Align(1));
}

Value *KernelRewriter::specialRegister(StringRef name) {
  auto read = [&](size_t offset) { return field(offset, b.getInt32Ty()); };
  auto [base, part] = name.split('.');
  if (base == "warpsize")
    return b.getInt32(warpSize);
  if (part == "y" || part == "z")
    return b.getInt32(base.starts_with("n"));
  if (base == "ntid")
    return read(offsetof(SimulatedThread, threads));
  if (base == "ctaid")
    return read(offsetof(SimulatedThread, block));
  if (base == "nctaid")
    return read(offsetof(SimulatedThread, blocks));
  Value *number = read(offsetof(SimulatedThread, thread));
  if (base == "tid")
    return number;
  if (base == "warpid")
    return b.CreateUDiv(number, b.getInt32(warpSize));
  Value *lane = b.CreateAnd(number, warpSize - 1);
  if (base != "lanemask")
    return base == "laneid" ? lane : nullptr;
  Value *own = b.CreateShl(b.getInt32(1), lane);
  if (part == "eq")
    return own;
  Value *below = b.CreateSub(own, b.getInt32(1));
  if (part == "le" || part == "gt")
    below = b.CreateOr(below, own);
  return part.starts_with("l") ? below : b.CreateNot(below);
}

Value *KernelRewriter::meet(Meeting meeting, Value *mask,
                            ArrayRef<Value *> operands) {
  constexpr size_t hookOperands = 6;
  SmallVector<Value *> arguments{b.getInt32(static_cast<uint32_t>(meeting)),
                                 b.getInt32(meetingSites++), mask};
  for (Value *operand : operands)
    arguments.push_back(b.CreateZExtOrBitCast(operand, b.getInt32Ty()));
  arguments.resize(hookOperands, b.getInt32(0));
  return callHook(offsetof(SimulatedThread, meet), b.getInt64Ty(), arguments);
}

Value *KernelRewriter::shuffle(CallInst &call, StringRef name) {
  Meeting meeting = StringSwitch<Meeting>(name)
                        .StartsWith("up", Meeting::ShuffleUp)
                        .StartsWith("down", Meeting::ShuffleDown)
                        .StartsWith("bfly", Meeting::ShuffleXor)
                        .Default(Meeting::ShuffleIndex);
  Value *given = call.getArgOperand(1);
  Value *both = meet(meeting, call.getArgOperand(0),
                     {given, call.getArgOperand(2), call.getArgOperand(3)});
  Value *value =
      b.CreateBitCast(b.CreateTrunc(both, b.getInt32Ty()), given->getType());
  if (!call.getType()->isStructTy())
    return value;
  Value *pair = b.CreateInsertValue(PoisonValue::get(call.getType()), value, 0);
  return b.CreateInsertValue(pair, b.CreateIsNotNull(b.CreateLShr(both, 32)),
                             1);
}

Value *KernelRewriter::vote(CallInst &call, StringRef name) {
  auto ballot = [&](Value *predicate) {
    return b.CreateTrunc(
        meet(Meeting::Ballot, call.getArgOperand(0), predicate),
        b.getInt32Ty());
  };
  Value *predicate = call.getArgOperand(1);
  if (name == "ballot.sync")
    return ballot(predicate);
  if (name == "any.sync")
    return b.CreateIsNotNull(ballot(predicate));
  Value *all = b.CreateIsNull(ballot(b.CreateNot(predicate)));
  if (name == "all.sync")
    return all;
  return b.CreateOr(all, b.CreateIsNull(ballot(predicate)));
}

Value *KernelRewriter::blockBarrier(CallInst &call, StringRef name) {
  auto count = [&](ArrayRef<Value *> predicate) {
    return meet(Meeting::BlockBarrier, b.getInt32(~0U), predicate);
  };
  if (name == "sync.aligned.all")
    return count({});
  if (name == "red.popc.aligned.all")
    return b.CreateTrunc(count(call.getArgOperand(1)), call.getType());
  if (name == "red.or.aligned.all")
    return b.CreateIsNotNull(count(call.getArgOperand(1)));
  if (name == "red.and.aligned.all")
    return b.CreateIsNull(count(b.CreateNot(call.getArgOperand(1))));
  return nullptr;
}

/// The instruction's operands, side by side, are the lane's Fragments.
Value *KernelRewriter::matrixProduct(CallInst &call) {
  Type *word = b.getInt32Ty();
  if (!fragments) {
    IRBuilder<>::InsertPointGuard guard(b);
    b.SetInsertPointPastAllocas(call.getFunction());
    fragments = b.CreateAlloca(ArrayType::get(word, call.arg_size()));
  }
  for (auto [position, operand] : enumerate(call.args()))
    b.CreateStore(operand, b.CreateConstGEP1_64(word, fragments, position));
  callHook(offsetof(SimulatedThread, multiply), b.getVoidTy(),
           {b.getInt32(meetingSites++), fragments});
  return b.CreateLoad(
      call.getType(),
      b.CreatePtrAdd(fragments, b.getInt64(offsetof(Fragments, c))));
}

Value *KernelRewriter::byteProduct(CallInst &call) {
  auto widen = [&](unsigned operand) {
    Value *bytes = b.CreateBitCast(call.getArgOperand(operand),
                                   FixedVectorType::get(b.getInt8Ty(), 4));
    return b.CreateSExt(bytes, FixedVectorType::get(b.getInt32Ty(), 4));
  };
  Value *left = widen(0), *products = b.CreateMul(left, widen(1));
  return b.CreateAdd(b.CreateAddReduce(products), call.getArgOperand(2));
}

Value *KernelRewriter::startCopy(CallInst &call) {
  return callHook(offsetof(SimulatedThread, startCopy), b.getVoidTy(),
                  {b.CreatePtrToInt(call.getArgOperand(0), b.getInt64Ty()),
                   b.CreatePtrToInt(call.getArgOperand(1), b.getInt64Ty()),
                   b.getInt32(std::exchange(accessSites, accessSites + 2))});
}

/// Null for an intrinsic that the simulator lacks.
Value *KernelRewriter::replaceIntrinsic(CallInst &call, StringRef name) {
  if (name.consume_front("read.ptx.sreg."))
    return specialRegister(name);
  if (name.consume_front("shfl.sync."))
    return shuffle(call, name);
  if (name.ends_with(".sync") && name.consume_front("vote."))
    return vote(call, name);
  if (name.consume_front("barrier.cta."))
    return blockBarrier(call, name);
  if (name == "bar.warp.sync")
    return meet(Meeting::WarpBarrier, call.getArgOperand(0), {});
  if (name == "match.any.sync.i32")
    return b.CreateTrunc(
        meet(Meeting::MatchAny, call.getArgOperand(0), call.getArgOperand(1)),
        call.getType());
  if (name == "mma.m16n8k32.row.col.s8")
    return matrixProduct(call);
  if (name == "idp4a.s.s")
    return byteProduct(call);
  if (name == "cp.async.ca.shared.global.16")
    return startCopy(call);
  if (name == "cp.async.wait.all")
    return callHook(offsetof(SimulatedThread, awaitCopies), b.getVoidTy(), {});
  if (name.starts_with("membar."))
    return callHook(offsetof(SimulatedThread, fence), b.getVoidTy(), {});
  if (name == "sqrt.rn.f" || name == "sqrt.rn.d")
    return b.CreateUnaryIntrinsic(Intrinsic::sqrt, call.getArgOperand(0));
  return nullptr;
}

Error KernelRewriter::rewrite(Instruction &instruction) {
  auto unsupported = [&](const Twine &what) {
    return createStringError("kernel '" + kernel.getName() + "' uses " + what +
                             ", which the simulator lacks");
  };
  b.SetInsertPoint(&instruction);
  if (auto *load = dyn_cast<LoadInst>(&instruction)) {
    checkAccess(*load, load->getType(), 0);
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    checkAccess(*store, store->getValueOperand()->getType(), Writes);
  } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
    checkAccess(*update, update->getType(), Writes);
  } else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    checkAccess(*swap, swap->getCompareOperand()->getType(), Writes);
  } else if (auto *fill = dyn_cast<MemIntrinsic>(&instruction)) {
    if (auto *copy = dyn_cast<MemTransferInst>(fill)) {
      checkAccess(copy->getRawSourceUse(), copy->getLength(),
                  copy->getSourceAlign().valueOrOne(), 0);
      copy->setSourceAlignment(Align(1));
    }
    checkAccess(fill->getRawDestUse(), fill->getLength(),
                fill->getDestAlign().valueOrOne(), Writes);
    fill->setDestAlignment(Align(1));
  } else if (isa<FenceInst>(instruction)) {
    callHook(offsetof(SimulatedThread, fence), b.getVoidTy(), {});
    instruction.eraseFromParent();
  } else if (isa<UnreachableInst>(instruction)) {
    callHook(offsetof(SimulatedThread, trap), b.getVoidTy(), {});
  } else if (auto *call = dyn_cast<CallInst>(&instruction)) {
    Function *callee = call->getCalledFunction();
    if (!callee)
      return unsupported("inline PTX or an indirect call");
    Value *replacement = nullptr;
    if (StringRef name = callee->getName(); name.consume_front("llvm.nvvm."))
      replacement = replaceIntrinsic(*call, name);
    else if (name == "llvm.trap")
      replacement =
          callHook(offsetof(SimulatedThread, trap), b.getVoidTy(), {});
    else
      return Error::success();
    if (!replacement)
      return unsupported("'" + callee->getName() + "'");
    if (!call->use_empty())
      call->replaceAllUsesWith(replacement);
    call->eraseFromParent();
  }
  return Error::success();
}

Error KernelRewriter::run() {
  placeSharedArrays();
  Function *body = moveBody();
  SmallVector<Instruction *> original(make_pointer_range(instructions(body)));
  for (Instruction *instruction : original)
    if (Error error = rewrite(*instruction))
      return error;
  Function *entry = makeEntry(body);
  // The code is optimised already and spends its time in the hooks, so the host
  // should only compile it quickly.
  for (Function *function : {entry, body}) {
    function->addFnAttr(Attribute::OptimizeNone);
    function->addFnAttr(Attribute::NoInline);
    function->addFnAttr(Attribute::NoUnwind);
  }
  entry->takeName(&kernel);
  kernel.eraseFromParent();
  return Error::success();
}

} // namespace

Error retargetToSimulator(Module &kernels, const Module &host) {
  scalarizeMaskedAccesses(kernels);
  for (Function &function : make_early_inc_range(kernels))
    if (isKernel(function))
      if (Error error = KernelRewriter(function).run())
        return error;

  for (Function &function : make_early_inc_range(kernels))
    if (function.isDeclaration() && function.use_empty())
      function.eraseFromParent();
  for (GlobalVariable &global : make_early_inc_range(kernels.globals())) {
    global.removeDeadConstantUsers();
    if (global.use_empty())
      global.eraseFromParent();
  }
  kernels.setTargetTriple(host.getTargetTriple());
  kernels.setDataLayout(host.getDataLayout());
  return Error::success();
}

} // namespace trigon
