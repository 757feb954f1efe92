//===- Exponential.cpp - exp, log, pow and tanh ---------------------------===//

#include "trigon/codegen/math/Arithmetic.h"
#include "trigon/codegen/math/Functions.h"

#include <numbers>

namespace trigon::elementary {

/// value * 2^exponent, in two halves so that each factor is a normal number.
static Val scale(Val value, const Val &exponent) {
  const Format &format = Format::of(value);
  Val half = exponent >> 1;
  for (const Val &part : {half, exponent - half})
    value = value * ((part + format.bias) << format.fractionBits)
                        .bitcast(value.getElementType());
  return value;
}

/// 2^k exp(r), where x = k ln 2 + r.
static Val expOfWide(const Wide &x) {
  const Format &format = Format::of(x.high);
  Val clamped = max(-format.expLimit, min(format.expLimit, x.high));
  Whole k = roundProduct(clamped, std::numbers::log2e);
  Val high = fma(k.real, -format.ln2[0], clamped);
  Val low = k.real * -format.ln2[1];
  if (!x.low.isNull())
    low = select(clamped == x.high, low + x.low, low);

  Val r = high + low;
  Val square = r * r;
  Val tail = fma(square, horner(format.exp, r), low);
  Wide sum = addOrdered({like(r, 1)}, {high, tail});
  return scale(sum.high + sum.low, k.integer);
}

Val exp(const Val &x) { return expOfWide({x}); }

/// `result` where `x` is positive and finite, and elsewhere its logarithm.
static Val withEdgesOfLog(const Val &x, Val result) {
  result = select(x < kInfinity, result, x);
  result = select(x == 0, -kInfinity, result);
  return select(x < 0, kNaN, result);
}

// Both logarithms write x = 2^e (1 + f), with 1 + f between the square roots of
// 1/2 and 2, and use log(1 + f) = 2 atanh(s) for s = f / (2 + f).
constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;

Val log(const Val &x) {
  const Format &format = Format::of(x);
  auto [significand, e] = normalize(x, kRootOfHalf);
  Val f = significand - 1;
  Val s = f / (f + 2);
  Val z = s * s;
  Val series = z * fma(z, horner(format.atanh, z), format.twoThirds[0]);
  // 2 s = f - h + s h, which leaves the error of s to the small terms.
  Val h = f * f * 0.5;
  Val lowOfPower = e * format.ln2[1];
  Val small = fma(s, h + series, lowOfPower);
  return withEdgesOfLog(x, fma(e, format.ln2[0], f - (h - small)));
}

/// With the dozen further bits that a large exponent of `pow` moves up.
static Wide wideLog(const Val &x) {
  const Format &format = Format::of(x);
  auto [significand, e] = normalize(x, kRootOfHalf);
  Val f = significand - 1;
  Wide divisor = addOrdered({like(x, 1)}, {significand});
  Val inverse = 1 / divisor.high;
  Val quotient = f * inverse;
  Val negated = -quotient;
  Val rest = fma(negated, divisor.low, fma(negated, divisor.high, f));
  Wide s = {quotient, rest * inverse};

  Wide z = s * s;
  Wide series = z * Wide{horner(format.atanh, z.high + z.low)};
  series = addOrdered(wideLike(x, format.twoThirds), series);
  series = s * z * series;
  series = addOrdered({s.high * 2, s.low * 2}, series);
  Wide sum = addOrdered(wideLike(x, format.ln2) * Wide{e}, series);
  return {withEdgesOfLog(x, sum.high), sum.low};
}

Val pow(const Val &x, const Val &y) {
  Val base = abs(x);
  Val result = expOfWide(wideLog(base) * Wide{y});
  result = select(base == 1, 1, result);

  Val half = y * 0.5;
  Val isWhole = roundEven(y) == y;
  Val isOdd = isWhole & (roundEven(half) != half);
  result = select(isOdd, copySign(result, x), result);
  Val isNegative = x < 0;
  Val isComplex = isNegative & (base < kInfinity) & !isWhole;
  result = select(isComplex, kNaN, result);
  return select(y == 0, 1, result);
}

Val tanh(const Val &x) {
  Val a = abs(x);
  Val z = a * a;
  Val cube = a * z;
  Val near = fma(cube, horner(Format::of(x).tanh, z), a);
  Val far = 1 - 2 / (exp(a * 2) + 1);
  return copySign(select(a < 0.625, near, far), x);
}

} // namespace trigon::elementary
