"""The functions of a program."""

import _signal  # type: ignore[import-not-found]
import inspect
import json
import keyword
import signal
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _frames, _native, _progress, _values
from ._engine import Engine
from ._errors import ArgumentsError, CompileError
from ._forest import Forest
from ._graph import Graph
from ._native import library
from ._recipe import Recipe
from ._results import Result, nest
from ._shortcut import Shortcut, classify
from ._values import Argument, Device, Parameter

_COMMON_TYPES = ("f32", "f64", "i32", "i64", "u8")
_HANDLES: dict[str, type[Forest | Graph]] = {"forest": Forest, "graph": Graph}
# Values of these types are neither on a GPU nor frames.
_PLAIN = frozenset({np.ndarray, int, float, bool, Forest, Graph})
_HOST = Device(())

# Element types by type variable.
Types = Mapping[str, str]
Pairs = list[tuple[Parameter, Any]]


@dataclass(frozen=True)
class _Specialization:
    """A TrigonFunction. Its `sites` are those that it had before any binding."""

    function: Any
    results: int
    returns: int | list[Any]
    sites: list[dict[str, Any]]


class _Annotation(str):
    """Shown in a signature without quotes."""

    __repr__ = str.__str__


def _wants_interrupts() -> bool:
    # `signal.getsignal` takes microseconds, to find that a function is no member of an enum.
    return (
        threading.get_ident() == threading.main_thread().ident
        and _signal.getsignal(_signal.SIGINT) is signal.default_int_handler
    )


def _keyword(parameter: Parameter) -> str:
    """A name from MLIR may be one of Python's keywords."""
    return parameter.name + "_" * keyword.iskeyword(parameter.name)


def _from_handle(parameter: Parameter, value: Any) -> Argument:
    kind = _HANDLES[parameter.type]
    if not isinstance(value, kind):
        raise parameter.error(
            f"expected a trigon.{kind.__name__}, but got a {type(value).__name__}"
        )
    return Argument(value._tensor, parameter.type, value)


def _pack(arguments: Sequence[Argument]) -> Any:
    values = (_native.Value * len(arguments))()
    for value, argument in zip(values, arguments, strict=True):
        value.tensor = argument.tensor
    return values


def _restore(recipe: Recipe, name: str) -> "Function":
    from ._program import share

    function: Function = getattr(share(recipe), name)
    return function


class Function:
    """One function of a program. Call it by position or by name."""

    def __init__(
        self,
        engine: Engine,
        name: str,
        doc: str | None,
        parameters: list[Parameter],
        variables: list[str],
    ) -> None:
        self._engine = engine
        self._parameters = parameters
        self._keywords = [_keyword(parameter) for parameter in parameters]
        self._variables = variables
        self._specializations: dict[tuple[str, ...], _Specialization] = {}
        self._shortcuts: dict[tuple[Any, ...], tuple[_Specialization, Shortcut]] = {}
        self._last_call: tuple[_Specialization, bytes] | None = None
        # What bound arguments have left: their names, the types that they settle, the types that
        # they take unless an array says otherwise, their CUDA library, and what frames must match.
        self._bound_names: frozenset[str] = frozenset()
        self._settled: Types = {}
        self._suggested: Types = {}
        self._library: Any = None
        self._headings = _frames.Headings()
        self.__name__ = name
        self.__doc__ = doc
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(
                    _keyword(parameter),
                    inspect.Parameter.POSITIONAL_OR_KEYWORD,
                    annotation=_Annotation(parameter.annotation),
                    default=parameter.default_value,
                )
                for parameter in parameters
            ],
            # A profile gives a default to a tunable parameter, wherever that stands.
            __validate_parameters__=False,
        )

    def __repr__(self) -> str:
        return f"<trigon.Function {self.__name__}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._engine.recipe, self.__name__)

    @property
    def variants(self) -> dict[str, list[str]]:
        """What `force` accepts for this function and target, by family."""
        families: dict[str, list[str]] = {}
        for site in self._default().sites:
            if site["family"].startswith("_"):
                continue
            names = families.setdefault(site["family"], [])
            names += [each["name"] for each in site["variants"] if each["name"] not in names]
        return families

    @property
    def last_report(self) -> dict[str, Any] | None:
        """The choices and counters of the last call that succeeded; None before one has."""
        return json.loads(self._last_call[1] or "null") if self._last_call else None

    def explain(self) -> str:
        """What the compiler decided at each line, and what the last call did."""
        specialization, report = self._last_call or (self._default(), None)
        text = _native.decode(library.trigon_explain(specialization.function, report))
        return self._engine.recipe.relocate(text)

    def bind(self, /, *args: Any, **kwargs: Any) -> "Function":
        """Does all the work that depends on these arguments alone, now and once.

        Gives the function of the other arguments, which has its own copy of what it needs.
        """
        return self._bind(self._match(args, kwargs, partial=True))

    def _bind(self, given: Mapping[str, Any], copies: bool = True) -> "Function":
        """Without `copies`, the caller leaves the arrays as they are."""
        from ._bound import BoundFunction

        pairs = [(p, given[_keyword(p)]) for p in self._parameters if _keyword(p) in given]
        return BoundFunction(self, pairs, copies) if pairs else self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != len(self._keywords):
            named = self._keywords[len(args) :]
            if len(args) + len(kwargs) == len(self._keywords) and kwargs.keys() == set(named):
                args += tuple([kwargs[name] for name in named])
            else:
                args = tuple(self._match(args, kwargs, partial=False).values())
        kind = classify(args)
        if (known := self._shortcuts.get(kind)) and (values := known[1].pack(args)):
            return self._call(known[0], values, _HOST)

        pairs, device = list(zip(self._parameters, args, strict=True)), _HOST
        if self._library or not _PLAIN.issuperset(map(type, args)):
            device = Device(args, self._library)
            pairs, _ = _frames.to_arrays(pairs, self._headings, self._settled)
        arguments, types = self._convert(pairs, device, self._settled)
        specialization = self._specialize(types)
        if not known and device is _HOST and Shortcut.suits(args, arguments):
            self._shortcuts[kind] = specialization, Shortcut(arguments)
        return self._call(specialization, _pack(arguments), device)

    def _call(self, specialization: _Specialization, values: Any, device: Device) -> Any:
        outputs = (_native.Value * specialization.results)()
        call = library.trigon_call_interruptibly if _wants_interrupts() else library.trigon_call
        context = self._engine.take_context()
        try:
            self._run(call, context, device, specialization.function, values, outputs)
            report = library.trigon_context_report(context)
        finally:
            self._engine.return_context(context)
            # Ctrl-C may come just as the call succeeds.
            owners = [Result(output) for output in outputs if output.release]
        self._last_call = specialization, report
        return nest(specialization.returns, [owner.to_python(device.library) for owner in owners])

    def _run(self, work: Any, context: int, device: Device, *arguments: Any) -> None:
        if self._engine.recipe.target == "cuda":
            library.trigon_context_set_stream(context, device.stream)
        if watcher := _progress.watcher.get():
            with watcher.watch(self.__name__, context):
                status = work(context, *arguments)
        else:
            status = work(context, *arguments)
        if status:
            # A binding may fail before it reaches the context.
            is_call = work.__name__.startswith("trigon_call")
            cause = library.trigon_context_error(context) if is_call else library.trigon_error()
            raise self._engine.error(status, cause)

    def _match(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], partial: bool
    ) -> Mapping[str, Any]:
        """The values by name, in the order of the parameters."""
        signature = self.__signature__
        try:
            if repeated := self._bound_names.intersection(kwargs):
                raise TypeError(f"'{min(repeated)}' is bound already")
            if partial:
                return signature.bind_partial(*args, **kwargs).arguments
            matched = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentsError(f"{self.__name__}{signature}: {error}") from None
        matched.apply_defaults()
        return matched.arguments

    def _convert(
        self, pairs: Pairs, device: Device, settled: Types
    ) -> tuple[list[Argument], Types]:
        """Arrays bind the type variables first, and then literals take their types."""
        arguments: list[Any] = []
        types = dict(settled)
        for parameter, value in pairs:
            argument = None
            if parameter.type in _HANDLES:
                argument = _from_handle(parameter, value)
            elif not _values.is_literal(parameter, value):
                argument = _values.from_array(parameter, value, device)
                if parameter.type in self._variables:
                    types.setdefault(parameter.type, argument.element)
            arguments.append(argument)
        for number, (parameter, value) in enumerate(pairs):
            if arguments[number] is None:
                element = parameter.type
                if element in self._variables and element not in types:
                    types[element] = self._suggested.get(element) or _values.literal_type(value)
                element = types.get(element, element)
                arguments[number] = _values.from_literal(parameter, value, element)
        return arguments, {**self._suggested, **types}

    def _spell(self, types: Types) -> str:
        return ",".join(f"{variable}={types[variable]}" for variable in self._variables)

    def _specialize(self, types: Types) -> _Specialization:
        key = tuple([types[variable] for variable in self._variables])
        return self._specializations.get(key) or self._specializations.setdefault(
            key, self._make(types)
        )

    def _make(self, types: Types) -> _Specialization:
        key = self._spell(types)
        function = library.trigon_program_function(
            self._engine.handle, self.__name__.encode(), key.encode()
        )
        if not function:
            typed = [each.name for each in self._parameters if each.type in types]
            cause = f"with {key}, the type of {', '.join(typed)}:\n" if key else ""
            raise CompileError(cause + self._engine.recipe.relocate(_native.last_error()))
        about = json.loads(function.contents.description)
        return _Specialization(function, len(about["results"]), about["returns"], about["sites"])

    def _default(self) -> _Specialization:
        """The function for f32, or else for the first type that suits it."""
        errors = []
        for element in _COMMON_TYPES:
            types = {**dict.fromkeys(self._variables, element), **self._suggested, **self._settled}
            try:
                return self._specialize(types)
            except CompileError as error:
                errors.append(error)
        if self._last_call:
            return self._last_call[0]
        raise errors[0]
