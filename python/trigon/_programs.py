"""The functions that the package itself calls. Each is compiled once for the process."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from ._engine import count_threads
from ._function import Function
from ._program import share
from ._recipe import Recipe
from ._values import is_on_gpu


def pick_target(target: str | None, arrays: Iterable[Any]) -> str:
    """By default, work runs where its arrays are."""
    return target or ("cuda" if any(map(is_on_gpu, arrays)) else "cpu")


@lru_cache(maxsize=256)
def standard(name: str, target: str, threads: int | None) -> Function:
    program = share(Recipe(name, target=target, threads=count_threads(threads)))
    function: Function = getattr(program, name)
    return function


@lru_cache(maxsize=256)
def packaged(file: str, name: str, target: str, threads: int | None, metric: str = "") -> Function:
    """A function of a `.tg` file of this folder. `metric` is an expression of the language."""
    text = Path(__file__).with_name(file).read_text(encoding="utf-8")
    # At the end, so that the lines keep their numbers.
    text += f"\nMETRIC = {metric}\n" * bool(metric)
    recipe = Recipe(file, text.encode(), target, threads=count_threads(threads))
    function: Function = getattr(share(recipe), name)
    return function
