"""The lowering to upstream dialects gives what Trigon's own kernels give."""

import shutil

import numpy as np
import pytest

import trigon
from bench import host

SOURCE = """
def nearest(q: f32[m, d], p: f32[n, d]):
    values, indices = smallest(distance(q, p, l2), 4)
    return values, indices, distance(q, p, cosine), argmax(dot(q, p))

def custom(q: f32[m, d], p: f32[n, d]):
    return min(distance(q, p, lambda a, b: max(abs(a - b)) + sum(abs(a * b))), axis=1)

def near(q: f32[m, d], p: f32[n, d]):
    return within(distance(q, p, l1), 22.0)

def ordered(q: f32[m, d], p: f32[n, d]):
    return sort(q), argsort(p), sort(p[0], lambda a, b: abs(a) > abs(b)), largest(q, 3)[1]

def sums(q: f32[m, d], p: f32[n, d]):
    labels = argmin(distance(p, q, sq_l2))
    return group_mean(p, labels, q), cumsum(q), sum(q), p[:, 0][p[:, 1] > 0]
"""


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="there is no LLVM")
@pytest.mark.parametrize("pipeline", ["trigon-to-upstream", "trigon-upstream"])
def test_the_bits_are_the_same(build_dir, tmp_path, pipeline):
    (tmp_path / "p.tg").write_text(SOURCE)
    text = host.run(build_dir / "bin/trigon-opt", tmp_path / "p.tg")
    lowered = host.compile_host(text, tmp_path / "out", pipeline)
    rng = np.random.default_rng(0)
    q, p = (rng.integers(-40, 40, (rows, 21)).astype("f4") / 20 for rows in (9, 2100))
    p[7, 3] = np.nan
    for function in trigon.compile(SOURCE):
        expected = function(q, p)
        expected = expected if isinstance(expected, tuple) else (expected,)
        for found, wanted in zip(lowered[function.__name__](q, p), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, function.__name__)
