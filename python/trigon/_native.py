"""The C API, as tools/capi/Trigon.h and the runtime's headers declare it."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint8, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import CompileError, Error, OutOfMemoryError, VariantError

DEVICE_CPU, DEVICE_CUDA = 1, 2

# By TrigonStatus; any other failure is a plain Error.
EXCEPTIONS: dict[int, type[Error]] = {3: OutOfMemoryError, 6: VariantError, 7: CompileError}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


Release = ctypes.CFUNCTYPE(None, c_void_p)


class Value(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("owner", c_void_p), ("release", c_void_p))


class Function(ctypes.Structure):
    """The start of a TrigonFunction."""

    _fields_ = (("abi_version", c_int64), ("description", c_char_p))


class Edges(ctypes.Structure):
    _fields_ = (
        ("vertices", c_int64),
        ("count", c_int64),
        ("sources", c_void_p),
        ("targets", c_void_p),
        ("weights", c_void_p),
        ("weight_type", c_int),
        ("is_directed", c_int32),
    )


class GraphView(ctypes.Structure):
    _fields_ = (
        ("vertices", c_int64),
        ("edges", c_int64),
        ("offsets", c_void_p),
        ("targets", c_void_p),
        ("weights", c_void_p),
        ("weight_type", c_int),
        ("bytes", c_int64),
    )


class Model(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("features", "outputs", "trees", "rounds", "number_count")),
        *((name, c_void_p) for name in ("tree_offsets", "round_offsets", "tree_outputs")),
        *((name, c_void_p) for name in ("nodes", "numbers", "bases")),
        ("scale", ctypes.c_double),
        ("link", c_int32),
        ("flags", c_int32),
    )


class ModelFile(ctypes.Structure):
    _fields_ = (("model", Model), ("names", POINTER(c_char_p)), ("categories", c_char_p))


class CallProgress(ctypes.Structure):
    _fields_ = (("stage", c_int64), ("done", c_int64), ("total", c_int64))


class ForestView(ctypes.Structure):
    _fields_ = tuple(
        (name, c_int64) for name in ("features", "outputs", "trees", "rounds", "nodes", "bytes")
    )


class SweepOptions(ctypes.Structure):
    _fields_ = (
        ("points", c_void_p),
        ("rows", c_int64),
        ("columns", c_int64),
        ("labels", c_void_p),
        ("ks", c_void_p),
        ("k_count", c_int64),
        ("features", c_void_p),
        ("feature_count", c_int64),
        ("reuse", c_char_p),
        ("is_two_phase", c_int64),
        ("seed", c_int64),
        ("folds", c_int64),
        ("max_steps", c_int64),
    )


class TuneInput(ctypes.Structure):
    _fields_ = (("types", c_char_p), ("arguments", POINTER(Value)))


class Tunable(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("values", POINTER(c_int64)), ("count", c_int64))


Accuracy = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, POINTER(Value), POINTER(ctypes.c_double))
Progress = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_int64, c_int64)


class TuneOptions(ctypes.Structure):
    _fields_ = (
        ("function", c_char_p),
        ("inputs", POINTER(TuneInput)),
        ("input_count", c_int64),
        ("threads", c_int64),
        ("forced", c_char_p),
        ("budget", ctypes.c_double),
        ("tunables", POINTER(Tunable)),
        ("tunable_count", c_int64),
        ("threshold", ctypes.c_double),
        ("share", ctypes.c_double),
        ("accuracy", Accuracy),
        ("progress", Progress),
        ("user", c_void_p),
    )


_CALL = (c_int, c_void_p, POINTER(Function), POINTER(Value), POINTER(Value))
_BIND = (c_int, c_void_p, POINTER(Function), c_char_p, POINTER(Value), POINTER(POINTER(Function)))

# The result's type, and then the parameters'.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "trigon_version": (c_char_p,),
    "trigon_error": (c_char_p,),
    "trigon_program_create": (c_void_p, c_char_p, c_size_t, c_char_p, c_char_p, c_char_p),
    "trigon_program_create_inexact": (c_void_p, c_char_p, c_size_t, c_char_p, c_char_p, c_char_p),
    "trigon_program_create_standard": (c_void_p, c_char_p, c_char_p, c_char_p),
    "trigon_program_with_profile": (c_void_p, c_void_p, c_char_p, c_size_t, c_char_p),
    "trigon_tune": (c_char_p, c_void_p, POINTER(TuneOptions)),
    "trigon_program_destroy": (None, c_void_p),
    "trigon_program_describe": (c_char_p, c_void_p),
    "trigon_program_check_variant": (c_int, c_void_p, c_char_p, c_char_p),
    "trigon_program_function": (POINTER(Function), c_void_p, c_char_p, c_char_p),
    "trigon_explain": (c_char_p, POINTER(Function), c_char_p),
    "trigon_context_create": (c_void_p, c_int64),
    "trigon_context_destroy": (None, c_void_p),
    "trigon_context_force": (None, c_void_p, c_char_p, c_char_p),
    "trigon_context_set_stream": (None, c_void_p, c_void_p),
    "trigon_context_set_lending": (None, c_void_p, c_int32),
    "trigon_context_progress": (None, c_void_p, POINTER(CallProgress)),
    "trigon_context_error": (c_char_p, c_void_p),
    "trigon_context_report": (c_char_p, c_void_p),
    "trigon_call": _CALL,
    "trigon_call_interruptibly": _CALL,
    "trigon_bind": _BIND,
    "trigon_bind_interruptibly": _BIND,
    "trigon_forest_create": (c_int, c_void_p, POINTER(Model), POINTER(c_void_p)),
    "trigon_model_load": (POINTER(ModelFile), c_char_p),
    "trigon_model_parse": (POINTER(ModelFile), c_char_p, c_size_t),
    "trigon_model_destroy": (None, POINTER(ModelFile)),
    "trigon_forest_destroy": (None, c_void_p),
    "trigon_forest_value": (Value, c_void_p),
    "trigon_forest_view": (None, c_void_p, POINTER(ForestView)),
    "trigon_graph_create": (c_int, c_void_p, POINTER(Edges), POINTER(c_void_p)),
    "trigon_graph_load": (c_void_p, c_char_p, c_int32, POINTER(Value)),
    "trigon_graph_destroy": (None, c_void_p),
    "trigon_graph_value": (Value, c_void_p),
    "trigon_graph_view": (None, c_void_p, POINTER(GraphView)),
    "trigon_sweep_create": (c_void_p, c_void_p, c_void_p, POINTER(SweepOptions)),
    "trigon_sweep_destroy": (None, c_void_p),
    "trigon_sweep_advance": (ctypes.c_double, c_void_p),
    "trigon_sweep_describe": (c_char_p, c_void_p),
    "trigon_sweep_centers": (POINTER(ctypes.c_float), c_void_p, c_int64),
    "trigon_unbind": (None, POINTER(Function)),
}


def _load() -> ctypes.CDLL:
    # The runtime lies beside the library itself, not beside a link to it.
    loaded = ctypes.CDLL(str(Path(__file__).with_name("libTrigon.so").resolve()))
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


def decode(text: bytes) -> str:
    """Messages quote the source, which need not be UTF-8."""
    return text.decode(errors="replace")


def last_error() -> str:
    return decode(library.trigon_error())


def copy_array(address: int | None, count: int, element: DTypeLike) -> NDArray[Any]:
    array = np.empty(count, element)
    ctypes.memmove(array.ctypes.data, address or 0, array.nbytes)
    return array


def construct(create: Any, description: ctypes.Structure) -> int | None:
    """Calls `trigon_graph_create` or its like, and gives the handle."""
    handle, context = c_void_p(), library.trigon_context_create(1)
    try:
        if status := create(context, description, handle):
            raise EXCEPTIONS.get(status, Error)(decode(library.trigon_context_error(context)))
    finally:
        library.trigon_context_destroy(context)
    return handle.value
