"""What the processor can do at best, as jobs that run beside the benchmarks."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .harness import Points, Settings, load_native


class Limits:
    """Each job uses every thread, and returns how much it did."""

    def __init__(self, settings: Settings) -> None:
        self._threads = settings.threads
        self._turns = settings.size(100_000_000)
        self._pool = ThreadPoolExecutor(settings.threads)
        flags = "-O2 -march=native -mprefer-vector-width=512 -ffp-contract=fast -fPIC"
        self._loops = load_native("limits.c", f"clang-22 {flags}")
        self._loops.multiplyAdd.argtypes = ctypes.c_int64, ctypes.c_float
        self._loops.readOnce.argtypes = ctypes.c_void_p, ctypes.c_int64
        self._loops.multiplyAdd.restype = self._loops.readOnce.restype = ctypes.c_int64

    def multiply_add(self) -> int:
        """Floating-point operations in f32."""
        turns = [self._turns] * self._threads
        return sum(self._pool.map(lambda count: self._loops.multiplyAdd(count, 0.5), turns))

    def read(self, array: Points) -> int:
        """Bytes."""
        parts = np.array_split(array.ravel(), self._threads)
        return sum(self._pool.map(lambda p: self._loops.readOnce(p.ctypes.data, p.nbytes), parts))
