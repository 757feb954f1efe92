"""Branches, loops, functions, and programs that combine them."""

import numpy as np
from conformance import Twin, whole_numbers


def test_jumps(target):
    source = """
        def collatz(n):
            steps = 0
            while True:
                if n <= 1:
                    return steps
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                steps += 1

        def find_factors(n):
            for a in range(2, n):
                for b in range(n - 1, a - 1, -1):
                    if a * b < n:
                        break
                    elif a * b == n:
                        return a, b
            return 1, n

        def tally(n):
            total, i = 0, 0
            while i < n:
                i += 1
                if i % 2 == 0:
                    if i % 3 == 0:
                        continue
                    total += 100
                    if i > 20:
                        break
                total += i
            return total, i

        def f(n: int):
            return collatz(n), find_factors(n), tally(n)
    """
    twin = Twin(target, source)
    for n in range(-1, 30):
        twin.agrees(n)


def test_arrays_through_loops(target):
    source = """
        def f(x: f32[n], y: f32[n], steps: int):
            first, kept, grown = x, x, full(1, 1.0)
            for step in range(steps):
                x, y = y, x + y[::-1]
                if step % 2 == 1:
                    kept = kept[kept > f32(step - 9)]
                    continue
                grown = (grown[:, None] + f32(arange(2))).reshape(-1)
            return first, x, y, kept, grown, x
    """
    twin = Twin(target, source)
    for n, steps in [(0, 3), (50, 0), (50, 1), (50, 6)]:
        twin.agrees(whole_numbers(n), whole_numbers(n, seed=1), steps)


def test_arrays_through_branches(target):
    source = """
        def f(x: f32[n, d], mode: int):
            if mode == 0:
                return x, full(3, 1)
            if mode > 1:
                x = x.T
                for _ in range(mode):
                    if sum(abs(x)) > 2000:
                        return -x, arange(mode)
                    x = x * 2
            return x[1:], argmax(x)
    """
    twin = Twin(target, source)
    for mode in (0, 1, 2, 9):
        twin.agrees(whole_numbers((4, 7)), mode)


def test_functions(target):
    source = """
        SCALE = 2.5
        STEPS = arange(3)

        def twice(function, x):
            return function(function(x))

        def pad(x: T[rows, _], fill: T, count: int = 2) -> T[count, rows]:
            return full((count, rows), fill) + x[:, 0]

        def f(x: f64[n, d]):
            def shift(v):
                return v + x[0]

            (low, high), size = (x.min(), x.max()), x.size
            _, (_, _, high) = x[:2] + high
            return twice(shift, x), twice(lambda v: v * SCALE, low), pad(x, 1), (
                pad(count=3, fill=high, x=x)[STEPS],
                (size,),
            )
    """
    Twin(target, source).agrees(whole_numbers((4, 3), np.float64))


def test_kmeans(target):
    source = """
        def f(points: f32[n, d], k: int):
            centers = points[:1]
            for count in range(1, k):
                farthest = argmax(min(distance(points, centers, sq_l2), axis=1))
                order = arange(count + 1)
                centers = where((order < count)[:, None], centers[order % count], points[farthest])
            labels = full(n, -1)
            while True:
                nearest = argmin(distance(points, centers, sq_l2))
                if all(nearest == labels):
                    break
                labels = nearest
                centers = group_mean(points, labels, centers)
            return centers, labels
    """
    points = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    Twin(target, source, exact=False).agrees(points, 4)


def test_classifier(target):
    source = """
        def f(queries: u8[m, d], points: u8[n, d], labels: int[n], classes: int, k: int):
            _, nearest = smallest(distance(queries, points, l2), k)
            votes = sum(labels[nearest][:, :, None] == arange(classes), axis=1)
            return argmax(votes), mean(f32(max(votes, axis=1)))
    """
    queries, points = (whole_numbers((n, 6), np.uint8, 0, 256, seed=n) for n in (17, 150))
    Twin(target, source).agrees(queries, points, whole_numbers(150, np.int64, 0, 4), 4, 7)


def test_defaults(target):
    source = """
        LIMIT = 1_000

        def f(x: T[n], k: int = LIMIT, low: T = -inf, scale: f64 = -2.5e-1, flip: bool = False):
            return maximum(x, low), k, scale, flip
    """
    twin = Twin(target, source)
    twin.agrees(whole_numbers(3, np.float64))
    twin.agrees(whole_numbers(3, np.float64), 2, 0.5)
