"""Compiled programs."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import _native, _values
from ._engine import Engine, count_threads
from ._errors import CompileError, Error
from ._function import Function
from ._native import library
from ._profile import Profile


class Program:
    """A compiled source. Its functions are its attributes, and it iterates over them."""

    def __init__(self, engine: Engine) -> None:
        for entry in json.loads(library.trigon_program_describe(engine.handle)):
            parameters = [_values.Parameter(**fields) for fields in entry["parameters"]]
            vars(self)[entry["name"]] = Function(
                engine, entry["name"], entry["doc"] or None, parameters, entry["type_variables"]
            )

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(
            f"the program has no function '{name}' with a type for each parameter; "
            f"it has: {', '.join(vars(self)) or 'none'}"
        )

    def __iter__(self) -> Iterator[Function]:
        return iter(vars(self).values())

    def __repr__(self) -> str:
        return f"<trigon.Program with {', '.join(vars(self))}>"


def _apply(profile: Profile | str | os.PathLike[str], plain: int) -> int:
    """Trades a TrigonProgram for one that has the profile."""
    try:
        if isinstance(profile, Profile):
            name, text = None, profile.text.encode()
        else:
            name, text = os.fsencode(profile), Path(profile).read_bytes()
        handle: int = library.trigon_program_with_profile(plain, text, len(text), name)
        if not handle:
            raise Error(_native.last_error())
        return handle
    finally:
        library.trigon_program_destroy(plain)


def compile(
    source: str | bytes | os.PathLike[str],
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    force: Mapping[str, str] | None = None,
    profile: Profile | str | os.PathLike[str] | None = None,
    inexact: bool = False,
) -> Program:
    """Checks a program. Each function, and each variant of it, compiles when it first runs.

    source:  `.tg` or MLIR text, the path of such a file, or a standard program's name.
    target:  "cpu", "cuda" or "cuda-sim".
    cpu:     LLVM's name for the processor, such as "x86-64-v3". The default is this one.
    threads: The most that a call uses. The default is every core.
    force:   The variant to run for each family, such as {"search": "dense"}.
    profile: What `trigon.tune` has learnt, or the path of its file.
    inexact: Whether `linalg`, StableHLO or loops may be rounded otherwise as they are raised.
    """
    workers = count_threads(threads)
    options = target.encode(), (cpu or "").encode()

    if isinstance(source, str) and "\n" not in source and source.endswith((".tg", ".mlir")):
        source = Path(source)
    if isinstance(source, str) and source.isidentifier():
        handle = library.trigon_program_create_standard(source.encode(), *options)
    else:
        if isinstance(source, os.PathLike):
            name, text = os.fsencode(source), Path(source).read_bytes()
        else:
            name, text = b"<source>", source.encode() if isinstance(source, str) else source
        create = library.trigon_program_create_inexact if inexact else library.trigon_program_create
        handle = create(text, len(text), name, *options)
    if not handle:
        raise CompileError(_native.last_error())
    if profile is not None:
        handle = _apply(profile, handle)
    return Program(Engine(handle, workers, force or {}))
