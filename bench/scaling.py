"""Each kind of job at its usual size and at ten times that."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import forest_inputs, graph_inputs, inputs
from .harness import Settings, Table, format_bytes, format_seconds, race, report_of


def run(settings: Settings) -> None:
    def draw_keys(count: int) -> Any:
        return np.random.default_rng(0).random(settings.size(count), np.float32)

    def cluster(times: int) -> Sequence[Any]:
        points = inputs.clusters(settings, 0, 100_000 * times, 32, 100, 0.5)[1]
        return points, points[:256], 10

    def predict(times: int) -> Sequence[Any]:
        trained = forest_inputs.models(settings)["XGBoost, Gaussian"]()
        return trained.convert(), np.tile(trained.rows, (times, 1))

    def build_grid(times: int) -> Any:
        return graph_inputs.grid(round(settings.size(500) * times**0.5)).build()

    jobs: dict[str, tuple[str, Callable[[int], Sequence[Any]]]] = {
        "knn": (
            "100,000 points",
            lambda t: (*inputs.gaussian(settings, 2000, 100_000 * t, 64), 10),
        ),
        "knn_graph": ("200,000 x 3", lambda t: (draw_keys(600_000 * t).reshape(-1, 3), 10)),
        "kmeans": ("100,000 x 32", cluster),
        "top_k": ("10,000,000 keys", lambda t: (draw_keys(10_000_000 * t)[None], 10)),
        "order": ("10,000,000 keys", lambda t: (draw_keys(10_000_000 * t),)),
        "shortest_paths": ("250,000 vertices", lambda t: (build_grid(t), 1)),
        "pagerank": ("250,000 vertices", lambda t: (build_grid(t), 0.85, 20)),
        "score": ("100,000 rows", predict),
    }
    table = Table(
        settings,
        "Ten times the size",
        "Memory is the peak of the runtime's pool, results included.",
        ["Program", "Usual size", "Time", "At ten times", "Memory", "At ten times"],
    )
    for name, (size, make) in jobs.items():
        if not table.wants(name):
            continue
        function, times, peaks = settings.compile(name), [], []
        for factor in (1, 10):
            job = partial(function, *make(factor))
            job()
            times.append(format_seconds(race({name: job}, settings.runs)[name].seconds))
            peaks.append(format_bytes(report_of(function)["peak_bytes"]))
        table.add(f"`{name}`", size, *times, *peaks)
