//===- NarrowFloats.cpp - f16 and bf16 without library calls --------------===//
//
// A value that is first rounded to odd, with two bits to spare, then rounds to
// nearest as if in one step (Boldo and Melquiond, "When double rounding is
// odd", 2005). That takes any source through f32.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/math/NarrowFloats.h"
#include "trigon/codegen/builder/Builder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

static bool isNarrow(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// A narrow float as an `f32`, and anything else as it is.
static Val widen(const Val &value) {
  KernelBuilder &b = value.getBuilder();
  if (value.getElementType().isBF16())
    return (value.bitcast(b.i16).toUnsigned(b.i32) << 16).bitcast(b.f32);
  return isNarrow(value.getType()) ? value.to(b.f32) : value;
}

static Val roundToOddF32(const Val &value) {
  KernelBuilder &b = value.getBuilder();
  Val nearest = value.to(b.f32);
  Val size = abs(value), roundedSize = abs(nearest.to(b.f64));
  Val bits = nearest.bitcast(b.i32);
  Val truncated = bits - (roundedSize > size).to(b.i32);
  return (truncated | (roundedSize != size).to(b.i32)).bitcast(b.f32);
}

/// Rounds an `f32` or an `f64` to the nearest `element`, ties to even.
static Val roundTo(Type element, Val value) {
  KernelBuilder &b = value.getBuilder();
  if (!isNarrow(element))
    return value.to(element);
  if (value.getElementType().isF64())
    value = roundToOddF32(value);
  if (element.isF16())
    return value.to(element);
  constexpr int kQuietNaN = 0x7fc0;
  Val bits = value.bitcast(b.i32);
  Val rounded = (bits + (((bits >> 16) & 1) + 0x7fff)) >> 16;
  return select(isNaN(value), kQuietNaN, rounded).to(b.i16).bitcast(element);
}

/// An integer as a float that rounds to the same narrow float.
static Val widenInteger(Val value, bool isUnsigned) {
  KernelBuilder &b = value.getBuilder();
  unsigned width = value.getElementType().getIntOrFloatBitWidth();
  Type element = width <= 16 ? b.f32 : b.f64;
  if (width == 64) {
    constexpr int64_t kExactLimit = int64_t{1} << 53, kDropped = 0x7ff;
    Val odd = (value | ((value & kDropped) + kDropped)) & ~kDropped;
    Val size = isUnsigned ? value : abs(value);
    value = select(lessUnsigned(size, kExactLimit), value, odd);
  }
  return isUnsigned ? value.toUnsigned(element) : value.to(element);
}

/// The result of `op`, with a narrow one not yet rounded.
static Val computeWidely(KernelBuilder &b, Operation *op) {
  Val first = b.wrap(op->getOperand(0));
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return widen(first);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return widenInteger(first, isa<arith::UIToFPOp>(op));

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return widen(b.wrap(operand)).get();
  });
  Operation *wide = b.getOpBuilder().clone(*op);
  wide->setOperands(operands);
  Value result = wide->getResult(0);
  if (isNarrow(result.getType()))
    result.setType(KernelBuilder::lanesOf(b.f32, first.getLanes()));
  return b.wrap(result);
}

static bool computesNarrowly(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() &&
         !isa<arith::SelectOp, arith::BitcastOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isNarrow) ||
          llvm::any_of(op->getResultTypes(), isNarrow));
}

void trigon::widenNarrowFloats(Operation *root) {
  root->walk([](Operation *op) {
    if (!computesNarrowly(op))
      return;
    KernelBuilder b(op);
    Value result = op->getResult(0);
    result.replaceAllUsesWith(
        roundTo(getElementTypeOrSelf(result), computeWidely(b, op)).get());
    op->erase();
  });
}
