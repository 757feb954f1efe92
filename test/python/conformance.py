"""Runs a program both compiled and in the NumPy reference, and compares the two."""

import textwrap

import numpy as np
import pytest
import reference

import trigon

ULPS = 8


def whole_numbers(shape, dtype=np.float32, low=-9, high=10, seed=0):
    """Values whose sums are exact in any order, with many ties."""
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def assert_same(actual, expected, label, exact):
    if isinstance(expected, tuple):
        assert isinstance(actual, tuple), label
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{label}[{i}]", exact)
        return
    expected = np.asarray(expected)
    if expected.ndim:
        assert actual.dtype == expected.dtype, label
    assert np.shape(actual) == expected.shape, label
    if exact or expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=label)
    else:
        slack = ULPS * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(actual, expected, rtol=slack, atol=slack, err_msg=label)


class Twin:
    """The function `f` of a program, in both forms."""

    def __init__(self, target, source, exact=True, labels=None):
        source = textwrap.dedent(source)
        self.compiled = trigon.compile(source, target=target).f
        self.reference = reference.load(source).f
        self.exact = exact
        self.labels = labels

    @classmethod
    def of(cls, target, parameters, expressions, exact=True):
        """One function for many expressions, a line each, since compiling is what takes time."""
        lines = [line.strip() for line in expressions.strip().splitlines()]
        results = "".join(f"        ({line}),\n" for line in lines)
        return cls(target, f"def f({parameters}):\n    return (\n{results}    )\n", exact, lines)

    def agrees(self, *arguments):
        actual, expected = self.compiled(*arguments), self.reference(*arguments)
        if self.labels is None:
            assert_same(actual, expected, "the result", self.exact)
            return
        for result, wanted, label in zip(actual, expected, self.labels, strict=True):
            assert_same(result, wanted, label, self.exact)

    def fails(self, message, *arguments):
        with pytest.raises(reference.Fault):
            self.reference(*arguments)
        with pytest.raises(trigon.Error, match=message):
            self.compiled(*arguments)
