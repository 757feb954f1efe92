"""Packs the arguments of a call that is like an earlier one, in a fraction of the usual time."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._forest import Forest
from ._graph import Graph
from ._values import BY_DTYPE, Argument

# The words of a TrigonValue: data, device, rank and type, shape; the others stay zero.
_WORDS = ctypes.sizeof(_native.Value) // 8
_DATA, _SHAPE = 0, 3
_PLAIN_ELEMENTS = {int: ["i64"], float: ["f32", "f64"], Forest: ["forest"], Graph: ["graph"]}
_FLOATS = {"f32": struct.Struct("=f4x"), "f64": struct.Struct("d")}
_view: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer


def classify(values: Sequence[Any]) -> tuple[Any, ...]:
    """Calls of one class have the same types and ranks."""
    return tuple([(v.dtype, v.ndim) if type(v) is np.ndarray else type(v) for v in values])


class Shortcut:
    """For NumPy arrays, graphs, forests and numbers. One buffer holds all that they need."""

    def __init__(self, arguments: Sequence[Argument]) -> None:
        values = (_native.Value * len(arguments))(
            *[_native.Value(each.tensor) for each in arguments]
        )
        self._words = memoryview(values).cast("B").cast("q").tolist()
        self._floats = [_FLOATS.get(each.element) for each in arguments]
        count = len(self._words) + sum(each.tensor.rank or 1 for each in arguments)
        self._format = struct.Struct(f"{count}q")
        self._buffer = _native.Value * (count // _WORDS + 1)

    @staticmethod
    def suits(values: Sequence[Any], arguments: Sequence[Argument]) -> bool:
        def is_plain(value: Any, argument: Argument) -> bool:
            if type(value) is np.ndarray:
                is_vector = argument.tensor.rank > 0 and not argument.tensor.strides
                return is_vector and BY_DTYPE.get(value.dtype) == argument.element
            return argument.element in _PLAIN_ELEMENTS.get(type(value), ())

        return bool(values) and all(map(is_plain, values, arguments))

    def pack(self, values: Sequence[Any]) -> Any:
        """None if an array is strided, read-only or empty, or a number is out of range."""
        buffer, words = self._buffer(), self._words.copy()
        base, at = ctypes.addressof(buffer), 0
        try:
            for value in values:
                if type(value) is np.ndarray:
                    words[at + _DATA] = ctypes.addressof(_view(value))
                    words[at + _SHAPE] = base + 8 * len(words)
                    words += value.shape
                elif isinstance(value, Forest | Graph):
                    words[at + _DATA] = value._tensor.data
                    words.append(0)
                else:
                    words[at + _DATA] = base + 8 * len(words)
                    form = self._floats[at // _WORDS]
                    words += struct.unpack("q", form.pack(value)) if form else [value]
                at += _WORDS
            self._format.pack_into(buffer, 0, *words)
        except (OverflowError, TypeError, ValueError, struct.error):
            return None
        return buffer
