"""Seeded random programs, with inputs on which NumPy's answer is exact."""

import random

import numpy as np

PARAMETERS = "a: f32[m, d], b: f32[n, d], w: f32[d], u: i64[m], v: i64[n], k: int"
METRICS = [
    *["l2", "sq_l2"] * 3,
    "l1",
    "linf",
    "hamming",
    "lambda p, q: sum(w * abs(p - q))",
    "lambda p, q: sqrt(sum((w * (p - q)) ** 2))",
    "lambda p, q: max(p - q) - sum(minimum(p, q))",
]
MASKS = [
    "u[:, None] == v[None, :]",
    "arange(m)[:, None] != arange(n)[None, :]",
    "(v > 0)[None, :] | (u < 0)[:, None]",
    "s > 2.0",
]


class Writer:
    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def literal(self):
        return self.pick(["0.5", "2.0", "-1.0", "3.0", "0.0", "-4.0"])

    def formula(self, x, others, depth):
        """Elementwise code around `x`."""
        if not depth:
            return x
        x, y = self.formula(x, others, depth - 1), self.pick([*others, self.literal()])
        return self.pick(
            [
                f"({x} + {y})",
                f"({y} - {x})",
                f"({x} * {self.literal()})",
                f"({x} * {y})",
                f"-{x}",
                f"abs({x})",
                f"minimum({x}, {y})",
                f"maximum({y}, {x})",
                f"where({x} > {y}, {x}, {self.literal()})",
                f"f32(i32({x}) // 3)",
            ]
        )

    def rows(self, name):
        return self.formula(name, ["w", "w[None, :]"], self.pick([0, 0, 0, 1]))

    def scores(self):
        a, b, metric = self.rows("a"), self.rows("b"), self.pick(METRICS)
        pairs = self.pick(
            [f"distance({a}, {b}, {metric})"] * 5
            + [f"dot({a}, {b})", "sum((a[:, None] - b[None]) ** 2, axis=2)", "a[:, :1] * b[:, 0]"]
        )
        others = ["f32(u)[:, None]", "f32(v)[None, :]", "b[:, 0]"]
        return self.formula(pairs, others, self.pick([0, 0, 1, 1, 2]))

    def consumer(self):
        mask = self.pick(["", "", f", where={self.pick(MASKS)}"])
        end, radius = (
            self.pick(["smallest", "largest"]),
            self.pick(["3.0", "f32(u)[:, None] + 6.0"]),
        )
        return self.pick(
            [f"{end}(s, k{mask})"] * 4
            + [
                f"{self.pick(['argmin', 'argmax'])}(s{mask})",
                f"within(s, {radius}{mask})",
                f"{self.pick(['min', 'max'])}(s, axis={self.pick([0, 1])})",
                f"sum(s < {self.pick(['2.0', '7.0'])}, axis={self.pick([0, 1])})",
                self.pick(["argsort(s)", "sort(s)[:, :k]", "argsort(s)[:, ::-1][:, :k]"]),
                f"group_sum(a, argmin(s{mask}), n), take(v, {end}(s, k{mask})[1], 9)",
                f"{end}(reshape(s, m * n), k, segments=arange(m + 1) * n)",
                "cumsum(i64(s), axis=1)[:, -1]",
            ]
        )

    def program(self):
        search = [f"s = {self.scores()}", f"r = {self.consumer()}"]
        shape = self.pick(["plain", "plain", "plain", "loop", "branch"])
        if shape == "loop":
            step = self.pick(
                [
                    "b = where((v > i)[:, None], b + 1.0, b)",
                    "a = a - f32(i)",
                    "b = f32(i32(group_mean(a, argmin(distance(a, b, sq_l2)), b)))",
                ]
            )
            body = [step, *search, "if i == 2:", "    break"]
            search += ["for i in range(k + 1):", *(f"    {line}" for line in body)]
        elif shape == "branch":
            search = ["if k % 2 == 0:", f"    b = {self.formula('b', ['w'], 1)}", *search]
        return f"def f({PARAMETERS}):\n" + "".join(
            f"    {line}\n" for line in [*search, "return r"]
        )


def make_inputs(seed):
    """Whole numbers with many ties, some in clusters, in sizes around those of the tiles."""
    rng = np.random.default_rng(seed)
    m, n = rng.choice([1, 5, 33, 70]), rng.choice([1, 9, 65, 300, 1100])
    d, spread = rng.choice([1, 2, 3, 8, 17, 70]), rng.choice([0, 8])
    centers = rng.integers(-spread, spread + 1, (5, d))
    a, b = (centers[rng.integers(5, size=r)] + rng.integers(-2, 3, (r, d)) for r in (m, n))
    k = int(min(n, rng.choice([0, 1, 2, 7, 40, n])))
    floats = (each.astype(np.float32) for each in (a, b, rng.integers(1, 4, d)))
    return *floats, rng.integers(-1, 3, m), rng.integers(-1, 3, n), k
