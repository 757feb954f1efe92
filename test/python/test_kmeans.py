"""The bounds that a loop carries for the nearest of points that move."""

import functools
import subprocess

import numpy as np
import pytest
from assembler import assert_no_spills, needs_ptxas
from search_model import CLOUDS, assert_same_bits, cloud

import trigon

# `trace` depends on the label of every turn, so a miss cannot heal unseen.
FOLLOW = """
def labels_by_{metric}(queries: T[m, d], path: T[turns, n, d]):
    trace = full(m, 0)
    for turn in range(turns):
        trace = trace * 1021 + argmin(distance(queries, path[turn], {metric}))
    return trace

def distances_by_{metric}(queries: T[m, d], path: T[turns, n, d]):
    trace = full(m, 0)
    last = full(m, f64(0))
    for turn in range(turns):
        values, indices = smallest(distance(queries, path[turn], {metric}), 1)
        trace = trace * 1021 + indices[:, 0]
        last = f64(values[:, 0])
    return trace, last
"""
UNTIL_STILL = """
def until_still(points: f32[n, d], start: f32[k, d], tolerance: f32):
    centers = start
    labels = full(n, 0)
    steps = 0
    shift = tolerance + 1
    while shift > tolerance:
        labels = argmin(distance(points, centers, l2))
        moved = group_mean(points, labels, centers)
        shift = max(max(abs(moved - centers), axis=1))
        centers = moved
        steps = steps + 1
    return centers, labels, steps
"""
SOURCE = UNTIL_STILL + "".join(FOLLOW.format(metric=each) for each in ["l2", "sq_l2", "cosine"])


@functools.cache
def compiled(name, target, variant, **options):
    force = {"search": variant} if variant else None
    source = name if name.endswith("kmeans") else SOURCE
    return getattr(trigon.compile(source, target=target, force=force, **options), name)


def hostile_path(points, queries, seed):
    """Nudges of a few ulps and small steps, between all the moves that could break a bound."""
    rng = np.random.default_rng(seed)
    path = [points]

    def turn(rows=(), values=0):
        path.append(path[-1].copy())
        path[-1][list(rows)] = values

    def step(share):
        goals = queries[rng.integers(len(queries), size=len(points))]
        path.append((path[-1] + share * (np.float64(goals) - path[-1])).astype(points.dtype))

    first, middle, last = 0, len(points) // 2, len(points) - 1
    with np.errstate(all="ignore"):
        for share in 0, 2e-7, 0.02:
            step(share)
        before = path[-1]
        turn([first, last], before[[middle, middle]])  # Twins, of which the first wins.
        turn([first, last], before[[last, first]])
        step(0.01)
        if points.dtype.kind == "f":
            turn([middle, last], [[1e9], [np.nan]])
        turn([middle, last], queries[[0, -1]])
        step(2e-7)
    return np.stack(path)


def check_following(name, target, queries, points, label, **options):
    path = hostile_path(points, queries, len(points))
    expected = compiled(name, "cpu", "plain")(queries, path)
    assert_same_bits(compiled(name, target, "carried", **options)(queries, path), expected, label)


# Boxes; groups of one panel; rows that are long enough for a bound on each point; few points.
SHAPES = [(100, 40, 3), (60, 40, 7), (24, 20, 34), (50, 6, 9)]
# Several blocks of queries, and groups of several panels.
LARGE_SHAPES = [(700, 70, 2), (600, 75, 7), (30, 600, 5), (130, 37, 64)]
SIMULATED_CLOUDS = ["ruler", "duplicates", "offset 1e4", "uneven rows", "NaN and infinity"]


@pytest.mark.parametrize("name", ["labels_by_sq_l2", "labels_by_cosine"])
def test_hostile_moves(target, name):
    cases = [(kind, shape) for kind in CLOUDS for shape in SHAPES]
    cases += [("grid", shape) for shape in LARGE_SHAPES]
    if target == "cuda-sim":
        cases = [(kind, (36, 35, 6)) for kind in SIMULATED_CLOUDS]
    for kind, shape in cases:
        check_following(name, target, *cloud(kind, *shape), f"{kind} {shape}")


def test_distances_in_f64_and_odd_sizes(target):
    for shape in (
        (260, 9, 4),
        (33, 1, 5),
        (40, 7, 5),
        (1, 3, 1),
        (20, 5, 0),
        (2, 1030, 5),
        (9, 17, 70),
    ):
        rows = cloud("NaN and infinity" if shape[2] == 70 else "lattice", *shape, np.float64)
        check_following("distances_by_l2", target, *rows, f"{shape}")


def test_bytes_on_another_processor():
    rng = np.random.default_rng(0)
    for m, n, d in LARGE_SHAPES:
        rows = (rng.integers(120, 140, (count, d), np.uint8) for count in (m, n))
        check_following("labels_by_l2", "cpu", *rows, f"d={d}", cpu="haswell", threads=3)


def blobs(m, k, d):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(k, d))[rng.integers(k, size=m)] + 0.2 * rng.normal(size=(m, d))
    return np.float32(points), np.float32(points[:k])


@pytest.mark.parametrize(("n", "d"), [(8000, 3), (600, 24), (600, 200)])
def test_kmeans_skips_most_pairs(target, n, d):
    if target == "cuda-sim" and d != 24:
        pytest.skip("a GPU has one kernel for all rows")
    arguments = *blobs(n, 128, d), 6
    kmeans = compiled("kmeans", target, None)
    assert_same_bits(kmeans(*arguments), compiled("kmeans", "cpu", "plain")(*arguments), "kmeans")
    report = kmeans.last_report
    assert report["choices"]["search"] == "carried"
    assert report["pairs_visited"] < 0.8 * report["pairs"]
    # Boxes have no product between them and the formula.
    assert report["pairs_scored"] < (0.25 if d == 3 else 0.15) * report["pairs"]


def test_spherical_kmeans_with_empty_documents():
    documents, start = blobs(800, 40, 30)
    documents[::50] = start[3] = 0
    found, expected = (
        compiled("spherical_kmeans", "cpu", variant)(documents, start, 8)
        for variant in ["carried", "plain"]
    )
    assert_same_bits(found, expected, "spherical_kmeans")


def test_bounds_rest_while_the_points_jump_and_wake_when_they_stop():
    rng = np.random.default_rng(0)
    queries = rng.normal(size=(3000, 30)).astype(np.float32)
    jumps = rng.normal(size=(8, 64, 30)).astype(np.float32)
    path = np.concatenate([jumps, np.repeat(jumps[-1:], 20, axis=0)])
    follow = compiled("labels_by_sq_l2", "cpu", "carried")
    expected = compiled("labels_by_sq_l2", "cpu", "plain")(queries, path)
    assert_same_bits(follow(queries, path), expected, "resting")
    usual = [s for s in follow.last_report["sites"] if s["variant"] in ("quantized", "dense")]
    assert [site["runs"] for site in usual] == [6]


def test_the_bounds_keep_to_their_budget():
    m, d = 4096, 8
    peaks = []
    for k in 16, 2048:
        points, start = blobs(m, k, d)
        follow = compiled("labels_by_sq_l2", "cpu", "carried")
        follow(points, start[None])
        peaks.append(follow.last_report["peak_bytes"])
    assert peaks[1] - peaks[0] < 128 * m + 400 * 2048


#
# Faults that users have met in other libraries' k-means.
#


def in_each_variant(name, target):
    names = compiled(name, target, "plain").variants["search"]
    return [compiled(name, target, variant) for variant in names]


def column(*values):
    return np.float32(values)[:, None]


def test_a_cluster_that_empties_keeps_its_centre(target):
    for until_still in in_each_variant("until_still", target):
        centers, labels, _ = until_still(column(0, 1, 10, 11), column(0, 1, 100), 0)
        assert labels.tolist() == [0, 0, 1, 1]
        assert centers.tolist() == [[0.5], [10.5], [100]]


def test_every_variant_stops_at_the_same_step(target):
    for until_still in in_each_variant("until_still", target):
        for scale in 1, 1 / 1024:
            points, start = column(0, 1, 10, 11) * scale, column(0, 1) * scale
            centers, _, steps = until_still(points, start, 1e-4 * scale)
            assert (steps, centers.tolist()) == (3, [[0.5 * scale], [10.5 * scale]])
            centers, _, steps = until_still(points, start, 7 * scale)
            assert (steps, centers.tolist()) == (1, (column(0, 22 / 3) * scale).tolist())


def test_a_mean_survives_cancellation(target):
    points = np.tile(column(1e8, 1, -1e8, 1), (1024, 1))
    for until_still in in_each_variant("until_still", target):
        assert until_still(points, column(0), 0)[0].tolist() == [[0.5]]


@needs_ptxas
def test_no_kernel_spills(build_dir, trigon_opt, tmp_path):
    source, plan, ptx = (tmp_path / name for name in ["follow.tg", "plan.mlir", "kernels.ptx"])
    source.write_text(FOLLOW.format(metric="cosine").replace("T[", "f64["))
    only = ["--trigon-normalize", "--trigon-fuse", "--trigon-plan-search=gpu variants=plain"]
    subprocess.run(
        [trigon_opt, source, "--function=distances_by_cosine", *only, "-o", plan], check=True
    )
    subprocess.run(
        [build_dir / "bin/trigon", "build", plan, "--emit", "ptx", "-o", ptx], check=True
    )
    assert "_groups" in ptx.read_text()
    assert_no_spills(ptx)
