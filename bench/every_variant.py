"""Runs each variant of each standard program once, beside the CPU: work for a sanitizer.

Usage: python -m bench.every_variant TARGET
"""

import sys
from typing import Any

import numpy as np

import trigon

from .random_forest import make_forest

# No tile divides these sizes.
M, N, D = 77, 531, 37


def make_arguments() -> dict[str, Any]:
    """A value for each parameter's name in programs/, and for each annotation if those differ."""
    random = np.random.default_rng(0)
    queries, points = (random.standard_normal((rows, D), np.float32) for rows in (M, N))
    ends = random.integers(N, size=(2, 4 * N))
    return {
        **dict.fromkeys(["queries", "visible", "scan", "start"], queries),
        **dict.fromkeys(["points", "documents", "weights", "model"], points),
        "velocity": points[:M] / 256,
        **dict.fromkeys(["steps", "max_steps"], 4),
        "wanted": random.integers(5, size=M),
        "tags": random.integers(4, size=N),
        "scale": random.random(D, np.float32),
        "bias": random.random(N, np.float32),
        "draws": random.random((M, N), np.float32),
        **dict.fromkeys(["scores: T[n]", "keys", "minor"], points.ravel()),
        "scores": points.reshape(3, -1),
        "offsets": np.array([1, 1, 6, 700, points.size]),
        "major": random.integers(9, size=points.size, dtype=np.int32),
        **dict.fromkeys(["radius", "cutoff"], 7.0),
        "k": 10,
        "min_points": 3,
        "g": trigon.Graph(ends[0], ends[1], random.random(4 * N), N),
        "source": 1,
        "start: f32[n]": points[:, 0],
        "pinned": points[:, 1] > 1,
        **dict.fromkeys(["damping", "rate", "tolerance"], 0.1),
        "model: forest": make_forest(D, 70, 20),
        **dict.fromkeys(["rows", "items", "features"], points),
        "query": queries[:1],
        "shortlist": 50,
    }


def run_program(program: str, target: str) -> None:
    values = make_arguments()
    on_target = trigon.compile(program, target=target)
    for reference in trigon.compile(program):
        name = reference.__name__
        arguments = [
            values.get(str(parameter), values[parameter.name])
            for parameter in reference.__signature__.parameters.values()
        ]
        expected = reference(*arguments)
        families = getattr(on_target, name).variants
        forced = [{family: variant} for family in families for variant in families[family]]
        for force in forced or [{}]:
            print(name, force)
            function = getattr(trigon.compile(program, target=target, force=force), name)
            found = function(*arguments)
            # A float sum over edges has an order of its own on each target.
            if program == "graph" and not isinstance(found, tuple):
                np.testing.assert_allclose(found, expected, 1e-4, 1e-5)
            else:
                np.testing.assert_equal(found, expected)


def main(target: str) -> None:
    for program in "search", "select", "analytics", "iterate", "graph", "forest":
        run_program(program, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
