"""Python functions that are written in the language."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, Generic, ParamSpec, TypeVar, overload

from ._errors import CompileError
from ._function import Function
from ._gather import Definition, gather
from ._profile import Profile
from ._program import Program, configure
from ._recipe import Recipe

_P = ParamSpec("_P")
_R = TypeVar("_R")


class JitFunction(Generic[_P, _R]):
    """It compiles when it is first used, so its helpers may be defined after it."""

    def __init__(self, function: Callable[_P, _R], options: Mapping[str, Any]) -> None:
        self.definition = Definition(function)
        self._options = options
        functools.update_wrapper(self, function)

    @functools.cached_property
    def compiled(self) -> Function:
        source, origins = gather(self.definition)
        recipe = Recipe("<jit>", source.encode(), origins=origins)
        program, tree = Program(configure(recipe, **self._options)), self.definition.tree
        for parameter in tree.args.args:
            if parameter.annotation is None:
                file, line, *_ = self.definition.locate(parameter.lineno)
                raise CompileError(
                    f"{file}:{line}: error: '{parameter.arg}' needs a type, such as f32[n, d], "
                    f"for '{tree.name}' to be called from Python"
                )
        function: Function = getattr(program, tree.name)
        return function

    def __call__(self, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        result: _R = self.compiled(*args, **kwargs)
        return result

    def bind(self, /, *args: Any, **kwargs: Any) -> Function:
        """As `Function.bind`."""
        return self.compiled.bind(*args, **kwargs)

    def explain(self) -> str:
        """As `Function.explain`."""
        return self.compiled.explain()

    @property
    def variants(self) -> dict[str, list[str]]:
        return self.compiled.variants

    @property
    def last_report(self) -> dict[str, Any] | None:
        return self.compiled.last_report

    def __repr__(self) -> str:
        return f"<trigon.jit function {self.definition.tree.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.compiled.__reduce__()


@overload
def jit(function: Callable[_P, _R], /) -> JitFunction[_P, _R]: ...


@overload
def jit(
    *,
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    force: Mapping[str, str] | None = None,
    profile: Profile | str | os.PathLike[str] | None = None,
) -> Callable[[Callable[_P, _R]], JitFunction[_P, _R]]: ...


def jit(function: Any = None, /, **options: Any) -> Any:
    """Compiles a function that is written in the language. The options are those of `compile`.

    It may use `trigon.language`, and the numbers and functions around it, as they are when it
    is first used.
    """
    configure(Recipe(""), **options)  # Refuses a wrong option now, and not at the first call.
    if function is None:
        return functools.partial(JitFunction, options=options)
    return JitFunction(function, options)
