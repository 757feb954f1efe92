"""Searches in many dimensions, where a survey of the data picks the bounds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np

from . import inputs
from .cpu import faiss_knn
from .harness import (
    Points,
    Settings,
    Table,
    Truth,
    check_same_bits,
    format_seconds,
    format_shape,
    race,
    report_of,
    wall_clock,
)
from .inputs import Inputs, K
from .sentences import load_embeddings

_SENTENCE_QUERIES, _SENTENCE_POINTS = 4_000, 40_000
# Runs this short are timed more often, to tell a few per cent from noise.
_RULE_ROUNDS_PER_RUN = 3


def decaying(settings: Settings, m: int, n: int, d: int, power: float) -> Inputs:
    """Gaussian points whose variance along the i-th of some oblique axes is 1 / i^power."""
    axes = np.linalg.qr(np.random.default_rng(3).standard_normal((d, d)))[0]
    stretch = (axes * np.arange(1, d + 1)[:, None] ** (-power / 2)).astype(np.float32)
    queries, points = inputs.gaussian(settings, m, n, d)
    return queries @ stretch, points @ stretch


def sentences(settings: Settings) -> Inputs:
    m, n = settings.size(_SENTENCE_QUERIES), settings.size(_SENTENCE_POINTS)
    vectors = load_embeddings(m + n)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors[:m], vectors[m:]


def faiss_dot(queries: Points, points: Points) -> Any:
    """On rows of unit length this serves `cosine` too, and is spared the normalising."""
    return faiss.knn(queries, points, K, faiss.METRIC_INNER_PRODUCT)[1]


def run_wide(settings: Settings) -> None:
    spectrum, embeddings = partial(decaying, settings), partial(sentences, settings)
    workloads: dict[str, tuple[str, inputs.Maker, Callable[[Points, Points], Any]]] = {
        "Fashion-MNIST": ("knn", partial(inputs.fashion_mnist, settings), faiss_knn),
        "Variance 1/i²": ("knn", partial(spectrum, 5_000, 50_000, 512, 2), faiss_knn),
        "Variance 1/i^1.5": ("knn", partial(spectrum, 5_000, 50_000, 512, 1.5), faiss_knn),
        "Variance 1/i": ("knn", partial(spectrum, 5_000, 50_000, 512, 1), faiss_knn),
        "Sentences, `cosine`": ("knn_cosine", embeddings, faiss_dot),
        "Sentences, `dot`": ("retrieve", embeddings, faiss_dot),
    }
    columns = ["Input", "m x n x d", "Trigon", "faiss", "Ratio", "`quantized`"]
    table = Table(
        settings,
        f"Wide data, k = {K}",
        "faiss and `quantized` are timed once. Targets: 8x on a decaying spectrum, and 3x on "
        "all-MiniLM-L6-v2's\nembeddings of WordNet's example sentences; extra memory of at most "
        "twice the input.",
        [*columns, "Pairs visited", "Pairs scored", "Memory over input"],
    )
    for name, (program, make, peer) in workloads.items():
        if not table.wants(name):
            continue
        try:
            queries, points = make()
        except (ImportError, OSError) as error:
            table.add(name, f"cannot be loaded: {type(error).__name__}")
            continue
        ours, forced = settings.compile(program), settings.compile(program, "quantized")
        ours(queries, points, K)
        forced(queries[:1], points, K)
        timing = race({"ours": partial(ours, queries, points, K)}, settings.runs)["ours"]
        quantized = wall_clock(partial(forced, queries, points, K))
        theirs = wall_clock(partial(peer, queries, points))

        # On rows of unit length, all three programs rank as `l2` does.
        truth, report = Truth(queries, points), report_of(ours)
        if truth.share_right(timing.result[1]) < 1:
            raise SystemExit(f"{name}: Trigon's answer is wrong")
        check_same_bits(name, timing.result, quantized.result)
        table.add(
            name,
            format_shape(queries, points),
            f"**{format_seconds(timing.seconds)}** (`{report['choices']['search']}`)",
            truth.format_peer(theirs.seconds, theirs.result),
            f"**{theirs.seconds / timing.seconds:.1f}x**",
            format_seconds(quantized.seconds),
            *(f"{report[key] / report['pairs']:.2%}" for key in ("pairs_visited", "pairs_scored")),
            f"{report['peak_bytes'] / (queries.nbytes + points.nbytes):.2f}",
        )


def run_rule(settings: Settings) -> None:
    shapes = [(1_000, 20_000, 32), (500, 10_000, 1024), (2_000, 20_000, 128), (3_000, 50_000, 200)]
    table = Table(
        settings,
        "The price of the survey",
        "Isotropic Gaussian points, which nothing prunes. Target: at most 1.05.",
        ["m x n x d", "Trigon", "`quantized`", "Ratio"],
    )
    for shape in shapes:
        if not table.wants(f"d = {shape[2]}"):
            continue
        queries, points = inputs.gaussian(settings, *shape)
        ours, forced = settings.compile("knn"), settings.compile("knn", "quantized")
        jobs = {
            "ours": partial(ours, queries, points, K),
            "forced": partial(forced, queries, points, K),
        }
        # The first round compiles.
        timings = race(jobs, settings.runs * _RULE_ROUNDS_PER_RUN + 1)
        check_same_bits(f"d = {shape[2]}", timings["forced"].result, timings["ours"].result)
        seconds, alone = timings["ours"].seconds, timings["forced"].seconds
        table.add(
            format_shape(queries, points),
            f"{format_seconds(seconds)} (`{report_of(ours)['choices']['search']}`)",
            format_seconds(alone),
            f"**{seconds / alone:.2f}**",
        )


def run(settings: Settings) -> None:
    run_wide(settings)
    run_rule(settings)
