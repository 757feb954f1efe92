"""Graphs, as arguments."""

import operator
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import Error
from ._native import library
from ._results import Result

# By TrigonWeights.
_WEIGHT_TYPES = (None, np.float32, np.float64, np.int64)


def _as_column(name: str, values: ArrayLike, kinds: str) -> NDArray[Any]:
    """One contiguous number for each edge, as f32, f64 or i64."""
    if np.ma.is_masked(values):
        raise Error(f"the {name} are masked; leave those edges out")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Error(f"cannot read the {name}: {error}") from None
    if array.ndim != 1:
        raise Error(f"expected the {name} in one dimension, but their shape is {array.shape}")
    if array.size and array.dtype.kind not in kinds:
        wanted = "real numbers" if "f" in kinds else "integers"
        raise Error(f"expected the {name} to be {wanted}, but they are {array.dtype}")
    if array.dtype.kind == "u" and array.size and int(array.max()) >= 2**63:
        raise Error(f"{array.max()}, among the {name}, is out of range for i64")
    real = np.float32 if array.itemsize <= 4 else np.float64
    is_real = array.dtype.kind == "f" and "f" in kinds
    return np.require(array, real if is_real else np.int64, ["C", "A"])


class Graph:
    """An immutable graph, which keeps the layouts that programs build from it.

    Vertices count from 0. Loops and parallel edges are kept, and edges weigh 1 by default.
    """

    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        vertices: int | None = None,
        directed: bool = True,
    ) -> None:
        columns = {"sources": _as_column("sources", sources, "iu")}
        columns["targets"] = _as_column("targets", targets, "iu")
        if weights is not None:
            columns["weights"] = _as_column("weights", weights, "fiub")
        count = len(columns["sources"])
        for name, column in columns.items():
            if len(column) != count:
                raise Error(f"there are {count} sources, but {len(column)} {name}")
        if vertices is None:
            vertices = 1 + max(int(columns[end].max(initial=-1)) for end in ("sources", "targets"))
        if not 0 <= operator.index(vertices) < 2**31:
            raise Error(f"a graph has from 0 to {2**31 - 1} vertices, not {vertices}")

        edges = _native.Edges(vertices, count, is_directed=bool(directed))
        for name, column in columns.items():
            setattr(edges, name, column.ctypes.data)
        if weights is not None:
            edges.weight_type = _WEIGHT_TYPES.index(columns["weights"].dtype.type)
        self._adopt(_native.construct(library.trigon_graph_create, edges), None)

    def _adopt(self, handle: int | None, ids: NDArray[Any] | None) -> None:
        self._handle, self._ids = handle, ids
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(self, library.trigon_graph_destroy, handle).atexit = False
        self._tensor: _native.Tensor = library.trigon_graph_value(handle).tensor
        view = self._view()
        self._counts: tuple[int, int] = view.vertices, view.edges

    @classmethod
    def load(cls, path: str | os.PathLike[str], directed: bool | None = None) -> "Graph":
        """Reads an edge list, or a Matrix Market, DIMACS, PACE or METIS file.

        `directed=False` adds the reverse of each edge of a directed file, as an edge list is.
        """
        value = _native.Value()
        adds_reverses = directed is not None and not directed
        handle = library.trigon_graph_load(os.fsencode(path), adds_reverses, value)
        if not handle:
            raise Error(_native.last_error())
        ids = np.asarray(Result(value))
        graph = cls.__new__(cls)
        graph._adopt(handle, ids.view(np.uint64) if len(ids) and ids[-1] < 0 else ids)
        return graph

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Graph":
        """Each stored entry of a square sparse matrix is an edge from its row to its column."""
        if not hasattr(matrix, "tocoo"):
            raise Error(f"expected a SciPy sparse matrix, but got a {type(matrix).__name__}")
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise Error(f"expected a square matrix, but its shape is {matrix.shape}")
        entries = matrix.tocoo(copy=True)
        entries.sum_duplicates()
        return cls(entries.row, entries.col, entries.data, matrix.shape[0])

    def _view(self) -> _native.GraphView:
        view = _native.GraphView()
        library.trigon_graph_view(self._handle, view)
        return view

    @property
    def vertices(self) -> int:
        return self._counts[0]

    @property
    def edges(self) -> int:
        """An undirected edge counts twice, unless it is a loop."""
        return self._counts[1]

    @property
    def ids(self) -> NDArray[Any]:
        """What its file calls each vertex, in ascending order."""
        ids = np.arange(self.vertices) if self._ids is None else self._ids.view()
        ids.flags.writeable = False
        return ids

    @property
    def nbytes(self) -> int:
        """The host's memory for it and for its layouts so far."""
        return int(self._view().bytes)

    def edge_list(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[Any]]:
        """Copies of the sources, targets and weights, by source."""
        read = _native.copy_array
        view = self._view()
        degrees = np.diff(read(view.offsets, self.vertices + 1, np.int64))
        element = _WEIGHT_TYPES[view.weight_type]
        return (
            np.repeat(np.arange(self.vertices), degrees),
            read(view.targets, self.edges, np.int32).astype(np.int64),
            read(view.weights, self.edges, element) if element else np.ones(self.edges, np.float32),
        )

    def __repr__(self) -> str:
        return f"<trigon.Graph with {self.vertices} vertices and {self.edges} edges>"

    def __deepcopy__(self, memo: Any) -> "Graph":
        return self

    def __copy__(self) -> "Graph":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (*self.edge_list(), self.vertices), {"_ids": self._ids}
