"""A window settles a pair only as its score would, even where the threshold is that very score."""

import numpy as np
import pytest
from search_model import cloud

import trigon

# Between them these take each rule both ways. `x` is a product, and `y` a squared distance.
SCORES = [
    "sigmoid(x + c)",
    "tanh((c - x) / 3)",
    "f32(f16(x) * 9) - c",
    "f32(f64(c) * f64(x) + 1e4)",
    "where(c > 0, maximum(minimum(2**x, 900), c), x)",
    "log(sqrt(y) ** 3 + c)",
    "-7 / (abs(y) ** 2) ** -0.3",
]
SOURCE = """
def score(x, y, c):
    return {}

def scores(a: f32[m, d], b: f32[n, d], c: f32[n]):
    return score(dot(a, b), distance(a, b, sq_l2), c)

def at_most(a: f32[m, d], b: f32[n, d], c: f32[n], limits: f32[m, n]):
    return score(dot(a, b), distance(a, b, sq_l2), c) <= limits
"""


@pytest.mark.parametrize("score", SCORES)
def test_a_threshold_on_the_score_itself(score):
    source = SOURCE.format(score)
    scores = trigon.compile(source, force={"search": "plain"}, threads=1).scores
    at_most = trigon.compile(source, force={"search": "dense"}, threads=1).at_most
    rng = np.random.default_rng(0)
    a, b = cloud("gaussian", 24, 400, 1)
    specials = [0, -0.0, np.inf, -np.inf, np.nan]
    for scale in np.float32([1e-20, 1e-5, 1e-2, 1, 4, 300, 1e8]):
        c = np.float32(rng.normal(size=400) * 10 ** rng.uniform(-3, 6, 400))
        c[: len(specials)] = specials
        exact = scores(a * scale, b * scale, c)
        with np.errstate(over="ignore"):
            below = np.nextafter(exact, -np.inf)
        for limits in [exact, below, np.float32(rng.choice([*specials, 1, -1, 1e30], exact.shape))]:
            found = at_most(a * scale, b * scale, c, limits)
            np.testing.assert_array_equal(found, exact <= limits, f"scale {scale}")

    c = np.ones(400, np.float32)
    at_most(a, b, c, np.roll(scores(a, b, c), 1))
    assert at_most.last_report["pairs_scored"] < 0.75 * exact.size
