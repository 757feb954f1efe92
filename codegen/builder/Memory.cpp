//===- Memory.cpp - Pointers, variables and arrays ------------------------===//

#include "trigon/codegen/builder/Builder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

static Type getStorageType(Type element) {
  if (element.isIndex() || element.isInteger(1))
    return IntegerType::get(element.getContext(), element.isIndex() ? 64 : 8);
  return element;
}

int64_t trigon::getStorageBytes(Type element) {
  if (isa<LLVM::LLVMPointerType>(element))
    return sizeof(int64_t);
  return getStorageType(element).getIntOrFloatBitWidth() / 8;
}

int64_t Ptr::getAlignment() const {
  return alignment ? alignment : getStorageBytes(element);
}

Ptr Ptr::operator+(const Val &offset) const {
  if (offset.getConstant() == 0 && !offset.isVector())
    return {address, element};
  KernelBuilder &b = address.getBuilder();
  Val position = offset.isLiteral() ? b.typed(offset, b.i64) : offset;
  if (position.getElementType().isIndex())
    position = position.to(b.i64);
  return {b.make<LLVM::GEPOp>(
              KernelBuilder::lanesOf(address.getType(), position.getLanes()),
              getStorageType(element), address.get(), position.get()),
          element};
}

Val Ptr::load(const Val &offset, int64_t lanes, const Val &mask) const {
  KernelBuilder &b = address.getBuilder();
  Type type = KernelBuilder::lanesOf(getStorageType(element), lanes);
  Value source = (*this + offset).address.get();
  auto bytes = static_cast<uint32_t>(getAlignment());
  auto read = [&]() -> Val {
    auto plain = [&] { return b.make<LLVM::LoadOp>(type, source, bytes); };
    if (mask.isNull() && !offset.isVector())
      return plain();
    Val zero = b.typed(0, type);
    if (lanes == 1)
      return b.ifValue(mask, plain, [&] { return zero; });
    Value active =
        b.typed(mask.isNull() ? 1 : mask, KernelBuilder::lanesOf(b.i1, lanes))
            .get();
    if (offset.isVector())
      return b.make<LLVM::masked_gather>(type, source, active, zero.get(),
                                         bytes);
    return b.make<LLVM::MaskedLoadOp>(type, source, active, zero.get(), bytes);
  };
  Val stored = read();
  return element == b.i1 ? stored != 0 : stored.to(element);
}

void Ptr::store(const Val &offset, const Val &value, const Val &mask) const {
  KernelBuilder &b = address.getBuilder();
  int64_t lanes =
      std::max({offset.getLanes(), value.getLanes(), mask.getLanes()});
  Value stored = b.typed(value, KernelBuilder::lanesOf(element, lanes))
                     .to(getStorageType(element))
                     .get();
  Value target = (*this + offset).address.get();
  auto bytes = static_cast<uint32_t>(getAlignment());
  auto plain = [&] { b.create<LLVM::StoreOp>(stored, target, bytes); };
  if (mask.isNull() && !offset.isVector())
    return plain();
  if (lanes == 1)
    return b.ifThen(mask, plain);
  Value active =
      b.typed(mask.isNull() ? 1 : mask, KernelBuilder::lanesOf(b.i1, lanes))
          .get();
  if (offset.isVector())
    b.create<LLVM::masked_scatter>(stored, target, active, bytes);
  else
    b.create<LLVM::MaskedStoreOp>(stored, target, active, bytes);
}

constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;

Val Ptr::atomicLoad(const Val &offset) const {
  KernelBuilder &b = address.getBuilder();
  auto load = b.create<LLVM::LoadOp>(getStorageType(element),
                                     (*this + offset).address.get(),
                                     static_cast<unsigned>(getAlignment()));
  load.setOrdering(kRelaxed);
  return b.wrap(load.getResult()).to(element);
}

void Ptr::atomicStore(const Val &offset, const Val &value) const {
  KernelBuilder &b = address.getBuilder();
  Value target = (*this + offset).address.get();
  b.create<LLVM::StoreOp>(b.typed(value, getStorageType(element)).get(), target,
                          static_cast<unsigned>(getAlignment()))
      .setOrdering(kRelaxed);
}

static Val update(LLVM::AtomicBinOp kind, const Ptr &target, const Val &value) {
  KernelBuilder &b = target.getAddress().getBuilder();
  Type element = target.getElementType();
  Value operand = b.typed(value, getStorageType(element)).get();
  return b
      .make<LLVM::AtomicRMWOp>(kind, target.getAddress().get(), operand,
                               kRelaxed)
      .to(element);
}

Val Ptr::atomicAdd(const Val &offset, const Val &value) const {
  return update(isa<FloatType>(element) ? LLVM::AtomicBinOp::fadd
                                        : LLVM::AtomicBinOp::add,
                *this + offset, value);
}

Val Ptr::atomicMin(const Val &offset, const Val &value) const {
  return update(LLVM::AtomicBinOp::min, *this + offset, value);
}

Val Ptr::atomicMax(const Val &offset, const Val &value) const {
  return update(LLVM::AtomicBinOp::max, *this + offset, value);
}

Val Ptr::compareAndSwap(const Val &offset, const Val &expected,
                        const Val &value) const {
  KernelBuilder &b = address.getBuilder();
  Value target = (*this + offset).address.get();
  Value outcome = b.create<LLVM::AtomicCmpXchgOp>(
      target, expected.get(), value.get(), kRelaxed, kRelaxed);
  return b.make<LLVM::ExtractValueOp>(outcome, ArrayRef<int64_t>{0});
}

void Ptr::prefetch(const Val &offset, int level) const {
  address.getBuilder().create<LLVM::Prefetch>((*this + offset).address.get(),
                                              /*rw=*/0, /*hint=*/4 - level,
                                              /*cache=*/1);
}

Val Var::get() const {
  KernelBuilder &b = slot.getBuilder();
  return b.make<LLVM::LoadOp>(KernelBuilder::withoutIndex(type), slot.get())
      .to(getElementTypeOrSelf(type));
}

void Var::set(const Val &value) const {
  KernelBuilder &b = slot.getBuilder();
  b.create<LLVM::StoreOp>(
      b.typed(value, KernelBuilder::withoutIndex(type)).get(), slot.get());
}

Val trigon::product(KernelBuilder &b, ArrayRef<Val> extents) {
  Val count = b.typed(1, b.index);
  for (const Val &extent : extents)
    count = count * extent;
  return count;
}

SmallVector<Val> trigon::delinearize(Val position, ArrayRef<Val> extents) {
  SmallVector<Val> indices(extents.size());
  for (size_t axis = extents.size(); axis-- > 1;) {
    Val outer = position / extents[axis];
    indices[axis] = position - outer * extents[axis];
    position = outer;
  }
  if (!indices.empty())
    indices.front() = position;
  return indices;
}
