"""What a search allocates, and how often the host waits for a device."""

import numpy as np
import pytest
from search_model import cloud
from search_variants import STANDARD, program, variants

SOURCE = (
    STANDARD
    + """
def consumers(a: f32[m, d], b: f32[n, d]):
    pairs = distance(a, b, l1)
    weights = exp(-pairs)
    return sum(weights, axis=0), max(weights), pairs[arange(m), argmin(pairs)], pairs[pairs == 0]

def settle(x: f32[n], steps: int):
    previous = x
    for step in range(steps):
        current = (x + previous) / sum(x)
        previous = x
        x = current
    return x

def drift(points: f32[n, d], centers: f32[k, d], steps: int):
    for step in range(steps):
        previous = centers
        centers = group_mean(points, argmin(distance(points, centers, sq_l2)), centers) + 1
        if all(centers == previous):
            break
    return centers
"""
)


def peak(function, *arguments):
    function(*arguments)
    return function.last_report["peak_bytes"]


def test_memory_grows_with_the_points_and_not_with_the_pairs():
    m, n, d, k = 3000, 30000, 8, 10
    queries, points = cloud("gaussian", m, n, d)
    for variant, knn in variants(SOURCE, "knn", "cpu", threads=2).items():
        assert peak(knn, queries, points, k) < 32 * ((m + n) * d + m * k), variant
    for variant, search in variants(SOURCE, "radius_search", "cpu", threads=2).items():
        assert peak(search, queries, points, 0.1) < 32 * (m + n) * d, variant


def test_no_consumer_stores_the_pairs(target):
    m = n = 2000 if target == "cpu" else 400
    consumers = program(SOURCE, target, threads=2).consumers
    assert peak(consumers, *cloud("gaussian", m, n, 2)) < m * n


def test_a_steady_loop_makes_no_system_allocation(target):
    centers, points = cloud("gaussian", 8, 520, 3)
    drift = program(SOURCE, target).drift
    drift(points, centers, 3)
    short_peak = peak(drift, points, centers, 3)
    assert peak(drift, points, centers, 8) == short_peak
    assert drift.last_report["system_allocations"] == 0


def test_the_host_waits_only_for_what_it_needs(target):
    if target == "cpu":
        pytest.skip("the host is the device")

    def read_backs(function, *arguments):
        function(*arguments)
        return function.last_report["read_backs"]

    compiled = program(SOURCE, target)
    x, (centers, points) = np.ones(50, np.float32), cloud("gaussian", 3, 40, 2)
    assert read_backs(compiled.settle, x, 9) == read_backs(compiled.settle, x, 1)
    short = read_backs(compiled.drift, points, centers, 2)
    assert read_backs(compiled.drift, points, centers, 7) == short + 5
