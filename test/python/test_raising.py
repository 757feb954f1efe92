"""Raised programs against their unraised selves: upstream's lowering, JAX or NumPy."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import trigon
from bench import host

ROOT = Path(__file__).parents[2]
needs_llvm = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="there is no LLVM")


def example(name):
    return (ROOT / f"examples/raising/{name}.mlir").read_text()


def exported(name):
    return (ROOT / f"test/raising/Inputs/{name}.mlir").read_text()


def draw(kind, *shape):
    rng = np.random.default_rng(shape)
    if kind == "integers":
        return rng.integers(-3, 4, shape).astype(np.float32)
    values = rng.normal(size=shape).astype(np.float32)
    if kind == "hostile":
        values.flat[rng.integers(values.size, size=9)] = [np.nan, np.inf, -np.inf] * 3
    return values


def assert_agree(kind, found, expected):
    for actual, wanted in zip(found, expected, strict=True):
        tolerance = 1e-4 if kind == "reals" else 0
        np.testing.assert_allclose(actual, wanted, tolerance, tolerance)


def make_arguments(module, name, kind):
    """Memrefs that are written come back as results, after those that are returned."""
    q, p = draw(kind, 70, 19), draw(kind, 45, 19)
    if name == "kmeans":
        steps = 1 if kind == "integers" else 4
        return (
            ([q, p[:6].copy(), steps], [])
            if module == "linalg"
            else ([q, p[:6].copy(), np.zeros(70, "i4"), steps], [1, 2])
        )
    if name == "knn":
        return [q, p, np.zeros((70, 7), "f4"), np.zeros((70, 7), "i4")], [2, 3]
    if name == "most_similar":
        return [q.ravel(), p.ravel(), np.full(72, 9, "i4"), 70, 45, 19], [2]
    return [q, p], []


def call_host(functions, module, name, kind):
    arguments, written = make_arguments(module, name, kind)
    return [*functions[name](*arguments), *(arguments[number] for number in written)]


def listed(results):
    return list(results) if isinstance(results, tuple | list) else [results]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    @functools.cache
    def compile_once(text, pipeline=""):
        return host.compile_host(text, tmp_path_factory.mktemp("host") / "out", pipeline)

    return compile_once


@needs_llvm
@pytest.mark.parametrize("module", ["linalg", "loops"])
def test_a_whole_module_runs_as_it_did(compiled, module, target):
    for function in trigon.compile(example(module), target=target, inexact=True):
        for kind in ("integers", "reals"):
            expected = call_host(compiled(example(module)), module, function.__name__, kind)
            found = function(*make_arguments(module, function.__name__, kind)[0])
            assert_agree(kind, listed(found), expected)


@needs_llvm
@pytest.mark.parametrize("module", ["linalg", "loops"])
def test_a_host_lowers_it_with_no_runtime(compiled, module):
    plain = compiled(example(module))
    for options, kinds in {"": ["hostile"], "inexact": ["integers", "reals"]}.items():
        raised = compiled(example(module), f"trigon-upstream{{{options}}}")
        # Upstream's own `knn` would store at -1 in a row of NaN.
        for name in plain.keys() - (set() if options else {"knn", "kmeans"}):
            for kind in kinds:
                assert_agree(
                    kind, *(call_host(each, module, name, kind) for each in (raised, plain))
                )


@needs_llvm
def test_a_host_calls_the_library(compiled):
    """One function, since a library has every variant."""
    text = example("loops").split("// The row of greatest")[0]
    offloaded = compiled(text, "trigon-offload{library=LIBRARY}")
    assert_agree(
        "exact", *(call_host(f, "loops", "knn", "reals") for f in (offloaded, compiled(text)))
    )


@needs_llvm
@pytest.mark.parametrize("variant", ["dense", "quantized", "landmarks"])
def test_pruning_keeps_the_bits_of_the_hosts_loop(compiled, target, variant):
    text = example("linalg").split("// The same, by norms")[0]
    nearest = trigon.compile(text, target=target, force={"search": variant}).nearest
    for kind in ("hostile", "reals"):
        arguments, _ = make_arguments("linalg", "nearest", kind)
        assert_agree("exact", nearest(*arguments), compiled(text)["nearest"](*arguments))
    assert nearest.last_report["pairs_scored"] < nearest.last_report["pairs"]


@pytest.mark.parametrize("module", ["linalg", "loops", "jax"])
def test_a_raised_loop_carries_bounds(module):
    rng = np.random.default_rng(0)
    text = exported("jax-kmeans") if module == "jax" else example(module)
    count, k = (40, 30) if module == "jax" else (3000, 40)
    x = (rng.normal(size=(count, 8)) + 9 * rng.normal(size=(k, 8))[np.arange(count) % k]).astype(
        "f4"
    )
    arguments = {"linalg": [12], "loops": [np.zeros(count, "i4"), 12], "jax": []}[module]
    results = []
    for variant in ("plain", "carried"):
        program = trigon.compile(text, force={"search": variant}, inexact=True)
        function = program.main if module == "jax" else program.kmeans
        results.append(listed(function(x, x[:k].copy(), *arguments)))
    assert_agree("exact", *results)
    assert function.last_report["pairs_visited"] < 0.6 * function.last_report["pairs"]


JAX = [
    "knn",
    "knn_expanded",
    "knn_sorted",
    "most_similar",
    "nearest_in_l1",
    "top_k",
    "kmeans_step",
    "kmeans",
]


@pytest.mark.parametrize("name", JAX)
def test_jax_agrees(name):
    programs = pytest.importorskip("examples.raising.jax_programs", reason="there is no JAX")
    function = getattr(programs, name)
    text = programs.export(function, draw("reals", 50, 9), draw("reals", 25, 9))
    main = trigon.compile(text, inexact=True).main
    for kind in ("reals",) if "kmeans" in name else ("integers", "reals"):
        arguments = draw(kind, 50, 9), draw(kind, 25, 9)
        assert_agree(kind, listed(main(*arguments)), listed(function(*arguments)))
    assert name == "top_k" or len(main.variants["search"]) > 2


@pytest.mark.parametrize("name", ["top_k", "nearest_in_l1"])
def test_jaxs_order_of_nan_and_zeros_is_kept(name):
    programs = pytest.importorskip("examples.raising.jax_programs", reason="there is no JAX")
    function = getattr(programs, name)
    arguments = [draw("integers", 50, 9) * np.sign(draw("reals", 50, 9)), draw("integers", 25, 9)]
    arguments[0][3, 4] = arguments[1][[5, 9], 2] = np.nan
    found = trigon.compile(programs.export(function, *arguments)).main(*arguments)
    for actual, expected in zip(found, function(*arguments), strict=True):
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(
            np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0])
        )


def test_torch_mlirs_exports():
    q, p = draw("integers", 40, 8), draw("integers", 30, 8)
    squares, products = ((q[:, None] - p) ** 2).sum(2), q @ p.T

    def best(scores, k, sign=1):
        order = np.argsort(sign * scores, kind="stable")[:, :k]
        return np.take_along_axis(scores, order, 1), order

    for name, expected in {
        "knn": best(squares, 5),
        "cdist": [squares.argmin(1)],
        "norm": [np.sqrt(squares.min(1)), squares.argmin(1)],
        "products": best(products, 5, -1),
        "kth": [best(products, 3)[0][:, -1]],
        "sort": best(q, 8, -1),
    }.items():
        found = trigon.compile(exported(f"torch-{name}"), inexact=True).main(q, p)
        assert_agree("exact", listed(found), expected)


def test_what_cannot_be_compiled_is_named():
    for text, message in {
        exported("torch-knn"): "needs 'inexact'",
        exported("jax-knn").replace("negate", "cbrt"): "does not know 'stablehlo.cbrt'",
        "func.func @f(%x: tensor<f32>) { stablehlo.abs %x : tensor<f32> }": "generic form",
    }.items():
        with pytest.raises(trigon.CompileError, match=message):
            trigon.compile(text)
    with pytest.raises(trigon.Error, match="extents 3 and 2 differ"):
        trigon.compile(example("linalg"), inexact=True).nearest(
            draw("reals", 4, 3), draw("reals", 4, 2)
        )


def damage(text, rng):
    """Changes a number, a name or a type, or drops a line."""
    pattern = rng.choice([r"(?<= )\d+(?=[,>\] ])", r"%\w+", r"(?<=stablehlo\.)\w+", r"(?m)^.*\n"])
    places = list(re.finditer(pattern, text)) or list(re.finditer(r"%\w+", text))
    place, other = rng.choice(places, 2)
    return text[: place.start()] + rng.choice([other[0], other[0], "-1", ""]) + text[place.end() :]


def test_damaged_ir_never_crashes(build_dir):
    rng = np.random.default_rng(0)
    texts = [path.read_text() for path in sorted(ROOT.glob("test/raising/Inputs/*.mlir"))]
    damaged = [damage(text, rng) for text in [*texts, example("loops")] for _ in range(120)]
    for options in ("inexact", "inexact whole"):
        command = [
            build_dir / "bin/trigon-opt",
            "--allow-unregistered-dialect",
            "--split-input-file",
        ]
        done = subprocess.run(
            [*command, f"--trigon-raise={options}"],
            input="\n// -----\n".join(damaged),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1, done.stderr[-3000:]
        assert done.stdout.count("trigon.topk") > 20


@needs_llvm
def test_a_host_calls_a_library_for_a_gpu(compiled, gpu):
    """With scalars that go in and come out."""
    text = """
    func.func @pick(%x: tensor<?xf32>, %init: tensor<?xf32>, %scale: f32, %at: index) -> f32 {
      %scaled = trigon.map outs(%init : tensor<?xf32>) {
      ^bb0(%i: index):
        %v = tensor.extract %x[%i] : tensor<?xf32>
        %product = arith.mulf %v, %scale : f32
        trigon.yield %product : f32
      }
      %one = tensor.extract %scaled[%at] : tensor<?xf32>
      %filled = trigon.map outs(%init : tensor<?xf32>) {
      ^bb0(%i: index):
        trigon.yield %one : f32
      }
      return %one : f32
    }"""
    x = np.array([1, 2, 3], "f4")
    pick = compiled(text, f"trigon-offload{{library=LIBRARY target={gpu}}}")["pick"]
    assert pick(x, x, -1.5, 2) == [-4.5]
