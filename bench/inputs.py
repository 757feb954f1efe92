"""The point sets. Each comes as (queries, points), and is made only if it is wanted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from examples.fashion_mnist_data import load_images

from .harness import Points, Settings

Inputs = tuple[Points, Points]
Maker = Callable[[], Inputs]
K = 10
_MOST_HELD_OUT = 10_000


def gaussian(settings: Settings, m: int, n: int, d: int, offset: float = 0) -> Inputs:
    random = np.random.default_rng(0)
    queries, points = (random.standard_normal((settings.size(r), d), np.float32) for r in (m, n))
    return queries + np.float32(offset), points + np.float32(offset)


def clusters(settings: Settings, m: int, n: int, d: int, count: int, spread: float) -> Inputs:
    """Gaussian clusters, of width `spread`, around Gaussian centres."""
    random = np.random.default_rng(1)
    centres = random.standard_normal((count, d), np.float32)
    queries, points = (
        centres[random.integers(count, size=len(noise))] + np.float32(spread) * noise
        for noise in gaussian(settings, m, n, d)
    )
    return queries, points


def fashion_mnist(settings: Settings) -> Inputs:
    queries, points = (load_images(part) for part in ("t10k", "train"))
    return queries[: settings.size(len(queries))], points[: settings.size(len(points))]


def held_out(settings: Settings, path: Path) -> Inputs:
    """Splits the archive's array `x` at random into a tenth of queries, and points."""
    with np.load(path) as archive:
        rows = archive["x"].astype(np.float32)
    rows = np.random.default_rng(0).permutation(rows)
    queries, points = np.split(rows, [min(len(rows) // 10, _MOST_HELD_OUT)])
    return queries[: settings.size(len(queries))], points[: settings.size(len(points))]


def from_folder(settings: Settings) -> dict[str, Maker]:
    paths = sorted(settings.data.glob("points/*.npz")) if settings.data else []
    return {path.stem: partial(held_out, settings, path) for path in paths}


def weights(d: int) -> Points:
    return np.random.default_rng(2).uniform(0.5, 2, d).astype(np.float32)
