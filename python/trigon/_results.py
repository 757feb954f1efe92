"""Results as Python's values."""

from functools import cache
from typing import Any

import numpy as np

from . import _native
from ._values import BY_CODE, ELEMENTS

_TYPE_STRINGS = {name: dtype.str for name, (_, _, dtype) in ELEMENTS.items()}
_releaser = cache(_native.Release)


class Result:
    """Owns a result's memory, and shows it to NumPy or to a CUDA array library."""

    def __init__(self, value: _native.Value) -> None:
        self._release, self._owner = _releaser(value.release), value.owner
        tensor = value.tensor
        self._element = BY_CODE[tensor.code, tensor.bits]
        self._device = tensor.device_id if tensor.device_type == _native.DEVICE_CUDA else None
        interface = {
            "version": 3,
            "data": (tensor.data or 0, False),
            "shape": tuple(tensor.shape[: tensor.rank]) if tensor.rank else (),
            "typestr": _TYPE_STRINGS[self._element],
        }
        if self._device is None:
            self.__array_interface__ = interface
        else:
            self.__cuda_array_interface__ = interface

    def __del__(self) -> None:
        self._release(self._owner)

    def to_python(self, library: Any) -> Any:
        """`library` is that of the call's CUDA arrays, if it had any."""
        if self._device is None:
            array = np.asarray(self)
            if self._element == "bf16":  # NumPy has none, and f32 holds it exactly.
                array = np.asarray(array.astype(np.int32) << 16).view(np.float32)
            return array if array.ndim else array[()]
        if library is None:
            return self
        if library.__name__ == "torch":
            array = library.as_tensor(self, device=f"cuda:{self._device}")
        elif library.__name__ == "cupy":
            return library.asarray(self)
        else:
            # JAX would not keep this object, which owns the memory, alive.
            array = library.array(self, copy=True).block_until_ready()
        return array.view(library.bfloat16) if self._element == "bf16" else array


def nest(returns: int | list[Any], results: list[Any]) -> Any:
    """The results in the tuples that the function returns."""
    if isinstance(returns, int):
        return results[returns]
    return tuple([nest(part, results) for part in returns])
