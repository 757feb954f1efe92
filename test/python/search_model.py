"""The bits of a distance, from the definition of `trigon.fold`, and data that is hard on bounds."""

import ctypes
import ctypes.util

import numpy as np

LANES = 16

_libm_fma = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(
    ("fma", ctypes.CDLL(ctypes.util.find_library("m")))
)


def fma(x, y, z):
    """x * y + z, rounded once."""
    if x.dtype == np.float64:
        return np.frompyfunc(_libm_fma, 3, 1)(x, y, z).astype(np.float64)
    # The product is exact in f64. Rounding the sum to odd makes the second rounding harmless.
    product, addend = np.float64(x) * y, np.float64(z)
    total = product + addend
    absorbed = total - product
    error = (product - (total - absorbed)) + (addend - absorbed)
    is_even = total.view(np.int64) & 1 == 0
    needs_step = is_even & np.isfinite(total) & (error != 0)
    return np.where(needs_step, np.nextafter(total, error * np.inf), total).astype(np.float32)


def fold(x, y=None):
    """Sums x, or x * y, over the last axis."""
    x, y = np.broadcast_arrays(x, np.ones_like(x) if y is None else y)
    lanes = np.zeros((*x.shape[:-1], LANES), x.dtype)
    for start in range(0, x.shape[-1], LANES):
        left, right = x[..., start : start + LANES], y[..., start : start + LANES]
        used = left.shape[-1]
        lanes[..., :used] = fma(left, right, lanes[..., :used])
    while lanes.shape[-1] > 1:
        lanes = np.add(*np.split(lanes, 2, axis=-1))
    return lanes[..., 0] + x.dtype.type(0)


def cosine(a, b):
    norms = np.sqrt(fold(a, a)) * np.sqrt(fold(b, b))
    return np.where(norms == 0, 1, np.clip(1 - fold(a, b) / norms, 0, 2))


FORMULAS = {
    "sq_l2": lambda a, b: fold(a - b, a - b),
    "l2": lambda a, b: np.sqrt(fold(a - b, a - b)),
    "l1": lambda a, b: fold(np.abs(a - b)),
    "linf": lambda a, b: np.abs(a - b).max(-1, initial=0),
    "dot": fold,
    "cosine": cosine,
}


def distances(queries, points, metric):
    dtype = np.float64 if queries.dtype == np.float64 else np.float32
    with np.errstate(all="ignore"):
        return FORMULAS[metric](queries.astype(dtype)[:, None], points.astype(dtype)[None])


def assert_same_bits(actual, expected, label):
    """Any NaN counts as the same, but the two zeros differ."""
    if isinstance(expected, tuple):
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same_bits(*pair, f"{label}[{i}]")
        return
    np.testing.assert_array_equal(actual, expected, err_msg=label, strict=True)
    numbers = ~np.isnan(expected)
    assert (np.signbit(actual) == np.signbit(expected))[numbers].all(), label


def _spoiled(rng, shape):
    rows = rng.normal(size=shape)
    specials = [np.nan, -np.nan, np.inf, -np.inf, 1e30, -0.0]
    for row in rng.integers(shape[0], size=shape[0] // 8):
        rows[row, rng.integers(shape[1])] = rng.choice(specials)
    return rows


def _one_outlier(rng, shape):
    rows = rng.normal(size=shape)
    rows[-1] *= 1e7
    return rows


def _marks(rng, shape, count):
    """Evenly spaced, so that distances tie but for their rounding."""
    return rng.integers(max(count, 1), size=shape) * 0.3


def _beads(rng, shape):
    """Tiny clusters along a ray: neighbours are far closer than their landmarks."""
    places = _marks(rng, shape[0], shape[0] // 5) + 1
    return np.outer(places * rng.normal(1, 1e-6, shape[0]), rng.random(shape[1]))


# Each takes a generator and a shape.
CLOUDS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "duplicates": lambda rng, shape: rng.normal(size=(5, shape[1]))[rng.integers(5, size=shape[0])],
    "identical": lambda rng, shape: np.full(shape, 0.3),
    "lattice": lambda rng, shape: rng.integers(-1, 2, shape) * 0.1,
    "collinear": lambda rng, shape: np.outer(rng.normal(size=shape[0]), rng.normal(size=shape[1])),
    "ruler": lambda rng, shape: np.outer(
        _marks(rng, shape[0], shape[0] // 2), rng.random(shape[1])
    ),
    "grid": lambda rng, shape: _marks(rng, shape, 2 + int(shape[0] ** (1 / max(shape[1], 1)))) + 3,
    "beads": _beads,
    "offset 1e4": lambda rng, shape: 1e4 + rng.normal(size=shape),
    "offset 1e7": lambda rng, shape: 1e7 + rng.integers(4, size=shape),
    "far clusters": lambda rng, shape: rng.normal(rng.choice([-1e5, 1e5], (shape[0], 1)), 1, shape),
    "uneven columns": lambda rng, shape: rng.normal(size=shape) * np.logspace(-6, 6, shape[1]),
    "uneven rows": lambda rng, shape: rng.normal(
        0, 10 ** rng.uniform(-25, 22, (shape[0], 1)), shape
    ),
    "one outlier": _one_outlier,
    "sparse": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.03),
    "squares underflow": lambda rng, shape: rng.normal(size=shape) * 2e-23,
    "subnormal": lambda rng, shape: rng.normal(size=shape) * 1e-42,
    "squares overflow": lambda rng, shape: rng.normal(size=shape) * 2.2e18,
    "huge": lambda rng, shape: rng.uniform(-3e38, 3e38, shape),
    "NaN and infinity": _spoiled,
}


def cloud(name, m, n, d, dtype=np.float32, seed=0):
    """Queries and points of one kind; a third of the queries are points too."""
    rng = np.random.default_rng(seed)
    with np.errstate(over="ignore"):
        rows = CLOUDS[name](rng, (m + n, d)).astype(dtype)
    shared = min(m // 3, n)
    rows[:shared] = rows[m : m + shared]
    return rows[:m], rows[m:]
