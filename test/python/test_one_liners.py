"""`trigon.knn` and its kin, against SciPy, NumPy and scikit-learn."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
from forest_models import make_table, train_lightgbm
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn import cluster, neighbors

import trigon

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(60, 5)).astype(np.float32)
QUERIES = RANDOM.normal(size=(7, 5)).astype(np.float32)
ROADS = sparse.random(30, 30, 0.1, "csr", np.float32, RANDOM)


def check_nearest(found, scores, k):
    order = np.argsort(scores, kind="stable")[:, :k]
    np.testing.assert_array_equal(found[1], order)
    np.testing.assert_allclose(found[0], np.take_along_axis(scores, order, 1), 1e-4)


def test_each_has_a_docstring_and_types():
    for name in trigon.__all__:
        if inspect.isfunction(function := getattr(trigon, name)):
            assert function.__doc__ and "return" in function.__annotations__, name


def test_searches():
    lengths = cdist(QUERIES, POINTS)
    check_nearest(trigon.knn(QUERIES, POINTS, 3), lengths, 3)
    check_nearest(
        trigon.knn(QUERIES, POINTS, 3, metric="l1"), cdist(QUERIES, POINTS, "cityblock"), 3
    )
    check_nearest(trigon.knn_cosine(QUERIES, POINTS, 3), cdist(QUERIES, POINTS, "cosine"), 3)
    check_nearest(trigon.knn_graph(POINTS, 2), cdist(POINTS, POINTS) + 99 * np.eye(60), 2)
    products, best = trigon.retrieve(QUERIES, POINTS, 3)
    check_nearest((-products, best), -QUERIES @ POINTS.T, 3)
    wanted, tags = np.arange(7) % 3, np.arange(60) % 3
    found = trigon.knn_filtered(QUERIES, wanted, POINTS, tags, 3)
    check_nearest(found, lengths + 99 * (wanted[:, None] != tags), 3)
    offsets, indices, _ = trigon.radius_search(QUERIES, POINTS, 2)
    np.testing.assert_array_equal(np.diff(offsets), (lengths <= 2).sum(1))
    np.testing.assert_array_equal(indices, np.nonzero(lengths <= 2)[1])
    with pytest.raises(trigon.Error, match="there is no metric 'euclid'; there are: l2"):
        trigon.knn(QUERIES, POINTS, 1, metric="euclid")


def test_a_view_of_some_columns():
    view = np.float32([[0, 9, 0], [3, 9, 4]])[:, ::2]
    assert trigon.knn([[0, 0]], view, 2)[0].tolist() == [[0, 5]]


@pytest.mark.parametrize("shape", [(9,), (4, 9), (2, 3, 9)])
def test_selection_takes_any_rank(shape):
    keys = RANDOM.integers(0, 5, shape).astype(np.float32)
    order = np.argsort(keys, kind="stable")
    np.testing.assert_array_equal(trigon.argsort(keys), order)
    np.testing.assert_array_equal(trigon.sort(keys), np.sort(keys))
    np.testing.assert_array_equal(trigon.bottom_k(keys, 4)[1], order[..., :4])
    np.testing.assert_array_equal(
        trigon.top_k(keys, 4)[1], np.argsort(-keys, kind="stable")[..., :4]
    )


def test_clustering():
    expected = cluster.KMeans(4, init=POINTS[:4], tol=0).fit(POINTS)
    centers, labels = trigon.kmeans(POINTS, POINTS[:4])
    np.testing.assert_array_equal(labels, expected.labels_)
    np.testing.assert_allclose(centers, expected.cluster_centers_, atol=1e-6)
    blobs = POINTS + np.float32(50) * (np.arange(60, dtype=np.float32) % 3)[:, None]
    for labels in trigon.kmeans(blobs, 3)[1], trigon.dbscan(blobs, 10):
        assert len(set(labels)) == 3 and (labels[3:] == labels[:-3]).all()
    factors = -neighbors.LocalOutlierFactor(5).fit(POINTS).negative_outlier_factor_
    np.testing.assert_allclose(trigon.outlier_factor(POINTS, 5), factors, 1e-4)
    with pytest.raises(trigon.Error, match="k must be from 1 to the number of points, 60"):
        trigon.kmeans(POINTS, 61)


def test_graphs():
    expected = csgraph.dijkstra(ROADS, indices=0)
    np.testing.assert_allclose(trigon.shortest_paths(ROADS, 0), expected, 1e-6)
    hops = csgraph.dijkstra(ROADS, indices=0, unweighted=True)
    np.testing.assert_array_equal(trigon.bfs(ROADS, 0), np.where(np.isinf(hops), -1, hops))
    assert len(set(trigon.components(ROADS))) == csgraph.connected_components(ROADS)[0]
    pair = trigon.Graph([0], [1], [7.0])
    np.testing.assert_allclose(trigon.pagerank(pair), [20 / 57, 37 / 57], 1e-6)
    assert trigon.widest_paths(pair, 0).tolist() == [np.inf, 7]


def test_forests_and_their_pickles():
    trained, rows = train_lightgbm(), make_table(30)[0]
    forest = pickle.loads(pickle.dumps(trigon.Forest.from_model(trained.model)))
    for model in forest, trained.model:
        np.testing.assert_allclose(trigon.predict(model, rows)[:, 0], trained.predict(rows), 1e-6)
    np.testing.assert_array_equal(trigon.leaves(forest, rows), trained.leaves(rows))


def test_programs_and_bound_searches_pickle_into_another_process():
    program = trigon.compile("knn", force={"search": "dense"})
    script = """if 1:
        import pickle, sys
        program, search, queries, points = pickle.load(sys.stdin.buffer)
        found = program.knn(queries, points, 3), search(queries, 3), search.last_report
        pickle.dump(found, sys.stdout.buffer)"""
    sent = pickle.dumps((program, program.knn.bind(points=POINTS), QUERIES, POINTS))
    *found, report = pickle.loads(
        subprocess.check_output([sys.executable, "-c", script], input=sent)
    )
    for each in found:
        check_nearest(each, cdist(QUERIES, POINTS), 3)
    assert report["choices"]["search"] == "dense"


def test_progress_follows_a_call(capsys):
    knn, seen = trigon.compile("knn", force={"search": "plain"}).knn, []
    many = RANDOM.normal(size=(3000, 32)).astype(np.float32)
    with trigon.progress(seen.append, interval=0.001):
        knn(many, many, 1)
    assert {each.function for each in seen} == {"knn"}
    assert any(0 < each.share < 1 for each in seen)
    with trigon.progress(interval=0.001):
        knn(many, many, 1)
    assert "\rknn: " in capsys.readouterr().err
    knn(many, many, 1)
    assert not capsys.readouterr().err
