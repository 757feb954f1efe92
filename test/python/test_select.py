"""Top-k in every variant, against the reference's bits.

Compiling is what takes time, so the element types are spread over the tests.
"""

import numpy as np
import pytest
from select_variants import PATTERNS, REFERENCE, around, check, draw, program, variants

import trigon

NAN, INF = np.nan, np.inf


def row(*values):
    return np.float32([values])


def test_ties_go_to_the_lower_index_whatever_k_is(target):
    for k in range(5):
        assert check("top_k", target, row(7, 4, 7, 7), k)[1].tolist() == [[0, 2, 3, 1][:k]]


def test_nan_of_either_sign_ranks_above_infinity(target):
    for nan in NAN, -NAN:
        x = row(nan, INF, 3, INF)
        assert check("top_k", target, x, 1)[1].tolist() == [[0]]
        assert check("bottom_k", target, np.float64(x), 3)[1].tolist() == [[2, 1, 3]]


def test_signed_zeros_are_equal_and_kept(target):
    values, indices = check("top_k", target, row(-0.0, 0.0, -1, -0.0, 0.0), 4)
    assert indices.tolist() == [[0, 1, 3, 4]]
    assert np.signbit(values).tolist() == [[True, False, True, False]]


def test_indices_gather_and_the_input_is_left_alone(target):
    top_ids, x = program(target).top_ids, row(1, 5, 3)
    x.flags.writeable = False
    found = top_ids(x, [10, 20, 30], 2)
    assert [each.tolist() for each in found] == [[[5, 3]], [[20, 30]], [[1, 5, 3]]]
    found = top_ids(row(3, 1, 2), [0, 1, 2], 2)
    assert [each.tolist() for each in found] == [[[3, 2]], [[0, 2]], [[3, 1, 2]]]


def test_empty_shapes(target):
    for shape, k in ((0, 5), 2), ((3, 0), 0), ((3, 5), 0):
        check("top_k", target, np.ones(shape, np.float32), k)


def test_k_beyond_the_row_is_an_error(target):
    for top_k in variants("top_k", target).values():
        for k in -1, 3:
            with pytest.raises(trigon.Error, match=f"k is {k}, but a row has 2 elements"):
                top_k(row(1, 2), k)


def test_sizes_around_the_edges_of_tiles(target):
    for n in around(2, 16, 32, 64, 256, 1024):
        x = draw((1, n), "f4", seed=n)
        for k in {1, n // 3, n}:
            check("top_k", target, x, k)


def test_k_around_the_edges_of_queues(target):
    x = draw((1, 1500), "f4", "few")
    for k in around(16, 32, 128, 256, 512):
        check("top_k", target, x, k)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_long_rows_of_every_pattern(target, pattern):
    n = 70_001 if target == "cpu" else 9_001
    for name, element, k in ("top_k", "f4", 10), ("bottom_k", "f8", 300):
        check(name, target, draw((1, n), element, pattern), k)


@pytest.mark.parametrize(
    ("element", "options"),
    [("i4", {"cpu": "haswell", "threads": 3}), ("bf16", {"threads": 1})],
)
def test_other_processors_threads_and_types(element, options):
    for seed, pattern in enumerate(PATTERNS):
        for shape, k in ((1, 70_001), 100), ((37, 301), 7), ((2, 5_000), 5_000):
            check("top_k", "cpu", draw(shape, element, pattern, seed), k, **options)


def test_ragged_rows_are_padded(target):
    offsets = np.cumsum([3, 0, 1, 17, 0, 0, 255, 1030, 5, 0])
    for pattern in "random", "few":
        x = draw((offsets[-1] + 2,), "i8", pattern)
        for k in 0, 4, 260:
            check("top_k_ragged", target, x, offsets, k)
    check("top_k_ragged", target, x, offsets[:1], 2)
    values, indices = check("top_k_ragged", target, x[:0], np.int64([0, 0]), 1)
    assert (values.item(), indices.item()) == (-(2**63), -1)


@pytest.mark.parametrize(
    ("offsets", "k", "message"),
    [
        ([], 1, "there has to be a first offset"),
        ([0, 6], 1, "offset 6 is out of range for 5 elements"),
        ([-(2**62), 5], 1, "is out of range for 5 elements"),
        ([0, 4, 2, 5], 1, "offsets cannot fall, but 2 follows 4"),
        ([0, 5], -1, "k cannot be negative, but is -1"),
    ],
)
def test_bad_segments_are_errors(target, offsets, k, message):
    for top_k_ragged in variants("top_k_ragged", target).values():
        with pytest.raises(trigon.Error, match=message):
            top_k_ragged(np.arange(5), np.int64(offsets), k)


def test_scores_and_masks_are_fused_into_ragged_rows():
    random, n = np.random.default_rng(0), 400_000
    x, offsets = np.float32(random.integers(-900, 900, n)), np.int32([0, 5, 5, 300, n])
    for share in 0, 1e-4, 0.5:
        check("fused_ragged", "cpu", x, random.random(n) < share, offsets, 50)
    assert variants("fused_ragged", "cpu")["stream"].last_report["peak_bytes"] < x.nbytes / 8


def test_sample_top_p(target):
    random = np.random.default_rng(0)
    logits, draws = 3 * random.standard_normal((8, 300), np.float32), random.random(8, np.float32)
    sample = program(target).sample_top_p
    for k, p in (40, 0.9), (5, 1.0):
        assert sample(logits, draws, k, p).tolist() == (
            REFERENCE.sample_top_p(logits, draws, k, p).tolist()
        )
    assert sample(logits, draws, 40, 1e-6).tolist() == logits.argmax(axis=1).tolist()
