"""Trigon compiles naive distance, selection and traversal programs into fast, exact code.

>>> program = trigon.compile("knn")
>>> distances, indices = program.knn(queries, points, 10)
"""

from . import _native, cluster
from ._errors import CompileError, Error, VariantError
from ._forest import Forest
from ._function import Function
from ._graph import Graph
from ._profile import Profile
from ._program import Program, compile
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
    "VariantError",
    "cluster",
    "compile",
    "tune",
]
