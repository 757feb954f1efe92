"""`trigon.sklearn`, against scikit-learn's own estimators and its checks."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster, datasets, neighbors
from sklearn.exceptions import EfficiencyWarning
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import trigon.sklearn as ours

X, Y = datasets.make_blobs(150, 4, centers=3, cluster_std=3, random_state=0)
QUERIES = X[:20] + 0.25


def get_twin(name):
    return getattr(cluster if name == "KMeans" else neighbors, name)


def list_failures(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    return {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
def test_they_pass_the_checks_that_their_twins_pass():
    for name in ours.__all__:
        estimator = getattr(ours, name)()
        assert estimator.get_params() == get_twin(name)().get_params()
        if failures := list_failures(estimator):
            excused = list_failures(get_twin(name)())
            assert not {check: why for check, why in failures.items() if check not in excused}


@pytest.mark.parametrize("options", [{}, {"p": 3}, {"metric": "hamming"}], ids=str)
def test_neighbours_match(options):
    rows, queries = (X.round(), QUERIES.round()) if "metric" in options else (X, QUERIES)
    mine = pickle.loads(pickle.dumps(ours.NearestNeighbors(**options).fit(rows)))
    theirs = neighbors.NearestNeighbors(**options).fit(rows)
    # The second search of a kind binds the points.
    for given in (queries, None, queries) if not options else (queries,):
        np.testing.assert_allclose(mine.kneighbors(given)[0], theirs.kneighbors(given)[0])
        radius = 0.75 if "metric" in options else 4
        graphs = [each.radius_neighbors_graph(given, radius, "distance") for each in (mine, theirs)]
        np.testing.assert_allclose(graphs[0].toarray(), graphs[1].toarray())


@pytest.mark.parametrize("weights", [None, np.arange(150) % 4])
def test_kmeans_takes_the_same_path(weights):
    mine, theirs = (
        each(7, random_state=1).fit(X, sample_weight=weights)
        for each in (ours.KMeans, cluster.KMeans)
    )
    np.testing.assert_array_equal(mine.labels_, theirs.labels_)
    np.testing.assert_allclose(mine.cluster_centers_, theirs.cluster_centers_)
    np.testing.assert_allclose(mine.transform(QUERIES), theirs.transform(QUERIES))
    assert mine.n_iter_ == theirs.n_iter_
    assert mine.score(X) == pytest.approx(theirs.score(X))


def test_an_empty_cluster_moves_to_the_farthest_point():
    fitted = ours.KMeans(3, init=[[0], [1], [100]]).fit([[0.0], [1], [10], [12]])
    assert len(set(fitted.labels_)) == 3


def test_in_a_pipeline_and_a_grid_search():
    def search(module):
        pipeline = make_pipeline(StandardScaler(), module.KNeighborsClassifier())
        grid = {"kneighborsclassifier__n_neighbors": [1, 9]}
        grid["kneighborsclassifier__weights"] = ["uniform", "distance"]
        return GridSearchCV(pipeline, grid, cv=3).fit(X, Y).cv_results_["mean_test_score"]

    np.testing.assert_array_equal(search(ours), search(neighbors))


def test_as_the_neighbour_source_of_others():
    def run(module, last):
        return make_pipeline(module.KNeighborsTransformer(n_neighbors=20), last).fit(X)[-1]

    found = [run(m, cluster.DBSCAN(4, metric="precomputed")).labels_ for m in (ours, neighbors)]
    np.testing.assert_array_equal(*found)
    options = {"metric": "precomputed", "init": "random", "perplexity": 5, "max_iter": 250}
    assert np.isfinite(run(ours, TSNE(**options)).embedding_).all()


def test_sparse_input_is_refused():
    for name in ours.__all__:
        with pytest.raises(TypeError, match="takes no sparse input"):
            getattr(ours, name)().fit(sparse.csr_matrix(X), Y)


def test_a_metric_that_the_language_lacks_falls_back_and_says_so():
    with pytest.warns(EfficiencyWarning, match="no metric 'canberra'"):
        mine = ours.KNeighborsRegressor(metric="canberra").fit(X, Y)
    theirs = neighbors.KNeighborsRegressor(metric="canberra").fit(X, Y)
    np.testing.assert_array_equal(mine.predict(QUERIES), theirs.predict(QUERIES))
