"""The k-d tree against a model of the formula: its shapes, its types, and what it skips."""

import functools

import numpy as np
import pytest
from search_model import assert_same_bits, cloud, distances
from search_variants import program

import trigon


def tree(name, **options):
    return getattr(program("cpu", "tree", **options), name)


def rank(pairs, k):
    indices = np.argsort(pairs, kind="stable")[:, :k]
    return np.take_along_axis(pairs, indices, axis=1), indices


def check_knn(queries, points, k, **options):
    expected = rank(distances(queries, points, "l2"), k)
    label = f"{len(queries)} x {points.shape}, k = {k}"
    assert_same_bits(tree("knn", **options)(queries, points, k), expected, label)


def visits_per_query(function, queries, *rest):
    function(queries, *rest)
    return function.last_report["pairs_visited"] / len(queries)


@pytest.mark.parametrize("n", [0, 1, 15, 16, 17, 255, 256, 257, 4096, 4097, 65537])
def test_each_depth_and_each_short_leaf(n):
    for kind in ("gaussian", "NaN and infinity") if n > 1 else ("gaussian",):
        check_knn(*cloud(kind, 6, n, 2), min(n, 5))
    check_knn(*cloud("gaussian", 0, n, 2), min(n, 5))


@pytest.mark.parametrize("d", [0, 1, 3, 4, 5, 16, 17, 35])
def test_each_length_of_the_fold(d):
    check_knn(*cloud("gaussian", 9, 300, d), 4)


@pytest.mark.parametrize("k", [0, 1, 2, 15, 16, 17, 32, 33, 300])
def test_each_length_of_the_ranking(k):
    for kind in ("gaussian", "lattice", "NaN and infinity"):
        check_knn(*cloud(kind, 9, 300, 3), k)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, np.float64])
def test_the_leaves_keep_the_element_type(dtype):
    points = np.random.default_rng(0).uniform(0, 250, (700, 3)).astype(dtype)
    check_knn(points[:20], points, 18)
    assert visits_per_query(tree("knn"), points, points, 1) < 100


def test_a_zero_keeps_its_sign():
    source = "def f(a: f32[m, d], b: f32[n, d]): return largest(-distance(a, b, l2), 3)"
    queries, points = cloud("lattice", 9, 300, 2)
    nearest, indices = rank(distances(queries, points, "l2"), 3)
    found = trigon.compile(source, force={"search": "tree"}).f(queries, points)
    assert_same_bits(found, (-nearest, indices), "negated")


def test_narrow_vectors():
    check_knn(*cloud("grid", 20, 5000, 5), 20, cpu="haswell")


def test_a_self_join_answers_each_row_in_its_place():
    _, points = cloud("grid", 0, 700, 3)
    pairs = distances(points, points, "l2")
    np.fill_diagonal(pairs, np.inf)
    assert_same_bits(tree("knn_graph")(points, 6), rank(pairs, 6), "knn_graph")


@pytest.mark.parametrize("kind", ["gaussian", "duplicates", "identical", "far clusters"])
def test_a_query_visits_a_few_leaves(kind):
    _, points = cloud(kind, 0, 20_000, 3)
    assert 10 <= visits_per_query(tree("knn"), points, points, 10) < 200


def test_a_row_of_nan_spoils_only_its_own_leaf():
    queries, points = cloud("gaussian", 100, 20_000, 3)
    points[1000] = np.nan
    assert visits_per_query(tree("knn"), queries, points, 10) < 200


def test_large_f64_coordinates_are_told_apart():
    queries, points = (rows + 1e12 for rows in cloud("gaussian", 100, 20_000, 3, np.float64))
    assert visits_per_query(tree("knn"), queries, points, 10) < 200


@functools.cache
def places():
    return np.random.default_rng(0).uniform(-1.5, 1.5, (20_000, 2)).astype(np.float32)


def test_proxies_leave_few_pairs_to_the_formula():
    search = tree("on_the_globe")
    assert visits_per_query(search, places()[:100], places(), 5) < 200
    assert 500 <= search.last_report["pairs_scored"] < search.last_report["pairs_visited"]


def test_a_formula_with_margins_is_pruned_too():
    weights = np.float32([3, 0.5])
    assert visits_per_query(tree("knn_weighted"), places()[:100], places(), weights, 5) < 200


def test_a_fill_rises_by_index():
    queries, radius = places()[:3], np.float32(0.2)
    pairs = distances(queries, places(), "l2")
    kept = pairs <= radius
    expected = np.cumsum([0, *kept.sum(axis=1)]), np.nonzero(kept)[1], pairs[kept]
    assert_same_bits(tree("radius_search")(queries, places(), radius), expected, "within")
    assert visits_per_query(tree("radius_search"), queries, places(), radius) < 1000
