//===- Keys.cpp - Elements as bits, and as keys ---------------------------===//

#include "trigon/codegen/gpu/sort/Keys.h"

using namespace mlir;

namespace trigon::cuda {

static Type getBitsType(Type element) {
  return IntegerType::get(element.getContext(),
                          element.getIntOrFloatBitWidth());
}

/// Every bit but the sign.
static int64_t getHighest(Type element) {
  return llvm::maxIntN(element.getIntOrFloatBitWidth());
}

Ptr asBits(const Ptr &elements) {
  return elements.as(getBitsType(elements.getElementType()));
}

Val getKey(Val bits, Type element) {
  KernelBuilder &b = bits.getBuilder();
  Val wide = bits.to(getStorageBytes(element) == 8 ? b.i64 : b.i32);
  auto real = dyn_cast<FloatType>(element);
  if (!real)
    return wide;
  int64_t infinity =
      APFloat::getInf(real.getFloatSemantics()).bitcastToAPInt().getSExtValue();
  Val magnitude = wide & getHighest(element);
  Val key = select(wide < 0, -magnitude, magnitude);
  return select(magnitude > infinity, getHighest(element), key);
}

Val getBits(Val key, Type element) {
  if (isa<FloatType>(element))
    key = select(key < 0, -key | ~getHighest(element), key);
  return key.to(getBitsType(element));
}

Val isShared(Val key, Type element) {
  KernelBuilder &b = key.getBuilder();
  if (!isa<FloatType>(element))
    return b.typed(0, b.i1);
  Val isZero = key == 0;
  return isZero | (key == getHighest(element));
}

} // namespace trigon::cuda
