"""Searches on the CPU, beside faiss, scikit-learn and SciPy."""

import platform
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

import trigon

from . import inputs
from .contest import Contest
from .harness import Job, Points, Settings, Table, Truth, format_shape
from .inputs import K
from .limits import Limits

_SCIPY_QUERIES_AT_ONCE = 64
# SciPy would take minutes over more.
_WEIGHTED_QUERIES = 512
# The others can take minutes where they prune nothing, and have tables of their own.
_BRUTE_VARIANTS = ("plain", "dense", "quantized")


def faiss_knn(queries: Points, points: Points) -> Any:
    return faiss.knn(queries, points, K)[1]


def sklearn_knn(queries: Points, points: Points) -> Any:
    # In few dimensions its own choice is a tree; otherwise it is brute force.
    search = NearestNeighbors(n_neighbors=K, n_jobs=faiss.omp_get_max_threads()).fit(points)
    return search.kneighbors(queries, return_distance=False)


def scipy_weighted(queries: Points, points: Points, scale: Points, threads: int) -> Any:
    # Scaling the inputs first is faster than cdist's own weights.
    queries64, points64 = (array * scale.astype(np.float64) for array in (queries, points))

    def search(start: int) -> Any:
        distances = cdist(queries64[start : start + _SCIPY_QUERIES_AT_ONCE], points64, "cityblock")
        return np.argpartition(distances, K - 1)[:, :K].copy()

    with ThreadPoolExecutor(threads) as pool:
        return np.vstack(list(pool.map(search, range(0, len(queries), _SCIPY_QUERIES_AT_ONCE))))


def print_machine(settings: Settings) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = ", ".join(f"{name} {version(name)}" for name in ("faiss-cpu", "scikit-learn", "scipy"))
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"{model[1] if model else platform.machine()}, {settings.threads} threads, best of "
        f"{settings.runs}.\nTrigon {trigon.__version__}, {peers}; "
        f"OpenBLAS kernels: {', '.join(sorted(kernels)) or 'none'}."
    )


def run_knn(settings: Settings) -> None:
    gaussian = partial(inputs.gaussian, settings)
    workloads: dict[str, inputs.Maker] = {
        "Fashion-MNIST": partial(inputs.fashion_mnist, settings),
        **{f"Gaussian, d = {d}": partial(gaussian, 5_000, 100_000, d) for d in (100, 200, 300)},
        "Ten times the points": partial(gaussian, 5_000, 1_000_000, 100),
        "One query": partial(gaussian, 1, 1_000_000, 128),
        "Many queries": partial(gaussian, 100_000, 10_000, 128),
        "Offset of 10,000": partial(gaussian, 2_000, 50_000, 128, offset=1e4),
        "Four tight clusters": partial(inputs.clusters, settings, 2_000, 50_000, 128, 4, 1e-3),
        **inputs.from_folder(settings),
    }
    peers = {"faiss": faiss_knn, "scikit-learn": sklearn_knn}
    contest, limits = Contest(settings, "knn", variants=_BRUTE_VARIANTS), Limits(settings)
    table = Table(
        settings,
        f"kNN, k = {K}",
        "Targets, on Fashion-MNIST and the Gaussian rows: 3x, and `dense` at 80% of the limit.",
        ["Input", "m x n x d", *contest.columns(list(peers)), "Limit", "`dense` of limit"],
    )
    for name, make in workloads.items():
        if not table.wants(name):
            continue
        queries, points = make()
        cells = contest.run(
            name,
            (queries, points, K),
            Truth(queries, points),
            {peer: partial(search, queries, points) for peer, search in peers.items()},
            {"peak": limits.multiply_add, "read": partial(limits.read, points)},
        )
        peak, read = contest.timings["peak"], contest.timings["read"]
        least_seconds, limit = max(
            (
                2 * len(queries) * points.size * peak.seconds / peak.result,
                f"{peak.result / peak.seconds / 1e9:.0f} GFLOP/s",
            ),
            (read.seconds, f"{read.result / read.seconds / 1e9:.0f} GB/s"),
        )
        share = contest.format_dense_share(least_seconds)
        table.add(name, format_shape(queries, points), *cells, limit, share)


def run_weighted(settings: Settings) -> None:
    workloads: dict[str, inputs.Maker] = {
        "Fashion-MNIST": partial(inputs.fashion_mnist, settings),
        "Gaussian": partial(inputs.gaussian, settings, _WEIGHTED_QUERIES, 100_000, 128),
    }
    peers = {"SciPy, one thread": 1, "SciPy, every thread": settings.threads}
    contest = Contest(settings, "knn_weighted", variants=_BRUTE_VARIANTS[:2])
    table = Table(
        settings,
        f"knn_weighted, k = {K}",
        "A user's own metric, beside `cdist` and `argpartition`. Target: 10x.",
        ["Input", "m x n x d", *contest.columns(list(peers))],
    )
    for name, make in workloads.items():
        if not table.wants(name):
            continue
        queries, points = make()
        queries = queries[:_WEIGHTED_QUERIES]
        scale = inputs.weights(points.shape[1])
        jobs: dict[str, Job] = {
            peer: partial(scipy_weighted, queries, points, scale, threads)
            for peer, threads in peers.items()
        }
        truth = Truth(queries, points, metric="cityblock", w=scale)
        cells = contest.run(name, (queries, points, scale, K), truth, jobs)
        table.add(name, format_shape(queries, points), *cells)


def run(settings: Settings) -> None:
    run_knn(settings)
    run_weighted(settings)
