"""What a search allocates, and how often the host waits for a device."""

import numpy as np
import pytest
from search_model import cloud
from search_variants import program, variants


def peak(function, *arguments):
    function(*arguments)
    return function.last_report["peak_bytes"]


def test_memory_grows_with_the_points_and_not_with_the_pairs():
    m, n, d, k = 1000, 10000, 8, 10
    queries, points = cloud("gaussian", m, n, d)
    for variant, knn in variants("knn", "cpu", threads=1).items():
        assert peak(knn, queries, points, k) < 32 * ((m + n) * d + m * k), variant
    search = program("cpu", threads=1).radius_search
    assert peak(search, queries, points, 0.1) < 32 * (m + n) * d


def test_no_consumer_stores_the_pairs(target):
    m = n = 2000 if target == "cpu" else 250
    consumers = program(target, threads=1).consumers
    assert peak(consumers, *cloud("gaussian", m, n, 2)) < m * n


def test_a_steady_loop_makes_no_system_allocation(target):
    centers, points = cloud("gaussian", 3, 40, 2)
    drift = program(target).drift
    short_peak = peak(drift, points, centers, 3)
    assert peak(drift, points, centers, 6) == short_peak
    assert drift.last_report["system_allocations"] == 0


def test_the_host_waits_only_for_what_it_needs(target):
    if target == "cpu":
        pytest.skip("the host is the device")

    def read_backs(function, *arguments):
        function(*arguments)
        return function.last_report["read_backs"]

    compiled = program(target)
    x, (centers, points) = np.ones(50, np.float32), cloud("gaussian", 3, 40, 2)
    assert read_backs(compiled.settle, x, 9) == read_backs(compiled.settle, x, 1)
    short = read_backs(compiled.drift, points, centers, 2)
    assert read_backs(compiled.drift, points, centers, 4) == short + 2
