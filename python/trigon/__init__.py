"""Trigon compiles naive distance, selection and traversal programs into fast, exact code.

>>> distances, indices = trigon.knn(queries, points, 10)

`compile` and `jit` take programs of your own. `trigon.sklearn` has estimators, and `trigon.dask`
works on Dask's arrays.
"""

import importlib
from typing import TYPE_CHECKING

from . import _native, cluster, language
from ._errors import CompileError, Error, VariantError
from ._forest import Forest
from ._function import Function
from ._graph import Graph
from ._jit import jit
from ._one_liners import (
    argsort,
    bfs,
    bottom_k,
    components,
    dbscan,
    kmeans,
    knn,
    knn_cosine,
    knn_filtered,
    knn_graph,
    leaves,
    outlier_factor,
    pagerank,
    predict,
    radius_search,
    retrieve,
    routes,
    shortest_paths,
    sort,
    top_k,
    widest_paths,
)
from ._profile import Profile
from ._program import Program, compile
from ._progress import Progress, progress
from ._tune import tune

__version__: str = _native.library.trigon_version().decode()

__all__ = [
    "CompileError",
    "Error",
    "Forest",
    "Function",
    "Graph",
    "Profile",
    "Program",
    "Progress",
    "VariantError",
    "argsort",
    "bfs",
    "bottom_k",
    "cluster",
    "compile",
    "components",
    "dbscan",
    "jit",
    "kmeans",
    "knn",
    "knn_cosine",
    "knn_filtered",
    "knn_graph",
    "language",
    "leaves",
    "outlier_factor",
    "pagerank",
    "predict",
    "progress",
    "radius_search",
    "retrieve",
    "routes",
    "shortest_paths",
    "sort",
    "top_k",
    "tune",
    "widest_paths",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """These need packages of their own, so they are imported on first use."""
        if name in ("dask", "sklearn"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module 'trigon' has no attribute '{name}'")
