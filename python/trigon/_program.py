"""Compiled programs, and calls of their functions."""

import inspect
import json
import keyword
import operator
import os
import signal
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native, _values
from ._errors import ArgumentsError, CompileError, Error, VariantError
from ._native import library

_COMMON_TYPES = ("f32", "f64", "i32", "i64", "u8")


class _Engine:
    """A TrigonProgram, and the contexts in which its functions run."""

    def __init__(self, handle: int, threads: int, force: Mapping[str, str]) -> None:
        self.handle = handle
        self._threads = threads
        self._force = [(str(key).encode(), str(name).encode()) for key, name in force.items()]
        self._idle: list[int] = []
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(self, self._destroy, handle, self._idle).atexit = False
        for family, variant in self._force:
            if library.trigon_program_check_variant(handle, family, variant):
                raise VariantError(_native.last_error())

    @staticmethod
    def _destroy(handle: int, contexts: list[int]) -> None:
        for context in contexts:
            library.trigon_context_destroy(context)
        library.trigon_program_destroy(handle)

    @contextmanager
    def context(self) -> Iterator[int]:
        """A context that no other thread is using."""
        try:
            context = self._idle.pop()
        except IndexError:
            context = library.trigon_context_create(self._threads)
            for family, variant in self._force:
                library.trigon_context_force(context, family, variant)
        try:
            yield context
        finally:
            self._idle.append(context)


@dataclass(frozen=True)
class _Specialization:
    function: Any
    description: dict[str, Any]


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


class Function:
    """One function of a program. Call it by position or by name."""

    def __init__(self, engine: _Engine, entry: dict[str, Any]) -> None:
        self._engine = engine
        self._parameters = [_values.Parameter(**fields) for fields in entry["parameters"]]
        self._variables: list[str] = entry["type_variables"]
        self._specializations: dict[str, _Specialization] = {}
        self._last_call: tuple[_Specialization, bytes] | None = None
        self.__name__: str = entry["name"]
        self.__doc__ = entry["doc"] or None
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(
                    # A name from MLIR may be one of Python's keywords.
                    parameter.name + "_" * keyword.iskeyword(parameter.name),
                    inspect.Parameter.POSITIONAL_OR_KEYWORD,
                    annotation=_Annotation(parameter.annotation),
                    default=parameter.default_value,
                )
                for parameter in self._parameters
            ]
        )

    def __repr__(self) -> str:
        return f"<trigon.Function {self.__name__}{self.__signature__}>"

    @property
    def variants(self) -> dict[str, list[str]]:
        """What `force` accepts for this function and target, by family."""
        families: dict[str, list[str]] = {}
        for site in self._default().description["sites"]:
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

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != len(self._parameters):
            try:
                bound = self.__signature__.bind(*args, **kwargs)
            except TypeError as error:
                raise ArgumentsError(f"{self.__name__}{self.__signature__}: {error}") from None
            bound.apply_defaults()
            args = bound.args
        device = _values.Device(args)
        arguments, types = self._convert(args, device)
        specialization = self._specialize(types)

        inputs = (_native.Value * len(arguments))(
            *(_native.Value(each.tensor) for each in arguments)
        )
        outputs = (_native.Value * len(specialization.description["results"]))()
        call = library.trigon_call_interruptibly if _wants_interrupts() else library.trigon_call
        with self._engine.context() as context:
            library.trigon_context_set_stream(context, device.stream)
            if status := call(context, specialization.function, inputs, outputs):
                message = _native.decode(library.trigon_context_error(context))
                raise _native.EXCEPTIONS.get(status, Error)(message)
            owners = [_values.Result(output) for output in outputs]
            self._last_call = specialization, library.trigon_context_report(context)
        results = [owner.to_python(device) for owner in owners]
        return _nest(specialization.description["returns"], results)

    def _convert(
        self, values: tuple[Any, ...], device: _values.Device
    ) -> tuple[list[_values.Argument], dict[str, str]]:
        """Arrays bind the type variables first, and then literals take their types."""
        arguments: dict[str, _values.Argument] = {}
        types: dict[str, str] = {}
        pairs = zip(self._parameters, values, strict=True)
        for parameter, value in sorted(pairs, key=lambda pair: _values.is_literal(*pair)):
            is_free = parameter.type in self._variables and parameter.type not in types
            if _values.is_literal(parameter, value):
                element = types.get(parameter.type, parameter.type)
                element = _values.literal_type(value) if is_free else element
                arguments[parameter.name] = _values.from_literal(parameter, value, element)
            else:
                arguments[parameter.name] = _values.from_array(parameter, value, device)
            if is_free:
                types[parameter.type] = arguments[parameter.name].element
        return [arguments[parameter.name] for parameter in self._parameters], types

    def _specialize(self, types: Mapping[str, str]) -> _Specialization:
        key = ",".join(f"{variable}={element}" for variable, element in types.items())
        if key not in self._specializations:
            function = library.trigon_program_function(
                self._engine.handle, self.__name__.encode(), key.encode()
            )
            if not function:
                bound = [each.name for each in self._parameters if each.type in types]
                cause = f"with {key}, the type of {', '.join(bound)}:\n" if key else ""
                raise CompileError(cause + _native.last_error())
            description = json.loads(function.contents.description)
            self._specializations[key] = _Specialization(function, description)
        return self._specializations[key]

    def _default(self) -> _Specialization:
        """The function for f32, or else for the first type that suits it."""
        errors = []
        for element in _COMMON_TYPES:
            try:
                return self._specialize(dict.fromkeys(self._variables, element))
            except CompileError as error:
                errors.append(error)
        if self._last_call:
            return self._last_call[0]
        raise errors[0]


class Program:
    """A compiled source. Its functions are its attributes, and it iterates over them."""

    def __init__(self, engine: _Engine) -> None:
        for entry in json.loads(library.trigon_program_describe(engine.handle)):
            vars(self)[entry["name"]] = Function(engine, entry)

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(
            f"the program has no function '{name}' with a type for each parameter; "
            f"it has: {', '.join(vars(self)) or 'none'}"
        )

    def __iter__(self) -> Iterator[Function]:
        return iter(vars(self).values())

    def __repr__(self) -> str:
        return f"<trigon.Program with {', '.join(vars(self))}>"


def compile(
    source: str | bytes | os.PathLike[str],
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    force: Mapping[str, str] | None = None,
    profile: object = None,
) -> Program:
    """Checks a program. Each function, and each variant of it, compiles when it first runs.

    source:  `.tg` or MLIR text, the path of such a file, or a standard program's name.
    target:  "cpu", "cuda" or "cuda-sim".
    cpu:     LLVM's name for the processor, such as "x86-64-v3". The default is this one.
    threads: The most that a call uses. The default is every core.
    force:   The variant to run for each family, such as {"search": "dense"}.
    """
    if profile is not None:
        raise Error("profiles are not available yet; leave out `profile`, or use `force`")
    if threads is not None and not 0 < operator.index(threads) < 2**31:
        raise Error(f"threads must be a positive number, or None for every core, not {threads}")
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
        handle = library.trigon_program_create(text, len(text), name, *options)
    if not handle:
        raise CompileError(_native.last_error())
    return Program(_Engine(handle, operator.index(threads or 0), force or {}))
