"""The graphs. Each is made only if it is wanted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import trigon

from .harness import Settings

Ends = NDArray[np.int64]


@dataclass
class Network:
    """A graph with no loops or repeats, so that every library means the same by it."""

    matrix: Any
    is_directed: bool

    @classmethod
    def of(
        cls, sources: Ends, targets: Ends, count: int, is_directed: bool, weights: Any = None
    ) -> "Network":
        """Without weights, each edge gets a whole number from 1 to 255, as in the GAP suite."""
        if not is_directed:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        _, kept = np.unique(sources * count + targets, return_index=True)
        kept = kept[sources[kept] != targets[kept]]
        drawn = np.random.default_rng(0).integers(1, 256, len(kept))
        values = (drawn if weights is None else weights[kept]).astype(np.float64)
        ends = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
        matrix = sparse.csr_array((values, ends), (count, count))
        return cls(matrix if is_directed else matrix + matrix.T, is_directed)

    def list_once(self) -> Any:
        return (self.matrix if self.is_directed else sparse.triu(self.matrix)).tocoo()

    def build(self) -> trigon.Graph:
        edges = self.list_once()
        return trigon.Graph(edges.row, edges.col, edges.data, edges.shape[0], self.is_directed)

    def __str__(self) -> str:
        return f"{self.matrix.shape[0]:,}; {self.matrix.nnz:,}"


def rmat(scale: int, degree: int = 16) -> Network:
    """Undirected, with Graph 500's probabilities and shuffled vertices."""
    random = np.random.default_rng(scale)
    sources, targets = np.zeros((2, degree << scale), np.int32)
    for _ in range(scale):
        draws = random.random(len(sources), np.float32)
        sources = 2 * sources + (draws >= 0.76)
        targets = 2 * targets + ((draws >= 0.57) & (draws < 0.76) | (draws >= 0.95))
    names = random.permutation(1 << scale)
    return Network.of(names[sources], names[targets], 1 << scale, is_directed=False)


def grid(side: int) -> Network:
    """Two thirds of a lattice's edges, which resembles a road map."""
    numbers = np.arange(side * side).reshape(side, side)
    sources = np.r_[numbers[1:].ravel(), numbers[:, 1:].ravel()]
    targets = np.r_[numbers[:-1].ravel(), numbers[:, :-1].ravel()]
    kept = np.random.default_rng(0).random(len(sources)) < 2 / 3
    return Network.of(sources[kept], targets[kept], side * side, is_directed=False)


def from_file(path: Path) -> Network:
    graph = trigon.Graph.load(path)
    sources, targets, weights = graph.edge_list()
    if (weights != 1).any():
        return Network.of(sources, targets, graph.vertices, True, weights)
    count = graph.vertices
    forward, backward = np.sort(sources * count + targets), np.sort(targets * count + sources)
    return Network.of(sources, targets, count, not np.array_equal(forward, backward))


def list_files(settings: Settings) -> list[Path]:
    return sorted(settings.data.glob("graphs/*")) if settings.data else []


def networks(settings: Settings) -> dict[str, Callable[[], Network]]:
    makers: dict[str, Callable[[], Network]] = {
        f"R-MAT {scale}": partial(rmat, scale // 2 if settings.quick else scale)
        for scale in (18, 20, 22)
    }
    makers["Grid"] = partial(grid, settings.size(1000))
    return makers | {
        path.name.split(".")[0]: partial(from_file, path) for path in list_files(settings)
    }
