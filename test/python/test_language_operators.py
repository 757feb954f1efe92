"""Operators, functions and conversions, on the values where implementations tend to differ."""

import numpy as np
import pytest
from conformance import Twin, whole_numbers

FLOATS = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, 7.75, -100, 255.5, 6e4, 1e-7, np.inf, -np.inf, np.nan]
COMPARISONS = """
    x < y, x <= y, x > y, x >= y, x == y, x != y
    minimum(x, y), maximum(x, y), where(x < y, x, y)
"""


def all_pairs(values):
    return [grid.ravel() for grid in np.meshgrid(values, values)]


def edge_integers(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8, 31, 32, 63, 64, high - 1, high]
    return np.array([value for value in values if value >= low], dtype)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_integer_operators(target, dtype):
    expressions = f"""{COMPARISONS.rstrip()}
        x + y, x - y, x * y, -x, abs(x)
        x // where(y == 0, 1, y), x % where(y == 0, 1, y)
        x & y, x | y, x ^ y, ~x, x << y, x >> y
        x**3, x ** (y & 7)
    """
    Twin.of(target, "x: T[n], y: T[n]", expressions).agrees(*all_pairs(edge_integers(dtype)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_float_operators(target, dtype):
    expressions = f"""{COMPARISONS.rstrip()}
        x + y, x - y, x * y, x / y, -x, abs(x), sqrt(x), x**2
        x // y, x % y
    """
    Twin.of(target, "x: T[n], y: T[n]", expressions).agrees(*all_pairs(np.array(FLOATS, dtype)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_float_functions(target, dtype):
    expressions = "exp(x), log(x), tanh(x), sin(x), cos(x), sigmoid(x), x**y, x**3, x**-1"
    twin = Twin.of(target, "x: T[n], y: T[n]", expressions, exact=False)
    twin.agrees(*all_pairs(np.array(FLOATS, dtype)))


def test_bool_operators(target):
    twin = Twin.of(target, "x: bool[n], y: bool[n]", f"{COMPARISONS} x & y, x | y, x ^ y, ~x")
    twin.agrees(*all_pairs(np.array([False, True])))


@pytest.mark.parametrize(
    "values",
    [
        np.array(FLOATS, np.float16),
        np.array([*FLOATS, 2**31, -(2**31), 2**63, -(2**63), 3e38], np.float32),
        np.array([*FLOATS, 2**31 - 0.5, -128.9, 2**63, 1e300, 1 + 2**-11 + 2**-40], np.float64),
        edge_integers(np.uint8),
        edge_integers(np.int8),
        edge_integers(np.int64),
        np.array([False, True]),
    ],
    ids=lambda values: values.dtype.name,
)
def test_conversions(target, values):
    expressions = "f16(x), f32(x), f64(x), i8(x), u8(x), i32(x), int(x), bool(x)"
    Twin.of(target, "x: T[n]", expressions).agrees(values)


def test_bf16_rounds_to_nearest_even(target):
    twin = Twin.of(target, "x: f32[n]", "f32(bf16(x)), f32(bf16(x) + 1)")
    rounded, sums = twin.compiled(np.array([1 + 2**-8, 1 + 3 * 2**-8, 256, np.inf], np.float32))[0]
    assert rounded.tolist() == [1, 1 + 2**-6, 256, np.inf]
    assert sums.tolist() == [2, 2 + 2**-6, 256, np.inf]


def test_literals_and_scalars(target):
    expressions = """
        x * 0.1, x + 1 / 3, x * sqrt(2), where(x > 0, 1, 0.5), full(2, 0.1), full(2, 7)
        7 // -2, -7 % 3, 2**10, 10**-2, 1 << 40, 0x10 + 1_000
        k // 2, k % -4, k**2, min(k, n), max(k, 0), abs(k), f64(k) / 4, int(r), u8(k)
        r * r, r // 2, r % 2, 0 <= k < n, not k > 0 or r > 0, r if k > 0 else 1
    """
    twin = Twin.of(target, "x: f64[n], k: int, r: f32", expressions)
    twin.agrees(whole_numbers(5, np.float64), 3, 2.5)
    twin.agrees(whole_numbers(5, np.float64), -7, -0.75)


def test_broadcasting(target):
    expressions = """
        x + y, x * x[:1], x - x[:, :1], x[:, None, :, None] * y[None, :, None, :]
        where(x > 0, y, -1.0), full((2, a, b), x)
    """
    twin = Twin.of(target, "x: f32[a, b], y: f32[c, d]", expressions)
    for left, right in [((3, 20), (3, 20)), ((1, 20), (3, 1)), ((3, 1), (1, 1)), ((0, 4), (1, 4))]:
        twin.agrees(whole_numbers(left), whole_numbers(right, seed=1))
