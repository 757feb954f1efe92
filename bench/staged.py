"""Programs of several stages, each run once in a new process: `staged.py NAME SEED THREADS`.

It prints the seconds from compiling to the result. The seed varies the sizes, and so the calls.
"""

import sys
import time
from collections.abc import Callable

import numpy as np

import trigon

from .random_forest import make_forest
from .workloads import Random, draw_points, draw_size

Work = Callable[[], object]


def rerank(random: Random, threads: int) -> Work:
    n, model = draw_size(random, 1e5, 3e5), make_forest(32, 100, 32, categorical=0)
    items, features = (random.standard_normal((n, d), np.float32) for d in (128, 32))
    shortlist = draw_size(random, 500, 5_000)

    def work() -> object:
        program = trigon.compile("rerank", threads=threads)
        return program.rerank(model, items[:1], items, features, shortlist, 10)

    return work


def dbscan(random: Random, threads: int) -> Work:
    points = random.random((draw_size(random, 5e4, 2e5), draw_size(random, 2, 3)), np.float32)
    radius = (4 / len(points)) ** (1 / points.shape[1])
    return lambda: trigon.compile("dbscan", threads=threads).dbscan(points, radius, 5)


def sweep(random: Random, threads: int) -> Work:
    points = draw_points(random, draw_size(random, 1e4, 3e4), 32)
    ks = range(8, draw_size(random, 24, 64), 8)
    return lambda: trigon.cluster.sweep(points, ks, [8, 16], max_steps=30, threads=threads)


PROGRAMS = {each.__name__: each for each in (rerank, dbscan, sweep)}

if __name__ == "__main__":
    name, seed, count = sys.argv[1:]
    job = PROGRAMS[name](np.random.default_rng(int(seed)), int(count))
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)
    # A program writes its log as it is freed.
    trigon.cluster._engine.cache_clear()
