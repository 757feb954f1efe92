"""What the Python package adds to the kernels: a call, the import, the estimators, and Dask."""

import compileall
import resource
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait
from sklearn import cluster, neighbors

import trigon
import trigon.dask
import trigon.sklearn

from . import inputs
from .harness import Points, Settings, Table, format_bytes, format_seconds, format_shape, race
from .inputs import K

_IMPORT = (
    "import numpy, time; t = time.perf_counter(); import trigon; print(time.perf_counter() - t)"
)
_CLUSTERS, _STEPS = 256, 20


def time_overheads(settings: Settings) -> None:
    table = Table(settings, "Python", "8 points of 4 dimensions, compiled.", ["Measure", "Time"])
    points = np.random.default_rng(0).random((8, 4), np.float32)
    knn, query = settings.compile("knn"), points[:1]
    calls: dict[str, Callable[[], Callable[[], Any]]] = {
        "`program.knn`": lambda: partial(knn, query, points, 2),
        "The same, bound": lambda: partial(knn.bind(points=points), query, 2),
        "`trigon.knn`": lambda: partial(trigon.knn, query, points, 2),
        "`trigon.top_k`": lambda: partial(trigon.top_k, points, 2),
    }
    for name, make in calls.items():
        if table.wants(name):
            seconds = min(timeit.repeat(make(), number=200, repeat=10 * settings.runs)) / 200
            table.add(name, f"{seconds * 1e6:.0f} µs")
    if table.wants("import"):
        # As after an installation, which stores the bytecode.
        compileall.compile_dir(trigon.__path__[0], quiet=1)
        runs = range(settings.runs + 1)
        times = [float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in runs]
        table.add("`import trigon`, after NumPy", format_seconds(min(times)))


def race_estimators(
    settings: Settings, table: Table, name: str, queries: Points, points: Points
) -> None:
    labels, start = np.arange(len(points)) % 10, np.unique(points[:5000], axis=0)
    start = np.random.default_rng(0).permutation(start)[:_CLUSTERS]
    knn, kmeans = settings.compile("knn"), partial(trigon.kmeans, threads=settings.threads)

    def classify(module: Any) -> Any:
        model = module.KNeighborsClassifier(K, n_jobs=settings.threads)
        return model.fit(points, labels).predict(queries)

    def group(module: Any) -> Any:
        model = module.KMeans(len(start), init=start, max_iter=_STEPS, tol=0)
        return model.fit(points).predict(queries)

    rows: dict[str, tuple[Callable[[Any], Any], Callable[[], Any], Any]] = {
        "KNeighborsClassifier": (classify, partial(knn, queries, points, K), neighbors),
        "KMeans": (group, lambda: knn(queries, kmeans(points, start, _STEPS)[0], 1), cluster),
    }
    for title, (job, bare, peer) in rows.items():
        job(trigon.sklearn), bare()
        jobs: dict[str, Callable[[], Any]] = {
            "ours": partial(job, trigon.sklearn),
            "bare": bare,
            "peer": partial(job, peer),
        }
        ours, alone, theirs = (each.seconds for each in race(jobs, settings.runs).values())
        table.add(
            f"{name}, {format_shape(queries, points)}",
            f"`{title}`",
            f"**{format_seconds(ours)}**",
            f"{format_seconds(alone)} ({ours / alone - 1:+.0%})",
            format_seconds(theirs),
            f"**{theirs / ours:.1f}x**",
        )


def time_estimators(settings: Settings) -> None:
    table = Table(
        settings,
        "Estimators",
        f"`fit` and then `predict`. k = {K}; {_CLUSTERS} clusters from one start, {_STEPS} steps.",
        ["Input", "Estimator", "Trigon's", "The bare program", "scikit-learn's", "Ratio"],
    )
    makers: dict[str, inputs.Maker] = {
        "Fashion-MNIST": partial(inputs.fashion_mnist, settings),
        **inputs.from_folder(settings),
    }
    for name, make in makers.items():
        if table.wants(name):
            race_estimators(settings, table, name, *make())


def get_peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def search_on_dask(settings: Settings, workers: int, chunks: int) -> tuple[float, int]:
    """The time, and the most that a worker's memory grew past that of a search of one chunk."""
    random, rows = da.random.default_rng(0), settings.size(50_000)
    points = random.standard_normal((chunks * rows, 128), dtype=np.float32, chunks=(rows, -1))
    queries = points[: settings.size(5_000)].compute()
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as nodes, Client(nodes) as client:
        shared = client.persist(da.from_array(queries, chunks=-1))
        wait(shared)

        def search(part: Any) -> Any:
            return dask.compute(*trigon.dask.knn(shared, part, K))

        client.run(trigon.knn, queries, points[:rows].compute(), K, threads=1)
        search(points[: 2 * workers * rows])
        before = client.run(get_peak_bytes)
        seconds = race({"search": partial(search, points)}, settings.runs)["search"].seconds
        return seconds, max(peak - before[at] for at, peak in client.run(get_peak_bytes).items())


def time_dask(settings: Settings) -> None:
    table = Table(
        settings,
        "Dask",
        f"kNN, k = {K}, of 5,000 queries in Gaussian chunks of 50,000 x 128 (24 MiB), which the "
        "workers make as they go. Each worker has one thread.",
        ["Chunks", "One worker", "Two", "Ratio", "Growth of a worker's peak memory"],
    )
    for chunks in (16, 64):
        if table.wants(f"{chunks} chunks"):
            (one, grown), (two, _) = (search_on_dask(settings, n, chunks) for n in (1, 2))
            times = map(format_seconds, (one, two))
            table.add(str(chunks), *times, f"**{one / two:.2f}x**", format_bytes(grown))


def run(settings: Settings) -> None:
    time_overheads(settings)
    time_estimators(settings)
    time_dask(settings)
