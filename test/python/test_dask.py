"""`trigon.dask` gives the bits of one machine, whatever the chunks and the workers do."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from forest_models import make_table, train_lightgbm

import trigon

RANDOM = np.random.default_rng(0)
# Few values, so that there are many ties.
POINTS = RANDOM.integers(0, 3, (90, 4)).astype(np.float32)
QUERIES = POINTS[:11] + np.float32(0.1)


def check_same(lazy, expected):
    for found, wanted, promised in zip(dask.compute(*lazy), expected, lazy, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
        assert (promised.shape, promised.dtype) == (wanted.shape, wanted.dtype)


@pytest.mark.parametrize("chunks", [90, 1, 4, (2, 0, 50, 3, 35)], ids=str)
def test_any_chunks_give_the_same_bits(chunks):
    queries, points = da.from_array(QUERIES, (4, 3)), da.from_array(POINTS, (chunks, 4))
    scores = np.where(
        POINTS.T == 2, np.float32("nan"), POINTS.T * np.float32([[0], [-0.0], [1], [1]])
    )
    for k in 0, 7, 90:
        check_same(trigon.dask.knn(queries, points, k), trigon.knn(QUERIES, POINTS, k))
        for name in "top_k", "bottom_k":
            found = getattr(trigon.dask, name)(da.from_array(scores, (3, chunks)), k)
            check_same(found, getattr(trigon, name)(scores, k))


def test_kmeans_and_predict():
    rows = RANDOM.normal(size=(200, 3)).astype(np.float32)
    lazy = da.from_array(rows, (70, 2))
    check_same(trigon.dask.kmeans(lazy, rows[:5]), trigon.kmeans(rows, rows[:5]))
    assert len(np.unique(trigon.dask.kmeans(lazy, 5, 2)[1].compute())) == 5
    model, rows = (
        train_lightgbm("classes", objective="multiclass", num_class=3).model,
        make_table()[0],
    )
    check_same(
        [trigon.dask.predict(model, da.from_array(rows, 250))], [trigon.predict(model, rows)]
    )


def test_mistakes_are_found_before_any_task_runs():
    points = da.from_array(POINTS, 10)
    with pytest.raises(trigon.Error, match="k must be from 0 to the number of candidates, 90"):
        trigon.dask.knn(QUERIES, points, 91)
    with pytest.raises(trigon.Error, match="'points'"):
        trigon.dask.knn(QUERIES[:, :3], points, 1)
    with pytest.raises(trigon.Error, match="compute_chunk_sizes"):
        trigon.dask.knn(QUERIES, points[points[:, 0] > 0], 1)


def test_a_job_outlives_a_worker_and_each_compiles_once(tmp_path):
    def load(block, block_id=None):
        if block_id == (5, 0) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    def list_programs():
        import trigon

        return sorted(recipe.name for recipe in trigon._program._shared)

    points = da.from_array(POINTS, (5, 4)).map_blocks(load, meta=POINTS[:0])
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        check_same(trigon.dask.knn(QUERIES, points, 7), trigon.knn(QUERIES, POINTS, 7))
        programs = client.run(list_programs).values()
    assert (tmp_path / "killed").exists()
    assert max(programs, key=len) == ["bottom_k", "search.tg"]
