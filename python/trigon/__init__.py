"""Trigon compiles naive distance and selection programs into fast, exact code.

>>> program = trigon.compile("knn")
>>> distances, indices = program.knn(queries, points, 10)
"""

from . import _native, cluster
from ._errors import CompileError, Error, VariantError
from ._function import Function
from ._program import Program, compile

__version__: str = _native.library.trigon_version().decode()

__all__ = ["CompileError", "Error", "Function", "Program", "VariantError", "cluster", "compile"]
