"""Watching long calls."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Progress:
    """How far a call is. A stage is one parallel loop; how many will follow is not known."""

    __module__ = "trigon"

    function: str
    seconds: float
    stage: int
    share: float
    """Of this stage, from 0 to 1."""

    def __str__(self) -> str:
        return f"{self.function}: {self.share:.0%} of stage {self.stage}, {self.seconds:.0f} s"


@dataclass(frozen=True)
class Watcher:
    callback: Callable[[Progress], object] | None
    interval: float

    @contextmanager
    def watch(self, function: str, context: int) -> Iterator[None]:
        ended = threading.Event()
        thread = threading.Thread(target=self._follow, args=(function, context, ended), daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _follow(self, function: str, context: int, ended: threading.Event) -> None:
        start, native, width = time.monotonic(), _native.CallProgress(), 0
        while not ended.wait(self.interval):
            _native.library.trigon_context_progress(context, ctypes.byref(native))
            share = native.done / max(native.total, 1)
            now = Progress(function, time.monotonic() - start, native.stage, share)
            if self.callback:
                self.callback(now)
            else:
                width = max(width, len(str(now)))
                print(f"\r{now!s:{width}}", end="", file=sys.stderr, flush=True)
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def progress(
    callback: Callable[[Progress], object] | None = None, interval: float = 0.5
) -> Iterator[None]:
    """Shows the progress of the calls that this thread makes inside the `with`.

    callback: Gets a `Progress`, on another thread. The default is a line on the standard error.
    interval: The seconds between reports. A call that takes less gives none.
    """
    token = watcher.set(Watcher(callback, interval))
    try:
        yield
    finally:
        watcher.reset(token)
