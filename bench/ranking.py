"""One selection or sort, run by Trigon's own choice, by each forced variant and by the peers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .harness import (
    Job,
    Settings,
    Timing,
    check_same_bits,
    format_seconds,
    race,
    report_of,
    wall_clock,
)

Keys = NDArray[np.float32]
OURS = "Trigon"


def uniform(shape: int | tuple[int, int], low: float = 0, high: float = 1) -> Keys:
    keys = np.random.default_rng(0).random(shape, np.float32)
    keys *= high - low
    keys += low
    return keys


def _is_in_order(columns: Sequence[Any]) -> bool:
    """Whether the rows of a table rise strictly, the first column counting most."""
    rises = np.False_
    for column in reversed(columns):
        before, after = column[:-1], column[1:]
        rises = (before < after) | ((before == after) & rises)
    return bool(np.all(rises))


def _is_top_k(row: Keys, values: Keys, indices: NDArray[np.int64]) -> bool:
    worst, last = values[-1], indices[-1]
    rank = np.count_nonzero(row[: last + 1] >= worst) + np.count_nonzero(row[last:] > worst)
    is_sorted = _is_in_order([-values, indices]) and indices.min() >= 0
    return bool(is_sorted and rank == len(values) and np.array_equal(row[indices], values))


def is_right(program: str, arguments: Sequence[Any], results: Sequence[Any]) -> bool:
    """Checks a whole answer, ties included, for keys without NaN."""
    keys = arguments[0]
    if program == "top_k":
        return all(map(_is_top_k, keys, *results))
    if program == "top_k_ragged":
        return all(map(_is_top_k, np.split(keys, arguments[1])[1:-1], *results))
    [result] = results
    if program == "sort_keys":
        return np.array_equal(result, np.sort(keys))
    columns = [keys[result], *(-minor[result] for minor in arguments[1:]), result]
    return len(result) == len(keys) and result.min() >= 0 and _is_in_order(columns)


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def expect_right(program: str, arguments: Sequence[Any], results: Sequence[Any]) -> None:
    if not is_right(program, arguments, results):
        raise SystemExit(f"{program}: Trigon's answer is wrong")


class Ranking:
    """A program of programs/select.tg."""

    def __init__(
        self,
        settings: Settings,
        program: str,
        clock: Callable[[Job], Timing] = wall_clock,
        to_host: Callable[[Any], Any] = lambda array: array,
    ) -> None:
        self._program, self._runs = program, settings.runs
        self._clock, self._to_host = clock, to_host
        self.functions = {OURS: settings.compile(program)}
        [(self._family, self.variants)] = self.functions[OURS].variants.items()
        if len(self.variants) > 1:
            for name in self.variants:
                self.functions[name] = settings.compile(program, name, self._family)
        self.seconds: dict[str, float] = {}

    def run(self, arguments: Sequence[Any], peers: Mapping[str, Job]) -> None:
        ours = {name: partial(function, *arguments) for name, function in self.functions.items()}
        # A variant compiles when it first runs, and the choice depends on the sizes.
        answers = {name: [*map(self._to_host, as_tuple(job()))] for name, job in ours.items()}
        expect_right(self._program, [*map(self._to_host, arguments)], answers[OURS])
        for name in ours:
            check_same_bits(f"{self._program}, {name}", answers[OURS], answers[name])
        del answers
        self.seconds = best_seconds({**ours, **peers}, self._runs, self._clock)

    def format_ours(self) -> str:
        choice = report_of(self.functions[OURS])["choices"][self._family]
        return f"**{format_seconds(self.seconds[OURS])}** (`{choice}`)"

    def format_peer(self, name: str) -> str:
        """Its time, and how many times ours that is."""
        if name not in self.seconds:
            return "not installed"
        seconds = self.seconds[name]
        return f"{format_seconds(seconds)}, **{seconds / self.seconds[OURS]:.1f}x**"

    def format_reads(self) -> str:
        """How many times the job `read` ours takes."""
        return f"{self.seconds[OURS] / self.seconds['read']:.2f}"

    def format_variants(self, names: Sequence[str]) -> list[str]:
        seconds = {self.variants[0]: self.seconds[OURS]} | self.seconds
        return [format_seconds(seconds[name]) if name in seconds else "declined" for name in names]


def best_seconds(
    jobs: Mapping[str, Job], runs: int, clock: Callable[[Job], Timing] = wall_clock
) -> dict[str, float]:
    """Like `race`, but drops each result at once, since they are large."""
    timings = race(jobs, runs, lambda job: Timing(clock(job).seconds, None))
    return {name: timing.seconds for name, timing in timings.items()}
