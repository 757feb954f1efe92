"""A host compiler made of upstream's passes, with or without one of Trigon's pipelines first."""

import ctypes
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

_BUILD = Path(os.environ.get("TRIGON_BUILD_DIR", Path(__file__).parents[1] / "build"))
_UPSTREAM = [
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map}",
    "buffer-deallocation-pipeline",
    "convert-bufferization-to-memref",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-math-to-funcs",
    "convert-vector-to-llvm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
_TYPES = {"f32": "f4", "f64": "f8", "i1": "?", "i32": "i4", "i64": "i8", "index": "i8"}
_free = ctypes.CDLL(None).free


def run(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def optimize(text: str, *passes: str) -> str:
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return run(_BUILD / "bin/trigon-opt", "--allow-unregistered-dialect", pipeline, text=text)


def _describe(kind: str) -> Any:
    """The C type of a scalar or of a memref's descriptor, with the `dtype` and the `rank`."""
    *shape, element = kind.removesuffix(">").rpartition("<")[2].replace("index", "i64").split("x")
    dtype = np.dtype(_TYPES[element])
    if "<" not in kind:
        return np.ctypeslib.as_ctypes_type(dtype)
    fields = [("base", ctypes.c_void_p), ("data", ctypes.c_void_p), ("offset", ctypes.c_int64)]
    sizes = [(name, ctypes.c_int64 * len(shape)) for name in ("shape", "strides")]
    return type("MemRef", (ctypes.Structure,), {"_fields_": [*fields, *sizes], "dtype": dtype})


def _pass(kind: Any, value: Any) -> Any:
    if not hasattr(kind, "dtype"):
        return kind(value)
    assert value.dtype == kind.dtype and value.flags.c_contiguous
    strides = tuple(stride // value.itemsize for stride in value.strides)
    return ctypes.byref(kind(value.ctypes.data, value.ctypes.data, 0, value.shape, strides))


def _take(result: Any) -> Any:
    if not hasattr(result, "dtype"):
        return result
    size = int(np.prod(result.shape)) * result.dtype.itemsize
    array = np.frombuffer(ctypes.string_at(result.data, size), result.dtype).reshape(result.shape)
    _free(ctypes.c_void_p(result.base))
    return array


def _wrap(function: Any, parameters: list[str], results: list[str]) -> Callable[..., list[Any]]:
    given, fields = [*map(_describe, parameters)], [*enumerate(map(_describe, results))]
    packed = type("Results", (ctypes.Structure,), {"_fields_": [(str(n), t) for n, t in fields]})

    def call(*arguments: Any) -> list[Any]:
        passed, out = [_pass(*pair) for pair in zip(given, arguments, strict=True)], packed()
        if len(fields) == 1 and "<" not in results[0]:
            function.restype = fields[0][1]
            return [function(*passed)]
        function(*([ctypes.byref(out)] if fields else []), *passed)
        return [_take(getattr(out, str(number))) for number, _ in fields]

    return call


def compile_host(
    text: str, folder: Path, pipeline: str = ""
) -> dict[str, Callable[..., list[Any]]]:
    """Each public function. In `pipeline`, LIBRARY stands for a file that is then linked."""
    folder.mkdir()
    kernels, library = folder / "libkernels.so", folder / "libhost.so"
    text = optimize(text, pipeline.replace("LIBRARY", str(kernels)))
    public = r"(func\.func (?:public )?@.*) \{$"
    text = re.sub(public, r"\1 attributes {llvm.emit_c_interface} {", text, flags=re.MULTILINE)
    # Upstream's deallocation takes over from the program's own.
    text = re.sub(r"memref\.dealloc %\w+ :.*", "", text)
    # Upstream's passes alone must be able to go on.
    lowered = run(
        "mlir-opt-22", f"--pass-pipeline=builtin.module({','.join(_UPSTREAM)})", text=text
    )
    code = run("mlir-translate-22", "--mlir-to-llvmir", text=lowered)
    linked = [kernels, _BUILD / "lib/libTrigonRuntime.so"] if kernels.exists() else []
    flags = ["-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC", "-w"]
    run("clang-22", *flags, "-o", library, *linked, "-lm", "-x", "ir", "-", text=code)

    loaded, functions = ctypes.CDLL(str(library)), {}
    for name, given, made in re.findall(r"func\.func (?:public )?@(\w+)\((.*?)\)(.*)", text):
        kinds = [
            re.findall(r"\w+<.*?>|\b(?:[fi]\d+|index)\b", re.sub("{.*?}", "", part))
            for part in (given, made)
        ]
        functions[name] = _wrap(loaded[f"_mlir_ciface_{name}"], *kinds)
    return functions
