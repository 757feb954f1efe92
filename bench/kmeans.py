"""k-means beside scikit-learn and faiss, beside PyTorch, and in the simulator."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import inputs
from .gpu import event_clock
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
    steady_clock,
)

STEPS = 25
# scikit-learn's Elkan holds a bound for each pair.
_MOST_ELKAN_PAIRS = 10**8


def draw_start(points: Points, k: int) -> Points:
    rows = np.random.default_rng(0).choice(len(points), min(k, len(points) // 4), replace=False)
    return points[rows]


def describe(points: Points, start: Points) -> list[str]:
    return [f"{len(points):,} x {points.shape[1]}", f"{len(start):,}"]


def inertia(points: Points, centres: Points, labels: Any) -> float:
    return float(np.square(points - centres[labels]).sum(dtype=np.float64))


def sklearn_kmeans(algorithm: str, points: Points, start: Points, steps: int) -> Any:
    from sklearn.cluster import KMeans

    model = KMeans(len(start), init=start, n_init=1, max_iter=steps, tol=0, algorithm=algorithm)
    with warnings.catch_warnings(action="ignore"):  # Of duplicate centres.
        model.fit(points)
    return model.cluster_centers_, model.labels_


def faiss_kmeans(points: Points, start: Points, steps: int) -> Any:
    import faiss

    # Without these limits it would train on a sample, or warn of too few points.
    limits = {"max_points_per_centroid": len(points), "min_points_per_centroid": 1}
    model = faiss.Kmeans(points.shape[1], len(start), niter=steps, **limits)
    model.train(points, init_centroids=start)
    return model.centroids, model.index.assign(points, 1).ravel()


def torch_kmeans(points: Any, centres: Any, steps: int) -> Any:
    import torch

    def assign() -> Any:
        return centres.square().sum(dim=1).addmm(points, centres.T, alpha=-2).argmin(dim=1)

    for _ in range(steps):
        labels = assign()
        sums = torch.zeros_like(centres).index_add_(0, labels, points)
        counts = labels.bincount(minlength=len(centres))[:, None]
        centres = torch.where(counts > 0, sums / counts, centres)
    return centres, assign()


def workloads(settings: Settings) -> dict[str, tuple[Callable[[], Points], int, str]]:
    """Each input, its k and its target."""

    def archive(path: Any) -> Points:
        with np.load(path) as arrays:
            rows: Points = arrays["x"].astype(np.float32)
        return rows[: settings.size(len(rows))]

    def noise(n: int, d: int) -> Points:
        return inputs.gaussian(settings, 0, n, d)[1]

    def fashion() -> Points:
        return inputs.fashion_mnist(settings)[1]

    rows: dict[str, tuple[Callable[[], Points], int, str]] = {"Fashion-MNIST": (fashion, 256, "4x")}
    for path in sorted(settings.data.glob("points/*.npz")) if settings.data else []:
        d = archive(path).shape[1]
        if d == 3 or 20 <= d <= 60:
            rows[path.stem] = partial(archive, path), *((1024, "25x") if d == 3 else (512, "5x"))
    return rows | {
        "Gaussian, d = 128": (partial(noise, 30_000, 128), 256, "1x"),
        "Gaussian, d = 16": (partial(noise, 50_000, 16), 256, "1x"),
        "Few clusters, d = 32": (partial(noise, 200_000, 32), 4, "1x"),
    }


def run_speed(settings: Settings) -> None:
    peers: dict[str, Callable[[Points, Points, int], Any]] = {
        "Lloyd": partial(sklearn_kmeans, "lloyd"),
        "Elkan": partial(sklearn_kmeans, "elkan"),
        "faiss": faiss_kmeans,
    }
    kmeans, anew = settings.compile("kmeans"), settings.compile("kmeans", "quantized")
    details = ["`quantized`", "Pairs visited", "Inertia"]
    table = Table(
        settings,
        f"k-means, {STEPS} steps",
        "From the same random rows. Lloyd and Elkan are scikit-learn's. "
        "`quantized` carries no bounds. Inertia is ours over that of the fastest peer.",
        ["Input", "n x d", "k", "Trigon", *peers, "Ratio", "Target", *details],
    )
    for name, (make, k, target) in workloads(settings).items():
        if not table.wants(name):
            continue
        points = make()
        start = draw_start(points, k)
        for function in kmeans, anew:
            function(points, start, 4)  # Compiles the units that these sizes need.
        job = partial(kmeans, points, start, STEPS)
        ours = race({"ours": job}, settings.runs, steady_clock)["ours"]
        jobs: dict[str, Job] = {
            peer: partial(run, points, start, STEPS)
            for peer, run in peers.items()
            if peer != "Elkan" or len(points) * k <= _MOST_ELKAN_PAIRS
        }
        theirs = race(
            jobs | {"anew": partial(anew, points, start, STEPS)}, settings.runs, steady_clock
        )
        unbounded = theirs.pop("anew")
        check_same_bits(name, ours.result, unbounded.result)
        best, report = min(theirs.values(), key=lambda each: each.seconds), report_of(kmeans)
        table.add(
            name,
            *describe(points, start),
            f"**{format_seconds(ours.seconds)}**",
            *(format_seconds(theirs[peer].seconds) if peer in theirs else "" for peer in peers),
            f"**{best.seconds / ours.seconds:.1f}x**",
            target,
            format_seconds(unbounded.seconds),
            f"{report['pairs_visited'] / report['pairs']:.1%}",
            f"{inertia(points, *ours.result) / inertia(points, *best.result):.3f}",
        )


def run_memory(settings: Settings) -> None:
    kmeans = settings.compile("kmeans", "carried")
    table = Table(
        settings,
        "k-means, memory",
        "The peak of two steps, with the labels and the sums. The bounds' budget is 8 bytes a "
        "point, and as much again as the point takes in `f32` or 128 bytes.",
        ["Input", "n x d", "k", "Peak", "Bytes a point", "Bounds' budget", "A bound for each pair"],
    )
    rows = {
        "Base": (50_000, 32, 512),
        "Ten times the points": (500_000, 32, 512),
        "Ten times the centres": (50_000, 32, 5_120),
        "Wide": (5_000, 512, 256),
        "Wide, ten times the points": (50_000, 512, 256),
    }
    for name, (n, d, k) in rows.items():
        if not table.wants(name):
            continue
        _, points = inputs.clusters(settings, 0, n, d, count=k, spread=0.2)
        start = draw_start(points, k)
        kmeans(points, start, 2)
        peak = report_of(kmeans)["peak_bytes"]
        per_point = peak // len(points), 8 + max(4 * d, 128), 4 * len(start)
        table.add(
            name, *describe(points, start), format_bytes(peak), *(f"{each:,}" for each in per_point)
        )


def run(settings: Settings) -> None:
    run_speed(settings)
    run_memory(settings)


def run_on_gpu(settings: Settings) -> None:
    import torch

    torch.set_float32_matmul_precision("highest")
    kmeans, anew = settings.compile("kmeans"), settings.compile("kmeans", "quantized")
    table = Table(
        settings,
        f"k-means on the GPU, {STEPS} steps",
        "The data is already on the device. `quantized` carries no bounds. Target: 10x.",
        ["Input", "n x d", "k", "Trigon", "Lloyd in PyTorch", "Ratio", "`quantized`"],
    )
    makers: dict[str, inputs.Maker] = {
        "Clusters": partial(inputs.clusters, settings, 0, 1_000_000, 128, 4_096, 0.7),
        "Gaussian": partial(inputs.gaussian, settings, 0, 1_000_000, 128),
    }
    for name, make in makers.items():
        if not table.wants(name):
            continue
        _, points = make()
        start = draw_start(points, 1024)
        arguments = [*(torch.from_numpy(array).cuda() for array in (points, start)), STEPS]
        functions: dict[str, Any] = {"ours": kmeans, "PyTorch": torch_kmeans, "anew": anew}
        jobs: dict[str, Job] = {key: partial(each, *arguments) for key, each in functions.items()}
        # The first round loads the kernels.
        ours, theirs, unbounded = race(jobs, settings.runs + 1, event_clock).values()
        check_same_bits(
            name, *([part.cpu().numpy() for part in each.result] for each in (ours, unbounded))
        )
        table.add(
            name,
            *describe(points, start),
            f"**{format_seconds(ours.seconds)}**",
            format_seconds(theirs.seconds),
            f"**{theirs.seconds / ours.seconds:.1f}x**",
            format_seconds(unbounded.seconds),
        )


def count_in_simulator(settings: Settings) -> None:
    _, points = inputs.clusters(settings, 0, 2_048, 32, count=64, spread=0.5)
    start = draw_start(points, 256)
    table = Table(
        settings,
        "k-means in the simulator",
        f"Clustered points, {' and k = '.join(describe(points, start))}. Each row is one step, "
        "with its update of the centres. A tile is 32 queries by 32 centres.",
        ["Step", "Tiles skipped", "Pairs scored a query", "Active lanes", "Read-backs"],
    )
    if not table.wants("steps"):
        return
    kmeans = settings.compile("kmeans", "carried")
    kmeans(points[:1], start, 0)  # Tests the tensor cores, which takes a read-back.
    counters = [
        "pairs",
        "pairs_visited",
        "pairs_scored",
        "active_lanes",
        "idle_lanes",
        "read_backs",
    ]
    before = np.zeros(len(counters))
    for steps in range(7):
        kmeans(points, start, steps)
        totals = np.array([report_of(kmeans)[counter] for counter in counters])
        pairs, visited, scored, active, idle, read_backs = totals - before
        if not pairs:
            break
        before = totals
        table.add(
            str(steps),
            f"{1 - visited / pairs:.0%}",
            f"{scored / len(points):.2f}",
            f"{active / (active + idle):.0%}",
            f"{read_backs:.0f}",
        )
