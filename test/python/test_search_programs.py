"""Search programs agree with the NumPy reference in every variant."""

import numpy as np
import pytest
import reference
from conformance import assert_same, whole_numbers
from search_variants import STANDARD, program, variants

import trigon

SOURCE = (
    STANDARD
    + """
def hausdorff(a: f32[m, d], b: f32[n, d]):
    pairs = distance(a, b, l2)
    return maximum(max(min(pairs, axis=1)), max(min(pairs, axis=0)))

def farthest_points(points: f32[n, d], count: int):
    chosen = full(count, 0)
    gap = distance(points, points[:1], sq_l2)[:, 0]
    for step in range(1, count):
        pick = argmax(gap)
        chosen = where(arange(count) == step, pick, chosen)
        gap = minimum(gap, distance(points, points[pick][None, :], sq_l2)[:, 0])
    return chosen

def lopsided(a: f32[m, d], b: f32[n, d]):
    return argmin(distance(a, b, lambda x, y: sum(maximum(x - y, 0)) + x[0] * y[1]), axis=0)

def earth_movers(a: f32[m, d], b: f32[n, d]):
    return smallest(distance(a, b, lambda x, y: sum(abs(cumsum(x - y)))), 3)

def discrete(a: f32[m, d], b: f32[n, d]):
    return (smallest(distance(a, b, hamming), 3), smallest(distance(i8(a), i8(b), bit_hamming), 3))

def on_the_globe(a: f32[m, 2], b: f32[n, 2]):
    return smallest(distance(a, b, haversine), 3)

def crowding(a: f32[m, d], b: f32[n, d], r: f32):
    pairs = distance(a, b, l2)
    return sum(pairs < r), any(pairs <= r, axis=0), pairs[pairs < r]

def rescored(a: f32[m, d], b: f32[n, d], bias: f32[n]):
    shortlist = smallest(distance(a, b, sq_l2) - 2 * dot(a, b) + bias[None, :], 5)[1]
    return shortlist, take_along_axis(distance(a, b, l1), shortlist)

def kmeans(points: f32[n, d], centers: f32[k, d]):
    labels = argmin(distance(points, centers, sq_l2))
    for step in range(3):
        centers = group_mean(points, labels, centers)
        previous = labels
        labels = argmin(distance(points, centers, sq_l2))
        if all(labels == previous):
            break
    return centers, labels

def ordered_gap(x: f32[d], y: f32[d]):
    assert y[0] < 100, "too far east"
    return sum(abs(x - y))

def checked(a: f32[m, d], b: f32[n, d]):
    return smallest(distance(a, b, ordered_gap), 1, where=b[None, :, 0] < 100)

def checked_corner(a: f32[m, d], b: f32[n, d]):
    return distance(a, b, ordered_gap)[0, 0]
"""
)
REFERENCE = reference.load(SOURCE)

A, B = whole_numbers((7, 5), seed=1), whole_numbers((70, 5), seed=2)
TAGS = whole_numbers(70, np.int64, 0, 20)
RNG = np.random.default_rng(0)
ARGUMENTS = {
    "knn": (A, B, 6),
    "knn_cosine": (np.float32(RNG.normal(size=(7, 5))), np.float32(RNG.normal(size=(70, 5))), 6),
    "knn_graph": (B, 6),
    "knn_filtered": (A, TAGS[:7] + 3, B, TAGS, 6),
    "retrieve": (A, B, 6),
    "radius_search": (A, B, 12.0),
    "knn_weighted": (A, B, B[0], 6),
    "rbm_hidden": (A / 8, B / 8, B[:, 0] / 8, RNG.random((7, 70), np.float32)),
    "hausdorff": (A, B),
    "lopsided": (A, B),
    "earth_movers": (A, B),
    "discrete": (A, B),
    "on_the_globe": (RNG.random((7, 2), np.float32), RNG.random((70, 2), np.float32)),
    "crowding": (A, B, 12.0),
    "rescored": (A, B, B[:, 1]),
    "kmeans": (B, A),
    "checked": (A, B),
}
ROUNDED = {"knn_cosine", "on_the_globe"}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_agrees_with_the_reference(target, name):
    expected = getattr(REFERENCE, name)(*ARGUMENTS[name])
    for variant, function in variants(SOURCE, name, target).items():
        assert_same(function(*ARGUMENTS[name]), expected, variant, exact=name not in ROUNDED)
        assert function.last_report["choices"] == {"search": variant}


def test_every_standard_function_is_covered():
    assert set(vars(reference.load(STANDARD))) <= set(ARGUMENTS)


def test_farthest_point_sampling(target):
    chosen = program(SOURCE, target).farthest_points(B, 6)
    np.testing.assert_array_equal(chosen, REFERENCE.farthest_points(B, 6))


def test_a_metric_checks_pairs_that_nothing_reads(target):
    points = B.copy()
    points[-1, 0] = 100
    for function in (
        *variants(SOURCE, "checked", target).values(),
        program(SOURCE, target).checked_corner,
    ):
        with pytest.raises(trigon.Error, match="too far east"):
            function(A, points)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, B[:, :4], 1), "d is 5 .* has size 4"),
        ((A[0], B, 1), "queries"),
        ((A, np.float64(B), 1), "points"),
        ((A, B, 71), "k is 71, but a row has 70 elements"),
        ((A, B, -1), "k is -1"),
        ((A, B, 2**62), "k is 4611686018427387904"),
        ((A, B, 1.5), "expected an integer"),
    ],
)
def test_a_wrong_call_leaves_the_function_usable(target, arguments, message):
    knn = program(SOURCE, target, "plain").knn
    with pytest.raises(trigon.Error, match=message):
        knn(*arguments)
    assert_same(knn(A, B, 2), REFERENCE.knn(A, B, 2), "the next call", exact=True)


def test_a_wrong_index_leaves_the_function_usable(target):
    source = """
def to_partner(a: f32[m, d], b: f32[n, d], partner: i64[m]):
    return distance(a, b, l2)[arange(m), partner]
"""
    function = program(source, target).to_partner
    for wrong in (-1, 70, 2**40):
        with pytest.raises(trigon.Error, match=f"index {wrong} is out of range"):
            function(A, B, np.full(7, wrong))
    expected = reference.load(source).to_partner(A, B, TAGS[:7])
    np.testing.assert_array_equal(function(A, B, TAGS[:7]), expected)
