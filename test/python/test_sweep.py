"""k-means++, and sweeps of k-means from Python and from the command line."""

import functools
import itertools
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from search_model import cloud

import trigon
from trigon.cluster import sweep

KS = [2, 4, 6, 8, 12, 16]


def blobs(count=6, size=50, d=5):
    """Clusters far apart, and the number of each point's."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(count * size) % count
    points = 10 * rng.normal(size=(count, d))[labels] + rng.normal(size=(len(labels), d))
    return np.float32(points), labels


def squares(points, centers):
    return ((np.float64(points)[:, None] - centers[None]) ** 2).sum(axis=2)


@functools.cache
def seeding(target):
    return trigon.compile("kmeans_plus_plus", target=target).kmeans_plus_plus


def split_mix(seed, number):
    x = (seed + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        x = (x ^ x >> shift) * factor % 2**64
    return (x >> 11) / 2**53


def naive_seeds(points, k, seed):
    lengths, chosen = np.full(len(points), 1e100), []
    for number in range(k):
        totals = lengths.cumsum()
        pick = np.searchsorted(totals, split_mix(seed, number) * totals[-1], "right")
        chosen.append(min(pick, len(points) - 1))
        lengths = np.minimum(lengths, squares(points, points[chosen[-1:]])[:, 0])
    return points[chosen]


def test_seeds_are_those_of_the_unpruned_method(target):
    # The distances of integers are exact, and those on a line make the pruning test tight.
    rng = np.random.default_rng(0)
    line = np.arange(70)[:, None] * [1, 2]
    for seed, rows in [(0, blobs()[0].round()), (-7, line), (2**62, rng.integers(3, size=(40, 2)))]:
        points = np.float32(rows)
        found = seeding(target)(points, 12, seed)
        np.testing.assert_array_equal(found, naive_seeds(points, 12, seed))


@pytest.mark.parametrize("k", [0, 4])
def test_seeds_need_enough_points(k):
    with pytest.raises(trigon.Error, match="k must be from 1 to the number of points"):
        seeding("cpu")(np.zeros((3, 2), np.float32), k)


@pytest.mark.parametrize("reuse", ["none", "centers"])
def test_each_row_is_a_fixed_point_of_lloyds_step(reuse):
    points, _ = blobs()
    rows = sweep(points, reversed(KS), reuse=reuse)
    assert [(row.k, row.features) for row in rows] == [(k, 5) for k in KS]
    for row in rows:
        lengths = squares(points, row.centers)
        assert row.inertia == pytest.approx(lengths.min(axis=1).sum(), rel=1e-5)
        means = [points[lengths.argmin(axis=1) == label].mean(axis=0) for label in range(row.k)]
        np.testing.assert_allclose(row.centers, means, atol=1e-4)
    assert rows.elbows == {5: 6}


@pytest.mark.parametrize("kind", ["ruler", "duplicates", "grid", "offset 1e4", "lattice"])
def test_exact_reuse_changes_nothing(kind):
    points = cloud(kind, 1, 200, 4)[1]
    for arguments in {}, {"feature_counts": [1, 3, 4], "labels": np.arange(200) % 3, "folds": 2}:
        expected, found = (sweep(points, KS, reuse=each, **arguments) for each in ("none", "exact"))
        for old, new in zip(expected, found, strict=True):
            assert (old.inertia, old.error, old.steps) == (new.inertia, new.error, new.steps)
            np.testing.assert_array_equal(old.centers, new.centers)


def test_filtering_settles_most_points():
    points, _ = blobs()
    searched = [row.searched for row in sweep(points, [6, 7, 8])]
    assert searched[-1] == len(points)
    assert max(searched[:-1]) < len(points) / 4


def test_a_smaller_k_starts_from_wards_merging():
    points = np.float32(np.random.default_rng(1).normal(size=(400, 3)))
    small, large = sweep(points, [7, 30], reuse="centers", max_steps=1)
    sizes = np.bincount(squares(points, large.centers).argmin(axis=1), minlength=30)
    clusters = dict(enumerate(zip(sizes, np.float64(large.centers), strict=True)))

    def cost(pair):
        (a, x), (b, y) = (clusters[each] for each in pair)
        return a * b / (a + b) * ((x - y) ** 2).sum()

    while len(clusters) > 7:
        pair = min(itertools.combinations(clusters, 2), key=cost)
        (a, x), (b, y) = (clusters.pop(each) for each in pair)
        clusters[pair[0]] = a + b, (a * x + b * y) / (a + b)
    labels = squares(points, np.array([mean for _, mean in clusters.values()])).argmin(axis=1)
    means = [points[labels == label].mean(axis=0).tolist() for label in range(7)]
    np.testing.assert_allclose(sorted(small.centers.tolist()), sorted(means), atol=1e-5)


def test_features_are_principal_components():
    points, _ = blobs()
    variances = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
    rows = sweep(points + 1000, [1], range(1, 6))
    np.testing.assert_allclose([row.inertia for row in rows], variances.cumsum(), rtol=1e-4)
    assert [row.centers.shape for row in rows] == [(1, count) for count in range(1, 6)]


def test_the_classifier_is_scored_on_held_out_points():
    points, labels = blobs()
    one, enough = sweep(points, [1, 12], labels=np.array(list("abcdef"))[labels])
    assert one.error > 5 / 6 - 1e-9
    assert enough.error == 0
    # A centre for each training point would have no error on those.
    noise = np.random.default_rng(0).integers(2, size=len(points))
    assert 0.35 < sweep(points, [240], labels=noise)[0].error < 0.65


def test_two_phases_find_the_curve_in_fewer_steps():
    points, _ = blobs(size=200)
    full, phased = (sweep(points, KS, reuse="centers", two_phase=each) for each in (False, True))
    assert [row.k for row in phased if not row.is_estimate] == [2, 6, 16]
    assert phased.elbows == full.elbows
    assert sum(row.steps for row in phased) < sum(row.steps for row in full)
    for estimate, row in zip(phased, full, strict=True):
        assert estimate.inertia == pytest.approx(row.inertia, rel=0.05)


@pytest.mark.parametrize("two_phase", [False, True])
def test_identical_points(two_phase, tmp_path):
    rows = sweep(np.ones((9, 2)), [1, 2, 9], [1, 2], "centers", two_phase=two_phase)
    assert [row.inertia for row in rows] == [0] * 6
    assert rows.elbows == {}
    rows.plot(tmp_path / "flat.svg")
    assert "nan" not in (tmp_path / "flat.svg").read_text()


def test_progress(capsys):
    sweep(blobs()[0], [2, 3], progress=True)
    assert "50% of the trials" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": [1, 2]}, "must be a matrix of numbers"),
        ({"points": np.empty((0, 2))}, "there are 0 points"),
        ({"points": [[1], [np.nan]]}, "point 1 has a coordinate that is not a finite f32"),
        ({"points": [[1e39], [0]]}, "point 0 has a coordinate that is not a finite f32"),
        ({"ks": []}, "there is no k to try"),
        ({"ks": [1.5]}, "`ks` takes integers"),
        ({"ks": [4]}, "k = 4, but a trial has 3 points"),
        ({"ks": [3], "labels": [0, 1, 0], "folds": 3}, "k = 3, but a trial has 2 points"),
        ({"labels": [0, 1]}, "there are 3 points, but `labels` has the shape (2,)"),
        ({"labels": [0, 1, 0]}, "3 points make from 2 to 3 folds, not 5"),
        ({"feature_counts": [4]}, "cannot take 4 features of 3 coordinates"),
        ({"feature_counts": []}, "`feature_counts` is empty"),
        ({"reuse": "all"}, "unknown reuse 'all'"),
        ({"max_steps": 0}, "at least one step"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(trigon.Error, match=re.escape(message)):
        sweep(**{"points": np.eye(3), "ks": [1]} | arguments)


def run_command(build_dir, *words):
    command = [build_dir / "bin/trigon", "sweep", *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_prints_and_plots_what_python_finds(build_dir, tmp_path):
    points, labels = blobs()
    data, plot = tmp_path / "data.npz", tmp_path / "curve.svg"
    np.savez(data, x=np.float64(points), y=np.uint8(labels))
    words = [f"points={data}:x", f"labels={data}:y", "k=2:8:2, 12", "reuse=none", "folds=3"]
    done = run_command(build_dir, *words, "seed=5", "-o", plot)
    expected = sweep(points, KS[:5], None, "none", 5, labels=labels, folds=3)
    assert (done.returncode, done.stderr, done.stdout.rstrip()) == (0, "", str(expected))
    assert len(ElementTree.parse(plot).findall("{*}circle")) == 5


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("k=2", 2, "needs points=FILE and k=LIST"),
        ("points=[[1]] k=5:2", 2, "takes numbers and ranges"),
        ("points=[[1]] k=1:2000000000", 2, "at most 100000 values"),
        ("points=[[1]] k=1 ks=2", 2, "has no argument 'ks'"),
        ("points=[[1]] k=1 two_phase=1", 2, "takes true or false"),
        ("points=[[1]] k=1 -o plot.png", 2, "takes an .svg file"),
        ("points=[1] k=1", 1, "needs rank 2"),
        ("points=[[1],[2]] k=1 labels=[0.5,1]", 1, "'labels'"),
    ],
)
def test_bad_commands(build_dir, words, status, message):
    done = run_command(build_dir, *words.split())
    assert done.returncode == status
    assert message in done.stderr
