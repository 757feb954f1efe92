"""Code for AArch64, run by QEMU, gives the bits that this machine's does."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import trigon
from trigon._model import NODE
from trigon._values import BY_CODE, BY_DTYPE, ELEMENTS

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "test/python"))

import forest_models  # noqa: E402
from random_programs import Writer, make_inputs  # noqa: E402

EMULATOR = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", ROOT / "build/test/aarch64/runner"
HANDLE = 3
RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(1500, 40)).astype(np.float32)
GRAPH = trigon.Graph(*RANDOM.integers(0, 900, (2, 5000)), RANDOM.random(5000, np.float32))
MODEL = trigon.Forest.from_model(forest_models.train("xgboost categories").model)
MATH = """
def f(x: f32[m, d]):
    return exp(x), log(x * x), tanh(x), sin(x), cos(x), f32(f16(x) * 3), f32(bf16(x) + 1), u8(x)
"""
CASES = {
    "knn": ("knn", POINTS[:70], POINTS, 10),
    "knn_cosine": ("knn_cosine", POINTS[:70], POINTS, 3),
    "kmeans": ("kmeans", POINTS[:, :6], POINTS[:40, :6], 8),
    "top_k": ("top_k", POINTS.reshape(3, -1), 300),
    "order": ("order", POINTS.ravel()),
    "routes": ("routes", GRAPH, 0),
    "pagerank": ("pagerank", GRAPH, np.float32(0.85), 5),
    "components": ("components", GRAPH),
    "score": ("score", MODEL, forest_models.hostile_rows(300, np.float32)),
    "math": (MATH, POINTS),
    **{f"random {seed}": (Writer(seed).program(), *make_inputs(seed)) for seed in range(4)},
}


def encode(value):
    if isinstance(value, trigon.Graph):
        sources, targets, weights = value.edge_list()
        ends = (each.astype(np.int64) for each in (sources, targets))
        head, parts = 64, [[value.vertices, value.edges], *ends, weights]
    elif isinstance(value, trigon.Forest):
        model = value._model
        sizes = [value.features, value.outputs, value.trees, value.rounds, len(model.numbers)]
        parts = [[*sizes, model.link, model.flags], model.tree_offsets, model.round_offsets]
        parts += [model.tree_outputs, model.nodes.astype(NODE).view(np.uint8)]
        parts += [np.float64(model.numbers), model.bases]
        head, parts = 32, [*parts, model.scale]
    else:
        array = np.asarray(value)
        code, bits, _ = ELEMENTS[BY_DTYPE[array.dtype]]
        return np.int64([code, bits, array.ndim, *array.shape]).tobytes() + array.tobytes()
    return np.int64([HANDLE, head, 0]).tobytes() + b"".join(map(encode, parts))


def decode(data):
    stream = io.BytesIO(data)
    while head := stream.read(24):
        code, bits, rank = np.frombuffer(head, np.int64)
        shape, dtype = (
            np.frombuffer(stream.read(8 * rank), np.int64),
            ELEMENTS[BY_CODE[code, bits]][2],
        )
        yield np.frombuffer(stream.read(shape.prod() * dtype.itemsize), dtype).reshape(shape)


def flatten(results):
    return (
        [each for part in results for each in flatten(part)]
        if type(results) is tuple
        else [results]
    )


@pytest.mark.parametrize("case", CASES)
def test_every_variant_gives_the_same_bits(tmp_path, case):
    source, *arguments = CASES[case]
    name = source if source.isidentifier() else "f"
    (tmp_path / "f.tg").write_text(source)
    library, program = tmp_path / "lib.so", name if name == source else tmp_path / "f.tg"
    subprocess.run(
        [ROOT / "build/bin/trigon", "build", program, "--cpu", "neoverse-n1", "-o", library],
        check=True,
    )
    function = getattr(trigon.compile(source), name)
    expected = flatten(function(*arguments))
    given = np.int64(len(arguments)).tobytes() + b"".join(map(encode, arguments))
    forcings = [(family, each) for family, names in function.variants.items() for each in names]
    for force in [(), *forcings]:
        command = [*EMULATOR, library, f"trigon_function_{name}", *force]
        found = decode(subprocess.check_output(command, input=given))
        for result, wanted in zip(found, expected, strict=True):
            np.testing.assert_array_equal(result, wanted, err_msg=str(force), strict=True)
