"""Running sums, compaction and sums by label, at the sizes where their kernels change."""

import functools

import numpy as np
import pytest

import trigon

SOURCE = """
def running(x: T[n]):
    return cumsum(x)

def running_rows(x: T[m, n]):
    return cumsum(x)

def kept(x: i64[n], mask: bool[n]):
    return x[mask]

def sums(x: T[n], labels: i64[n], groups: int):
    return group_sum(x, labels, groups)

def row_sums(x: T[n, d], labels: i64[n], groups: int):
    return group_sum(x, labels, groups)

def means(x: f32[n], labels: i64[n], fallback: f32[groups]):
    return group_mean(x, labels, fallback)
"""

# From one group to so many that the sort takes three passes on a GPU.
GROUPINGS = [(0, 0), (0, 3), (5, 0), (1, 1), (33, 1), (40_000, 1), (70_000, 7), (5000, 256)]
GROUPINGS += [(5000, 5000), (3000, 70_000)]


@functools.cache
def program(target, threads=3):
    return trigon.compile(SOURCE, target=target, threads=threads)


def whole(shape, dtype, seed=0):
    """Numbers whose sums are exact in f64, so that any order gives one result."""
    return np.random.default_rng(seed).integers(-1000, 1000, shape).astype(dtype)


def uneven(shape, seed=0):
    """Positive numbers and zeros, whose sums round differently in every order."""
    rng = np.random.default_rng(seed)
    return np.exp(rng.uniform(-40, 0, shape)) * (rng.random(shape) < 0.7)


def draw_labels(count, groups, seed=1):
    """Half of the rows share a label, and some have none."""
    rng = np.random.default_rng(seed)
    return np.where(
        rng.random(count) < 0.5, groups // 2 if groups else -1, rng.integers(-1, groups, count)
    )


def add_by_label(x, labels, groups, dtype=np.float64):
    total = np.zeros((groups + 1, *x.shape[1:]), dtype)
    np.add.at(total, labels, x)
    return total[:-1]


@pytest.mark.parametrize("count", [0, 1, 16, 17, 32, 33, 4096, 4097, 140_000])
def test_cumsum_of_a_row(target, count):
    x = whole(count, np.float32) * 999
    expected = np.cumsum(x, dtype=np.float64).astype(np.float32)
    np.testing.assert_array_equal(program(target).running(x), expected, strict=True)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (3000, 3), (70, 17), (3, 9000)])
def test_cumsum_of_a_batch_wraps(target, shape):
    x = whole(shape, np.int64) << 52
    np.testing.assert_array_equal(program(target).running_rows(x), x.cumsum(-1), strict=True)


def test_cumsum_can_be_searched(target):
    x = uneven(50_000)
    sums = program(target).running(x)
    np.testing.assert_allclose(sums, np.cumsum(x, dtype=np.longdouble), rtol=1e-14)
    steps = np.diff(sums, prepend=0)
    assert (steps >= 0).all()
    assert (steps[x == 0] == 0).all()


def test_cumsum_spreads_infinity_and_nan_only_forwards(target):
    x = np.ones(9000)
    x[[40, 5000]] = np.inf, np.nan
    np.testing.assert_array_equal(program(target).running(x), np.cumsum(x))


@pytest.mark.parametrize(("count", "share"), [(0, 1), (100, 0), (100, 1), (50_000, 0.3)])
def test_compaction(target, count, share):
    x, mask = whole(count, np.int64), np.random.default_rng(1).random(count) < share
    np.testing.assert_array_equal(program(target).kept(x, mask), x[mask], strict=True)


@pytest.mark.parametrize(("count", "groups"), GROUPINGS)
def test_group_mean(target, count, groups):
    x, labels = whole(count, np.float32), draw_labels(count, groups)
    fallback = whole(groups, np.float32, seed=2)
    sizes = add_by_label(np.ones(count), labels, groups)
    expected = np.where(sizes > 0, add_by_label(x, labels, groups) / np.maximum(sizes, 1), fallback)
    actual = program(target).means(x, labels, fallback)
    np.testing.assert_array_equal(actual, expected.astype(np.float32), strict=True)


# A CPU sorts the rows only for the last two, whose results are large.
@pytest.mark.parametrize(
    ("count", "width", "groups"),
    [(50, 0, 3), (2500, 1, 20), (2500, 3, 20), (2500, 47, 200), (0, 33, 4000), (4500, 33, 4000)],
)
def test_group_sum_of_rows(target, count, width, groups):
    x, labels = whole((count, width), np.int64) << 50, draw_labels(count, groups)
    actual = program(target).row_sums(x, labels, groups)
    np.testing.assert_array_equal(actual, add_by_label(x, labels, groups, np.int64), strict=True)


@pytest.mark.parametrize("groups", [1500, 5000])
def test_group_sum_of_many_wide_rows(groups):
    x, labels = whole((70_000, 90), np.float32), draw_labels(70_000, groups)
    expected = np.stack([np.bincount(labels + 1, column, groups + 1)[1:] for column in x.T], 1)
    np.testing.assert_array_equal(program("cpu").row_sums(x, labels, groups), expected)


def test_group_sum_keeps_nan_to_its_group(target):
    x, labels = np.ones(4000), np.arange(4000) // 100 - 1
    x[[50, 1234]] = np.nan
    np.testing.assert_array_equal(program(target).sums(x, labels, 39), add_by_label(x, labels, 39))


def test_cumsum_rounds_alike_on_every_target_and_thread_count(target):
    x = uneven(70_000)
    np.testing.assert_array_equal(program(target).running(x), program("cpu", threads=1).running(x))


@pytest.mark.parametrize("groups", [5, 2000])
def test_group_sum_rounds_alike_for_any_thread_count(target, groups):
    x, labels = uneven(100_000), draw_labels(100_000, groups)
    sums = program(target).sums(x, labels, groups)
    np.testing.assert_array_equal(sums, program(target, threads=1).sums(x, labels, groups))
    np.testing.assert_allclose(sums, add_by_label(x, labels, groups, np.longdouble), rtol=1e-13)
