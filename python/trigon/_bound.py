"""Functions with some of their arguments bound."""

import ctypes
import weakref
from typing import Any

from . import _frames, _native, _values
from ._function import (
    _HANDLES,
    Function,
    Pairs,
    Types,
    _keyword,
    _pack,
    _Specialization,
    _wants_interrupts,
)
from ._native import library
from ._values import Device


class BoundFunction(Function):
    """It holds the one copy of the bound arrays, which the runtime borrows and a pickle stores."""

    def __init__(self, source: Function, pairs: Pairs, copies: bool = True) -> None:
        bound = [parameter for parameter, _ in pairs]
        others = [parameter for parameter in source._parameters if parameter not in bound]
        super().__init__(source._engine, source.__name__, source.__doc__, others, source._variables)
        self._bound_names = source._bound_names.union(map(_keyword, bound))

        device = Device((value for _, value in pairs), source._library)
        self._library = device.library
        pairs, self._headings = _frames.to_arrays(pairs, source._headings, source._settled, others)
        _, self._suggested = source._convert(pairs, device, source._settled)
        # A literal settles its type only if no array can still come.
        firm = {parameter.type for parameter, v in pairs if not _values.is_literal(parameter, v)}
        open_to_arrays = {parameter.type for parameter in others if parameter.rank is not None}
        self._settled = {
            variable: element
            for variable, element in self._suggested.items()
            if variable in source._settled or variable in firm or variable not in open_to_arrays
        }

        self._source = source
        self._pairs = [
            (p, _values.keep(p, value, device) if copies and p.type not in _HANDLES else value)
            for p, value in pairs
        ]
        self._lent: list[list[_values.Argument]] = []
        # While a type is open, the work is done again for each that a call brings.
        self._default()

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, with {', '.join(sorted(self._bound_names))} bound>"

    def __reduce__(self) -> tuple[Any, ...]:
        given = {_keyword(parameter): value for parameter, value in self._pairs}
        return Function._bind, (self._source, given), {"_headings": self._headings}

    def _make(self, types: Types) -> _Specialization:
        whole = self._source._specialize(types)
        device = Device(value for _, value in self._pairs)
        arguments, _ = self._source._convert(self._pairs, device, types)
        self._lent.append(arguments)
        names = ",".join(parameter.name for parameter, _ in self._pairs).encode()

        function = ctypes.POINTER(_native.Function)()
        bind = library.trigon_bind_interruptibly if _wants_interrupts() else library.trigon_bind
        with self._engine.context() as context:
            library.trigon_context_set_lending(context, True)
            self._run(bind, context, device, whole.function, names, _pack(arguments), function)
        specialization = _Specialization(function, whole.results, whole.returns, whole.sites)
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(specialization, library.trigon_unbind, function).atexit = False
        return specialization
