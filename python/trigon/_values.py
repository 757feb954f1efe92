"""Python's values as arguments, and results as Python's values."""

import ast
import ctypes
import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._errors import Error

# DLPack's code and width for each element type, and the nearest NumPy type.
_ELEMENTS: dict[str, tuple[int, int, np.dtype[Any]]] = {
    "f16": (2, 16, np.dtype(np.float16)),
    "f32": (2, 32, np.dtype(np.float32)),
    "f64": (2, 64, np.dtype(np.float64)),
    "bf16": (4, 16, np.dtype(np.int16)),
    "i8": (0, 8, np.dtype(np.int8)),
    "i32": (0, 32, np.dtype(np.int32)),
    "i64": (0, 64, np.dtype(np.int64)),
    "u8": (1, 8, np.dtype(np.uint8)),
    "bool": (6, 8, np.dtype(np.bool_)),
}
_BY_CODE = {(code, bits): name for name, (code, bits, _) in _ELEMENTS.items()}
_BY_DTYPE = {dtype: name for name, (_, _, dtype) in _ELEMENTS.items() if name != "bf16"}

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    type: str  # An element type, or a type variable.
    rank: int | None  # None for a scalar.
    default: str | None  # The text of a literal.

    @property
    def default_value(self) -> Any:
        if self.default is None:
            return inspect.Parameter.empty
        return float(self.default) if "inf" in self.default else ast.literal_eval(self.default)

    def error(self, problem: str) -> Error:
        return Error(f"argument '{self.name}' ({self.annotation}): {problem}")


@dataclass
class Argument:
    """A view of an array, and the object that keeps its memory alive."""

    tensor: _native.Tensor
    element: str
    owner: object


class Device:
    """The library, if any, whose CUDA arrays a call was given, and its current stream."""

    def __init__(self, values: Iterable[Any], library: Any = None) -> None:
        self.library = library
        self.stream: int | None = None
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        for value in values:
            if torch and isinstance(value, torch.Tensor) and value.is_cuda:
                self.library = torch
                self.stream = torch.cuda.current_stream(value.device).cuda_stream
            elif cupy and isinstance(value, cupy.ndarray):
                self.library, self.stream = cupy, cupy.cuda.get_current_stream().ptr


def is_literal(parameter: Parameter, value: Any) -> bool:
    """Whether the value takes the parameter's type, where an array must have it."""
    return parameter.rank is None or isinstance(value, list | tuple | range | int | float)


def literal_type(value: Any) -> str:
    """The type that a literal gives to a type variable which no array binds."""
    if isinstance(value, np.generic | np.ndarray) and value.dtype in _BY_DTYPE:
        return _BY_DTYPE[value.dtype]
    if isinstance(value, list | tuple | range) and value:
        types = {literal_type(element) for element in value}
        return types.pop() if len(types) == 1 else "f32"
    return "bool" if isinstance(value, bool) else "i64" if isinstance(value, int) else "f32"


def from_literal(parameter: Parameter, value: Any, element: str) -> Argument:
    """Converts a number, or nested lists of them, if the type can hold it."""
    if type(value) is int and element == "i64" and value.bit_length() < 64:
        # Such as k. NumPy would take as long over it as a search of bound points does.
        number = ctypes.c_int64(value)
        tensor = _native.Tensor(ctypes.addressof(number), _native.DEVICE_CPU, 0, 0, 0, 64, 1)
        return Argument(tensor, element, number)
    dtype = np.dtype(np.float32) if element == "bf16" else _ELEMENTS[element][2]
    try:
        given = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise parameter.error(str(error)) from None
    if given.dtype == object and all(type(number) is int for number in given.flat):
        raise parameter.error(f"{_quote(value)} is out of range for {element}")
    kinds, wanted = {"f": ("fiu", "a number"), "b": ("b", "True or False")}.get(
        dtype.kind, ("iu", "an integer")
    )
    if parameter.rank is None and given.ndim:
        raise parameter.error(f"expected {wanted}, but got an array of shape {given.shape}")
    if given.size and given.dtype.kind not in kinds:
        raise parameter.error(f"expected {wanted}, but got {_quote(value)}")
    with np.errstate(over="ignore"):
        array = given.astype(dtype)
    lost = np.isinf(array) != np.isinf(given) if dtype.kind == "f" else array != given
    if lost.any():
        raise parameter.error(f"{given[lost][0]} is out of range for {element}")
    if element == "bf16":
        bits = array.view(np.uint32).astype(np.int64)
        nearest = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        array = np.where(np.isnan(array), 0x7FC0, nearest).astype(np.uint16)
    return _view(array, element)


def from_array(parameter: Parameter, value: Any, device: Device) -> Argument:
    """Views an array in place. Only a swapped or misaligned one is copied."""
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        return _from_dlpack(parameter, value, device)
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise parameter.error("a masked array is ambiguous; fill it, or pass the mask too")
    array = np.asarray(value)
    if array.ndim == 0 and array.dtype.kind not in "fiub":
        raise parameter.error(f"expected an array, but got {_quote(value)}")
    dtype = array.dtype.newbyteorder("=")
    if dtype not in _BY_DTYPE:
        raise parameter.error(f"Trigon has no element type {dtype}; convert it with .astype()")
    if dtype != array.dtype or not array.flags.aligned:
        array = array.astype(dtype)
    return _view(array, _BY_DTYPE[dtype])


def _quote(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"


def _view(array: np.ndarray[Any, Any], element: str) -> Argument:
    code, bits, _ = _ELEMENTS[element]
    extents = ctypes.c_int64 * array.ndim
    strides = None
    if not array.flags.c_contiguous:
        strides = extents(*(stride // array.itemsize for stride in array.strides))
    tensor = _native.Tensor(
        array.ctypes.data, _native.DEVICE_CPU, 0, array.ndim, code, bits, 1,
        extents(*array.shape), strides,
    )  # fmt: skip
    return Argument(tensor, element, array)


def _from_dlpack(parameter: Parameter, value: Any, device: Device) -> Argument:
    try:
        if value.__dlpack_device__()[0] == _native.DEVICE_CUDA:
            # DLPack calls the default stream 1.
            capsule = value.__dlpack__(stream=device.stream or 1)
        else:
            capsule = value.__dlpack__()
    except (BufferError, RuntimeError, TypeError) as error:
        raise parameter.error(str(error)) from None
    # The capsule is left unconsumed, so it frees the tensor when it is dropped.
    tensor = _native.Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    if (tensor.code, tensor.bits) not in _BY_CODE:
        raise parameter.error(f"Trigon has no element type {getattr(value, 'dtype', 'like it')}")
    return Argument(tensor, _BY_CODE[tensor.code, tensor.bits], capsule)


class Result:
    """Owns a result's memory, and shows it to NumPy or to a CUDA array library."""

    def __init__(self, value: _native.Value) -> None:
        self._release = _native.Release(value.release) if value.release else None
        self._owner = value.owner
        tensor = value.tensor
        self._element = _BY_CODE[tensor.code, tensor.bits]
        self._device = tensor.device_id if tensor.device_type == _native.DEVICE_CUDA else None
        interface = {
            "version": 3,
            "data": ((tensor.data or 0) + tensor.byte_offset, False),
            "shape": tuple(tensor.shape[: tensor.rank]) if tensor.rank else (),
            "typestr": _ELEMENTS[self._element][2].str,
        }
        if self._device is None:
            self.__array_interface__ = interface
        else:
            self.__cuda_array_interface__ = interface

    def __del__(self) -> None:
        if self._release:
            self._release(self._owner)

    def to_python(self, device: Device) -> Any:
        if self._device is None:
            array = np.asarray(self)
            if self._element == "bf16":  # NumPy has none, and f32 holds it exactly.
                array = np.asarray(array.astype(np.int32) << 16).view(np.float32)
            return array if array.ndim else array[()]
        if device.library is None:
            return self
        if device.library.__name__ == "cupy":
            return device.library.asarray(self)
        tensor = device.library.as_tensor(self, device=f"cuda:{self._device}")
        return tensor.view(device.library.bfloat16) if self._element == "bf16" else tensor
