"""Loops whose rows move, beside the same loops around SciPy's cKDTree."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from .harness import (
    Job,
    Points,
    Settings,
    Table,
    check_same_bits,
    format_bytes,
    format_seconds,
    race,
    report_of,
)

_STEPS = 25
_PARTICLES, _NEIGHBOURS = 50_000, 20


def align_with_tree(scan: Points, model: Points, threads: int) -> Points:
    tree = cKDTree(model)
    for _ in range(_STEPS):
        nearest = model[tree.query(scan, workers=threads)[1]]
        scan = scan + (nearest - scan).mean(axis=0, dtype=np.float64).astype(np.float32)
    return scan


def count_with_tree(
    position: Points, velocity: Points, cutoff: float, threads: int
) -> NDArray[np.int64]:
    """Asks for pairs, which is faster on a few threads than counting around each point."""
    total = np.full(len(position), _STEPS)
    for _ in range(_STEPS):
        position = position + velocity
        tree = cKDTree(position, balanced_tree=False, compact_nodes=False)
        if threads > 2:
            total += tree.query_ball_point(position, cutoff, workers=threads, return_length=True)
            total -= 1
        else:
            pairs = tree.query_pairs(cutoff, output_type="ndarray")
            total += np.bincount(pairs.ravel(), minlength=len(position))
    return total


def compete(
    settings: Settings, table: Table, row: str, name: str, arguments: Sequence[Any], peer: Job
) -> None:
    functions = {"Trigon": settings.compile(name), "tree": settings.compile(name, "tree")}
    jobs = {key: partial(function, *arguments, _STEPS) for key, function in functions.items()}
    check_same_bits(row, *([job()] for job in jobs.values()))
    timings = race({**jobs, "peer": peer}, settings.runs)
    ours, anew, theirs = timings.values()
    # The peer measures in f64, so a pair at the cutoff, or a tie, may go the other way.
    if np.isclose(ours.result, theirs.result, rtol=0, atol=1e-4).mean() < 0.99:
        raise SystemExit(f"{row}: Trigon's answer is wrong")
    report = report_of(functions["Trigon"])
    table.add(
        row,
        f"**{format_seconds(ours.seconds)}**",
        format_seconds(theirs.seconds),
        f"**{theirs.seconds / ours.seconds:.1f}x**",
        format_seconds(anew.seconds),
        format_bytes(report["peak_bytes"]),
    )


def run(settings: Settings) -> None:
    table = Table(
        settings,
        "Moving points",
        f"{_STEPS} steps. `tree` searches anew in each. Target: 3x.",
        ["Work", "Trigon", "cKDTree", "Ratio", "`tree`", "Peak memory"],
    )
    random = np.random.default_rng(0)
    bunny = settings.data / "points" / "bunny.npz" if settings.data else None
    for offset in 0.005, 0.05:
        row = f"`align`, the bunny, off by {offset:.1%} of its size"
        if bunny and bunny.exists() and table.wants(row):
            with np.load(bunny) as archive:
                model = archive["x"].astype(np.float32)
            model = model[: settings.size(len(model))]
            noise = random.normal(offset, 0.001, model.shape)
            scan = (model + noise * np.ptp(model, axis=0)).astype(np.float32)
            peer = partial(align_with_tree, scan, model, settings.threads)
            compete(settings, table, row, "align", (scan, model), peer)

    count = settings.size(_PARTICLES)
    cutoff = (_NEIGHBOURS / count * 3 / (4 * np.pi)) ** (1 / 3)
    for speed in 0.001, 0.1:
        row = f"`contacts`, {count:,} particles, {speed:.1%} of the cutoff a step"
        if table.wants(row):
            start = random.random((count, 3), np.float32)
            velocity = random.normal(0, speed * cutoff / 3**0.5, (count, 3)).astype(np.float32)
            counter = partial(count_with_tree, start, velocity, cutoff, settings.threads)
            compete(settings, table, row, "contacts", (start, velocity, cutoff), counter)
