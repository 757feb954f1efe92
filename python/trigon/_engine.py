"""The native side of a program."""

import operator
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import _native
from ._errors import Error, VariantError
from ._native import library


def count_threads(threads: int | None) -> int:
    """As the C API takes it."""
    if threads is not None and not 0 < operator.index(threads) < 2**31:
        raise Error(f"threads must be a positive number, or None for every core, not {threads}")
    return operator.index(threads or 0)


class Engine:
    """A TrigonProgram, and the contexts in which its functions run."""

    def __init__(self, handle: int, threads: int, force: Mapping[str, str]) -> None:
        self.handle = handle
        self.threads = threads
        self.force = [(str(key).encode(), str(name).encode()) for key, name in force.items()]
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

    @contextmanager
    def context(self) -> Iterator[int]:
        """A context that no other thread is using."""
        try:
            context = self._idle.pop()
        except IndexError:
            context = library.trigon_context_create(self.threads)
            for family, variant in self.force:
                library.trigon_context_force(context, family, variant)
        try:
            yield context
        finally:
            self._idle.append(context)
