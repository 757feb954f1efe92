//===- Val.cpp - Values with operators ------------------------------------===//

#include "trigon/codegen/builder/Builder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

std::optional<int64_t> Val::getConstant() const {
  if (const int64_t *integer = std::get_if<int64_t>(&literal))
    return *integer;
  APInt bits;
  if (!value || !matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  return bits.getBitWidth() == 1 ? bits.isOne() : bits.getSExtValue();
}

Type Val::getElementType() const { return getElementTypeOrSelf(get()); }

bool Val::isFloat() const { return isa<FloatType>(getElementType()); }

bool Val::isVector() const { return value && isa<VectorType>(getType()); }

int64_t Val::getLanes() const {
  return isVector() ? cast<VectorType>(getType()).getNumElements() : 1;
}

static Val convert(const Val &operand, Type element, bool isUnsigned) {
  KernelBuilder &b = operand.getBuilder();
  Type from = operand.getElementType();
  if (from == element)
    return operand;
  auto cast = [&]<typename Signed, typename Unsigned = Signed> {
    Type type = KernelBuilder::lanesOf(element, operand.getLanes());
    return isUnsigned || from.isInteger(1)
               ? b.fold<Unsigned>(type, operand.get())
               : b.fold<Signed>(type, operand.get());
  };
#define TRIGON_CAST(...) cast.template operator()<__VA_ARGS__>()
  bool toFloat = isa<FloatType>(element);
  if (from.isIndex() || element.isIndex()) {
    if (operand.isFloat() || toFloat)
      return convert(convert(operand, b.i64, isUnsigned), element, isUnsigned);
    return TRIGON_CAST(arith::IndexCastOp, arith::IndexCastUIOp);
  }
  if (operand.isFloat() != toFloat)
    return toFloat ? TRIGON_CAST(arith::SIToFPOp, arith::UIToFPOp)
                   : TRIGON_CAST(arith::FPToSIOp, arith::FPToUIOp);
  int64_t growth = int64_t{element.getIntOrFloatBitWidth()} -
                   int64_t{from.getIntOrFloatBitWidth()};
  if (!toFloat)
    return growth > 0 ? TRIGON_CAST(arith::ExtSIOp, arith::ExtUIOp)
                      : TRIGON_CAST(arith::TruncIOp);
  if (growth == 0)
    return operand.to(b.f32).to(element);
  return growth > 0 ? TRIGON_CAST(arith::ExtFOp) : TRIGON_CAST(arith::TruncFOp);
#undef TRIGON_CAST
}

Val Val::to(Type element) const { return convert(*this, element, false); }

Val Val::toUnsigned(Type element) const {
  return convert(*this, element, true);
}

Val Val::toIndex() const { return isLiteral() ? *this : to(builder->index); }

Val Val::bitcast(Type element) const {
  int64_t from = getElementType().getIntOrFloatBitWidth();
  int64_t to = element.getIntOrFloatBitWidth();
  Type type = KernelBuilder::lanesOf(element, getLanes() * from / to);
  return from == to ? builder->fold<arith::BitcastOp>(type, get())
                    : builder->fold<LLVM::BitcastOp>(type, get());
}

Val Val::spread(int64_t lanes) const {
  if (getLanes() == lanes)
    return *this;
  assert(!isVector() && "vectors of different lengths");
  return builder->fold<vector::BroadcastOp>(
      KernelBuilder::lanesOf(getType(), lanes), get());
}

static OpFoldResult getPosition(KernelBuilder &b, const Val &position) {
  if (std::optional<int64_t> constant = position.getConstant())
    return b.getOpBuilder().getIndexAttr(*constant);
  return position.toIndex().get();
}

Val Val::lane(const Val &position) const {
  if (!isVector())
    return *this;
  return builder->make<vector::ExtractOp>(get(),
                                          getPosition(*builder, position));
}

Val Val::withLane(const Val &position, const Val &scalar) const {
  Val element = builder->typed(scalar, getElementType());
  if (!isVector())
    return element;
  return builder->make<vector::InsertOp>(element.get(), get(),
                                         getPosition(*builder, position));
}

Val Val::slice(int64_t first, int64_t lanes) const {
  if (lanes == getLanes())
    return *this;
  if (lanes == 1)
    return lane(first);
  return shuffleLanes(*this, *this,
                      llvm::to_vector(llvm::seq(first, first + lanes)));
}

/// Gives both operands one type, and returns their builder.
static KernelBuilder &unify(Val &lhs, Val &rhs) {
  if (lhs.isLiteral())
    lhs = rhs.getBuilder().typed(lhs, rhs.getType());
  KernelBuilder &b = lhs.getBuilder();
  if (rhs.isLiteral())
    rhs = b.typed(rhs, lhs.getType());
  if (lhs.getElementType() == b.index && rhs.getElementType() == b.i64)
    lhs = lhs.to(b.i64);
  if (lhs.getElementType() == b.i64 && rhs.getElementType() == b.index)
    rhs = rhs.to(b.i64);
  int64_t lanes = std::max(lhs.getLanes(), rhs.getLanes());
  lhs = lhs.spread(lanes);
  rhs = rhs.spread(lanes);
  assert(lhs.getType() == rhs.getType() && "conversions must be written out");
  return b;
}

/// `ofLiterals` computes the result for two integer literals.
template <typename IntegerOp, typename FloatOp = IntegerOp, typename Fn>
static Val binary(Val lhs, Val rhs, Fn ofLiterals) {
  if (lhs.isLiteral() && rhs.isLiteral()) {
    std::optional<int64_t> left = lhs.getConstant(), right = rhs.getConstant();
    if (!left || !right)
      llvm_unreachable("real literals need a typed operand");
    return ofLiterals(*left, *right);
  }
  KernelBuilder &b = unify(lhs, rhs);
  return lhs.isFloat() ? b.fold<FloatOp>(lhs.get(), rhs.get())
                       : b.fold<IntegerOp>(lhs.get(), rhs.get());
}

Val trigon::operator+(Val lhs, Val rhs) {
  return binary<arith::AddIOp, arith::AddFOp>(lhs, rhs, std::plus());
}
Val trigon::operator-(Val lhs, Val rhs) {
  return binary<arith::SubIOp, arith::SubFOp>(lhs, rhs, std::minus());
}
Val trigon::operator*(Val lhs, Val rhs) {
  return binary<arith::MulIOp, arith::MulFOp>(lhs, rhs, std::multiplies());
}
Val trigon::operator/(Val lhs, Val rhs) {
  return binary<arith::DivSIOp, arith::DivFOp>(lhs, rhs, std::divides());
}
Val trigon::operator%(Val lhs, Val rhs) {
  return binary<arith::RemSIOp>(lhs, rhs, std::modulus());
}
Val trigon::operator&(Val lhs, Val rhs) {
  return binary<arith::AndIOp>(lhs, rhs, std::bit_and());
}
Val trigon::operator|(Val lhs, Val rhs) {
  return binary<arith::OrIOp>(lhs, rhs, std::bit_or());
}
Val trigon::operator^(Val lhs, Val rhs) {
  return binary<arith::XOrIOp>(lhs, rhs, std::bit_xor());
}
Val trigon::operator<<(Val lhs, Val rhs) {
  return binary<arith::ShLIOp>(lhs, rhs,
                               [](int64_t a, int64_t b) { return a << b; });
}
Val trigon::operator>>(Val lhs, Val rhs) {
  return binary<arith::ShRSIOp>(lhs, rhs,
                                [](int64_t a, int64_t b) { return a >> b; });
}
Val trigon::shiftRightUnsigned(Val lhs, Val rhs) {
  return binary<arith::ShRUIOp>(lhs, rhs,
                                [](uint64_t a, uint64_t b) { return a >> b; });
}
Val trigon::ceilDiv(Val dividend, Val divisor) {
  return binary<arith::DivUIOp>(dividend + (divisor - 1), divisor,
                                std::divides());
}
Val trigon::roundUp(Val value, Val multiple) {
  return ceilDiv(value, multiple) * multiple;
}

template <typename Op>
static Val unary(const Val &operand) {
  return operand.getBuilder().fold<Op>(operand.get());
}

Val trigon::operator-(Val operand) {
  return operand.isFloat() ? unary<arith::NegFOp>(operand) : 0 - operand;
}
Val trigon::operator~(Val operand) { return operand ^ -1; }
Val trigon::operator!(Val operand) { return ~operand; }

static Val compare(Val lhs, Val rhs, CmpFPredicate ofFloats,
                   CmpIPredicate ofSigned, CmpIPredicate ofBools) {
  KernelBuilder &b = unify(lhs, rhs);
  if (lhs.isFloat())
    return b.fold<arith::CmpFOp>(ofFloats, lhs.get(), rhs.get());
  return b.fold<arith::CmpIOp>(
      lhs.getElementType() == b.i1 ? ofBools : ofSigned, lhs.get(), rhs.get());
}

Val trigon::operator==(Val lhs, Val rhs) {
  return compare(lhs, rhs, CmpFPredicate::OEQ, CmpIPredicate::eq,
                 CmpIPredicate::eq);
}
Val trigon::operator!=(Val lhs, Val rhs) {
  return compare(lhs, rhs, CmpFPredicate::UNE, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}
Val trigon::operator<(Val lhs, Val rhs) {
  return compare(lhs, rhs, CmpFPredicate::OLT, CmpIPredicate::slt,
                 CmpIPredicate::ult);
}
Val trigon::operator<=(Val lhs, Val rhs) {
  return compare(lhs, rhs, CmpFPredicate::OLE, CmpIPredicate::sle,
                 CmpIPredicate::ule);
}
Val trigon::operator>(Val lhs, Val rhs) { return rhs < lhs; }
Val trigon::operator>=(Val lhs, Val rhs) { return rhs <= lhs; }
Val trigon::lessUnsigned(Val lhs, Val rhs) {
  KernelBuilder &b = unify(lhs, rhs);
  return b.fold<arith::CmpIOp>(CmpIPredicate::ult, lhs.get(), rhs.get());
}
Val trigon::isNaN(Val operand) {
  return operand.getBuilder().fold<arith::CmpFOp>(CmpFPredicate::UNO,
                                                  operand.get(), operand.get());
}

Val trigon::select(Val condition, Val ifTrue, Val ifFalse) {
  KernelBuilder &b = condition.getBuilder();
  if (ifTrue.isLiteral() && ifFalse.isLiteral())
    ifTrue = b.typed(ifTrue, b.index);
  unify(ifTrue, ifFalse);
  int64_t lanes = std::max(condition.getLanes(), ifTrue.getLanes());
  return b.fold<arith::SelectOp>(condition.get(), ifTrue.spread(lanes).get(),
                                 ifFalse.spread(lanes).get());
}

Val trigon::min(Val lhs, Val rhs) { return select(lhs < rhs, lhs, rhs); }
Val trigon::max(Val lhs, Val rhs) { return select(lhs > rhs, lhs, rhs); }

Val trigon::abs(Val operand) {
  return operand.isFloat() ? unary<math::AbsFOp>(operand)
                           : unary<math::AbsIOp>(operand);
}
Val trigon::sqrt(Val operand) { return unary<math::SqrtOp>(operand); }
Val trigon::floor(Val operand) { return unary<math::FloorOp>(operand); }
Val trigon::roundEven(Val operand) { return unary<math::RoundEvenOp>(operand); }
Val trigon::popCount(Val operand) { return unary<math::CtPopOp>(operand); }
Val trigon::countLeadingZeros(Val operand) {
  return unary<math::CountLeadingZerosOp>(operand);
}
Val trigon::countTrailingZeros(Val operand) {
  return unary<math::CountTrailingZerosOp>(operand);
}

Val trigon::copySign(Val magnitude, Val sign) {
  KernelBuilder &b = unify(magnitude, sign);
  return b.fold<math::CopySignOp>(magnitude.get(), sign.get());
}

Val trigon::fma(Val lhs, Val rhs, Val addend) {
  unify(lhs, rhs);
  unify(lhs, addend);
  KernelBuilder &b = unify(lhs, rhs);
  return b.make<math::FmaOp>(lhs.get(), rhs.get(), addend.get());
}

Val trigon::mulAdd(Val lhs, Val rhs, Val addend) {
  unify(lhs, rhs);
  unify(lhs, addend);
  KernelBuilder &b = unify(lhs, rhs);
  return b.make<LLVM::FMulAddOp>(lhs.get(), rhs.get(), addend.get());
}

Val trigon::shuffleLanes(Val lhs, Val rhs, ArrayRef<int64_t> positions) {
  return lhs.getBuilder().make<vector::ShuffleOp>(lhs.get(), rhs.get(),
                                                  positions);
}

Val trigon::reduceLanes(Val vector, function_ref<Val(Val, Val)> combine) {
  for (int64_t half = vector.getLanes() / 2; half > 0; half /= 2) {
    Val lower = vector.slice(0, half);
    vector = combine(lower, vector.slice(half, half));
  }
  return vector;
}

/// A mask as an integer with a bit for each lane.
static Val packMask(const Val &mask) {
  return mask.bitcast(
      mask.getBuilder().getOpBuilder().getIntegerType(mask.getLanes()));
}

Val trigon::maskBits(Val mask) {
  return packMask(mask).toUnsigned(mask.getBuilder().i64);
}
Val trigon::any(Val mask) { return packMask(mask) != 0; }
Val trigon::all(Val mask) { return packMask(mask) == -1; }
