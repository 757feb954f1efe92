"""Search programs agree with the NumPy reference in every variant."""

import numpy as np
import pytest
import reference
from conformance import assert_same, whole_numbers
from search_properties import SEARCHES
from search_variants import SOURCE, STANDARD, program, variants

import trigon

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
    "on_the_globe": (RNG.random((7, 2), np.float32), RNG.random((70, 2), np.float32), 3),
    "outlier_factor": (B, 6),
    "most_akin": (A, B, 6),
    "least_loss": (A, B, B[:, 0], 6),
    "within_cubic": (A, B, abs(B[0]), A[:, 0] + 15.5),
    "beyond_angle": (A, B, A[:, 0] / 32 + 1.3),
    "longest_trips": (A, B, 6),
    "tallies": (A, B, 12.0),
    "crowding": (A, B, 12.0),
    "rescored": (A, B, B[:, 1]),
    "checked": (A, B),
}
UNLIKE = {"discrete", "crowding"}
ROUNDED = {
    "knn_cosine",
    "on_the_globe",
    "outlier_factor",
    "most_akin",
    "within_cubic",
    "beyond_angle",
    "longest_trips",
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_agrees_with_the_reference(target, name):
    expected = getattr(REFERENCE, name)(*ARGUMENTS[name])
    functions = variants(name, target)
    # The properties compare the other variants with `plain`, for each kind of search.
    chosen = ["plain"] if name in SEARCHES else functions if name in UNLIKE else ["plain", "dense"]
    for variant in chosen:
        function = functions[variant]
        assert_same(function(*ARGUMENTS[name]), expected, variant, exact=name not in ROUNDED)
        assert function.last_report["choices"] == {"search": variant}


def test_every_standard_function_is_covered():
    """test_graphs.py has `dbscan`."""
    assert set(vars(reference.load(STANDARD))) <= {*ARGUMENTS, "dbscan"}


def test_outlier_factor_is_pruned():
    points = RNG.random((3000, 3), np.float32)
    points[-1] = 3
    function = trigon.compile("outlier_factor").outlier_factor
    assert function(points, 10).argmax() == len(points) - 1
    assert function.last_report["pairs_scored"] < 0.1 * len(points) ** 2


def test_farthest_point_sampling(target):
    chosen = program(target).farthest_points(B, 6)
    np.testing.assert_array_equal(chosen, REFERENCE.farthest_points(B, 6))


def test_a_metric_checks_pairs_that_nothing_reads(target):
    points = B.copy()
    points[-1, 0] = 100
    for function in (
        *variants("checked", target).values(),
        program(target).checked_corner,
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
    knn = program(target, "plain").knn
    with pytest.raises(trigon.Error, match=message):
        knn(*arguments)
    assert_same(knn(A, B, 2), REFERENCE.knn(A, B, 2), "the next call", exact=True)


def test_a_wrong_index_leaves_the_function_usable(target):
    function = program(target).to_partner
    for wrong in (-1, 70, 2**40):
        with pytest.raises(trigon.Error, match=f"index {wrong} is out of range"):
            function(A, B, np.full(7, wrong))
    expected = REFERENCE.to_partner(A, B, TAGS[:7])
    np.testing.assert_array_equal(function(A, B, TAGS[:7]), expected)


def test_mlir_with_calls_constants_and_tensor_arithmetic(target):
    source = """
func.func private @corners() -> tensor<3x2xf32> {
  %corners = arith.constant dense<[[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]]> : tensor<3x2xf32>
  return %corners : tensor<3x2xf32>
}
func.func @total(%x: tensor<2x2xf32>, %sums: tensor<3xf32>) -> tensor<3xf32> {
  %corners = call @corners() : () -> tensor<3x2xf32>
  %init = tensor.empty() : tensor<2x3xf32>
  %pairs = trigon.distance l2 ins(%x, %corners : tensor<2x2xf32>, tensor<3x2xf32>)
                              outs(%init : tensor<2x3xf32>)
  %twice = arith.addf %pairs, %pairs : tensor<2x3xf32>
  %total = trigon.reduce sum axis 0 ins(%twice : tensor<2x3xf32>) outs(%sums : tensor<3xf32>)
  return %total : tensor<3xf32>
}
"""
    sums = np.zeros(3, np.float32)
    total = trigon.compile(source, target=target).total(np.float32([[0, 0], [3, 4]]), sums)
    assert total.tolist() == [10, 10, 30]
    assert not sums.any(), "`outs` only gives a shape"
