"""Every variant gives the bits of `plain`, for each kind of search, on hostile geometry.

A bound is at its tightest on collinear points and on ties, so these tests fail without its margins.
"""

import numpy as np
import pytest
from search_model import CLOUDS, assert_same_bits
from search_properties import SEARCHES, check_variants
from search_variants import variants

# Simulating is slow, and between them the other searches have the metrics and consumers of these.
CPU_ONLY = {
    "knn",
    "knn_cosine",
    "farthest",
    "knn_l1",
    "least_loss",
    "radius_search",
    "within_cubic",
}
HARDEST = ["beads", "ruler", "grid", "offset 1e7", "duplicates", "uneven rows", "NaN and infinity"]


def list_inputs(target):
    if target == "cuda-sim":
        return [(kind, 12, 90, [2, 1, 2, 9][i % 4]) for i, kind in enumerate(HARDEST)]
    shapes = [(70, 600, 1), (70, 600, 2), (9, 200, 19)]
    return [(kind, *shape) for kind in CLOUDS for shape in shapes]


@pytest.mark.parametrize("name", SEARCHES)
def test_every_variant_agrees_with_plain(target, name):
    if target == "cuda-sim" and name in CPU_ONLY:
        pytest.skip("too slow to simulate")
    check_variants(name, target, list_inputs(target))


def test_weights_that_break_the_triangle_inequality():
    """A negative weight does, and so does a small one if its gap overflows when it is squared."""
    functions = variants("least_alike", "cpu", threads=1)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(700, 2))
    apart = rows * [1e14, 0]
    apart[::40, 1] = rng.choice([-1.2e19, 1.2e19], len(apart[::40]))
    for points, weight in [(rows, -1), (apart, 0), (apart, 1e-12)]:
        arguments = np.float32(points[:200]), np.float32(points), np.float32([1, weight])
        expected = functions["plain"](*arguments)
        for variant, function in functions.items():
            assert_same_bits(function(*arguments), expected, f"{variant}, weight {weight}")
