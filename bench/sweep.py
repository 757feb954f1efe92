"""Sweeps of k-means: what each kind of reuse saves, and what it does to the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trigon.cluster import Sweep, sweep

from . import inputs
from .harness import Points, Settings, Table, Timing, format_seconds, race

_KS = range(20, 220, 20)
_FOLDS = 5
_SEEDS = 20
_DESIGNS: dict[str, dict[str, Any]] = {
    "none": {"reuse": "none"},
    "exact": {"reuse": "exact"},
    "centers": {"reuse": "centers"},
    "two-phase": {"reuse": "centers", "two_phase": True},
}


@dataclass
class Labelled:
    points: Points
    labels: Any

    @property
    def feature_counts(self) -> list[int]:
        width = min(self.points.shape[1], 60)
        return [width * sixths // 6 for sixths in range(2, 7)]


def find_inputs(settings: Settings) -> dict[str, Callable[[], Labelled]]:
    def archive(name: str) -> Labelled:
        assert settings.data
        with np.load(settings.data / f"points/{name}.npz") as arrays:
            count = max(settings.size(len(arrays["x"])), 2 * max(_KS))
            return Labelled(arrays["x"][:count].astype(np.float32), arrays["y"][:count])

    def clusters() -> Labelled:
        points = inputs.clusters(settings, 0, 100_000, 24, count=60, spread=0.8)[1][:20_000]
        return Labelled(points, points[:, :5].argmax(axis=1))

    names = ("letter", "satellite", "kegg_directed")
    found = [name for name in names if settings.data and any(settings.data.glob(f"*/{name}.npz"))]
    return {name: partial(archive, name) for name in found} or {"60 clusters": clusters}


def compare(found: Sweep, expected: Sweep, score: str = "inertia") -> Any:
    """Each row's score over the expected one, less 1."""
    pairs = zip(found, expected, strict=True)
    return np.array([getattr(ours, score) / getattr(theirs, score) - 1 for ours, theirs in pairs])


def format_range(changes: Any) -> str:
    return f"{np.min(changes):+.1%} to {np.max(changes):+.1%}"


def count_elbow_steps(found: Sweep, expected: Sweep) -> int:
    return max(abs(found.elbows[key] - k) // _KS.step for key, k in expected.elbows.items())


def time_designs(settings: Settings, names: Sequence[str], **arguments: Any) -> dict[str, Timing]:
    common: dict[str, Any] = {"threads": settings.threads, "progress": False}
    jobs = {name: partial(sweep, **arguments, **common, **_DESIGNS[name]) for name in names}
    # The first round compiles.
    return race(jobs, max(settings.runs, 2))


def run_designs(settings: Settings) -> None:
    table = Table(
        settings,
        "A sweep of k-means",
        f"k = {_KS[0]}, {_KS[1]}, ..., {_KS[-1]} by five numbers of principal components, each to "
        "convergence. Speed and inertia are against\n`none`. Targets: 2x for `centers` and 5x for "
        "two phases, with inertia within 5% and the elbow within one step.",
        [
            *("Input", "n x d", "`none`", "`exact`", "`centers`", "Its inertia"),
            *("Two phases", "Their inertia", "Against `centers`", "Elbows off by"),
        ],
    )
    for name, make in find_inputs(settings).items():
        if not table.wants(name):
            continue
        data = make()
        arguments = {"points": data.points, "ks": _KS, "feature_counts": data.feature_counts}
        none, exact, centers, phased = time_designs(settings, list(_DESIGNS), **arguments).values()
        if compare(exact.result, none.result).any():
            raise SystemExit(f"{name}: exact reuse has changed a result")
        table.add(
            name,
            f"{len(data.points):,} x {data.points.shape[1]}",
            format_seconds(none.seconds),
            f"{none.seconds / exact.seconds:.2f}x",
            f"**{none.seconds / centers.seconds:.1f}x**",
            format_range(compare(centers.result, none.result)),
            f"**{none.seconds / phased.seconds:.1f}x**",
            format_range(compare(phased.result, none.result)),
            format_range(compare(phased.result, centers.result)),
            str(count_elbow_steps(phased.result, none.result)),
        )


def measure_reuse(run: Callable[..., Sweep], reuse: str, score: str, seeds: range) -> list[str]:
    def over_seeds(kind: str) -> list[Sweep]:
        return [run(reuse=kind, seed=seed) for seed in seeds]

    def gather(field: str) -> list[Any]:
        """By seed and row: without the reuse, and with it."""
        return [
            np.array([[getattr(row, field) for row in rows] for rows in timing.result])
            for timing in (none, ours)
        ]

    for kind in "none", reuse:
        run(reuse=kind)  # Compiles.
    none, ours = race({kind: partial(over_seeds, kind) for kind in ("none", reuse)}, 1).values()
    expected, found = gather(score)
    return [
        f"**{none.seconds / ours.seconds:.2f}x**",
        *(f"{new.sum() / old.sum():.0%}" for old, new in map(gather, ("steps", "searched"))),
        format_range(found.mean(axis=0) / expected.mean(axis=0) - 1),
        f"{(found / expected).max() - 1:+.1%}",
    ]


def run_techniques(settings: Settings) -> None:
    seeds = range(2 if settings.quick else _SEEDS)
    table = Table(
        settings,
        "Each kind of reuse alone",
        f"Sums over {len(seeds)} seeds, against `none`. The score is the inertia, or across folds "
        "the classifier's error; each\nconfiguration's is averaged over the seeds. Searched points "
        "are those that a first assignment cannot settle.",
        ["Input", "Reuse", "Speed", "Lloyd's steps", "Searched points", "Score", "Worst trial"],
    )
    for name, make in list(find_inputs(settings).items())[:2]:
        if not table.wants(name):
            continue
        data = make()
        few, k = _KS[1:6], _KS[2:3]
        techniques: dict[str, tuple[str, dict[str, Any]]] = {
            "Seeds and filtering": ("exact", {"ks": few}),
            "Centres, across k": ("centers", {"ks": few}),
            "Across features": ("centers", {"ks": k, "feature_counts": data.feature_counts}),
            "Across folds": ("centers", {"ks": k, "labels": data.labels, "folds": _FOLDS}),
        }
        for technique, (reuse, arguments) in techniques.items():
            run = partial(sweep, data.points, threads=settings.threads, progress=False, **arguments)
            score = "error" if "labels" in arguments else "inertia"
            table.add(name, technique, *measure_reuse(run, reuse, score, seeds))


def run(settings: Settings) -> None:
    run_designs(settings)
    run_techniques(settings)
