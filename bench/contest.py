"""One search, run by Trigon's own choice, by each forced variant and by the peers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .harness import (
    Job,
    Settings,
    Timing,
    Truth,
    check_same_bits,
    format_seconds,
    race,
    report_of,
    wall_clock,
)

_OURS = "Trigon"
# `plain` is the reference and far slower, so it answers this share of the queries.
_PLAIN_SHARE = 1 / 50
_FEWEST_PLAIN_QUERIES = 64


class Contest:
    """A standard program whose first parameter is the queries, and whose peers give indices."""

    def __init__(
        self,
        settings: Settings,
        program: str,
        clock: Callable[[Job], Timing] = wall_clock,
        to_host: Callable[[Any], Any] = lambda array: array,
        variants: Sequence[str] = (),
    ) -> None:
        """Forces each of `variants`, or else each that there is."""
        self._runs, self._clock, self._to_host = settings.runs, clock, to_host
        self._functions = {_OURS: settings.compile(program)}
        self._variants = variants or self._functions[_OURS].variants["search"]
        self._functions |= {name: settings.compile(program, name) for name in self._variants}
        self.timings: dict[str, Timing] = {}

    def columns(self, peers: Sequence[str]) -> list[str]:
        forced = [f"`{name}`" for name in self._variants]
        return [_OURS, *peers, "Ratio", *forced, "Pairs scored"]

    def run(
        self,
        name: str,
        arguments: Sequence[Any],
        truth: Truth,
        peers: Mapping[str, Job],
        others: Mapping[str, Job] | None = None,
    ) -> list[str]:
        """Gives the cells under `columns`. `others` are timed in the same rounds."""
        queries, *rest = arguments
        few = queries[: max(int(len(queries) * _PLAIN_SHARE), _FEWEST_PLAIN_QUERIES)]
        ours = {
            variant: partial(function, few if variant == "plain" else queries, *rest)
            for variant, function in self._functions.items()
        }
        # A variant compiles when it first runs, and the choice may depend on the sizes.
        ours[_OURS]()
        for variant in self._variants:
            self._functions[variant](queries[:1], *rest)
        self.timings = timings = race({**ours, **peers, **(others or {})}, self._runs, self._clock)

        answers = {key: [self._to_host(part) for part in timings[key].result] for key in ours}
        truth.check(name, *answers[_OURS])
        for variant in self._variants:
            check_same_bits(f"{name}, {variant}", answers[_OURS], answers[variant])

        report, seconds = report_of(self._functions[_OURS]), timings[_OURS].seconds
        forced = {variant: format_seconds(timings[variant].seconds) for variant in self._variants}
        if len(few) < len(queries):
            forced["plain"] = "~" + format_seconds(
                timings["plain"].seconds * len(queries) / len(few)
            )
        return [
            f"**{format_seconds(seconds)}** (`{report['choices']['search']}`)",
            *(
                truth.format_peer(timings[peer].seconds, self._to_host(timings[peer].result))
                for peer in peers
            ),
            f"**{min(timings[peer].seconds for peer in peers) / seconds:.1f}x**",
            *forced.values(),
            f"{report['pairs_scored'] / report['pairs']:.2%}",
        ]

    def format_dense_share(self, least_seconds: float) -> str:
        """How near `dense` came, in the last run, to the hardware's limit."""
        dense = self.timings.get("dense")
        return f"{least_seconds / dense.seconds:.0%}" if dense else "no `dense`"
