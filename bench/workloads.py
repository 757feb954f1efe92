"""Random inputs of each kind of decision, to train on and to test with.

A seed gives the same inputs everywhere. Their sizes are log-uniform, and capped so that the best
variant takes a fraction of a second.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import trigon

from .harness import Points
from .random_forest import make_forest

Random = np.random.Generator
Arguments = tuple[Any, ...]


def draw_size(random: Random, low: float, high: float) -> int:
    return int(np.exp(random.uniform(np.log(low), np.log(max(high, low) + 1))))


def draw_points(random: Random, count: int, d: int) -> Points:
    """Isotropic, clustered, of a decaying spectrum, or near a subspace."""
    points = random.standard_normal((count, d), np.float32)
    kind = random.integers(4)
    if kind == 1:
        centres = random.standard_normal((draw_size(random, 10, 500), d), np.float32)
        points *= np.float32(np.exp(random.uniform(np.log(0.02), np.log(0.7))))
        points += centres[random.integers(len(centres), size=count)]
    elif kind == 2:
        points *= np.arange(1, d + 1, dtype=np.float32) ** np.float32(-random.uniform(0.3, 1.2))
    elif kind == 3:
        basis = random.standard_normal((draw_size(random, 2, min(d, 24)), d), np.float32)
        points *= np.float32(0.02)
        points += random.standard_normal((count, len(basis)), np.float32) @ basis
    return points


def draw_search(random: Random, scale: float) -> Arguments:
    d = draw_size(random, 2, 800)
    n = draw_size(random, 30, scale * min(4e5, 1.2e7 / d))
    m = draw_size(random, 1, scale * min(1e5, 4e6 / d, 2e10 / (n * (d + 30))))
    points = draw_points(random, m + n, d)
    return points[:m], points[m:], min(int(random.choice([1, 5, 10, 10, 32, 100])), n)


def draw_clustering(random: Random, scale: float) -> Arguments:
    d = draw_size(random, 2, 400)
    n = draw_size(random, 200, scale * min(2e5, 4e6 / d))
    k = draw_size(random, 2, min(1000, n / 8, 2e9 / (n * (d + 30))))
    points = draw_points(random, n, d)
    return points, points[:k].copy(), 15


def draw_keys(random: Random, shape: tuple[int, ...]) -> Any:
    """Uniform, skewed, of few values, rising, falling or nearly sorted."""
    keys = random.random(shape, np.float32)
    kind = random.integers(7)
    if kind == 1:
        keys = np.exp(keys * 30)
    elif kind == 2:
        keys = np.floor(keys * draw_size(random, 2, 1000))
    elif kind >= 4:
        keys.sort()
        if kind == 5:
            keys = keys[..., ::-1].copy()
        if kind == 6:
            keys += random.random(shape, np.float32) * np.float32(0.01)
    return keys


def draw_selection(random: Random, scale: float) -> Arguments:
    n = draw_size(random, 16, scale * 4e6)
    rows = 1 if random.random() < 0.3 else draw_size(random, 1, scale * min(1e5, 4e6 / n))
    return draw_keys(random, (rows, n)), draw_size(random, 1, min(n, 1e5))


def draw_sort(random: Random, scale: float) -> Arguments:
    keys = draw_keys(random, (draw_size(random, 8, scale * 2e6),))
    return (keys.astype(np.float64) if random.random() < 0.3 else keys,)


def draw_graph(random: Random, scale: float) -> Arguments:
    """A grid, or random edges whose ends are more or less skewed."""
    n = draw_size(random, 100, scale * 3e5)
    if random.random() < 0.4:
        side = int(n**0.5)
        n = side * side
        cells = np.arange(n).reshape(side, side)
        sources = np.concatenate([cells[:-1].ravel(), cells[:, :-1].ravel()])
        targets = np.concatenate([cells[1:].ravel(), cells[:, 1:].ravel()])
    else:
        edges = n * draw_size(random, 2, min(32, 1.5e6 / n))
        ends = random.random((2, edges)) ** random.uniform(1, 4)
        sources, targets = (ends * n).astype(np.int64)
    weights = random.uniform(1, 100, len(sources)).astype(np.float32)
    return trigon.Graph(sources, targets, weights, n, directed=False), int(sources[0])


def draw_prediction(random: Random, scale: float) -> Arguments:
    features, leaves = draw_size(random, 4, 500), draw_size(random, 4, 1000)
    trees = draw_size(random, 5, min(1000, scale * 4e4 / leaves))
    rows = draw_size(random, 1, scale * min(1e5, 1e7 / trees, 4e6 / features))
    model = make_forest(features, trees, leaves, categorical=int(random.random() < 0.3))
    return model, random.standard_normal((rows, features), np.float32)


@dataclass(frozen=True)
class Workload:
    """A standard function, the family that it chooses in, and how many inputs train it."""

    function: str
    family: str
    draw_one: Callable[[Random, float], Arguments]
    count: int

    def draw(self, seed: int, count: int, scale: float = 1) -> list[Arguments]:
        return [self.draw_one(np.random.default_rng([seed, each]), scale) for each in range(count)]


TRAINING_SEED = 1
WORKLOADS = {
    "kNN": Workload("knn", "search", draw_search, 1500),
    "k-means": Workload("kmeans", "search", draw_clustering, 240),
    "top-k": Workload("top_k", "select", draw_selection, 600),
    "sort": Workload("order", "sort", draw_sort, 120),
    "shortest paths": Workload("shortest_paths", "graph", draw_graph, 60),
    "breadth first": Workload("bfs", "graph", draw_graph, 40),
    "forests": Workload("score", "forest", draw_prediction, 200),
}
