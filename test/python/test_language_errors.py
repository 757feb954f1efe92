"""Run-time errors name their place and their values, and leave the function usable."""

import numpy as np
from conformance import Twin, whole_numbers


def integers(*values):
    return np.array(values, np.int64)


def test_indices(target):
    source = """\
        def f(x: f32[n], i: int, at: int[m], padded: int[p]):
            one = x[i] + x[-2]
            many = sum(x[at])
            return one, many, take(x, padded, 0)
    """
    twin = Twin(target, source)
    x, fine = whole_numbers(5), integers(0, 1)
    for bad in (-1, 5, 2**40, -(2**63)):
        message = f"index {bad} is out of range for axis 0, of size 5"
        twin.fails(f":2:13: .*{message}", x, bad, fine, fine)
        twin.fails(f":3:18: .*{message}", x, 0, integers(*[0] * 99, bad), fine)
    twin.fails(":2:20: .*index -2 is out of range", x[:1], 0, fine[:1], fine[:1])
    twin.fails(":4:23: .*index -2 is out of range", x, 0, fine, integers(-1, -2))
    twin.agrees(x, 4, fine, integers(-1, 4))


def test_unused_results_are_checked(target):
    source = """
        def f(x: int[n], y: int[n], power: int):
            _ = x // y, x**power
            assert all(x >= 0), "100% of {x} must be positive"
            return n
    """
    twin = Twin(target, source)
    twin.fails("integer division by zero", integers(1, 2), integers(1, 0), 1)
    twin.fails("negative power -3", integers(1, 2), integers(1, 1), -3)
    twin.fails("100% of {x} must be positive", integers(1, -2), integers(1, 1), 1)
    twin.agrees(integers(1, 2), integers(1, 1), 1)


def test_preconditions(target):
    source = """
        def f(x: f32[n], y: f32[m], case: int, k: int):
            if case == 0:
                return x + y
            if case == 1:
                return x[y > 0]
            if case == 2:
                return reshape(x, (k, -1))[0]
            if case == 3:
                return full(k, max(x))
            if case == 4:
                return smallest(x, k)[0]
            if case == 5:
                return group_sum(x, int(y), k)
            if case == 6:
                return f32(segment_ids(int(x)))
            if case == 7:
                return x[::k]
            for _ in range(k):
                last = x
            return last
    """
    twin = Twin(target, source)
    three, four = np.array([2, 1, 3], np.float32), np.ones(4, np.float32)
    twin.fails("cannot broadcast sizes 3 and 4", three, four, 0, 0)
    twin.fails("the mask has size 4, but axis 0 has size 3", three, four, 1, 0)
    twin.fails("cannot reshape 3 elements into a multiple of 2", three, four, 2, 2)
    twin.fails("a size cannot be negative, but is -1", three, four, 3, -1)
    twin.fails("the max of no elements", three[:0], four, 3, 1)
    twin.fails("k is 4, but a row has 3 elements", three, four, 4, 4)
    twin.fails("k is -1, but a row has 3 elements", three, four, 4, -1)
    twin.fails("3 rows, but 4 labels", three, four, 5, 2)
    twin.fails("label 3 is out of range for 3 groups", three, three, 5, 3)
    twin.fails("offsets cannot fall, but 1 follows 2", three, four, 6, 0)
    twin.fails("the step of a slice is 0", three, four, 7, 0)
    twin.fails("'last' has not been given a value", three, four, 8, 0)
    for case in range(9):
        twin.agrees(four, four, case, 2)


def test_checks_in_a_metric(target):
    source = """
        def cost(a, b, table):
            assert a[0] >= 0, "a negative row"
            return table[int(b[1])]

        def f(x: f32[n, 2], table: f32[t]):
            return smallest(distance(x, x, lambda a, b: cost(a, b, table)), 1)
    """
    twin = Twin(target, source)
    table = whole_numbers(3)
    twin.fails("a negative row", np.array([[0, 0], [-1, 1]], np.float32), table)
    twin.fails("index 1000000 is out of range", np.array([[0, 0], [1, 1e6]], np.float32), table)
    twin.agrees(np.array([[0, 2], [1, 1]], np.float32), table)
