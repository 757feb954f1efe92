"""The GPU's product kernels, across their tiles, slabs and parts and with each kind of bound."""

import functools

import numpy as np
import pytest
import reference
from search_model import assert_same_bits, cloud, distances
from search_variants import SOURCE, program

import trigon

both_products = pytest.mark.parametrize("variant", ["dense", "quantized"])

BIASED = """
def biased(queries: f32[m, d], points: f32[n, d], bias: f32[n], allowed: bool[m, n]):
    return smallest(distance(queries, points, l2) + bias[None, :], 3, where=allowed)
"""


@functools.cache
def biased(target, variant):
    return trigon.compile(BIASED, target=target, force={"search": variant}).biased


def share_scored(function):
    return function.last_report["pairs_scored"] / function.last_report["pairs"]


def check_knn(knn, queries, points, k):
    expected = reference.select(False, distances(queries, points, "l2"), k)
    assert_same_bits(knn(queries, points, k), expected, f"{points.shape}, k={k}")


@both_products
def test_the_product_leaves_few_pairs(gpu, variant):
    knn = program(gpu, variant).knn
    for m, n, d, k, share in [
        (130, 300, 11, 1, 0.1),
        (9, 4300, 11, 40, 0.25),
        (3, 500, 290, 5, 0.2),
    ]:
        check_knn(knn, *cloud("offset 1e4", m, n, d), k)
        assert share_scored(knn) < share


@both_products
def test_the_main_loop_has_no_bank_conflict(variant):
    # A radius that nothing is within leaves the product alone.
    queries, points = cloud("gaussian", 64, 256, 64)
    search = program("cuda-sim", variant).radius_search
    search(queries + 1, points, 0.0)
    assert search.last_report["pairs_scored"] == 0
    assert search.last_report["shared_bank_conflicts"] == 0


@both_products
def test_a_stored_comparison_is_settled_from_both_sides(gpu, variant):
    rng = np.random.default_rng(0)
    visible, weights = cloud("gaussian", 70, 150, 20)
    visible[3, 0], weights[5, 1] = np.nan, np.inf
    arguments = visible, weights, rng.normal(size=150).astype("f"), rng.random((70, 150), "f")
    fire = program(gpu, variant).rbm_hidden
    assert_same_bits(fire(*arguments), program("cpu", "plain").rbm_hidden(*arguments), variant)
    assert share_scored(fire) < 0.1


def test_a_window_for_each_pair_under_a_mask(gpu):
    rng = np.random.default_rng(1)
    queries, points = cloud("gaussian", 37, 600, 9)
    bias, allowed = rng.normal(size=600).astype("f"), rng.random((37, 600)) < 0.3
    bias[::97], allowed[2] = np.nan, False
    search = biased(gpu, "quantized")
    expected = reference.select(False, distances(queries, points, "l2") + bias, 3, allowed)
    assert_same_bits(search(queries, points, bias, allowed), expected, "biased")
    assert share_scored(search) < 0.1


def test_proxies_on_the_sphere(gpu):
    places = np.random.default_rng(2).uniform([-1.5, -3], [1.5, 3], (540, 2)).astype("f")
    arguments = places[:40], places[20:], 3
    search = program(gpu, "quantized").on_the_globe
    assert_same_bits(search(*arguments), program("cpu", "plain").on_the_globe(*arguments), "globe")
    assert share_scored(search) < 0.15


def test_tensor_cores_are_tested_once_and_pass(gpu):
    knn = program(gpu, "quantized").knn
    for _ in range(2):
        check_knn(knn, *cloud("gaussian", 5, 200, 8), 2)
        assert knn.last_report["tensor_self_test"] == "passed"
    assert knn.last_report["read_backs"] == 0


def test_faulty_tensor_cores_drop_no_pair(monkeypatch):
    monkeypatch.setenv("TRIGON_SIMULATE_FAULTY_MMA", "1")
    knn = trigon.compile(SOURCE, target="cuda-sim", force={"search": "quantized"}).knn
    for read_backs in (1, 0):
        check_knn(knn, *cloud("gaussian", 5, 200, 8), 2)
        assert knn.last_report["tensor_self_test"] == "failed"
        assert knn.last_report["read_backs"] == read_backs
        assert share_scored(knn) == 1
