"""The fitted points of a neighbour estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._function import Function
from .._programs import packaged

Array = NDArray[Any]

_METRICS = {
    **dict.fromkeys(("euclidean", "l2"), "l2"),
    **dict.fromkeys(("manhattan", "cityblock", "l1"), "l1"),
    **dict.fromkeys(("chebyshev", "infinity"), "linf"),
    "sqeuclidean": "sq_l2",
    "cosine": "cosine",
    "hamming": "hamming",
    "haversine": "haversine",
}


def spell_metric(metric: Any, parameters: Mapping[str, Any]) -> str | None:
    """scikit-learn's metric in the language; None if it has no such form."""
    given = {name for name, value in parameters.items() if value is not None}
    if metric == "minkowski" and given == {"p"}:
        p = float(parameters["p"])
        return f"lambda a, b: sum(abs(a - b) ** {p!r}) ** {1 / p!r}"
    return _METRICS.get(metric) if isinstance(metric, str) and not given else None


class Index:
    """Answers as scikit-learn does, with distances in f64."""

    def __init__(self, points: Array, metric: str) -> None:
        self._points, self._metric = points, metric
        # scikit-learn's Hamming distance is a share of the columns, and Trigon's a count.
        self._unit = points.shape[1] if metric == "hamming" else 1
        self._bound: dict[tuple[Function, np.dtype[Any]], Function | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self._points, self._metric)

    def _run(self, name: str, threads: int | None, queries: Array | None, last: Any) -> Any:
        function = packaged("search.tg", name, "cpu", threads, self._metric)
        own = self._points if queries is None else queries
        dtype = np.result_type(self._points.dtype, own.dtype, np.float32)
        if queries is None:
            return function(self._points.astype(dtype, copy=False), last)
        queries, key = queries.astype(dtype, copy=False), (function, dtype)
        if bound := self._bound.get(key):
            return bound(queries, last)
        points = self._points.astype(dtype, copy=False)
        # Preparing the points pays only if they are searched again.
        if key not in self._bound:
            self._bound[key] = None
            return function(queries, points, last)
        bound = self._bound[key] = function._bind({"points": points}, copies=False)
        return bound(queries, last)

    def _scale(self, lengths: Array) -> Array:
        return np.divide(lengths, self._unit, dtype=np.float64)

    def nearest(self, queries: Array | None, k: int, threads: int | None) -> tuple[Array, Array]:
        """Without queries, each point's nearest others."""
        lengths, indices = self._run("knn_graph" if queries is None else "knn", threads, queries, k)
        return self._scale(lengths), indices

    def within(
        self, queries: Array | None, radius: float, is_sorted: bool, threads: int | None
    ) -> tuple[Array, Array]:
        """Arrays of objects: the distances, and the indices, of each query's neighbours."""
        rows = self._points if queries is None else queries
        # The search rounds its radius, so it takes a wider one, and the test in f64 decides.
        reach = radius * self._unit * (1 + 2**-20)
        offsets, indices, lengths = self._run("radius_search", threads, rows, reach)
        lengths, owners = self._scale(lengths), np.repeat(np.arange(len(rows)), np.diff(offsets))
        kept = np.flatnonzero((lengths <= radius) & ((indices != owners) | (queries is not None)))
        if is_sorted:
            kept = kept[np.lexsort((lengths[kept], owners[kept]))]
        ends = np.searchsorted(owners[kept], np.arange(len(rows) + 1)).tolist()

        def split(values: Array) -> Array:
            return np.fromiter(map(values.__getitem__, map(slice, ends, ends[1:])), object)

        return split(lengths[kept]), split(indices[kept])
