"""Every variant, thread count, processor and target gives the bits of the one formula."""

import functools
import platform

import numpy as np
import pytest
import reference
from search_model import CLOUDS, assert_same_bits, cloud, distances
from search_variants import variants

# Each function's metric, and whether it takes the largest.
SELECTIONS = {
    "knn": ("l2", False),
    "knn_cosine": ("cosine", False),
    "retrieve": ("dot", True),
    "farthest": ("sq_l2", True),
    "knn_l1": ("l1", False),
}


@functools.cache
def hard_case(kind, metric, target):
    # The simulator pays for every thread.
    queries, points = cloud(kind, *((4, 140, 18) if target == "cuda-sim" else (9, 300, 35)))
    return queries, points, distances(queries, points, metric)


def check_selection(name, target, queries, points, scores, ks, label="", only=None, **options):
    for k in ks:
        expected = reference.select(SELECTIONS[name][1], scores, k)
        for variant, function in variants(name, target, **options).items():
            if not only or variant in only:
                found = function(queries, points, k)
                assert_same_bits(found, expected, f"{label}, k={k}, {variant}")


@pytest.mark.parametrize("name", SELECTIONS)
def test_selections_on_hard_data(target, name):
    """The properties compare the other variants with `plain`."""
    metric, is_largest = SELECTIONS[name]
    plain = variants(name, target)["plain"]
    for kind in CLOUDS:
        queries, points, scores = hard_case(kind, metric, target)
        assert_same_bits(plain(queries, points, 4), reference.select(is_largest, scores, 4), kind)


def test_any_radius(target):
    for kind in ("lattice", "NaN and infinity"):
        queries, points, scores = hard_case(kind, "l2", target)
        # A radius that is one of the distances puts points on the boundary.
        for radius in [np.sort(scores[-1])[5]] + [0, -1, np.inf, np.nan] * kind.startswith("NaN"):
            expected = reference.within(scores, np.float32(radius))
            for variant, search in variants("radius_search", target).items():
                assert_same_bits(search(queries, points, radius), expected, f"{kind}, {variant}")


def test_any_k(target):
    queries, points = cloud("lattice", 3, 140, 5)
    ks = [0, 1, 2, 15, 16, 17, 31, 32, 33, 64, 65, 128, 129, 139, 140]
    check_selection("knn", target, queries, points, distances(queries, points, "l2"), ks)


def test_awkward_sizes(target):
    shapes = [(0, 5, 3), (2, 3, 0), (1, 1, 1), (1, 2500, 2), (131, 3, 4), (7, 65, 15), (5, 257, 16)]
    for shape in [*shapes, (13, 63, 17), (6, 129, 33), (2, 17, 531)]:
        queries, points = cloud("gaussian", *shape)
        scores = distances(queries, points, "l2")
        check_selection("knn", target, queries, points, scores, [min(3, shape[1])], str(shape))


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int8, np.uint8, np.int32, np.int64])
def test_element_types(target, dtype):
    if np.issubdtype(dtype, np.floating):
        queries, points = cloud("NaN and infinity", 5, 130, 19, dtype)
    else:
        limits = np.iinfo(dtype)
        rows = np.random.default_rng(0).integers(limits.min, limits.max, (135, 19), dtype, True)
        queries, points = rows[:5], rows[5:]
    # To the other variants, these two are only narrower than a type that is tested.
    only = ["plain", "dense"] if dtype in (np.int8, np.int32) else None
    scores = distances(queries, points, "l2")
    check_selection("knn", target, queries, points, scores, [4], only=only)


def test_bfloat16(target):
    queries, points = (
        (rows.view(np.int32) & -0x10000).view(np.float32) for rows in cloud("gaussian", 5, 130, 19)
    )
    expected = reference.select(False, distances(queries, points, "l2"), 4)
    for variant, knn in variants("knn_bf16", target).items():
        assert_same_bits(knn(queries, points), expected, variant)


def test_stored_transposed_and_gathered(target):
    for kind in ("uneven rows", "NaN and infinity"):
        queries, points, lengths = hard_case(kind, "l2", target)
        rows = np.arange(len(queries))
        partner = rows * 7
        expected = (
            hard_case(kind, "cosine", target)[2],
            hard_case(kind, "linf", target)[2].T,
            lengths[rows, partner],
        )
        for variant, function in variants("every_way", target).items():
            assert_same_bits(function(queries, points, partner), expected, f"{kind}, {variant}")


def test_sums_agree_between_variants_and_batches(target):
    queries, points = cloud("uneven rows", 9, 2100, 3)
    queries, points = queries.clip(-1e15, 1e15), points.clip(-1e15, 1e15)
    functions = variants("row_sums", target)
    expected = functions["plain"](queries, points)
    np.testing.assert_allclose(expected, np.float64(distances(queries, points, "l2")).sum(1), 1e-7)
    assert_same_bits(functions["dense"](queries, points), expected, "dense")
    assert_same_bits(functions["plain"](queries[:1], points), expected[:1], "one query")


@pytest.mark.parametrize("threads", [1, 5])
def test_thread_counts(threads):
    for m, n in [(1, 20000), (150, 700)]:
        queries, points = cloud("lattice", m, n, 9)
        scores = distances(queries, points, "l2")
        check_selection("knn", "cpu", queries, points, scores, [10], threads=threads)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names processors of x86")
@pytest.mark.parametrize("cpu", ["haswell", "x86-64"])
def test_other_processors(cpu):
    for kind in CLOUDS:
        check_selection("knn", "cpu", *hard_case(kind, "l2", "cpu"), [4], kind, cpu=cpu)
