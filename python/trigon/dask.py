"""Searches, selections, k-means and forests on Dask's arrays.

`threads` is for each task. Its default of 1 suits a worker that runs a task on each core.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _one_liners
from ._errors import Error
from ._one_liners import Metric
from ._programs import packaged

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError("trigon.dask needs Dask: pip install 'trigon[dask]'") from error

__all__ = ["bottom_k", "kmeans", "knn", "predict", "top_k"]

Block = NDArray[Any]
Select = Callable[[Block, int], tuple[Block, Block]]

_FAN_IN = 8
_SAMPLE_PER_CLUSTER = 256


def _check_chunks(name: str, values: Any) -> Any:
    array = da.asarray(values)
    if np.isnan(array.shape).any():
        raise Error(f"the chunks of '{name}' have unknown sizes; call .compute_chunk_sizes() first")
    return array


def _as_rows(name: str, values: Any) -> Any:
    """A matrix whose chunks hold whole rows."""
    array = _check_chunks(name, values)
    if array.ndim != 2:
        raise Error(f"'{name}' must have 2 axes, but its shape is {array.shape}")
    return array.rechunk({1: -1})


def _make_empty(rows: Any) -> Block:
    """A call on it finds a wrong type or width before any task starts, and the result's type."""
    return np.empty((0, rows.shape[1]), rows.dtype)


def _check_k(k: int, size: int) -> None:
    if not 0 <= operator.index(k) <= size:
        raise Error(f"k must be from 0 to the number of candidates, {size}, but it is {k}")


def _pair_type(value: Any) -> np.dtype[Any]:
    return np.dtype([("value", value), ("index", np.int64)], align=True)


def _pair(values: Block, indices: Block) -> Block:
    pairs = np.empty(values.shape, _pair_type(values.dtype))
    pairs["value"], pairs["index"] = values, indices
    return pairs


def _search_block(queries: Block, points: Block, start: Block, k: int, **options: Any) -> Block:
    values, indices = _one_liners.knn(queries, points, min(k, len(points)), **options)
    return _pair(values, indices + start)


def _select_block(scores: Block, start: Block, k: int, select: Select) -> Block:
    values, indices = select(scores, min(k, scores.shape[-1]))
    return _pair(values, indices + start)


def _merge_blocks(pairs: Block, k: int, select: Select, **_: Any) -> Block:
    """Neighbouring shards stand in order, so of equal values the first has the lower index."""
    values, places = select(pairs["value"], min(k, pairs.shape[-1]))
    return _pair(values, np.take_along_axis(pairs["index"], places, -1))


def _keep_block(pairs: Block, **_: Any) -> Block:
    return pairs


def _find_best(
    work: Callable[..., Block],
    operands: tuple[Any, ...],
    axes: tuple[int, ...],
    sizes: tuple[int, ...],
    k: int,
    select: Select,
    value: Any,
) -> tuple[Any, Any]:
    """Runs `work` on each shard of the last of `axes`, and merges the shards' k best in a tree."""
    _check_k(k, sum(sizes))
    starts = da.from_array(np.cumsum((0, *sizes[:-1])), chunks=1)
    meta = np.empty((0,) * len(axes), _pair_type(value))
    shards = da.blockwise(
        work, axes, *operands, starts, axes[-1:], k=k, meta=meta, concatenate=True,
        align_arrays=False, adjust_chunks={axes[-1]: tuple(min(k, size) for size in sizes)},
    )  # fmt: skip
    merge = partial(_merge_blocks, k=k, select=select)
    best = da.reduction(
        shards, _keep_block, merge, combine=merge, axis=-1, keepdims=True, output_size=k,
        split_every=_FAN_IN, dtype=meta.dtype, meta=meta,
    )  # fmt: skip
    return best["value"], best["index"]


def knn(
    queries: Any,
    points: Any,
    k: int,
    *,
    metric: Metric = "l2",
    target: str = "cpu",
    threads: int | None = 1,
) -> tuple[Any, Any]:
    """As `trigon.knn`, and with its bits: (distances, indices), in the chunks of the queries."""
    queries, points = _as_rows("queries", queries), _as_rows("points", points)
    nothing, _ = _one_liners.knn(_make_empty(queries), _make_empty(points), 0, metric=metric)
    return _find_best(
        partial(_search_block, metric=metric, target=target, threads=threads),
        (queries, (0, 2), points, (1, 2)),
        (0, 1),
        points.chunks[0],
        k,
        partial(_one_liners.bottom_k, target=target, threads=threads),
        nothing.dtype,
    )


def _select(select: Select, scores: Any, k: int) -> tuple[Any, Any]:
    scores = _check_chunks("scores", scores)
    axes, work = tuple(range(scores.ndim)), partial(_select_block, select=select)
    if not axes:
        raise Error("expected an array, but got one value")
    return _find_best(work, (scores, axes), axes, scores.chunks[-1], k, select, scores.dtype)


def top_k(scores: Any, k: int, *, target: str = "cpu", threads: int | None = 1) -> tuple[Any, Any]:
    """As `trigon.top_k`, and with its bits: (values, indices)."""
    return _select(partial(_one_liners.top_k, target=target, threads=threads), scores, k)


def bottom_k(
    scores: Any, k: int, *, target: str = "cpu", threads: int | None = 1
) -> tuple[Any, Any]:
    """As `trigon.bottom_k`, and with its bits: (values, indices)."""
    return _select(partial(_one_liners.bottom_k, target=target, threads=threads), scores, k)


def _assign_block(points: Block, centers: Block, target: str, threads: int | None) -> Any:
    return packaged("kmeans.tg", "assign", target, threads)(points, centers)


def _tally_block(points: Block, centers: Block, target: str, threads: int | None) -> Block:
    """Each cluster's sum, with its size in a last column."""
    tally = packaged("kmeans.tg", "tally", target, threads)
    return np.column_stack(tally(points, centers))[None]


def _draw_start(points: Any, k: int, seed: int) -> Any:
    count = min(len(points), _SAMPLE_PER_CLUSTER * max(k, 1))
    sample = np.sort(np.random.default_rng(seed).choice(len(points), count, replace=False))
    return _one_liners.draw_start(points[sample].compute(), k, seed, "cpu", None)


def kmeans(
    points: Any,
    start: Any = None,
    max_steps: int = 300,
    *,
    k: int | None = None,
    seed: int = 0,
    target: str = "cpu",
    threads: int | None = 1,
) -> tuple[Any, Any]:
    """As `trigon.kmeans`: (centers, labels). k-means++ draws from a sample of the points.

    The steps run at once, and each reads all the points, so `persist` them if they fit.
    """
    points = _as_rows("points", points)
    points = points.astype(np.result_type(points.dtype, np.float32))
    count = _one_liners.count_centers(start, k)
    first = start if count is None else _draw_start(points, count, seed)
    centers, options = np.asarray(first, points.dtype), {"target": target, "threads": threads}
    _assign_block(_make_empty(points), centers, "cpu", threads)

    def over_blocks(work: Callable[..., Block], axes: str, **layout: Any) -> Any:
        shared = da.from_array(centers, chunks=-1)
        return da.blockwise(
            partial(work, **options), axes, points, "nd", shared, "kd", concatenate=True, **layout
        )

    for _ in range(max_steps):
        tallies = over_blocks(
            _tally_block, "nkd", meta=np.empty((0, 0, 0)),
            adjust_chunks={"n": 1, "d": points.shape[1] + 1},
        )  # fmt: skip
        sums, sizes = np.split(tallies.sum(0, split_every=_FAN_IN).compute(), [-1], axis=1)
        moved = np.where(sizes > 0, sums / np.maximum(sizes, 1), centers).astype(points.dtype)
        if np.array_equal(moved, centers, equal_nan=True):
            break
        centers = moved
    labels = over_blocks(_assign_block, "n", meta=np.empty(0, np.int64))
    return da.from_array(centers, chunks=-1), labels


def predict(model: Any, rows: Any, *, target: str = "cpu", threads: int | None = 1) -> Any:
    """As `trigon.predict`, and with its bits. The model goes to each worker once."""
    forest, rows = _one_liners.as_forest(model), _as_rows("rows", rows)
    nothing = _one_liners.predict(forest, _make_empty(rows))
    return da.blockwise(
        partial(_one_liners.predict, target=target, threads=threads), "no",
        dask.delayed(forest, traverse=False), None, rows, "nd",
        new_axes={"o": nothing.shape[1]}, concatenate=True, meta=nothing,
    )  # fmt: skip
