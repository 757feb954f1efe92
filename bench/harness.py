"""Timing, checking and printing, as every benchmark does them."""

import ctypes
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

import trigon

Points = NDArray[np.float32]
Job = Callable[[], Any]

# Long enough for the last contestant's threads to stop spinning.
_PAUSE_SECONDS = 0.15
_CHECKED_QUERIES = 32


@dataclass
class Settings:
    filter: re.Pattern[str]
    target: str
    threads: int
    runs: int
    data: Path | None
    quick: bool
    rows_run: int = 0

    def size(self, count: int) -> int:
        """A number of points; few in a quick run."""
        return min(count, max(count // 200, 50)) if self.quick else count

    def compile(
        self, name: str, variant: str | None = None, family: str = "search"
    ) -> trigon.Function:
        force = {family: variant} if variant else None
        program = trigon.compile(name, target=self.target, threads=self.threads, force=force)
        function: trigon.Function = getattr(program, name)
        return function


class Table:
    """A Markdown table, printed a row at a time. One without rows does not appear."""

    def __init__(self, settings: Settings, title: str, note: str, columns: Sequence[str]) -> None:
        self._settings = settings
        self._title = title
        self._header = f"\n### {title}\n\n{note}\n\n{self._format(columns)}"
        self._header += "|---" * len(columns) + "|\n"

    def wants(self, row: str) -> bool:
        return bool(self._settings.filter.search(f"{self._title}: {row}"))

    def add(self, *cells: str) -> None:
        print(self._header + self._format(cells), end="", flush=True)
        self._header = ""
        self._settings.rows_run += 1

    @staticmethod
    def _format(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |\n"


@dataclass
class Timing:
    seconds: float
    result: Any


def wall_clock(job: Job) -> Timing:
    time.sleep(_PAUSE_SECONDS)
    start = time.perf_counter()
    result = job()
    return Timing(time.perf_counter() - start, result)


def steady_clock(job: Job) -> Timing:
    """The mean of as many runs as fill a pause, since the first after it finds cold caches."""
    timings = [wall_clock(job)]
    while sum(each.seconds for each in timings) < _PAUSE_SECONDS:
        start = time.perf_counter()
        result = job()
        timings.append(Timing(time.perf_counter() - start, result))
    return Timing(float(np.mean([each.seconds for each in timings])), timings[-1].result)


def race(
    jobs: Mapping[str, Job], runs: int, clock: Callable[[Job], Timing] = wall_clock
) -> dict[str, Timing]:
    """Runs the jobs in turn, `runs` times over, and keeps the best time of each."""
    rounds = [{name: clock(job) for name, job in jobs.items()} for _ in range(runs)]
    return {name: min((each[name] for each in rounds), key=lambda t: t.seconds) for name in jobs}


def load_native(source: str, command: str) -> ctypes.CDLL:
    """Compiles a file of this folder to a shared library, and loads it."""
    with tempfile.TemporaryDirectory() as folder:
        path, library = Path(__file__).with_name(source), f"{folder}/native.so"
        subprocess.run([*command.split(), "-shared", path, "-o", library], check=True)
        return ctypes.CDLL(library)


def report_of(function: trigon.Function) -> dict[str, Any]:
    report = function.last_report
    assert report is not None, "the function has not run"
    return report


class Truth:
    """The distances of a sample of the queries, by SciPy's direct formula in f64."""

    def __init__(self, queries: Points, points: Points, **metric: Any) -> None:
        self._rows = slice(None, None, max(1, len(queries) // _CHECKED_QUERIES))
        self._distances = cdist(queries[self._rows], points, **metric)

    def share_right(self, indices: NDArray[np.int64]) -> float:
        """The share of the sample whose neighbours are the nearest, but for f32 rounding."""
        found = np.sort(np.take_along_axis(self._distances, indices[self._rows], axis=1))
        k = indices.shape[1]
        nearest = np.sort(np.partition(self._distances, k - 1)[:, :k])
        return float(np.isclose(found, nearest, rtol=1e-5, atol=0).all(axis=1).mean())

    def check(self, name: str, distances: Points, indices: NDArray[np.int64]) -> None:
        expected = np.take_along_axis(self._distances, indices[self._rows], axis=1)
        is_close = np.allclose(distances[self._rows], expected, rtol=1e-5, atol=0)
        if not is_close or self.share_right(indices) < 1:
            raise SystemExit(f"{name}: Trigon's answer is wrong")

    def format_peer(self, seconds: float, indices: NDArray[np.int64]) -> str:
        share = self.share_right(indices)
        return format_seconds(seconds) + (f" ({share:.0%} right)" if share < 1 else "")


def check_same_bits(name: str, expected: Sequence[Any], found: Sequence[Any]) -> None:
    """`found` may answer only the first queries."""
    if not all(np.array_equal(a[: len(b)], b) for a, b in zip(expected, found, strict=True)):
        raise SystemExit(f"{name}: the variants disagree")


def format_seconds(seconds: float) -> str:
    if seconds < 0.1:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds:.2f} s" if seconds < 100 else f"{seconds:.0f} s"


def format_bytes(count: float) -> str:
    return f"{count / 2**20:,.1f} MiB"


def format_shape(queries: Points, points: Points) -> str:
    return f"{len(queries):,} x {len(points):,} x {points.shape[1]}"
