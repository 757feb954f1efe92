"""One row for each kind of work, with code for this processor and for older ones."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

import trigon

from . import (
    cpu,
    cpu_selection,
    forest_inputs,
    graph_inputs,
    graphs,
    inputs,
    kmeans,
    low_dimensions,
)
from .harness import Job, Settings, Table, Timing, format_seconds, race, steady_clock
from .inputs import K

# A standard program, its arguments, and the peers that the full tables find fastest.
Work = tuple[str, Sequence[Any], Mapping[str, Job]]

_PROCESSORS = {"AVX2": "x86-64-v3", "Baseline x86-64": "x86-64"}


def warm_clock(job: Job) -> Timing:
    """A virtual machine gives idle pages back, and fetching them can triple a short time."""
    first = steady_clock(job)
    return first if first.seconds > 2 else steady_clock(job)


def search(make: inputs.Maker) -> Work:
    queries, points = make()
    return "knn", (queries, points, K), {"faiss": partial(cpu.faiss_knn, queries, points)}


def join(settings: Settings) -> Work:
    points = low_dimensions.clustered(settings, 200_000, 3)
    trees = {"pykdtree": low_dimensions.pykdtree_join, "nanoflann": low_dimensions.nanoflann_join}
    peers = {name: partial(tree, points, settings.threads) for name, tree in trees.items()}
    return "knn", (points, points, K), peers


def cluster(settings: Settings) -> Work:
    points = inputs.fashion_mnist(settings)[1]
    given = points, kmeans.draw_start(points, 256), kmeans.STEPS
    peers = {
        "scikit-learn": partial(kmeans.sklearn_kmeans, "lloyd", *given),
        "faiss": partial(kmeans.faiss_kmeans, *given),
    }
    return "kmeans", given, peers


def select(settings: Settings) -> Work:
    scores = np.random.default_rng(0).random((256, settings.size(100_000)), np.float32)
    peers = cpu_selection.torch_top_k(settings, scores, 50)
    return "top_k", (scores, 50), {"NumPy": partial(cpu_selection.numpy_top_k, scores, 50), **peers}


def sort(settings: Settings, program: str, peer: Callable[[Any], Any]) -> Work:
    keys = np.random.default_rng(0).random(settings.size(10_000_000), np.float32)
    return program, (keys,), {"NumPy": partial(peer, keys)}


def traverse(settings: Settings, program: str, title: str) -> Work:
    network = graph_inputs.rmat(9 if settings.quick else 18)
    source = graphs.draw_sources(network)[:1] if title != "PageRank" else []
    peers = {
        name: partial(job, *source) for name, job in graphs.Peers(network).list_jobs(title).items()
    }
    return program, (network.build(), *(source or (graphs.DAMPING, graphs.STEPS))), peers


def predict(settings: Settings) -> Work:
    trained = forest_inputs.models(settings)["XGBoost, Gaussian"]()
    peers = {"XGBoost": partial(trained.predict, trained.rows, settings.threads)}
    return "score", (trained.convert(), trained.rows), peers


def run(settings: Settings) -> None:
    gaussian = partial(inputs.gaussian, settings, 5_000, 100_000, 100)
    works: dict[str, Callable[[], Work]] = {
        "kNN, Fashion-MNIST": partial(search, partial(inputs.fashion_mnist, settings)),
        "kNN, Gaussian, d = 100": partial(search, gaussian),
        "kNN self-join, d = 3": partial(join, settings),
        "k-means, Fashion-MNIST": partial(cluster, settings),
        "Top 50 of 256 x 100,000": partial(select, settings),
        "Sort of 10 million floats": partial(sort, settings, "sort_keys", np.sort),
        "Argsort of the same": partial(sort, settings, "order", np.argsort),
        "BFS, R-MAT 18": partial(traverse, settings, "bfs", "BFS"),
        "Shortest paths, R-MAT 18": partial(traverse, settings, "shortest_paths", "Shortest paths"),
        "PageRank, R-MAT 18": partial(traverse, settings, "pagerank", "PageRank"),
        "300 trees, 100,000 rows": partial(predict, settings),
    }
    table = Table(
        settings,
        "At a glance",
        "The peers use all that the processor has. The other tables check these programs' answers.",
        ["Work", "Trigon", *_PROCESSORS, "Fastest peer", "Its time", "Ratio"],
    )
    for title, make in works.items():
        if not table.wants(title):
            continue
        name, arguments, peers = make()
        ours: dict[str, Job] = {}
        for processor in ("native", *_PROCESSORS.values()):
            program = trigon.compile(name, cpu=processor, threads=settings.threads)
            ours[processor] = partial(getattr(program, name), *arguments)
            ours[processor]()
        timings = race({**ours, **peers}, settings.runs, warm_clock)
        own, *older = (timings[processor].seconds for processor in ours)
        seconds, peer = min((timings[peer].seconds, peer) for peer in peers)
        table.add(
            title,
            f"**{format_seconds(own)}**",
            *map(format_seconds, older),
            peer,
            format_seconds(seconds),
            f"**{seconds / own:.1f}x**",
        )
