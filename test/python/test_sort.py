"""Sorts in every variant, against the reference's bits.

Compiling is what takes time, so the element types are spread over the tests. The GPU's own
edges and comparators are in test_gpu_sort.py.
"""

import numpy as np
import pytest
from select_variants import (
    PATTERNS,
    REFERENCE,
    around,
    assert_same_bits,
    check,
    draw,
    program,
    variants,
)

import trigon


def test_signed_zeros_are_equal_and_kept(target):
    zeros = np.float32([[0.0, -0.0, 0.0, -0.0]])
    assert check("order_rows", target, np.float64(zeros)).tolist() == [[0, 1, 2, 3]]
    assert np.signbit(check("sort_rows", target, zeros)).tolist() == [[False, True, False, True]]


def test_nans_come_last_in_their_order_and_with_their_bits(target):
    x = np.uint32([[0xFFC00001, 0x7F800000, 0x7F800002, 0xFF800000, 0xFFFFFFFF]])
    found = check("sort_rows", target, x.view(np.float32)).view(np.uint32)
    assert found.tolist() == x[:, [3, 1, 0, 2, 4]].tolist()


def test_falling_rows(target):
    rising = np.tile(np.arange(8_000, dtype=np.float32), (4, 1))
    assert check("sort_rows", target, rising[:, ::-1]).tolist() == rising.tolist()


def test_sizes_around_the_edges_of_tiles():
    for shape in (0, 3), (3, 0), *((2, n) for n in around(2, 16, 32, 128, 256, 1024)):
        check("sort_rows", "cpu", draw(shape, "f4"))
        check("order_rows", "cpu", draw(shape, "f8", "few"))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_long_rows_of_every_pattern(target, pattern):
    shape = 1, 70_001 if target == "cpu" else 1_027
    check("sort_rows", target, draw(shape, "f4", pattern))
    check("order_rows", target, draw(shape, "f8", pattern))


@pytest.mark.parametrize(
    ("name", "element", "options"),
    [
        ("order", "f2", {"cpu": "haswell", "threads": 3}),
        ("sort_keys", "i8", {"threads": 1}),
    ],
)
def test_other_processors_threads_and_types(name, element, options):
    for seed, pattern in enumerate(PATTERNS):
        for n in 301, 70_001:
            check(name, "cpu", draw((n,), element, pattern, seed), **options)


def test_unsigned_keys():
    x = draw((600,), "u1")
    assert_same_bits(program("cpu").sort_keys(x), np.sort(x), "u8")
    assert_same_bits(program("cpu").order(x > 99), np.argsort(x > 99, kind="stable"), "bool")


def test_order_by_two(target):
    random = np.random.default_rng(0)
    for n in 0, 1, 130, 1_001:
        major, minor = random.integers(-4, 4, (2, n))
        order = program(target).order_by_two(np.int32(major), np.float32(minor))
        assert order.tolist() == np.lexsort((-minor, major)).tolist()


def test_a_comparator_may_be_a_function_that_captures():
    for shape in (3, 5), (2, 200):
        check("sort_by_gap", "cpu", draw(shape, "u1"), 130.0)


def test_radix_is_declined_for_a_comparator(target):
    with pytest.raises(trigon.VariantError, match="a comparator gives no digits"):
        program(target, (("sort", "radix"),)).order_by_two([1], [1])


def test_a_comparator_that_is_no_ordering_loses_no_element():
    random = np.random.default_rng(0)
    [order_by_rule] = variants("order_by_rule", "cpu").values()
    for shape in (3, 37), (1, 70_001):
        x = random.integers(8, size=shape, dtype=np.int32)
        for share in 0.1, 0.5, 1:
            order = order_by_rule(x, random.random((8, 8)) < share)
            assert (np.sort(order) == np.arange(shape[1])).all()
        never = np.zeros((8, 8), bool)
        assert (order_by_rule(x, never) == np.arange(shape[1])).all()


def test_a_failed_check_in_a_comparator_fails_the_call():
    [order_by_rule] = variants("order_by_rule", "cpu").values()
    x, rule = np.int32([[2, 0, 1] * 100]), np.tri(3, k=-1, dtype=bool)
    assert_same_bits(order_by_rule(x, rule), REFERENCE.order_by_rule(x, rule), "falling")
    x[0, 150] = 2**30
    with pytest.raises(trigon.Error, match=f"index {2**30} is out of range"):
        order_by_rule(x, rule)


@pytest.mark.parametrize(
    ("name", "element"), [("first_sorted", "f2"), ("last_sorted", "f4"), ("last_order", "i1")]
)
def test_a_sliced_sort_is_a_selection_with_the_same_bits(name, element):
    function = getattr(program("cpu", (("select", "stream"),)), name)
    assert function.variants.keys() == {"select"}
    for n in 0, 1, 100:
        x = draw((2, n), element, "few")
        for k in -200, -3, 0, 1, 40, 100, 2**62:
            assert_same_bits(function(x, k), getattr(REFERENCE, name)(x, k), f"{n}, {k}")


def test_the_last_four_of_a_long_sort():
    last_sorted = program("cpu", (("select", "stream"),)).last_sorted
    x = np.arange(131_072, dtype=np.float32)[None]
    assert last_sorted(x, 4).tolist() == [[131_071, 131_070, 131_069, 131_068]]
    assert last_sorted.last_report["peak_bytes"] < x.nbytes / 4
