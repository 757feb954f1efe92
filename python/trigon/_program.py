"""Compiled programs."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import _values
from ._engine import Engine, count_threads
from ._function import Function
from ._native import library
from ._profile import Profile
from ._recipe import Recipe

_MOST_SHARED = 256


class Program:
    """A compiled source. Its functions are its attributes, and it iterates over them."""

    __slots__ = ("__dict__", "__recipe", "__weakref__")

    def __init__(self, recipe: Recipe) -> None:
        self.__recipe = recipe
        engine = Engine(recipe)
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

    def __reduce__(self) -> tuple[Any, ...]:
        return share, (self.__recipe,)


_shared: dict[Recipe, Program] = {}


def share(recipe: Recipe) -> Program:
    """The process's one program for a recipe, so that a worker's tasks compile it once."""
    found = _shared.get(recipe)
    if found is None:
        for oldest in list(_shared)[:-_MOST_SHARED]:
            _shared.pop(oldest, None)
        # Of threads that race here, all go on with the first one's.
        found = _shared.setdefault(recipe, Program(recipe))
    return found


def configure(
    recipe: Recipe,
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    force: Mapping[str, str] | None = None,
    profile: Profile | str | os.PathLike[str] | None = None,
) -> Recipe:
    """Adds the options of `compile`."""
    forced = tuple((str(family), str(name)) for family, name in (force or {}).items())
    recipe = replace(recipe, target=target, cpu=cpu, threads=count_threads(threads), force=forced)
    if profile is None:
        return recipe
    if isinstance(profile, Profile):
        return replace(recipe, profile=profile.text.encode())
    return replace(recipe, profile=Path(profile).read_bytes(), profile_name=os.fspath(profile))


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
    if isinstance(source, str) and "\n" not in source and source.endswith((".tg", ".mlir")):
        source = Path(source)
    if isinstance(source, os.PathLike):
        recipe = Recipe(os.fspath(source), Path(source).read_bytes(), inexact=inexact)
    elif isinstance(source, str) and source.isidentifier():
        recipe = Recipe(source)
    else:
        text = source.encode() if isinstance(source, str) else source
        recipe = Recipe("<source>", text, inexact=inexact)
    return Program(configure(recipe, target, cpu, threads, force, profile))
