"""`bind`, and the same sharing of work among the turns of a loop."""

import ctypes
import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trigon
from trigon import _native, _results, _values

SOURCE = '''
def nearest(queries: f32[m, d], points: f32[n, d], scale: f32[d], k: int = 3):
    """Nearest by scaled coordinates."""
    assert all(scale > 0), "a scale must be positive"
    return smallest(distance(queries, points * scale[None, :], l2), k)

def mix(x: T[n], y: U[n], factor: T):
    return cumsum(x) * factor, y

def walk(x: f32[n], table: f32[t], rows: i64[r], steps: int):
    for _ in range(steps):
        x = x + sum(table[rows])
    return x
'''


@pytest.fixture(scope="module")
def program(target):
    return trigon.compile(SOURCE, target=target)


@pytest.fixture(scope="module")
def on_cpu():
    return trigon.compile(SOURCE)


def lattice(rows, columns=4, seed=0):
    return np.random.default_rng(seed).integers(0, 9, (rows, columns)).astype(np.float32)


def expect_nearest(found, queries, points, k):
    squares = ((queries[:, None] - points[None]) ** 2).sum(axis=2)
    indices = np.argsort(squares, axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(found[1], indices)
    np.testing.assert_array_equal(found[0], np.sqrt(np.take_along_axis(squares, indices, axis=1)))


SCALE = np.float32([1, 2, 1, 3])


def test_a_handle_owns_its_data_and_serves_many_threads(program):
    points, scale = lattice(60), SCALE.copy()
    scaled = points * scale
    search = program.nearest.bind(scale=scale, points=points)
    points[:], scale[:] = np.nan, -1

    def work(seed):
        queries = lattice(seed, seed=seed)
        expect_nearest(search(queries, seed), queries, scaled, seed)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))
    expect_nearest(search(queries=lattice(2)), lattice(2), scaled, 3)
    assert search.last_report["pairs"] == 2 * 60
    assert search.variants == program.nearest.variants
    assert list(inspect.signature(search).parameters) == ["queries", "k"]
    assert search.__doc__ == "Nearest by scaled coordinates."
    assert "computed once, on binding 'points', 'scale'" in search.explain()
    assert f"search: ran {search.last_report['choices']['search']};" in search.explain()


@pytest.mark.parametrize("variant", ["quantized", "projected", "landmarks", "tree"])
def test_a_call_prepares_nothing_of_the_points(variant):
    queries, points = lattice(2, 16, seed=1), lattice(100_000, 16)
    search = trigon.compile("knn", force={"search": variant}, threads=1).knn.bind(points=points)
    expect_nearest(search(queries, 5), queries, points, 5)
    assert search.last_report["choices"]["search"] == variant
    # Whatever is made of the points takes more than four bytes for each.
    assert search.last_report["peak_bytes"] < 4 * len(points)


def test_binding_again_keeps_the_earlier_work(program):
    queries, points = lattice(3, seed=1), lattice(60)
    search = program.nearest.bind(points=points, scale=SCALE)
    everything = search.bind(queries, k=2)
    del search
    for _ in range(2):
        found = everything()
        expect_nearest(found, queries, points * SCALE, 2)
        found[0][:] = found[1][:] = 0
    assert everything.last_report["pairs"] == everything.last_report.get("launches", 0) == 0
    assert "search" in everything.last_report["choices"]


def test_types_may_stay_open(on_cpu):
    x, y = np.float64([1, 2, 4]), np.int32([7, 8, 9])
    twice = on_cpu.mix.bind(factor=2)
    of_x = twice.bind(x=x)
    x[:] = 0
    sums, same = of_x(y)
    assert (sums.dtype, same.dtype) == (np.float64, np.int32)
    assert (sums.tolist(), same.tolist()) == ([2, 6, 14], [7, 8, 9])
    assert of_x([0.5, 1, 2])[1].tolist() == [0.5, 1, 2]
    assert twice([1, 2, 3], y)[0].tolist() == [2, 6, 12]


def test_the_c_handle_outlives_its_program_and_context(target):
    library, source = _native.library, b"def f(x: f32[n], i: int):\n    return cumsum(x)[i]"
    program = library.trigon_program_create(source, len(source), None, target.encode(), None)
    function = library.trigon_program_function(program, b"f", None)
    first, second = library.trigon_context_create(1), library.trigon_context_create(1)
    x, i = _values._view(np.float32([1, 2, 4]), "f32"), _values._view(np.array(1), "i64")
    bound, result = ctypes.POINTER(_native.Function)(), _native.Value()
    assert library.trigon_bind(first, function, b"y", _native.Value(x.tensor), bound) == 1
    assert _native.last_error() == "cannot bind 'y': the parameters of 'f' are: x, i"
    assert library.trigon_bind(first, function, b"x", _native.Value(x.tensor), bound) == 0
    library.trigon_context_destroy(first)
    library.trigon_program_destroy(program)

    assert library.trigon_call(second, bound, _native.Value(i.tensor), result) == 0
    assert np.asarray(_results.Result(result)) == 3
    library.trigon_context_force(second, b"search", b"dense")
    assert library.trigon_call(second, bound, _native.Value(i.tensor), result) == 6
    assert b"not forced when the arguments were bound" in library.trigon_context_error(second)
    library.trigon_unbind(bound)
    library.trigon_context_destroy(second)


def test_errors(on_cpu):
    nearest, points = on_cpu.nearest, lattice(60)
    search = nearest.bind(points=points, scale=SCALE)
    cases = {
        "unexpected keyword argument 'point'": lambda: nearest.bind(point=points),
        "multiple values for argument 'queries'": lambda: nearest.bind(points, queries=points),
        "'points' is bound already": lambda: search.bind(points=points),
        "'scale' is bound already": lambda: search(points, scale=SCALE),
        "missing a required argument: 'queries'": lambda: search(k=1),
        "'points' of 'nearest' has the wrong element type": lambda: nearest.bind(
            points=np.zeros((1, 4)), scale=SCALE
        ),
        "'queries' of 'nearest' has the wrong rank": lambda: search(SCALE),
        "d is 4 from axis 1 of 'points', but axis 0 of 'scale' has size 2": lambda: nearest.bind(
            points=points, scale=SCALE[:2]
        ),
        ":2:.* d is 2 from axis 1 of 'queries', but axis 1 of 'points'": lambda: search(
            lattice(1, 2)
        ),
        ":4:5: .*a scale must be positive": lambda: nearest.bind(points=points, scale=-SCALE),
        ":5:.* k is 61, but a row has 60": lambda: search(points, 61),
    }
    for message, fail in cases.items():
        with pytest.raises(trigon.Error, match=message):
            fail()
    with pytest.raises(trigon.VariantError, match="makes no 'search' choice"):
        trigon.compile(SOURCE, force={"search": "dense"}).walk.bind(steps=1)
    with pytest.raises(trigon.VariantError, match="unknown family of variants '_survey'"):
        trigon.compile(SOURCE, force={"_survey": "run"})


def test_a_loop_of_no_turns_does_not_fault(program):
    x, table = np.float32([1, 2]), np.float32([10, 20])
    assert program.walk(x, table, [1, 1], 3).tolist() == [121, 122]
    assert program.walk(x, table, [1 << 40], 0).tolist() == [1, 2]
    stray = program.walk.bind(table=table, rows=[1 << 40])
    assert stray(x, 0).tolist() == [1, 2]
    with pytest.raises(trigon.Error, match=r":12:.* out of range"):
        stray(x, 1)
