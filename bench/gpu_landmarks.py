"""Sweet KNN with each of its techniques off and on: counted in the simulator, or timed on a GPU."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import trigon

from . import inputs, presorted
from .gpu import event_clock
from .gpu_selection import to_device, to_host
from .harness import Job, Settings, Table, Truth, check_same_bits, format_seconds, report_of
from .ranking import best_seconds


@dataclass(frozen=True)
class Case:
    """The points are clustered, and the first of them are the queries."""

    queries: int
    points: int
    d: int
    k: int
    clusters: int
    landmarks: int
    # The techniques that this input is made to show.
    techniques: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.queries:,} x {self.points:,} x {self.d}, k = {self.k}"


# Few landmarks give these small inputs groups as large as those of a large one.
_SIMULATED = [
    Case(2048, 2048, 3, 20, 16, 32, ("remapping", "layout", "placement", "angular")),
    Case(2048, 2048, 3, 4, 16, 32, ("placement",)),
    Case(8, 8192, 3, 20, 16, 32, ("teams",)),
    Case(1024, 1024, 3, 64, 8, 16, ("partial_filter",)),
    Case(512, 2048, 32, 4, 16, 32, ("product", "layout")),
    Case(4096, 4096, 4, 20, 16, 192),
]
_TIMED = [
    Case(400_000, 400_000, 3, 20, 500, 1900, ("remapping", "layout", "placement", "angular")),
    Case(400_000, 400_000, 3, 4, 500, 1900, ("placement",)),
    Case(100, 1_000_000, 3, 20, 500, 3000, ("teams",)),
    Case(100_000, 100_000, 3, 512, 50, 950, ("partial_filter",)),
    Case(200_000, 200_000, 128, 20, 100, 1340, ("product", "layout")),
]


def ablate(
    settings: Settings, table: Table, case: Case, move: Callable[[Any], Any]
) -> Iterator[tuple[str, trigon.Function, Job]]:
    """Gives each wanted row, once its job has run and has been checked."""
    rows = {"Nothing": ()} | {f"`{name}`": (name,) for name in case.techniques}
    wanted = [label for label in rows if table.wants(f"{case}, {label}")]
    if not wanted:
        return
    _, points = inputs.clusters(settings, 0, case.points, case.d, case.clusters, spread=0.05)
    queries, k = points[: case.queries], min(case.k, len(points))
    arguments = presorted.make_arguments(queries, points, k, settings.size(case.landmarks))
    arguments = [each if np.isscalar(each) else move(each) for each in arguments]
    truth, answers = Truth(queries, points), []
    for label in wanted:
        function = presorted.compile_without(settings.target, *rows[label])
        answers.append([to_host(part) for part in function(*arguments)])
        truth.check(label, *answers[-1])
        check_same_bits(label, answers[0], answers[-1])
        yield label, function, partial(function, *arguments)


def format_pairs(report: dict[str, Any]) -> list[str]:
    return [f"{report[key] / report['pairs']:.2%}" for key in ("pairs_visited", "pairs_scored")]


def count_in_simulator(settings: Settings) -> None:
    counts = ["Active lanes", "Sectors per request", "Sectors", "Bank conflicts", "Longest warp"]
    table = Table(
        settings,
        "Ablation of `landmarks` in the simulator",
        "The search's own kernels, on clustered points. These are counts, not speed.",
        ["m x n x d", "Turned off", "Visited", "Scored", *counts],
    )
    for case in _SIMULATED:
        for label, function, _ in ablate(settings, table, case, np.asarray):
            report = report_of(function)
            active, sectors = report["active_lanes"], report["global_sectors"]
            table.add(
                str(case),
                label,
                *format_pairs(report),
                f"{active / (active + report['idle_lanes']):.0%}",
                f"{sectors / report['global_requests']:.1f}",
                f"{sectors:,}",
                f"{report['shared_bank_conflicts']:,}",
                f"{report['longest_warp_requests']:,}",
            )


def run(settings: Settings) -> None:
    table = Table(
        settings,
        "Ablation of `landmarks`",
        "The search's own kernels, on clustered points.",
        ["m x n x d", "Turned off", "Visited", "Scored", "Time"],
    )
    for case in _TIMED:
        for label, function, job in ablate(settings, table, case, to_device):
            seconds = best_seconds({label: job}, settings.runs, event_clock)[label]
            pairs = format_pairs(report_of(function))
            table.add(str(case), label, *pairs, format_seconds(seconds))
