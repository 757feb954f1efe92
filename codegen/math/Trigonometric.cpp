//===- Trigonometric.cpp - sin, cos and asin ------------------------------===//

#include "trigon/codegen/math/Arithmetic.h"
#include "trigon/codegen/math/Functions.h"

#include <array>
#include <numbers>

using namespace mlir;

namespace trigon::elementary {
namespace {
/// quadrant * pi / 2 + rest, up to whole turns, with |rest| <= 0.8.
struct Angle {
  Val quadrant;
  Wide rest;
};
} // namespace

/// Cody and Waite's reduction, for an `x` below the format's `angleLimit`.
static Angle reduceSmall(const Val &x) {
  ArrayRef<double> halfPi = Format::of(x).halfPi;
  Whole k = roundProduct(x, 2 * std::numbers::inv_pi);
  Val minusK = -k.real;
  Val exact = fma(minusK, halfPi[0], x);
  Wide correction = wideLike(x, halfPi.drop_front()) * Wide{minusK};
  return {k.integer, addOrdered({exact}, correction)};
}

/// The 192 bits of 2 / pi from bit `position` on, where the first bit after the
/// point is number 64. Selects stand in for a table, which would be memory.
static std::array<Val, 3> getBitsOfTwoOverPi(const Val &position,
                                             int lastPosition) {
  static constexpr uint64_t kWords[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0,
      0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
      0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
      0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  std::array<Val, 4> words;
  for (auto [offset, word] : llvm::enumerate(words))
    word = like(position, kWords[offset]);
  for (int first = 1; first <= lastPosition / 64; ++first) {
    Val isReached = position >= first * 64;
    for (auto [offset, word] : llvm::enumerate(words))
      word = select(isReached, kWords[first + offset], word);
  }

  Val shift = position & 63;
  std::array<Val, 3> window;
  for (auto [offset, word] : llvm::enumerate(window)) {
    Val upper = words[offset] << shift;
    Val lower = shiftRightUnsigned(words[offset + 1], 1);
    word = upper | shiftRightUnsigned(lower, shift ^ 63);
  }
  return window;
}

/// Payne and Hanek's reduction ("Radian reduction for trigonometric functions",
/// 1983) of a finite scalar past `angleLimit`. With x = m 2^e, the bits of
/// 2 / pi before number e - 1 add only whole turns, so the next 192 suffice.
static Angle reduceLarge(const Val &x) {
  KernelBuilder &b = x.getBuilder();
  Type i128 = b.getOpBuilder().getIntegerType(128);
  constexpr int64_t kUnit = int64_t{1} << 52;
  // From the exponent of the leading bit to the position of bit e - 1.
  constexpr int kToPosition = -52 - 1 + 63;

  Val bits = bitsOf(x.to(b.f64));
  Val m = ((bits & (kUnit - 1)) | kUnit).toUnsigned(i128);
  auto [high, middle, low] = getBitsOfTwoOverPi(
      (bits >> 52) + (kToPosition - 1023), Format::of(x).bias + kToPosition);
  Val leading = high.toUnsigned(i128) << 64;
  Val quarters = m * (leading | middle.toUnsigned(i128));
  quarters = quarters + shiftRightUnsigned(m * low.toUnsigned(i128), 64);

  // Two bits count quadrants, and the other 126 are a signed part of one.
  Val quadrant = ((quarters >> 125).to(b.i64) + 1) >> 1;
  Val part = quarters << 2;
  Val first = (part >> 75).to(b.i64).to(b.f64) * 0x1p-53;
  Val second = ((part >> 22).to(b.i64) & (2 * kUnit - 1)).to(b.f64) * 0x1p-106;
  Val third = (part.to(b.i64) & ((1 << 22) - 1)).to(b.f64) * 0x1p-128;
  Wide rest = addOrdered({first}, {second, third});
  rest = wideLike(first, Format::of(first).halfPi) * rest;

  Val rounded = rest.high.to(x.getType());
  Val error = (rest.high - rounded.to(b.f64)) + rest.low;
  return {quadrant, {rounded, error.to(x.getType())}};
}

/// For an `x` that is not negative. Infinity leaves a rest of NaN.
static Angle reduce(const Val &x) {
  KernelBuilder &b = x.getBuilder();
  Angle small = reduceSmall(x);
  Var quadrant = b.var(small.quadrant);
  Var high = b.var(small.rest.high), low = b.var(small.rest.low);
  auto redo = [&](const Val &lane) {
    Angle large = reduceLarge(x.lane(lane));
    Val narrowed = large.quadrant.to(small.quadrant.getElementType());
    quadrant = quadrant.get().withLane(lane, narrowed);
    high = high.get().withLane(lane, large.rest.high);
    low = low.get().withLane(lane, large.rest.low);
  };

  Val isFinite = x < kInfinity;
  Val isLarge = isFinite & (x >= Format::of(x).angleLimit);
  b.ifRarely(any(isLarge), [&] {
    if (x.isVector())
      b.forEachBit(maskBits(isLarge), redo);
    else
      redo(0);
  });
  return {quadrant, {high, low}};
}

static Val sinOfAngle(const Angle &angle) {
  auto [r, low] = angle.rest;
  const Format &format = Format::of(r);
  Val z = r * r;
  Wide parabola = addOrdered({like(r, 1)}, {z * -0.5});

  Val cube = r * z, slope = low * parabola.high;
  Val sine = r + fma(cube, horner(format.sin, z), slope);
  Val fourth = z * z, tail = fma(-r, low, parabola.low);
  Val cosine = parabola.high + fma(fourth, horner(format.cos, z), tail);

  Val result = select((angle.quadrant & 1) == 0, sine, cosine);
  Val isUpper = (angle.quadrant & 2) == 0;
  return select(isUpper, result, -result);
}

Val sin(const Val &x) {
  Val result = sinOfAngle(reduce(abs(x)));
  return result * copySign(1, x);
}

Val cos(const Val &x) {
  auto [quadrant, rest] = reduce(abs(x));
  return sinOfAngle({quadrant + 1, rest});
}

Val asin(const Val &x) {
  // Past 1/2, asin a = pi / 2 - 2 asin s, where s^2 = (1 - a) / 2.
  const Format &format = Format::of(x);
  Val a = abs(x);
  Val isFar = a > 0.5;
  Val square = a * a;
  Val z = select(isFar, fma(a, -0.5, 0.5), square);
  Val s = select(isFar, sqrt(z), a);
  Val cube = s * z;
  Val series = horner(format.asin, z);
  Val near = fma(cube, series, a);

  Val residual = fma(s, s, -z);
  Val errorOfRoot = residual / max(s, format.getSmallestNormal());
  Wide twice = {s * -2, fma(cube * -2, series, errorOfRoot)};
  Wide far = addOrdered(wideLike(x, format.halfPi), twice);
  return copySign(select(isFar, far.high + far.low, near), x);
}

} // namespace trigon::elementary
