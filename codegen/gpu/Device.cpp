//===- Device.cpp - Launches, threads and warps ---------------------------===//

#include "trigon/codegen/gpu/Device.h"
#include "trigon/dialect/ir/TrigonOps.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace trigon::cuda {

static Value allLanes(KernelBuilder &b) { return b.typed(-1, b.i32).get(); }

Thread::Thread(KernelBuilder &b, Val block, Val blocks, Val inBlock,
               int64_t threads)
    : block(block), blocks(blocks), inBlock(inBlock),
      lane(inBlock & (kWarpSize - 1)),
      warp(inBlock >> llvm::Log2_64(kWarpSize)), threads(threads), b(b) {}

Thread Thread::getOpaque() const {
  Val number = shuffle(inBlock.to(b.i32), lane).toUnsigned(b.index);
  return {b, block, blocks, number % threads, threads};
}

static Type getPointerTo(KernelBuilder &b, NVVM::NVVMMemorySpace space) {
  return LLVM::LLVMPointerType::get(b.pointer.getContext(),
                                    static_cast<unsigned>(space));
}

Ptr Thread::shared(Type element, int64_t count) const {
  Type type = getPointerTo(b, NVVM::NVVMMemorySpace::Shared);
  Val bytes = b.typed(count * getStorageBytes(element), b.i32);
  Val array = b.make<LLVM::AllocaOp>(type, b.i8, bytes.get(), /*alignment=*/16);
  return {b.make<LLVM::AddrSpaceCastOp>(b.pointer, array.get()), element};
}

void Thread::syncBlock() const { b.create<NVVM::Barrier0Op>(); }

void Thread::syncWarp() const { b.create<NVVM::SyncWarpOp>(allLanes(b)); }

Val Thread::anyInBlock(Val condition) const {
  return b.intrinsic("llvm.nvvm.barrier.cta.red.or.aligned.all", b.i1,
                     {b.typed(0, b.i32), condition});
}

void Thread::startCopy(const Ptr &shared, const Ptr &global) const {
  auto cast = [&](const Ptr &pointer, NVVM::NVVMMemorySpace space) {
    return b.make<LLVM::AddrSpaceCastOp>(getPointerTo(b, space),
                                         pointer.getAddress().get());
  };
  b.intrinsic("llvm.nvvm.cp.async.ca.shared.global.16", {},
              {cast(shared, NVVM::NVVMMemorySpace::Shared),
               cast(global, NVVM::NVVMMemorySpace::Global)});
}

void Thread::awaitCopies() const {
  b.intrinsic("llvm.nvvm.cp.async.wait.all", {}, {});
}

/// The instruction moves 32 bits.
static Val exchange(NVVM::ShflKind kind, Val value, Val operand, Val members) {
  KernelBuilder &b = value.getBuilder();
  Type type = value.getType();
  auto move = [&](Val part) { return exchange(kind, part, operand, members); };
  if (value.isFloat()) {
    Type bits = b.getOpBuilder().getIntegerType(type.getIntOrFloatBitWidth());
    return move(value.bitcast(bits)).bitcast(type);
  }
  if (getStorageBytes(type) == 8) {
    Val halves = value.to(b.i64).bitcast(b.i32);
    for (int64_t half : {0, 1})
      halves = halves.withLane(half, move(halves.lane(half)));
    return halves.bitcast(b.i64).to(type);
  }
  Val word = value.toUnsigned(b.i32);
  Val lane = operand.isLiteral() ? b.typed(operand, b.i32) : operand.to(b.i32);
  Val limit = b.typed(kind == NVVM::ShflKind::up ? 0 : kWarpSize - 1, b.i32);
  Value mask = members.isNull() ? allLanes(b) : members.get();
  return b
      .make<NVVM::ShflOp>(b.i32, mask, word.get(), lane.get(), limit.get(),
                          kind, UnitAttr())
      .to(type);
}

Val Thread::shuffle(Val value, Val source) const {
  return exchange(NVVM::ShflKind::idx, value, source, {});
}

Val Thread::shuffleXor(Val value, Val bits, Val members) const {
  return exchange(NVVM::ShflKind::bfly, value, bits, members);
}

Val Thread::shuffleUp(Val value, Val distance) const {
  return exchange(NVVM::ShflKind::up, value, distance, {});
}

Val Thread::ballot(Val condition) const {
  return b.make<NVVM::VoteSyncOp>(b.i32, allLanes(b), condition.get(),
                                  NVVM::VoteSyncKind::ballot);
}

Val Thread::countBelow(Val lanes) const {
  return popCount(lanes & b.make<NVVM::LaneMaskLtOp>(b.i32)).toIndex();
}

Val Thread::reduceWarp(Val value, Combine combine, int64_t lanes) const {
  for (int64_t bit = 1; bit < lanes; bit *= 2)
    value = combine(value, shuffleXor(value, bit));
  return value;
}

Val Thread::scanWarp(Val value, Combine combine) const {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Val joined = combine(shuffleUp(value, distance), value);
    value = select(lane >= distance, joined, value);
  }
  return value;
}

void launch(KernelBuilder &b, const Launch &shape,
            function_ref<void(const Thread &)> body) {
  Value one = b.typed(1, b.index).get();
  Value blocks = b.typed(shape.blocks, b.index).get();
  Value threads = b.typed(shape.block.threads, b.index).get();
  OpBuilder &ops = b.getOpBuilder();
  auto op = gpu::LaunchOp::create(
      ops, NameLoc::get(ops.getStringAttr(shape.name), b.getLoc()), blocks, one,
      one, threads, one, one);
  if (shape.block.resident)
    op->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                ops.getI32IntegerAttr(static_cast<int>(shape.block.resident)));
  b.within(op.getBody().front(), [&] {
    body(Thread(b, b.wrap(op.getBlockIds().x), b.wrap(op.getGridSize().x),
                b.wrap(op.getThreadIds().x), shape.block.threads));
    b.create<gpu::TerminatorOp>();
  });
}

void launchEach(KernelBuilder &b, StringRef name, const Val &count,
                function_ref<void(Val)> body, BlockShape block) {
  // A few waves of blocks, so that the last one costs little.
  constexpr int64_t blocksPerMultiprocessor = 32;
  Val needed = ceilDiv(b.typed(count, b.index), block.threads);
  Val blocks = min(needed, b.workers() * blocksPerMultiprocessor);
  launch(b, {name, blocks, block}, [&](const Thread &thread) {
    Val first = thread.inGrid();
    b.forRange(first, count, thread.blocks * block.threads, body);
  });
}

void launchWarps(KernelBuilder &b, StringRef name, const Val &count,
                 function_ref<void(const Thread &, Val)> body,
                 BlockShape block) {
  Val blocks = ceilDiv(count, block.threads / kWarpSize);
  launch(b, {name, blocks, block}, [&](const Thread &thread) {
    Val position = thread.warpInGrid();
    b.ifThen(position < count, [&] { body(thread, position); });
  });
}

Ptr allocate(KernelBuilder &b, Type element, ArrayRef<Val> extents) {
  return b.temporary(element, extents, kDeviceMemorySpace).data;
}

} // namespace trigon::cuda
