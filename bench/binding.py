"""Searches of points that are bound once, beside unbound calls and faiss's built index."""

from collections.abc import Callable
from functools import partial
from typing import Any

import faiss

from . import inputs
from .harness import Points, Settings, Table, Truth, format_seconds, race, report_of
from .inputs import K

_BATCHES = (1, 100, 10_000)
# Small batches are timed this many at a time, each with other queries.
_CALLS = 20
# Unbound calls and faiss take long, and about the same each time.
_SLOW_CALLS = 3
# faiss is timed on this many queries of a batch, as its time is in proportion from there on.
_MOST_PEER_QUERIES = 1_000


def build_index(points: Points) -> Any:
    index = faiss.IndexFlatL2(points.shape[1])
    index.add(points)
    return index


def call_each(search: Callable[[Points], Any], batches: list[Points]) -> list[Any]:
    return [search(batch) for batch in batches]


def run_input(settings: Settings, table: Table, name: str, queries: Points, points: Points) -> None:
    knn = settings.compile("knn")
    knn.bind(points=points)(queries[:1], K)  # Compiles both halves.
    built = race(
        {"bound": partial(knn.bind, points=points), "faiss": partial(build_index, points)},
        settings.runs,
    )
    search, index = built["bound"].result, built["faiss"].result
    bind_time, index_time = (format_seconds(each.seconds) for each in built.values())
    table.add(
        f"{name}, {len(points):,} x {points.shape[1]}", "prepare", bind_time, "", index_time, ""
    )

    for size in sorted({min(size, len(queries)) for size in _BATCHES}):
        batches = [queries[at : at + size] for at in range(0, len(queries) - size + 1, size)]
        work: dict[str, tuple[Callable[[Points], Any], list[Points]]] = {
            "bound": (partial(search, k=K), batches[:_CALLS]),
            "unbound": (partial(knn, points=points, k=K), batches[:_SLOW_CALLS]),
            "faiss": (
                partial(index.search, k=K),
                [batch[:_MOST_PEER_QUERIES] for batch in batches[:_SLOW_CALLS]],
            ),
        }
        knn(batches[0], points, K)  # The variant, which compiles first, depends on the size.
        timings = race({key: partial(call_each, *job) for key, job in work.items()}, settings.runs)
        Truth(batches[0], points).check(name, *timings["bound"].result[0])
        bound, unbound, peer = (
            timings[key].seconds * size / sum(map(len, given)) for key, (_, given) in work.items()
        )
        table.add(
            "",
            f"{size:,}",
            f"**{format_seconds(bound)}** (`{report_of(search)['choices']['search']}`)",
            f"{format_seconds(unbound)} (`{report_of(knn)['choices']['search']}`)",
            "~" * (size > _MOST_PEER_QUERIES) + format_seconds(peer),
            f"**{peer / bound:.1f}x**",
        )


def run(settings: Settings) -> None:
    most = max(_BATCHES)
    workloads: dict[str, inputs.Maker] = {
        "Fashion-MNIST": partial(inputs.fashion_mnist, settings),
        "Gaussian": partial(inputs.gaussian, settings, most, 100_000, 100),
        "Clusters": partial(inputs.clusters, settings, most, 200_000, 3, 50, 0.1),
    }
    table = Table(
        settings,
        f"Bound points, k = {K}",
        "The time to prepare the points, and then that of one call, from Python.",
        ["Input", "Queries", "Bound", "Unbound", "faiss `IndexFlatL2`", "Ratio"],
    )
    for name, make in workloads.items():
        if table.wants(name):
            run_input(settings, table, name, *make())
