"""`@trigon.jit`, and the declarations of `trigon.language`."""

import inspect
import pickle
import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import trigon
from trigon import language as tl
from trigon.language import T, d, distance, f32, m, n, smallest

POINTS = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
SCALE = 2.0


def stretched(a: tl.Array, b: tl.Array) -> tl.Array:
    return tl.sum(tl.abs(SCALE * (a - b)))


@trigon.jit
def nearest(queries: T[m, d], points: T[n, d], k: int = 2):
    """Under a metric of its own."""
    return smallest(distance(queries, points, stretched), k)


def test_compiles_with_its_helpers_and_constants():
    expected = np.sort(SCALE * cdist(POINTS[:5], POINTS, "cityblock"))[:, :2]
    for function in nearest, pickle.loads(pickle.dumps(nearest)):
        np.testing.assert_allclose(function(POINTS[:5], points=POINTS)[0], expected, 1e-6)
    np.testing.assert_allclose(nearest.bind(points=POINTS)(POINTS[:5])[0], expected, 1e-6)
    assert nearest.__doc__ == "Under a metric of its own."
    assert __file__ in nearest.explain()


def test_closures_options_and_quoted_types(target):
    shift = 3

    @trigon.jit(target=target)
    def moved(x: "f32[n]"):
        return x + shift

    assert moved([1, 2]).tolist() == [4, 5]


def check_error(function, marker, problem):
    """The message has this file's line and column of the last `marker` in the function."""
    lines, first = inspect.getsourcelines(function)
    at = max(number for number, line in enumerate(lines) if marker in line)
    with pytest.raises(trigon.Error, match=problem) as caught:
        function([1.0])
    assert f"{__file__}:{first + at}:" in str(caught.value)
    return str(caught.value), lines[at], lines[at].index(marker)


def test_errors_point_into_this_file():
    @trigon.jit
    def misspelt(x: f32[n]):
        y = x + 1
        return tl.sqrt(y) + z  # noqa: F821

    message, line, column = check_error(misspelt, "z  #", "'z'")
    assert f":{column + 1}: error" in message and f"{line}{' ' * column}^" in message

    @trigon.jit
    def outside(x: f32[n]):
        return x + POINTS

    check_error(outside, "POINTS", "pass it as an argument")

    @trigon.jit
    def untyped(x):
        return x

    check_error(untyped, "(x)", "'x' needs a type")

    @trigon.jit
    def faulty(x: f32[n]):
        return x[5]

    check_error(faulty, "x[5]", "5")


def test_refuses_what_it_cannot_compile():
    with pytest.raises(trigon.CompileError, match="made by `def`"):
        trigon.jit(lambda x: x)
    with pytest.raises(TypeError, match="thread"):
        trigon.jit(thread=2)
    with pytest.raises(trigon.Error, match=r"runs only under @trigon\.jit"):
        tl.distance(POINTS, POINTS, tl.l2)
    assert tl.sum([1, 2]) == 3


def test_every_builtin_is_declared_with_its_parameters(source_dir):
    text = "".join(path.read_text() for path in source_dir.glob("dialect/frontend/*Builtins.cpp"))
    builtins = re.findall(r'\{"(\w+)",\s+"([^"]*)",\s+emit', text)
    assert len(builtins) > 30
    for name, parameters in builtins:
        assert name in (*tl.__all__, "len")
        if inspect.isfunction(declared := getattr(tl, name, None)):
            assert list(inspect.signature(declared).parameters) == re.findall(r"\w+", parameters)
