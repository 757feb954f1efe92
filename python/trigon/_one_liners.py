"""The usual jobs, each in one call.

Each takes `target` and `threads` as `trigon.compile` does. The default target is "cuda" if an
array is on a GPU, and else "cpu".
"""

import math
import operator
import os
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._forest import Forest
from ._graph import Graph
from ._programs import packaged, pick_target, standard
from ._values import is_on_gpu

Metric = Literal["l2", "sq_l2", "l1", "linf", "cosine", "hamming", "bit_hamming", "haversine"]
Values = NDArray[Any]
Indices = NDArray[np.int64]

_METRICS = get_args(Metric)


def _run(name: str, target: str | None, threads: int | None, *arguments: Any) -> Any:
    return standard(name, pick_target(target, arguments), threads)(*arguments)


def _search(name: str, metric: str, target: str | None, threads: int | None, *given: Any) -> Any:
    if metric not in _METRICS:
        raise Error(f"there is no metric {metric!r}; there are: {', '.join(_METRICS)}")
    return packaged("search.tg", name, pick_target(target, given), threads, metric)(*given)


def _as_array(values: Any) -> Any:
    array = values if hasattr(values, "__dlpack__") else np.asarray(values)
    if not array.ndim:
        raise Error("expected an array, but got one value")
    return array


def _as_rows(array: Any) -> Any:
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])


def _select(name: str, scores: Any, k: int, target: str | None, threads: int | None) -> Any:
    array = _as_array(scores)
    if array.ndim == 2:
        return _run(name, target, threads, array, k)
    found = _run(name, target, threads, _as_rows(array), k)
    return tuple(part.reshape(*array.shape[:-1], k) for part in found)


def _sort(name: str, keys: Any, target: str | None, threads: int | None) -> Any:
    array = _as_array(keys)
    function = packaged("sort.tg", f"{name}_rows", pick_target(target, [array]), threads)
    return function(_as_rows(array)).reshape(tuple(array.shape))


def as_floats(points: Any, dtype: Any = None) -> Any:
    """Host arrays in `dtype`; by default in f32 if that holds their type, and else in f64."""
    if is_on_gpu(points) or np.ma.is_masked(points):
        return points
    array = np.asarray(points)
    if array.dtype.kind not in "fiub":
        return points
    return array.astype(dtype or np.result_type(array.dtype, np.float32), copy=False)


def _as_graph(g: Any) -> Graph:
    if isinstance(g, str | os.PathLike):
        return Graph.load(g)
    return g if isinstance(g, Graph) else Graph.from_scipy(g)


def as_forest(model: Any) -> Forest:
    if isinstance(model, str | os.PathLike):
        return Forest.load(model)
    return model if isinstance(model, Forest) else Forest.from_model(model)


def count_centers(start: Any, k: int | None) -> int | None:
    """How many are to be drawn; None if they are given."""
    if (start is None) == (k is None):
        raise Error("give either the first centres, or their number k")
    return int(start) if isinstance(start, int | np.integer) else k


def draw_start(points: Any, k: int, seed: int, target: str, threads: int | None) -> Any:
    """Greedy k-means++."""
    if not 1 <= operator.index(k) <= len(points):
        raise Error(f"k must be from 1 to the number of points, {len(points)}, but it is {k}")
    random = np.random.default_rng(seed)
    first, draws = random.integers(len(points)), random.random((k - 1, 2 + int(np.log(k))))
    choose = packaged("kmeans.tg", "seed", target, threads)
    return points[choose(points, np.ones(len(points)), first, draws)]


def knn(
    queries: ArrayLike,
    points: ArrayLike,
    k: int,
    *,
    metric: Metric = "l2",
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """The k nearest points of each query, nearest first: (distances, indices).

    Of points at one distance, the lower index comes first.
    """
    found: tuple[Values, Indices] = _search("knn", metric, target, threads, queries, points, k)
    return found


def knn_graph(
    points: ArrayLike,
    k: int,
    *,
    metric: Metric = "l2",
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """The k nearest other points of each point: (distances, indices)."""
    found: tuple[Values, Indices] = _search("knn_graph", metric, target, threads, points, k)
    return found


def knn_cosine(
    queries: ArrayLike,
    points: ArrayLike,
    k: int,
    *,
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """The k points closest in angle to each query: (1 - cosine, indices)."""
    found: tuple[Values, Indices] = _run("knn_cosine", target, threads, queries, points, k)
    return found


def knn_filtered(
    queries: ArrayLike,
    wanted: ArrayLike,
    points: ArrayLike,
    tags: ArrayLike,
    k: int,
    *,
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """The k nearest points whose tag is the query's wanted one; -1 where there are too few."""
    found: tuple[Values, Indices] = _run(
        "knn_filtered", target, threads, queries, wanted, points, tags, k
    )
    return found


def retrieve(
    queries: ArrayLike,
    documents: ArrayLike,
    k: int,
    *,
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """The k documents with the largest inner product: (products, indices)."""
    found: tuple[Values, Indices] = _run("retrieve", target, threads, queries, documents, k)
    return found


def radius_search(
    queries: ArrayLike,
    points: ArrayLike,
    radius: float,
    *,
    metric: Metric = "l2",
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Indices, Indices, Values]:
    """Every point at most the radius from each query: (offsets, indices, distances).

    Query i has those from offsets[i] up to offsets[i + 1], in order of index.
    """
    found: tuple[Indices, Indices, Values] = _search(
        "radius_search", metric, target, threads, queries, points, radius
    )
    return found


def kmeans(
    points: ArrayLike,
    start: ArrayLike | int | None = None,
    max_steps: int = 300,
    *,
    k: int | None = None,
    seed: int = 0,
    target: str | None = None,
    threads: int | None = None,
) -> tuple[Values, Indices]:
    """Lloyd's algorithm, until no label changes: (centers, labels).

    `start` is the first centres, or else their number, as `k` is; k-means++ then draws them by
    the seed. A cluster that empties keeps its centre.
    """
    target, rows = pick_target(target, [points]), as_floats(points)
    if (count := count_centers(start, k)) is not None:
        start = draw_start(rows, count, seed, target, threads)
    first = start if is_on_gpu(rows) else as_floats(start, rows.dtype)
    lloyd = packaged("kmeans.tg", "lloyd", target, threads)
    centers, labels, *_ = lloyd(rows, first, -1.0, max_steps, True)
    return centers, labels


def dbscan(
    points: ArrayLike,
    radius: float,
    min_points: int = 5,
    *,
    target: str | None = None,
    threads: int | None = None,
) -> Indices:
    """Each point's cluster, named by its lowest core point; -1 for noise. It works in f32."""
    found: Indices = _run(
        "dbscan", target, threads, as_floats(points, np.float32), radius, min_points
    )
    return found


def outlier_factor(
    points: ArrayLike, k: int = 20, *, target: str | None = None, threads: int | None = None
) -> Values:
    """The local outlier factor of each point. It works in f32."""
    found: Values = _run("outlier_factor", target, threads, as_floats(points, np.float32), k)
    return found


def top_k(
    scores: ArrayLike, k: int, *, target: str | None = None, threads: int | None = None
) -> tuple[Values, Indices]:
    """The k largest along the last axis, largest first: (values, indices). NaN ranks highest."""
    found: tuple[Values, Indices] = _select("top_k", scores, k, target, threads)
    return found


def bottom_k(
    scores: ArrayLike, k: int, *, target: str | None = None, threads: int | None = None
) -> tuple[Values, Indices]:
    """The k smallest along the last axis, smallest first: (values, indices)."""
    found: tuple[Values, Indices] = _select("bottom_k", scores, k, target, threads)
    return found


def sort(keys: ArrayLike, *, target: str | None = None, threads: int | None = None) -> Values:
    """The keys in ascending order along the last axis, with NaN last."""
    found: Values = _sort("sort", keys, target, threads)
    return found


def argsort(keys: ArrayLike, *, target: str | None = None, threads: int | None = None) -> Indices:
    """The stable ascending order along the last axis."""
    found: Indices = _sort("argsort", keys, target, threads)
    return found


def bfs(g: Any, source: int, *, target: str | None = None, threads: int | None = None) -> Values:
    """The hops from the source to each vertex; -1 where there is no path.

    `g` is a Graph; or a file or a SciPy matrix, which is read for this call.
    """
    found: Values = _run("bfs", target, threads, _as_graph(g), source)
    return found


def shortest_paths(
    g: Any, source: int, *, target: str | None = None, threads: int | None = None
) -> Values:
    """The distance from the source to each vertex, in f32; inf where there is no path."""
    found: Values = _run("shortest_paths", target, threads, _as_graph(g), source)
    return found


def routes(
    g: Any, source: int, *, target: str | None = None, threads: int | None = None
) -> tuple[Values, Indices]:
    """The distances from the source, and each vertex's predecessor on its path or else -1."""
    found: tuple[Values, Indices] = _run("routes", target, threads, _as_graph(g), source)
    return found


def widest_paths(
    g: Any, source: int, *, target: str | None = None, threads: int | None = None
) -> Values:
    """The largest bottleneck weight over the paths from the source to each vertex."""
    found: Values = _run("widest_paths", target, threads, _as_graph(g), source)
    return found


def components(g: Any, *, target: str | None = None, threads: int | None = None) -> Values:
    """The lowest vertex of each vertex's weak component."""
    found: Values = _run("components", target, threads, _as_graph(g))
    return found


def pagerank(
    g: Any,
    damping: float = 0.85,
    steps: int = 100,
    *,
    target: str | None = None,
    threads: int | None = None,
) -> Values:
    """PageRank after so many steps. A vertex without out-edges shares its rank with all."""
    found: Values = _run("pagerank", target, threads, _as_graph(g), damping, steps)
    return found


def predict(
    model: Any, rows: ArrayLike, *, target: str | None = None, threads: int | None = None
) -> Values:
    """A row of predictions for each row.

    `model` is a Forest; or a file or a trained model, which is read for this call.
    """
    found: Values = _run("score", target, threads, as_forest(model), rows)
    return found


def leaves(
    model: Any, rows: ArrayLike, *, target: str | None = None, threads: int | None = None
) -> Values:
    """The trainer's id of the leaf that each row reaches in each tree."""
    found: Values = _run("leaf_ids", target, threads, as_forest(model), rows)
    return found
