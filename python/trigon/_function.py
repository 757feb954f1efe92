"""The functions of a program: calls, and binding."""

import copy
import ctypes
import inspect
import json
import keyword
import signal
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native, _values
from ._engine import Engine
from ._errors import ArgumentsError, CompileError, Error
from ._forest import Forest
from ._graph import Graph
from ._native import library
from ._values import Argument, Device, Parameter

_COMMON_TYPES = ("f32", "f64", "i32", "i64", "u8")
_HANDLES: dict[str, type[Forest | Graph]] = {"forest": Forest, "graph": Graph}

# Element types by type variable.
Types = Mapping[str, str]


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
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )


def _nest(returns: int | list[Any], results: list[Any]) -> Any:
    if isinstance(returns, int):
        return results[returns]
    return tuple(_nest(part, results) for part in returns)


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
    return (_native.Value * len(arguments))(*(_native.Value(each.tensor) for each in arguments))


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
        self._specializations: dict[str, _Specialization] = {}
        self._last_call: tuple[_Specialization, bytes] | None = None
        # What bound arguments have left: their names, the types that they settle, the types that
        # they take unless an array says otherwise, and their CUDA library.
        self._bound_names: frozenset[str] = frozenset()
        self._settled: Types = {}
        self._suggested: Types = {}
        self._library: Any = None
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
        return json.loads(self._last_call[1]) if self._last_call else None

    def explain(self) -> str:
        """What the compiler decided at each line, and what the last call did."""
        specialization, report = self._last_call or (self._default(), None)
        return _native.decode(library.trigon_explain(specialization.function, report))

    def bind(self, /, *args: Any, **kwargs: Any) -> "Function":
        """Does all the work that depends on these arguments alone, now and once.

        Gives the function of the other arguments, which has its own copy of what it needs.
        """
        given = self._match(args, kwargs, partial=True)
        pairs = [(p, given[_keyword(p)]) for p in self._parameters if _keyword(p) in given]
        return _BoundFunction(self, pairs) if pairs else self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        named = self._keywords[len(args) :]
        if len(args) + len(kwargs) == len(self._keywords) and kwargs.keys() == set(named):
            args += tuple(kwargs[name] for name in named)
        else:
            args = tuple(self._match(args, kwargs, partial=False).values())
        device = Device(args, self._library)
        pairs = list(zip(self._parameters, args, strict=True))
        arguments, types = self._convert(pairs, device, self._settled)
        specialization = self._specialize(types)

        outputs = (_native.Value * specialization.results)()
        call = library.trigon_call_interruptibly if _wants_interrupts() else library.trigon_call
        with self._engine.context() as context:
            library.trigon_context_set_stream(context, device.stream)
            if status := call(context, specialization.function, _pack(arguments), outputs):
                message = _native.decode(library.trigon_context_error(context))
                raise _native.EXCEPTIONS.get(status, Error)(message)
            owners = [_values.Result(output) for output in outputs]
            self._last_call = specialization, library.trigon_context_report(context)
        return _nest(specialization.returns, [owner.to_python(device) for owner in owners])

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
        self, pairs: Sequence[tuple[Parameter, Any]], device: Device, settled: Types
    ) -> tuple[list[Argument], Types]:
        """Arrays bind the type variables first, and then literals take their types."""
        arguments: dict[str, Argument] = {}
        types = dict(settled)
        for parameter, value in sorted(pairs, key=lambda pair: _values.is_literal(*pair)):
            is_free = parameter.type in self._variables and parameter.type not in types
            if parameter.type in _HANDLES:
                arguments[parameter.name] = _from_handle(parameter, value)
            elif _values.is_literal(parameter, value):
                element = types.get(parameter.type, parameter.type)
                if is_free:
                    element = self._suggested.get(element) or _values.literal_type(value)
                arguments[parameter.name] = _values.from_literal(parameter, value, element)
            else:
                arguments[parameter.name] = _values.from_array(parameter, value, device)
            if is_free:
                types[parameter.type] = arguments[parameter.name].element
        return [arguments[parameter.name] for parameter, _ in pairs], {**self._suggested, **types}

    def _specialize(self, types: Types) -> _Specialization:
        key = ",".join(f"{variable}={types[variable]}" for variable in self._variables)
        found = self._specializations.get(key)
        return found or self._specializations.setdefault(key, self._make(key, types))

    def _make(self, key: str, types: Types) -> _Specialization:
        function = library.trigon_program_function(
            self._engine.handle, self.__name__.encode(), key.encode()
        )
        if not function:
            typed = [each.name for each in self._parameters if each.type in types]
            cause = f"with {key}, the type of {', '.join(typed)}:\n" if key else ""
            raise CompileError(cause + _native.last_error())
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


class _BoundFunction(Function):
    """What is left of a function when some of its arguments are bound."""

    def __init__(self, source: Function, pairs: list[tuple[Parameter, Any]]) -> None:
        bound = [parameter for parameter, _ in pairs]
        others = [parameter for parameter in source._parameters if parameter not in bound]
        super().__init__(source._engine, source.__name__, source.__doc__, others, source._variables)
        self._bound_names = source._bound_names.union(map(_keyword, bound))

        device = Device((value for _, value in pairs), source._library)
        self._library = device.library
        _, self._suggested = source._convert(pairs, device, source._settled)
        # A literal settles its type only if no array can still come.
        firm = {parameter.type for parameter, v in pairs if not _values.is_literal(parameter, v)}
        open_to_arrays = {parameter.type for parameter in others if parameter.rank is not None}
        self._settled = {
            variable: element
            for variable, element in self._suggested.items()
            if variable in source._settled or variable in firm or variable not in open_to_arrays
        }

        # While a type is open, the work is done again for each that a call brings.
        is_settled = len(self._settled) == len(self._variables)
        values = [(p, value if is_settled else copy.deepcopy(value)) for p, value in pairs]
        self._origin = [(source, values)]
        self._default()
        if is_settled:
            self._origin.clear()

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, with {', '.join(sorted(self._bound_names))} bound>"

    def _make(self, key: str, types: Types) -> _Specialization:
        [(source, pairs)] = self._origin
        whole = source._specialize(types)
        device = Device(value for _, value in pairs)
        arguments, _ = source._convert(pairs, device, types)
        names = ",".join(parameter.name for parameter, _ in pairs).encode()

        function = ctypes.POINTER(_native.Function)()
        bind = library.trigon_bind_interruptibly if _wants_interrupts() else library.trigon_bind
        with self._engine.context() as context:
            library.trigon_context_set_stream(context, device.stream)
            if status := bind(context, whole.function, names, _pack(arguments), function):
                raise _native.EXCEPTIONS.get(status, Error)(_native.last_error())
        specialization = _Specialization(function, whole.results, whole.returns, whole.sites)
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(specialization, library.trigon_unbind, function).atexit = False
        return specialization
