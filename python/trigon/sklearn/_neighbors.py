"""The neighbour estimators. Votes, means and graphs are inherited, and call the searches here."""

import numbers
import warnings
from typing import Any

import numpy as np
from sklearn import neighbors
from sklearn.exceptions import EfficiencyWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ._common import pick_threads, refuse_sparse
from ._index import Index, spell_metric

_MOST_TALLIED = 128


class _Searcher:
    """Stands before scikit-learn's class, which serves the metrics that the language lacks."""

    algorithm: str
    metric: Any
    n_jobs: int | None
    n_neighbors: int
    n_samples_fit_: int

    @property
    def _inherited(self) -> Any:
        return super()

    def __sklearn_tags__(self) -> Any:
        tags = self._inherited.__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.pairwise
        return tags

    def _fit(self: Any, X: Any, y: Any = None) -> Any:
        if self.metric != "precomputed":
            refuse_sparse(self, X)
        # Under "brute", scikit-learn checks and stores its input, and builds nothing.
        algorithm, self.algorithm = self.algorithm, "brute"
        try:
            self._inherited._fit(X, y)
        finally:
            self.algorithm = algorithm

        self._index = None
        if metric := spell_metric(self.effective_metric_, self.effective_metric_params_):
            self._index = Index(np.asarray(self._fit_X), metric)
            # With any name of its own here, a classifier would search by itself.
            self._fit_method = "trigon"
        elif self.metric != "precomputed":
            warnings.warn(
                f"Trigon has no metric {self.metric!r} with these parameters, "
                "so scikit-learn's own search runs",
                EfficiencyWarning,
                stacklevel=4,
            )
            self._inherited._fit(X, y)
        return self

    def _get_index(self) -> Index | None:
        check_is_fitted(self)
        index: Index | None = vars(self)["_index"]
        return index

    def _check_queries(self, X: Any) -> Any:
        refuse_sparse(self, X)
        return None if X is None else validate_data(self, X, reset=False)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The nearest points of each row: (distances, indices). Ties go to the lower index.

        Without X, those of each fitted point, itself left out.
        """
        index = self._get_index()
        if index is None:
            return self._inherited.kneighbors(X, n_neighbors, return_distance)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if not isinstance(k, numbers.Integral):
            raise TypeError(f"n_neighbors must be an integer, not {k!r}")
        if k <= 0:
            raise ValueError(f"Expected n_neighbors > 0. Got {k}")
        queries, fitted = self._check_queries(X), self.n_samples_fit_
        if k + (X is None) > fitted:
            raise ValueError(
                f"Expected n_neighbors {'<' if X is None else '<='} n_samples_fit, but "
                f"n_neighbors = {k}, n_samples_fit = {fitted}, "
                f"n_samples = {fitted if X is None else len(queries)}"
            )
        found = index.nearest(queries, int(k), pick_threads(self.n_jobs))
        return found if return_distance else found[1]


class NearestNeighbors(_Searcher, neighbors.NearestNeighbors):
    """scikit-learn's NearestNeighbors. `algorithm` and `leaf_size` have no effect."""

    def radius_neighbors(
        self,
        X: Any = None,
        radius: float | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """The points at most the radius from each row: (distances, indices), as arrays of arrays.

        They come by index, or with `sort_results` by distance.
        """
        index = self._get_index()
        if index is None:
            return self._inherited.radius_neighbors(X, radius, return_distance, sort_results)
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        reach = self.radius if radius is None else radius
        found = index.within(self._check_queries(X), reach, sort_results, pick_threads(self.n_jobs))
        return found if return_distance else found[1]


class KNeighborsClassifier(_Searcher, neighbors.KNeighborsClassifier):
    """scikit-learn's KNeighborsClassifier. `algorithm` and `leaf_size` have no effect."""

    def predict(self, X: Any) -> Any:
        """The commonest class among each row's neighbours; of equals, the first."""
        is_plain = self._get_index() and self.weights == "uniform" and not self.outputs_2d_
        if not is_plain or (classes := len(self.classes_)) > _MOST_TALLIED:
            return super().predict(X)
        # SciPy's mode, which scikit-learn calls, can take as long as the search.
        votes = self._y[self.kneighbors(X, return_distance=False)]
        cells = votes + classes * np.arange(len(votes))[:, None]
        tallies = np.bincount(cells.ravel(), minlength=classes * len(votes))
        return self.classes_[tallies.reshape(-1, classes).argmax(axis=1)]


class KNeighborsRegressor(_Searcher, neighbors.KNeighborsRegressor):
    """scikit-learn's KNeighborsRegressor. `algorithm` and `leaf_size` have no effect."""


class KNeighborsTransformer(_Searcher, neighbors.KNeighborsTransformer):
    """scikit-learn's KNeighborsTransformer. `algorithm` and `leaf_size` have no effect."""
