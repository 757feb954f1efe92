"""Kinds of fault that users have met in other libraries' neighbour searches."""

import re
import subprocess

import numpy as np
import pytest
from search_variants import variants

import trigon


def rows(*values):
    return np.float32(values).reshape(len(values), -1)


def assert_finds(target, name, arguments, distances, indices):
    for variant, function in variants(name, target).items():
        found = function(*arguments)
        assert [each.tolist() for each in found] == [distances, indices], variant


def test_a_point_is_at_distance_zero_from_itself(target):
    points = rows((4097.5, 0.25), (4097.5, 0.5))
    arguments = np.tile(points, (32, 1)), points, 2
    assert_finds(target, "knn", arguments, [[0, 0.25]] * 64, [[0, 1], [1, 0]] * 32)


@pytest.mark.parametrize("batch", [1, 20, 1024])
def test_neither_an_offset_nor_the_batch_changes_the_result(target, batch):
    arguments = rows(*[10000] * batch), rows(10002, 10001, 10000), 3
    assert_finds(target, "knn", arguments, [[0, 1, 2]] * batch, [[2, 1, 0]] * batch)


def test_empty_inputs(target):
    some, none = np.ones((20, 2), np.float32), np.ones((0, 2), np.float32)
    for knn in variants("knn", target).values():
        for batch in (19, 20):
            with pytest.raises(trigon.Error, match="k is 1, but a row has 0 elements"):
                knn(some[:batch], none, 1)
        assert [each.shape for each in knn(none, some, 1)] == [(0, 1)] * 2
        assert [each.shape for each in knn(some, none, 0)] == [(20, 0)] * 2


def test_k_has_no_ceiling(target):
    first = [list(range(4097))]
    assert_finds(target, "knn", (rows(0), rows(*range(5000)), 4097), first, first)


@pytest.mark.parametrize("k", [48, 49, 200])
def test_ties_go_to_the_lower_index_across_the_parts_of_a_row(target, k):
    points = np.random.default_rng(0).integers(1, 300, 20_000 if target == "cpu" else 5_000)
    nearest = np.argsort(points, kind="stable")[:k]
    arguments = rows(0), rows(*points), k
    assert_finds(target, "knn", arguments, [points[nearest].tolist()], [nearest.tolist()])


def test_a_point_can_be_left_out_of_its_own_neighbours(target):
    assert_finds(target, "knn_graph", (rows(5, 5, 9), 1), [[0], [0], [4]], [[1], [0], [0]])


def test_a_point_on_the_radius_is_within_it(target):
    for variant, search in variants("radius_search", target).items():
        found = search(rows((0, 0)), rows((3, 4), (3, 4.5)), 5)
        assert [each.tolist() for each in found] == [[0, 1], [0], [5]], variant


def test_a_custom_distance_need_not_be_a_metric(target):
    for variant, nearest in variants("nearest_by_square", target).items():
        assert nearest(rows(0), rows(2, 1, -1.5)).tolist() == [1], variant
        assert "the formula is 'sq_l2' written out" in nearest.explain()


@pytest.mark.parametrize("d", [63, 64, 65, 24705])
def test_any_number_of_features(target, d):
    if target == "cuda-sim":
        d = min(d, 2049)  # The simulator takes seconds for a tile of the full length.
    points = rows(np.ones(d), np.arange(d) == d - 1)
    assert_finds(target, "knn", (rows(np.zeros(d)), points, 1), [[1]], [[1]])


def test_offsets_have_64_bits(target, trigon_opt, source_dir):
    """Stands in for a search of more than 2**31 coordinates, which takes 8 GiB."""
    pipeline = [f"--trigon-{stage}=target={target}" for stage in ("plan", "lower")]
    command = [trigon_opt, source_dir / "programs/search.tg", "--function=knn"]
    code = subprocess.run([*command, *pipeline], capture_output=True, text=True, check=True).stdout
    # The landmarks' kernels also index heaps and tables of digits, which are small.
    kernels = [each for each in code.split("llvm.func") if "landmark" not in each.split("(")[0]]
    offsets = re.findall(r"getelementptr .*: \(!llvm\.ptr(?:<1>)?, (\w+)\)", "".join(kernels))
    assert set(offsets) == {"i64"}
