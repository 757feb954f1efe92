"""The Python package: arguments, results, errors, variants, threads and fork."""

import gc
import inspect
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trigon

SMALL = '''
def same(x: T[n, d]):
    """Gives x back."""
    return x

def scalars(a: f32, b: u8, c: bool, d: int):
    return a, (b, c), d

def scale(x: T[n], factor: T):
    return x * factor

def shift(x: T[n]):
    return x << 1

def pick(x: f32[n], i: int):
    return x[i]

def helper(x):
    return x
'''


@pytest.fixture(scope="module")
def small():
    return trigon.compile(SMALL)


@pytest.fixture(scope="module")
def search(target):
    return trigon.compile("knn", target=target)


def lattice(rows, columns=5, seed=0):
    return np.random.default_rng(seed).integers(0, 9, (rows, columns)).astype(np.float32)


def nearest(queries, points, k):
    squares = ((queries[:, None] - points[None]) ** 2).sum(axis=2)
    indices = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return np.sqrt(np.take_along_axis(squares, indices, axis=1)), indices


def test_calls_by_position_and_by_name(search):
    queries, points = lattice(7), lattice(40, seed=1)
    expected = nearest(queries, points, 3)
    np.testing.assert_equal(search.knn(queries, points, 3), expected)
    np.testing.assert_equal(search.knn(queries, k=np.int32(3), points=points), expected)


def test_shows_functions_as_python_does(small):
    names = [function.__name__ for function in small]
    assert names == ["same", "scalars", "scale", "shift", "pick"]
    assert small.same.__doc__ == "Gives x back."
    assert str(inspect.signature(small.pick)) == "(x: f32[n], i: int)"
    with pytest.raises(AttributeError, match="no function 'helper'"):
        _ = small.helper


def test_compiles_paths_and_mlir(tmp_path, source_dir):
    path = tmp_path / "small program.tg"
    path.write_text(SMALL)
    assert trigon.compile(path).pick([1, 2], 1) == 2
    module = source_dir / "test/tools/Inputs/twice.mlir"
    for source in module, str(module), module.read_text(), "\ufeff" + module.read_text():
        assert trigon.compile(source).twice([1, 2.5]).tolist() == [2, 5]


def read_only(array):
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


class Foreign:
    """An array of another library."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        read_only,
        misaligned,
        lambda x: x[::-2, ::2],
        lambda x: x[:0],
        lambda x: np.broadcast_to(x[0], (3, 5)),
        lambda x: x.astype(">f4"),
    ],
)
def test_accepts_any_layout(small, change):
    array = change(lattice(6))
    result = small.same(array)
    np.testing.assert_equal(result, array)
    assert result.flags.writeable and not np.shares_memory(result, array)


def test_a_call_like_an_earlier_one_is_checked_as_well(small):
    x = lattice(4, 6)
    frozen = np.frombuffer(x.tobytes(), np.float32).reshape(2, 12)
    for rows in x, x[1:], x.T, x[:, ::2], x[:0], frozen, x.astype(">f4"), x.astype(">f4"):
        np.testing.assert_array_equal(small.same(rows), rows)
    assert [small.pick(x[0], i) for i in (0, 5)] == [x[0, 0], x[0, 5]]
    with pytest.raises(trigon.Error, match="out of range"):
        small.pick(x[0], 2**63)
    assert [small.scale(x[0], factor)[0] for factor in (0.5, 0.1)] == [x[0, 0] / 2, x[0, 0] * 0.1]
    with pytest.raises(trigon.Error, match="out of range"):
        small.scale(x[0], 1e300)


def test_accepts_dlpack(small):
    array = lattice(6).T
    np.testing.assert_equal(small.same(Foreign(array)), array)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i4", "i8"])
def test_arrays_bind_type_variables(small, dtype):
    result = small.scale(np.arange(4, dtype=dtype), 3)
    assert result.dtype == dtype and result.tolist() == [0, 3, 6, 9]


def test_scalars_and_nested_tuples(small):
    a, (b, c), d = small.scalars(0.1, np.int64(255), True, -(2**63))
    assert [type(value) for value in (a, b, c, d)] == [np.float32, np.uint8, np.bool_, np.int64]
    assert (a, b, c, d) == (np.float32(0.1), 255, True, -(2**63))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("a", 1e300, "out of range for f32"),
        ("a", "1", "expected a number"),
        ("a", None, "expected a number"),
        ("a", np.ones(2), "array of shape"),
        ("b", 256, "256 is out of range for u8"),
        ("b", -1, "-1 is out of range for u8"),
        ("c", 2, "expected True or False"),
        ("d", 1.5, "expected an integer"),
        ("d", 2**63, "out of range for i64"),
        ("d", 10**30, "out of range for i64"),
    ],
)
def test_refuses_scalars_that_do_not_fit(small, name, value, message):
    with pytest.raises(trigon.Error, match=f"'{name}'.*{message}"):
        small.scalars(**{"a": 1, "b": 1, "c": True, "d": 1, name: value})


@pytest.mark.parametrize(
    "points",
    [
        lattice(9).astype(np.float64),
        lattice(9).astype(np.complex64),
        lattice(9, columns=4),
        lattice(9)[0],
        np.ma.masked_less(lattice(9), 4),
        None,
        [[1, 2], [3]],
    ],
)
def test_a_wrong_array_is_named_and_harmless(search, points):
    with pytest.raises(trigon.Error, match="points"):
        search.knn(lattice(2), points, 1)
    assert search.knn(lattice(2), lattice(2), 1)[1].tolist() == [[0], [1]]


def test_missing_arguments(small):
    with pytest.raises(TypeError, match="'i'") as caught:
        small.pick([1])
    assert isinstance(caught.value, trigon.Error)


def test_a_fault_gives_its_line(small):
    with pytest.raises(trigon.Error, match="<source>:16"):
        small.pick([1, 2], 2)


def test_reports_every_wrong_function_at_once():
    source = "def a(x: f32[n]):\n    return y\n\ndef b(x: T[n]):\n    return z\n"
    with pytest.raises(trigon.CompileError, match=r"(?s):2:12.*return y\n +\^.*:5:12"):
        trigon.compile(source)


def test_a_generic_function_may_suit_only_some_types(small):
    assert small.shift(np.array([3], np.int32)).tolist() == [6]
    assert small.shift.variants == {}
    with pytest.raises(trigon.CompileError, match="T=f32, the type of x"):
        small.shift(np.ones(1, np.float32))


@pytest.mark.parametrize(
    ("options", "exception", "message"),
    [
        ({"target": "tpu"}, trigon.Error, "unknown target 'tpu'"),
        ({"cpu": "z80"}, trigon.Error, "unknown CPU 'z80'"),
        ({"cpu": "bdver2"}, trigon.Error, "cannot run on this machine"),
        ({"threads": -1}, trigon.Error, "threads"),
        ({"profile": "gone.json"}, FileNotFoundError, "gone.json"),
        ({"force": {"serch": "plain"}}, trigon.VariantError, "'serch'.*search"),
        ({"force": {"search": "fast"}}, trigon.VariantError, "'fast'.*plain, dense"),
    ],
)
def test_refuses_wrong_options(options, exception, message):
    with pytest.raises(exception, match=message):
        trigon.compile("knn", **options)


def test_a_variant_that_no_site_has_fails_at_the_call():
    program = trigon.compile("knn", force={"search": "carried"})
    with pytest.raises(trigon.VariantError, match="carried"):
        program.knn(lattice(2), lattice(3), 1)


def test_every_listed_variant_can_be_forced(search, target):
    queries, points = lattice(3), lattice(20, seed=1)
    assert "plain" in search.knn.variants["search"]
    for variant in search.knn.variants["search"]:
        knn = trigon.compile("knn", target=target, force={"search": variant}).knn
        assert knn.last_report is None
        np.testing.assert_equal(knn(queries, points, 2), nearest(queries, points, 2))
        assert knn.last_report["choices"]["search"] == variant
        assert knn.last_report["pairs"] == 60
        assert re.search(rf"search.tg:3: return smallest(?s:.*)ran {variant}", knn.explain())


def test_a_variant_compiles_only_when_it_runs(source_dir):
    module = source_dir / "test/tools/Inputs/broken-variant.mlir"
    choose = trigon.compile(module).choose
    assert choose.variants == {"example": ["good", "broken"]}
    assert choose(0) == 7
    with pytest.raises(trigon.CompileError):
        choose(1)
    assert choose(0) == 7


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v2"])
def test_an_older_cpu_gives_the_same_bits(cpu):
    points = np.random.default_rng(0).normal(size=(30, 21)).astype(np.float16)
    np.testing.assert_equal(
        trigon.compile("knn", cpu=cpu).knn(points, points, 4),
        trigon.compile("knn").knn(points, points, 4),
    )


def test_bf16_results_are_rounded_to_even_and_widened():
    program = trigon.compile("def narrow(x: T[n]):\n    return bf16(x)\n")
    for dtype in np.float32, np.float64:
        result = program.narrow(np.array([1 + 2**-8, 1 + 3 * 2**-8, -np.inf, np.nan], dtype))
        np.testing.assert_equal(result, np.array([1, 1 + 2**-6, -np.inf, np.nan], np.float32))


def test_results_outlive_their_program():
    result = trigon.compile(SMALL).scale(np.arange(1000), 2)[500:]
    gc.collect()
    assert result.tolist() == list(range(1000, 2000, 2))


def test_threads_share_a_program():
    knn = trigon.compile("knn").knn
    points = lattice(300)

    def agrees(seed):
        queries = lattice(50, seed=seed)
        return np.array_equal(knn(queries, points, 5)[1], nearest(queries, points, 5)[1])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(24)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_runs_and_compiles():
    program = trigon.compile("knn", threads=2)
    points = lattice(2000)
    _, expected = program.knn(points, points, 2)
    child = os.fork()
    if child == 0:
        agrees = False
        try:
            signal.alarm(60)
            agrees = np.array_equal(program.knn(points, points, 2)[1], expected)
            agrees &= program.knn_graph(points, 1)[1].shape == (2000, 1)
        finally:
            os._exit(0 if agrees else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_ctrl_c_stops_a_long_call():
    script = """
import numpy as np, trigon
knn = trigon.compile("knn", force={"search": "plain"}, threads=1).knn
points = np.zeros((2_000_000, 4), np.float32)
knn(points[:1], points[:1], 1)
try:
    print("started", flush=True)
    knn(points, points, 1)
except KeyboardInterrupt:
    print(knn(points[:1], points[:1], 1)[1].tolist())
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "started\n"
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "[[0]]\n"
        finally:
            process.kill()
