"""Classifies Fashion-MNIST by a vote of each test image's exact nearest neighbours."""

import time
from collections.abc import Callable
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

import trigon

from .fashion_mnist_data import load_images, load_labels

K = 10
RUNS = 2
CHECKED_QUERIES = 100


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def count_exact(
    queries: NDArray[np.float32],
    points: NDArray[np.float32],
    distances: NDArray[np.float32],
    indices: NDArray[np.int64],
) -> int:
    """How many rows equal a brute-force answer. In f64, sums of pixels are exact."""
    a, b = queries.astype(np.float64), points.astype(np.float64)
    squares = (a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1)
    truth = np.sqrt(squares).astype(np.float32)
    nearest = np.argsort(truth, axis=1, kind="stable")[:, :K]
    same = (nearest == indices) & (np.take_along_axis(truth, nearest, axis=1) == distances)
    return int(same.all(axis=1).sum())


def main() -> None:
    points, point_labels = load_images("train"), load_labels("train")
    queries, query_labels = load_images("t10k"), load_labels("t10k")
    print(
        f"Fashion-MNIST: {len(queries):,} queries, {len(points):,} points, "
        f"{points.shape[1]} dimensions, k = {K}\n",
        flush=True,
    )

    knn = trigon.compile("knn").knn
    first, (distances, indices) = timed(lambda: knn(queries, points, K))
    print(knn.explain(), flush=True)

    ours, theirs = [], []
    for _ in range(RUNS):
        theirs.append(timed(lambda: faiss.knn(queries, points, K))[0])
        ours.append(timed(lambda: knn(queries, points, K))[0])
    print(f"Trigon:   {min(ours):.2f} s ({first:.2f} s for the first call, which compiles)")
    print(f"faiss:    {min(theirs):.2f} s (version {faiss.__version__}; best of {RUNS}, like ours)")
    print(f"Speed-up: {min(theirs) / min(ours):.1f}x")

    sample = slice(None, None, max(1, len(queries) // CHECKED_QUERIES))
    checked = len(queries[sample])
    exact = count_exact(queries[sample], points, distances[sample], indices[sample])
    print(f"Exact:    {exact} of {checked} sampled queries equal a brute-force search in f64")
    votes = (point_labels[indices][:, :, None] == np.unique(point_labels)).sum(axis=1)
    predicted = np.unique(point_labels)[votes.argmax(axis=1)]
    print(f"Accuracy: {(predicted == query_labels).mean():.2%}, by a vote of the {K} neighbours")
    if exact != checked:
        raise SystemExit("the result is not exact")


if __name__ == "__main__":
    main()
