"""The error bounds of docs/math.md, special values, and equal bits on every target."""

import functools

import numpy as np
import pytest

import trigon

SOURCE = """
def unary(x: T[n]):
    return exp(x), log(x), tanh(x), sin(x), cos(x)

def binary(x: T[n], y: T[n]):
    return x ** y, x % y

def on_host(x: T):
    return exp(x), sin(x)

def narrow(x: T[n]):
    return f16(x), bf16(x)

def half(x: f16[n], y: f16[n]):
    return x * y + x, x / y, x < y, i32(x), f64(x)

def brain(x: f32[n], y: f32[n]):
    a, b = bf16(x), bf16(y)
    return where(a < b, a * b + a, exp(a))
"""

# The language reaches asin only through the haversine distance.
ASIN = """
func.func @asin(%x: tensor<?xT>) -> tensor<?xT> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xT>
  %init = tensor.empty(%n) : tensor<?xT>
  %result = trigon.map outs(%init : tensor<?xT>) {
  ^bb0(%i: index):
    %sine = tensor.extract %x[%i] : tensor<?xT>
    %angle = math.asin %sine : T
    trigon.yield %angle : T
  }
  return %result : tensor<?xT>
}
"""

UNARY = [(np.exp, 1), (np.log, 1), (np.tanh, 1.5), (np.sin, 1), (np.cos, 1)]
COUNT = 3000

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@functools.cache
def program(target, source=SOURCE):
    return trigon.compile(source, target=target)


def special(dtype):
    limits = np.finfo(dtype)
    values = [0, 0.5, 1, 1 + limits.eps, 2, 2.5, 3, 2.0**limits.nmant + 1, np.inf, np.nan]
    values = np.array([*values, limits.smallest_subnormal, limits.tiny, limits.max], dtype)
    return np.concatenate([values, -values])


def any_bits(rng, dtype):
    return np.frombuffer(rng.bytes(COUNT * np.dtype(dtype).itemsize), dtype)


def arguments(dtype):
    rng = np.random.default_rng(0)
    overflow = np.log(np.finfo(dtype).max)
    parts = [special(dtype), any_bits(rng, dtype)]
    parts += [rng.uniform(-reach, reach, COUNT) for reach in (1, 8, 1.2 * overflow)]
    # Next to multiples of pi / 2. No f64 is nearer to one than the last.
    parts += [np.rint(2 ** rng.uniform(0, 40, COUNT)) * (np.pi / 2), [6381956970095103 * 2.0**797]]
    return np.concatenate(parts).astype(dtype)


def pairs(dtype):
    rng = np.random.default_rng(0)
    parts = [np.reshape(np.meshgrid(special(dtype), special(dtype)), (2, -1))]
    parts += [[any_bits(rng, dtype), any_bits(rng, dtype)], rng.integers(-12, 12, (2, COUNT))]
    # Powers of every size, which magnify the error of the logarithm.
    for base in (rng.uniform(0.6, 1.6, COUNT), abs(any_bits(rng, dtype))):
        parts += [[base, rng.uniform(-1, 1, COUNT) * np.log(np.finfo(dtype).max) / np.log(base)]]
    return np.concatenate(parts, axis=1).astype(dtype)


def assert_same(actual, expected):
    """Equal, with zeros of the same sign."""
    np.testing.assert_array_equal(actual, expected, strict=True)
    zero = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


def assert_within(ulps, actual, function, *operands):
    assert np.finfo(np.longdouble).nmant >= 63
    exact = function(*(operand.astype(np.longdouble) for operand in operands))
    rounded, limits = exact.astype(actual.dtype), np.finfo(actual.dtype)
    is_special = ~np.isfinite(rounded) | (exact == 0)
    assert_same(actual[is_special], rounded[is_special])
    exponent = np.maximum(np.frexp(exact)[1] - 1, limits.minexp)
    error = np.ldexp(abs(actual - exact), limits.nmant - exponent)
    assert error[~is_special].max() < ulps, function


@precisions
def test_functions_of_one_argument(target, dtype):
    x = arguments(dtype)
    results = zip(UNARY, program(target).unary(x), program("cpu").unary(x), strict=True)
    for (function, ulps), actual, on_cpu in results:
        assert_within(ulps, actual, function, x)
        assert_same(actual, on_cpu)


@precisions
def test_asin(target, dtype):
    x = arguments(dtype)
    source = ASIN.replace("T", f"f{8 * x.itemsize}")
    actual = program(target, source).asin(x)
    assert_within(1, actual, np.arcsin, x)
    assert_same(actual, program("cpu", source).asin(x))


@precisions
def test_power_and_remainder(target, dtype):
    x, y = pairs(dtype)
    power, remainder = program(target).binary(x, y)
    assert_within(1, power, np.power, x, y)
    assert_same(power, program("cpu").binary(x, y)[0])
    assert_same(remainder, x % y)


def test_scalars_agree_with_vectors():
    x = arguments(np.float64)[::40]
    exp, _, _, sin, _ = program("cpu").unary(x)
    assert_same(np.transpose([program("cpu").on_host(value) for value in x]), np.stack([exp, sin]))


def round_to_bf16(x):
    x = x.astype(np.longdouble)
    step = np.maximum(np.frexp(x)[1], -125) - 8
    return np.ldexp(np.rint(np.ldexp(x, -step)), step).astype(np.float32)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_narrowing_rounds_once(target, dtype):
    rng = np.random.default_rng(0)
    # Twelve bits hold the ties of both types. Their neighbours are what two roundings get wrong.
    ties = rng.integers(-4096, 4096, COUNT)
    if np.issubdtype(dtype, np.integer):
        ties = (ties << rng.integers(0, np.iinfo(dtype).bits - 12, COUNT)).astype(dtype)
        parts = [ties - 1, ties + 1]
    else:
        ties = np.ldexp(ties, rng.integers(-40, 8, COUNT)).astype(dtype)
        parts = [np.nextafter(ties, -np.inf), np.nextafter(ties, np.inf), special(dtype)]
    x = np.concatenate([ties, any_bits(rng, dtype), *parts])
    half, brain = program(target).narrow(x)
    assert_same(half, x.astype(np.float64).astype(np.float16))
    assert_same(brain, round_to_bf16(x))


def test_f16_arithmetic_rounds_at_each_step(target):
    rng = np.random.default_rng(0)
    x, y = any_bits(rng, np.float16), any_bits(rng, np.float16)
    wide = x.astype(np.float64)
    whole = np.clip(np.nan_to_num(wide), -(2**31), 2**31 - 1).astype(np.int32)
    expected = x * y + x, x / y, x < y, whole, wide
    for actual, wanted in zip(program(target).half(x, y), expected, strict=True):
        assert_same(actual, wanted)


def test_bf16_arithmetic_rounds_at_each_step(target):
    x, y = np.random.default_rng(0).normal(0, 5, (2, COUNT)).astype(np.float32)
    a, b = round_to_bf16(x), round_to_bf16(y)
    expected = np.where(a < b, round_to_bf16(a * b) + a, program(target).unary(a)[0])
    assert_same(program(target).brain(x, y), round_to_bf16(expected))
