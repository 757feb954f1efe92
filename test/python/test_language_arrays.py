"""Indexing, reductions, distances and selections."""

import numpy as np
import pytest
from conformance import Twin, whole_numbers


def test_slices(target):
    twin = Twin.of(target, "x: i32[n], a: int, b: int, s: int", "x[a:b:s], x[a:], x[:b], x[::s]")
    for a in (-50, -3, 0, 4, 50):
        for b in (-50, -1, 0, 19, 50):
            for step in (-(2**63), -3, -1, 1, 2, 2**63 - 1):
                twin.agrees(np.arange(20, dtype=np.int32), a, b, step)


def test_views(target):
    expressions = """
        x[1:], x[:-1], x[-2:], x[::-1, 1:3], x[..., ::2], x[None, :, :, :], x.T
        reshape(x, (a * b, c)), x.reshape(-1), x.T.reshape(c, -1) if c > 0 else full((0, 0), 0.0)
        len(x), x.shape, x.shape[::-1], x.size, x.ndim
        arange(a, -c, -2), arange(1, b)
    """
    twin = Twin.of(target, "x: f32[a, b, c]", expressions)
    for shape in [(3, 4, 19), (1, 1, 1), (0, 2, 3), (2, 3, 0)]:
        twin.agrees(whole_numbers(shape))


def test_gathers(target):
    expressions = """
        x[0], x[-1, -2], x[1, 2, 0], x[i], x[:, i], x[i[0], :, i[1]], x[i, i, i], x[..., u8(i[0])]
        x[i[:, :1], i[:1]]
        take(x, i - 1, -5), take(x[0, 0], i[0, 0] - 1, 9)
        take_along_axis(x[0, :2], i), take_along_axis(x[0], i.T[:, :1], axis=0)
    """
    twin = Twin.of(target, "x: f32[a, b, c], i: i32[2, k]", expressions)
    twin.agrees(whole_numbers((4, 5, 6)), whole_numbers((2, 21), np.int32, 0, 4))


def test_masks(target):
    expressions = """
        x[x > 0], x[keep], x[keep, 1:], x.T[:, keep], arange(n)[~keep]
        sum(x[keep]), len(x[keep & ~keep])
    """
    twin = Twin.of(target, "x: f32[n, d], keep: bool[n]", expressions)
    for n in (0, 1, 700):
        twin.agrees(whole_numbers((n, 3)), whole_numbers(n, bool, 0, 2))


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.uint8, np.int32, bool])
def test_reductions(target, dtype):
    expressions = """
        sum(x), sum(x, axis=1), max(x), min(x, axis=0), x.max(axis=-1, keepdims=True), cumsum(x)
    """
    x = whole_numbers((3, 5, 37), dtype, high=200)
    Twin.of(target, "x: T[a, b, c]", expressions).agrees(x if dtype is not bool else x < 0)


def test_reductions_at_the_edges(target):
    expressions = """
        sum(x), sum(x, axis=0), mean(x), mean(x, axis=1), cumsum(x, axis=0)
        all(x > 0), any(x > 0), all(x > -9, axis=0), any(x > 8, axis=1)
    """
    twin = Twin.of(target, "x: f32[m, n]", expressions)
    for shape in [(0, 3), (3, 0), (1, 1), (40, 33)]:
        twin.agrees(whole_numbers(shape))
    twin.agrees(np.tile(np.array([1e8, 1, -1e8, 1], np.float32), (2, 256)))


def test_one_order(target):
    expressions = (
        "min(x, 1), max(x, 1), argmin(x), argmax(x, axis=0), smallest(x, 4), largest(x, 4)"
    )
    nan, inf = np.nan, np.inf
    rows = [[nan, inf, 3, inf], [0.0, -0.0, 0.0, -0.0], [nan, -nan, nan, nan], [7, -inf, 7, -nan]]
    Twin.of(target, "x: f32[m, n]", expressions).agrees(np.array(rows, np.float32))


def test_groups(target):
    expressions = """
        group_sum(x, labels, k), group_sum(x[:, 0] > 0, labels, k), group_sum(i8(x), labels, k)
        group_mean(x, labels, fallback), group_mean(x[:, 1], labels, fallback[:, 0])
    """
    twin = Twin.of(target, "x: f32[n, d], labels: i32[n], fallback: f32[k, d]", expressions)
    for n in (0, 300):
        twin.agrees(whole_numbers((n, 3)), whole_numbers(n, np.int32, -1, 4), whole_numbers((6, 3)))


def test_float_metrics(target):
    metrics = ["l2", "sq_l2", "l1", "linf", "cosine", "hamming"]
    expressions = "\n".join(f"distance(a, b, {metric})" for metric in metrics)
    expressions += "\ndot(a, b), distance(a[:, :2] / 8, b[:, :2] / 8, haversine)"
    a, b = whole_numbers((5, 19)), whole_numbers((23, 19), seed=1)
    b[3] = 0
    Twin.of(target, "a: f32[m, d], b: f32[n, d]", expressions, exact=False).agrees(a, b)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int64])
def test_integer_metrics(target, dtype):
    expressions = "distance(a, a, l1), distance(a, a, bit_hamming), dot(a, a)"
    Twin.of(target, "a: T[n, d]", expressions).agrees(whole_numbers((9, 5), dtype, -128, 128))


def test_custom_metrics(target):
    source = """
        @metric
        def weighted(a, b, weights=1.0):
            return sum(weights * abs(a - b))

        def first_difference(a, b):
            for i in range(len(a)):
                if a[i] != b[i]:
                    return f32(i)
            return -1

        def f(x: f32[n, d], weights: f32[d], table: f32[t]):
            return (
                distance(x, x, weighted),
                distance(x, x, lambda a, b: weighted(a, b, weights) + max(a) * min(b)),
                distance(x, x, lambda a, b: sum(abs(cumsum(a - b)))),
                distance(x, x, lambda a, b: sum(table[int(a + b)]) if any(a > b) else 0.5),
                distance(x, x, lambda a, b: sum((a[1:] - b[:-1]) * mean(a[:4]))),
                distance(x, x, lambda a, b: max(min(abs(a[:, None] - 2 * b[None, :]), axis=1))),
                distance(x, x, first_difference),
            )
    """
    x = whole_numbers((21, 18), low=0, high=3)
    Twin(target, source).agrees(x, whole_numbers(18), whole_numbers(5))


@pytest.mark.parametrize("dtype", [np.float16, np.uint8, np.int64, bool])
def test_selections(target, dtype):
    expressions = "largest(x, k), smallest(x, k + 30, where=keep), argmax(x[0, 0])"
    twin = Twin.of(target, "x: T[a, b, n], keep: bool[n], k: int", expressions)
    for k in (0, 3, 40):
        twin.agrees(whole_numbers((2, 3, 40), dtype), whole_numbers(40, bool, 0, 2), k)


def test_within(target):
    source = """
        def f(x: f32[m, n], radius: f32, radii: f32[m]):
            offsets, columns, values = within(x, radius, where=arange(n) % 3 != 0)
            rows = segment_ids(offsets)
            shifted = segment_ids(offsets[m // 2 :])
            return offsets, x[rows, columns] - values, shifted, within(x, radii[:, None])
    """
    twin = Twin(target, source)
    for m, n in [(0, 4), (4, 0), (30, 3), (5, 300)]:
        twin.agrees(whole_numbers((m, n)), -3, whole_numbers(m))
