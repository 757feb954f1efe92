"""Self-joins in few dimensions, beside the k-d trees and the ball tree of other libraries."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pykdtree.kdtree
import pynanoflann
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import trigon

from . import inputs
from .harness import (
    Job,
    Points,
    Settings,
    Table,
    Timing,
    Truth,
    check_same_bits,
    format_seconds,
    race,
    report_of,
)
from .inputs import K

_ARCHIVES = ["skin", "bunny", "protein", "letter", "kegg_directed", "glove25"]
# A peer that takes longer than this runs only once.
_SLOW_SECONDS = 0.5
_PLAIN_QUERIES = 64
_ON_THE_GLOBE = """
def nearest(queries: f32[m, 2], places: f32[n, 2], k: int):
    return smallest(distance(queries, places, haversine), k)
"""


def scipy_join(points: Points, threads: int) -> Any:
    return cKDTree(points).query(points, K, workers=threads)


def pykdtree_join(points: Points, threads: int) -> Any:
    """Its threads are OpenMP's, which the harness limits."""
    return pykdtree.kdtree.KDTree(points).query(points, K)


def nanoflann_join(points: Points, threads: int) -> Any:
    tree = pynanoflann.KDTree(K)
    tree.fit(points)
    return tree.kneighbors(points, n_jobs=threads)


def sklearn_join(points: Points, threads: int, **options: str) -> Any:
    return NearestNeighbors(n_neighbors=K, n_jobs=threads, **options).fit(points).kneighbors(points)


def load_archive(settings: Settings, path: Path) -> Points:
    with np.load(path) as archive:
        rows: Points = archive["x"].astype(np.float32)
    return rows[: settings.size(len(rows))]


def find_archives(settings: Settings, names: list[str]) -> dict[str, Callable[[], Points]]:
    paths = [settings.data / f"points/{name}.npz" for name in names] if settings.data else []
    return {path.stem: partial(load_archive, settings, path) for path in paths if path.exists()}


def clustered(settings: Settings, n: int, d: int) -> Points:
    return inputs.clusters(settings, 0, n, d, count=200, spread=0.05)[1]


def colours(settings: Settings) -> Points:
    """Small integers, most of which occur many times."""
    return np.round(clustered(settings, 250_000, 3) * 30)


def settlements(settings: Settings) -> Points:
    """Latitudes and longitudes, in degrees."""
    return np.tanh(clustered(settings, 40_000, 2)) * np.array([70, 180], np.float32)


def race_peers(settings: Settings, jobs: Mapping[str, Job]) -> dict[str, Timing]:
    timings = race(jobs, 1)
    quick = {name: job for name, job in jobs.items() if timings[name].seconds < _SLOW_SECONDS}
    return timings | race(quick, settings.runs)


def time_ours(settings: Settings, function: trigon.Function, *arguments: Any) -> Timing:
    job = partial(function, *arguments)
    job()  # It compiles the variant that it picks.
    return race({"": job}, settings.runs)[""]


def format_ours(function: trigon.Function, timing: Timing) -> str:
    return f"**{format_seconds(timing.seconds)}** (`{report_of(function)['choices']['search']}`)"


def format_visited(function: trigon.Function) -> str:
    report = report_of(function)
    return f"{report['pairs_visited'] / report['pairs']:.2%}"


def run_self_joins(settings: Settings) -> None:
    workloads = find_archives(settings, _ARCHIVES) or {
        "Colours": partial(colours, settings),
        **{f"Clusters, d = {d}": partial(clustered, settings, 40_000, d) for d in (3, 9, 20)},
    }
    peers = {
        "cKDTree": scipy_join,
        "pykdtree": pykdtree_join,
        "nanoflann": nanoflann_join,
        "scikit-learn": sklearn_join,
    }
    knn, graph = settings.compile("knn"), settings.compile("knn_graph")
    tree, plain = settings.compile("knn", "tree"), settings.compile("knn", "plain")
    table = Table(
        settings,
        f"Self-joins, k = {K}",
        "`knn(x, x)`, with each library's tree built in the time. Target: 2x the best peer.",
        ["Input", "n x d", "Trigon", *peers, "Ratio", "`knn_graph`", "`tree`", "Pairs it visits"],
    )
    for name, make in workloads.items():
        if not table.wants(name):
            continue
        points = make()
        ours, forced = (time_ours(settings, each, points, points, K) for each in (knn, tree))
        others = time_ours(settings, graph, points, K)
        truth = Truth(points, points)
        truth.check(name, *ours.result)
        check_same_bits(name, ours.result, forced.result)
        check_same_bits(name, ours.result, plain(points[:_PLAIN_QUERIES], points, K))
        jobs = {peer: partial(join, points, settings.threads) for peer, join in peers.items()}
        timings = race_peers(settings, jobs).values()
        table.add(
            name,
            f"{len(points):,} x {points.shape[1]}",
            format_ours(knn, ours),
            *(truth.format_peer(peer.seconds, peer.result[1].astype(np.int64)) for peer in timings),
            f"**{min(peer.seconds for peer in timings) / ours.seconds:.1f}x**",
            format_seconds(others.seconds),
            format_seconds(forced.seconds),
            format_visited(tree),
        )


def run_haversine(settings: Settings) -> None:
    workloads = find_archives(settings, ["world_cities"]) or {
        "Settlements": partial(settlements, settings)
    }
    nearest = trigon.compile(_ON_THE_GLOBE, threads=settings.threads).nearest
    table = Table(
        settings,
        f"Self-joins by haversine, k = {K}",
        "Beside scikit-learn's `BallTree`. Target: 5x.",
        ["Input", "n", "Trigon", "BallTree", "Ratio", "Pairs visited"],
    )
    for name, make in workloads.items():
        if not table.wants(name):
            continue
        places = np.radians(make())
        ours = time_ours(settings, nearest, places, places, K)
        options = {"algorithm": "ball_tree", "metric": "haversine"}
        join = partial(sklearn_join, places, settings.threads, **options)
        peer = race_peers(settings, {"": join})[""]
        # Across the date line, a difference of longitudes in f32 errs by 2^-22.
        if not np.allclose(ours.result[0], peer.result[0], rtol=1e-5, atol=1e-6):
            raise SystemExit(f"{name}: Trigon's answer is wrong")
        table.add(
            name,
            f"{len(places):,}",
            format_ours(nearest, ours),
            format_seconds(peer.seconds),
            f"**{peer.seconds / ours.seconds:.1f}x**",
            format_visited(nearest),
        )


def run(settings: Settings) -> None:
    run_self_joins(settings)
    run_haversine(settings)
