"""k-means over many values of k and numbers of features, with reuse between the trials."""

import ctypes
import json
import operator
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._engine import Engine, count_threads
from ._errors import Error
from ._native import library
from ._recipe import Recipe

__all__ = ["Row", "Sweep", "sweep"]


@dataclass(frozen=True)
class Row:
    """One configuration. An estimate has the centres of a sketch, and interpolated scores."""

    k: int
    features: int
    inertia: float
    error: float | None  # The share of held-out points that are misclassified.
    steps: int  # Lloyd's, over all its trials.
    searched: int  # The points whose first assignment took a search, over all its trials.
    is_estimate: bool
    is_elbow: bool
    centers: NDArray[np.float32] = field(repr=False, compare=False)


class Sweep(list[Row]):
    """The rows, by rising number of features and then rising k. It prints as a table."""

    def __init__(self, rows: Iterable[Row], table: str, plot: str) -> None:
        super().__init__(rows)
        self._table, self._plot = table, plot

    def __str__(self) -> str:
        return self._table.rstrip()

    def _repr_svg_(self) -> str:
        return self._plot

    @property
    def elbows(self) -> dict[int, int]:
        """For each number of features whose curve bends, the k at which it does."""
        return {row.features: row.k for row in self if row.is_elbow}

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draws the score against k, to an `.svg` file."""
        if Path(path).suffix.lower() != ".svg":
            raise Error(f"the plot takes an .svg file, not '{path}'")
        Path(path).write_text(self._plot, encoding="utf-8")


@cache
def _engine(target: str, threads: int) -> Engine:
    return Engine(Recipe("cluster", target=target, threads=threads))


def _integers(name: str, values: Iterable[int]) -> NDArray[np.int64]:
    try:
        return np.array([operator.index(value) for value in values], np.int64)
    except (TypeError, OverflowError) as error:
        raise Error(f"`{name}` takes integers: {error}") from None


def _coordinates(points: ArrayLike) -> NDArray[np.float32]:
    given = np.asarray(points)
    if given.ndim != 2 or given.dtype.kind not in "fiub":
        raise Error(f"`points` must be a matrix of numbers, not {given.dtype}{list(given.shape)}")
    with np.errstate(over="ignore"):  # The sweep names the point.
        return np.ascontiguousarray(given, np.float32)


def _classes(labels: ArrayLike, count: int) -> NDArray[np.int64]:
    given = np.asarray(labels)
    if given.shape != (count,):
        raise Error(f"there are {count} points, but `labels` has the shape {given.shape}")
    return np.unique(given, return_inverse=True)[1].astype(np.int64)


def _finish(handle: Any, progress: bool) -> Sweep:
    try:
        while 0 <= (share := library.trigon_sweep_advance(handle)) < 1:
            if progress:
                print(f"\r{share:4.0%} of the trials", end="", file=sys.stderr, flush=True)
    finally:
        if progress:
            print("\r" + " " * 18, end="\r", file=sys.stderr)
    if share < 0:
        raise Error(_native.last_error())
    found = json.loads(library.trigon_sweep_describe(handle))
    rows = []
    for number, row in enumerate(found["rows"]):
        address = library.trigon_sweep_centers(handle, number)
        centers = np.ctypeslib.as_array(address, (row["k"], row["features"])).copy()
        rows.append(Row(**row | {"inertia": float(row["inertia"])}, centers=centers))
    return Sweep(rows, found["table"], found["plot"])


def sweep(
    points: ArrayLike,
    ks: Iterable[int],
    feature_counts: Iterable[int] | None = None,
    reuse: str = "exact",
    seed: int = 0,
    *,
    labels: ArrayLike | None = None,
    folds: int = 5,
    two_phase: bool = False,
    max_steps: int = 300,
    progress: bool | None = None,
    target: str = "cpu",
    threads: int | None = None,
) -> Sweep:
    """Runs k-means, in f32 and from a k-means++ start, for each configuration.

    feature_counts: Numbers of principal components. The default is the points as they are.
    reuse:     "none"; "exact", which gives the same results sooner; or "centers", which also
               starts each trial from an earlier one's centres, and so changes them.
    labels:    A class for each point. Each row then has the `error` of the k-means classifier,
               cross-validated over `folds`.
    two_phase: Sketches each curve, runs its ends and its elbow in full, and estimates the rest.
    progress:  Whether to show it. The default is to do so on a terminal.
    """
    rows = _coordinates(points)
    classes = None if labels is None else _classes(labels, len(rows))
    counts = _integers("ks", ks)
    features = _integers("feature_counts", () if feature_counts is None else feature_counts)
    if feature_counts is not None and not len(features):
        raise Error("`feature_counts` is empty; None takes the points as they are")
    scalars = {"seed": seed, "folds": folds, "max_steps": max_steps}
    numbers = [_integers(name, [value])[0] for name, value in scalars.items()]
    options = _native.SweepOptions(
        rows.ctypes.data, *rows.shape, None if classes is None else classes.ctypes.data,
        counts.ctypes.data, len(counts), features.ctypes.data, len(features),
        str(reuse).encode(), bool(two_phase), *numbers,
    )  # fmt: skip

    engine = _engine(target, count_threads(threads))
    with engine.context() as context:
        handle = library.trigon_sweep_create(engine.handle, context, ctypes.byref(options))
        if not handle:
            raise Error(_native.last_error())
        try:
            return _finish(handle, sys.stderr.isatty() if progress is None else progress)
        finally:
            library.trigon_sweep_destroy(handle)
