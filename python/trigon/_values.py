"""Python's values as arguments."""

import ast
import copy
import ctypes
import inspect
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _native
from ._errors import Error

# DLPack's code and width for each element type, and the nearest NumPy type.
ELEMENTS: dict[str, tuple[int, int, np.dtype[Any]]] = {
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
BY_CODE = {(code, bits): name for name, (code, bits, _) in ELEMENTS.items()}
BY_DTYPE = {dtype: name for name, (_, _, dtype) in ELEMENTS.items() if name != "bf16"}

_CACHE_LINE = 64
_LITERALS = (list, tuple, range, int, float)
# DLPack's kDLCUDAHost and kDLCUDAManaged are pinned and managed memory.
_PINNED, _ON_GPU = 3, (_native.DEVICE_CUDA, 13)
# Where a DLManagedTensorVersioned has its tensor.
_VERSIONED_OFFSET = 32

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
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


@dataclass(slots=True)
class Argument:
    """A view of an array, and the object that keeps its memory alive."""

    tensor: _native.Tensor
    element: str
    owner: object


@dataclass(frozen=True)
class Kept:
    """A copy of a host array of any library, in NumPy's nearest type."""

    array: np.ndarray[Any, Any]
    element: str


class Device:
    """The library, if any, whose CUDA arrays a call was given, and its current stream."""

    def __init__(self, values: Iterable[Any], library: Any = None) -> None:
        self.library = library
        self.stream: int | None = None
        torch, cupy, jax = map(sys.modules.get, ("torch", "cupy", "jax"))
        for value in values:
            if torch and isinstance(value, torch.Tensor) and value.is_cuda:
                self.library = torch
                self.stream = torch.cuda.current_stream(value.device).cuda_stream
            elif cupy and isinstance(value, cupy.ndarray):
                self.library, self.stream = cupy, cupy.cuda.get_current_stream().ptr
            elif jax and isinstance(value, jax.Array) and is_on_gpu(value):
                # It has no current stream, and DLPack makes the one that is used wait for it.
                self.library = self.library or jax.numpy


def is_on_gpu(value: Any) -> bool:
    find = None if type(value) is np.ndarray else getattr(value, "__dlpack_device__", None)
    return find is not None and find()[0] in _ON_GPU


def is_literal(parameter: Parameter, value: Any) -> bool:
    """Whether the value takes the parameter's type, where an array must have it."""
    return parameter.rank is None or isinstance(value, _LITERALS)


def literal_type(value: Any) -> str:
    """The type that a literal gives to a type variable which no array binds."""
    if isinstance(value, np.generic | np.ndarray) and value.dtype in BY_DTYPE:
        return BY_DTYPE[value.dtype]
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
    dtype = np.dtype(np.float32) if element == "bf16" else ELEMENTS[element][2]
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
    if type(value) is np.ndarray and (element := BY_DTYPE.get(value.dtype)) and value.flags.aligned:
        return _view(value, element)
    if isinstance(value, Kept):
        return _view(value.array, value.element)
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        return _from_dlpack(parameter, value, device)
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise parameter.error("a masked array is ambiguous; fill it, or pass the mask too")
    array = np.asarray(value)
    if array.ndim == 0 and array.dtype.kind not in "fiub":
        raise parameter.error(f"expected an array, but got {_quote(value)}")
    dtype = array.dtype.newbyteorder("=")
    if dtype not in BY_DTYPE:
        raise parameter.error(f"Trigon has no element type {dtype}; convert it with .astype()")
    if dtype != array.dtype or not array.flags.aligned:
        array = array.astype(dtype)
    return _view(array, BY_DTYPE[dtype])


def keep(parameter: Parameter, value: Any, device: Device) -> Any:
    """A copy that stands for the value, whatever happens to that later."""
    if is_literal(parameter, value) or is_on_gpu(value):
        return copy.deepcopy(value)
    argument = from_array(parameter, value, device)
    tensor, dtype = argument.tensor, ELEMENTS[argument.element][2]
    shape = tuple(tensor.shape[: tensor.rank]) if tensor.rank else ()
    # Kernels read the rows of an array that starts on a cache line a little faster.
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    array = memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)
    if size:
        steps = tensor.strides and tuple(s * dtype.itemsize for s in tensor.strides[: tensor.rank])
        interface = {"version": 3, "shape": shape, "typestr": dtype.str, "strides": steps or None}
        interface["data"] = (tensor.data + tensor.byte_offset, True)
        array[...] = np.asarray(SimpleNamespace(__array_interface__=interface))
    return Kept(array, argument.element)


def _quote(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"


def _view(array: np.ndarray[Any, Any], element: str) -> Argument:
    code, bits, _ = ELEMENTS[element]
    extents = ctypes.c_int64 * array.ndim
    strides = None
    if not array.flags.c_contiguous:
        strides = extents(*(stride // array.itemsize for stride in array.strides))
    tensor = _native.Tensor(
        array.ctypes.data, _native.DEVICE_CPU, 0, array.ndim, code, bits, 1,
        extents(*array.shape), strides,
    )  # fmt: skip
    return Argument(tensor, element, array)


def _export(value: Any, device: Device) -> Any:
    # DLPack calls the default stream 1.
    options = {"stream": device.stream or 1} if is_on_gpu(value) else {}
    try:
        # Only the versioned protocol can pass an array that is read-only.
        return value.__dlpack__(**options, max_version=(1, 0))
    except TypeError:
        return value.__dlpack__(**options)


def _from_dlpack(parameter: Parameter, value: Any, device: Device) -> Argument:
    # PyTorch negates lazily, and exports the values as they were.
    if hasattr(value, "resolve_neg"):
        value = value.detach().resolve_neg()
    try:
        capsule = _export(value, device)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise parameter.error(str(error)) from None
    # The capsule is left unconsumed, so it frees the tensor when it is dropped.
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor_versioned":
        if (major := ctypes.c_uint32.from_address(address).value) > 1:
            raise parameter.error(f"it comes in version {major} of DLPack, and Trigon reads 1")
        address += _VERSIONED_OFFSET
    tensor = _native.Tensor.from_buffer_copy(_native.Tensor.from_address(address))
    if (tensor.code, tensor.bits) not in BY_CODE:
        raise parameter.error(f"Trigon has no element type {getattr(value, 'dtype', 'like it')}")
    if tensor.device_type in _ON_GPU:
        tensor.device_type = _native.DEVICE_CUDA
    elif tensor.device_type == _PINNED:
        tensor.device_type = _native.DEVICE_CPU
    return Argument(tensor, BY_CODE[tensor.code, tensor.bits], capsule)
