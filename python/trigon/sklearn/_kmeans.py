"""KMeans. It draws the random numbers that scikit-learn's does, so a seed gives the same start."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .._programs import packaged
from ._common import pick_threads, refuse_sparse

Array = NDArray[Any]

# Why `lloyd` of kmeans.tg stopped.
_SAME_LABELS, _EMPTY_CLUSTER = 1, 3
_RANDOM_STARTS = 10


class _Clustering(NamedTuple):
    centers: Array
    labels: Array
    inertia: float
    steps: int


def _call(name: str, *arguments: Any) -> Any:
    return packaged("kmeans.tg", name, "cpu", pick_threads())(*arguments)


def _measure_inertia(points: Array, weights: Array, centers: Array, labels: Array) -> float:
    return float(np.sum(_call("costs", points, centers, labels) * weights, dtype=np.float64))


def _converge(
    points: Array, weights: Array, centers: Array, tolerance: float, most_steps: int
) -> _Clustering:
    """Lloyd's algorithm. A cluster that empties takes the point farthest from its centre."""
    prefix, data = ("", [points]) if (weights == 1).all() else ("weighted_", [points, weights])
    steps, allows_empty = 0, False
    while True:
        centers, labels, taken, reason = _call(
            f"{prefix}lloyd", *data, centers, tolerance, most_steps - steps, allows_empty
        )
        steps += int(taken)
        if reason != _EMPTY_CLUSTER:
            break
        costs = _call("costs", points, centers, labels)
        empty = np.flatnonzero(np.bincount(labels, minlength=len(centers)) == 0)
        # There are fewer different points than clusters.
        allows_empty = not costs.any()
        if not allows_empty:
            labels[np.argsort(-costs, kind="stable")[: len(empty)]] = empty
            centers = _call(f"{prefix}means", *data, labels, centers)
            steps += 1
    # scikit-learn counts the step that finds that no label has changed.
    steps = min(steps + int(reason == _SAME_LABELS), most_steps)
    return _Clustering(centers, labels, _measure_inertia(points, weights, centers, labels), steps)


class KMeans(cluster.KMeans):
    """scikit-learn's KMeans. `algorithm` and `copy_x` have no effect, and X is never changed."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _check_rows(self, X: Any, reset: bool) -> Array:
        refuse_sparse(self, X)
        if not reset:
            check_is_fitted(self)
        rows: Array = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], order="C")
        return rows

    def _count_starts(self) -> int:
        is_given = not isinstance(self.init, str) and not callable(self.init)
        if self.n_init == "auto":
            return 1 if is_given or self.init == "k-means++" else _RANDOM_STARTS
        if is_given and self.n_init != 1:
            warnings.warn(
                "Explicit initial center position passed: performing only one init in KMeans "
                f"instead of n_init={self.n_init}.",
                RuntimeWarning,
                stacklevel=3,
            )
        return 1 if is_given else int(self.n_init)

    def _draw_start(self, points: Array, weights: Array, random: np.random.RandomState) -> Any:
        k = self.n_clusters
        if isinstance(self.init, str):
            odds = weights / weights.sum()
            if self.init == "random":
                return points[random.choice(len(points), size=k, replace=False, p=odds)]
            first = random.choice(len(points), p=odds)
            draws = random.uniform(size=(k - 1, 2 + int(np.log(k))))
            return points[_call("seed", points, weights.astype(np.float64), first, draws)]
        given = self.init(points, k, random_state=random) if callable(self.init) else self.init
        start = check_array(given, dtype=points.dtype, order="C")
        self._validate_center_shape(points, start)
        return start

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        """Clusters the rows of X. `y` is ignored."""
        self._validate_params()
        points = self._check_rows(X, reset=True)
        if len(points) < self.n_clusters:
            raise ValueError(f"n_samples={len(points)} should be >= n_clusters={self.n_clusters}.")
        weights = _check_sample_weight(sample_weight, points, dtype=points.dtype)
        random = check_random_state(self.random_state)
        tolerance = self.tol * float(_call("spread", points)) if self.tol else 0.0

        def attempt() -> _Clustering:
            start = self._draw_start(points, weights, random)
            found = _converge(points, weights, start, tolerance, self.max_iter)
            if self.verbose:
                print(f"Stopped after {found.steps} iterations, with inertia {found.inertia}.")
            return found

        best = min((attempt() for _ in range(self._count_starts())), key=lambda each: each.inertia)
        if (distinct := np.count_nonzero(np.bincount(best.labels))) < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({distinct}) found smaller than n_clusters "
                f"({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.cluster_centers_, self.labels_ = best.centers, best.labels.astype(np.int32)
        self.inertia_, self.n_iter_ = best.inertia, best.steps
        self._n_features_out = self.n_clusters
        return self

    def _pair_with_centers(self, X: Any) -> tuple[Array, Array]:
        rows = self._check_rows(X, reset=False)
        dtype = np.result_type(rows, self.cluster_centers_)
        return rows.astype(dtype, copy=False), self.cluster_centers_.astype(dtype, copy=False)

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row."""
        labels: Array = _call("assign", *self._pair_with_centers(X))
        return labels.astype(np.int32)

    def transform(self, X: Any) -> Any:
        """The distance from each row to each centre."""
        distances = packaged("search.tg", "distances", "cpu", pick_threads(), "l2")
        return distances(*self._pair_with_centers(X))

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, and then `transform`."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X."""
        rows, centers = self._pair_with_centers(X)
        weights = _check_sample_weight(sample_weight, rows, dtype=rows.dtype)
        return -_measure_inertia(rows, weights, centers, _call("assign", rows, centers))
