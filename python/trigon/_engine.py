"""The native side of a program."""

import operator
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from . import _native
from ._errors import Error, OutOfMemoryError, VariantError
from ._native import library
from ._recipe import Recipe


def count_threads(threads: int | None) -> int:
    """As the C API takes it."""
    if threads is not None and not 0 < operator.index(threads) < 2**31:
        raise Error(f"threads must be a positive number, or None for every core, not {threads}")
    return operator.index(threads or 0)


class Engine:
    """A TrigonProgram, and the contexts in which its functions run."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.handle = handle = recipe.create()
        self.force = [(family.encode(), name.encode()) for family, name in recipe.force]
        self._idle: list[int] = []
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(self, self._destroy, handle, self._idle).atexit = False
        for family, variant in self.force:
            if library.trigon_program_check_variant(handle, family, variant):
                raise VariantError(_native.last_error())

    @staticmethod
    def _destroy(handle: int, contexts: list[int]) -> None:
        for context in contexts:
            library.trigon_context_destroy(context)
        library.trigon_program_destroy(handle)

    def take_context(self) -> int:
        """A context that no other thread uses until it is returned."""
        try:
            return self._idle.pop()
        except IndexError:
            context: int = library.trigon_context_create(self.recipe.threads)
        if not context:
            raise OutOfMemoryError("out of memory")
        for family, variant in self.force:
            library.trigon_context_force(context, family, variant)
        return context

    def return_context(self, context: int) -> None:
        self._idle.append(context)

    @contextmanager
    def context(self) -> Iterator[int]:
        context = self.take_context()
        try:
            yield context
        finally:
            self.return_context(context)

    def error(self, status: int, message: bytes) -> Error:
        return _native.EXCEPTIONS.get(status, Error)(self.recipe.relocate(_native.decode(message)))
