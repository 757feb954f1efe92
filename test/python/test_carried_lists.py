"""Lists and sums that a loop carries give the bits of a fresh start."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import trigon

STANDARD = (Path(__file__).parents[2] / "programs" / "iterate.tg").read_text()
SOURCE = STANDARD + Path(__file__).with_name("carried_programs.tg").read_text()
TURNS = 9


@cache
def load(name, target, variant=None):
    force = {"search": variant} if variant else None
    return getattr(trigon.compile(SOURCE, target=target, force=force), name)


def compare(name, target, *arguments):
    """Gives the share of the pairs that `carried` visited."""
    carried = load(name, target, "carried")
    found, expected = carried(*arguments), load(name, "cpu", "plain")(*arguments)
    np.testing.assert_equal(found, expected)
    report = carried.last_report
    return report["pairs_visited"] / max(report["pairs"], 1)


def wander(random, rows, speed, d=2):
    start, velocity = random.random((2, rows, d))
    return start + np.arange(TURNS)[:, None, None] * (velocity - 0.5) * speed


def scenes(m=40, n=60):
    """The positions of queries and of points in every turn, and the scale of their distances."""
    random = np.random.default_rng(5)
    queries, points = wander(random, m, 0.002), wander(random, n, 0.001)
    yield queries, points, 1
    yield wander(random, m, 0.02), wander(random, n, 0.01), 1
    yield wander(random, m, 1), points, 1
    # Ties and duplicates, a flow, offsets that leave few bits, underflow and overflow.
    yield np.round(queries * 512) / 512, np.round(points[:1].repeat(TURNS, 0) * 6) / 6, 1
    flow = np.arange(TURNS)[:, None, None] * 3.0
    yield queries + flow, points + flow, 1
    yield queries + 30000, points + 30000, 1
    for scale in 1e-22, 3e19:
        yield queries * scale, points * scale, scale
    # A point that jumps beside a query, and rows that stop or start being numbers.
    jumping = points.copy()
    jumping[5:, 7] = queries[5:, 3]
    yield queries, jumping, 1
    for bad in np.nan, np.inf:
        spoilt_queries, spoilt_points = queries.copy(), points.copy()
        spoilt_queries[3:5, 0], spoilt_points[:6, 1] = bad, bad
        yield spoilt_queries, points, 1
        yield queries, spoilt_points, 1
    yield queries, points[:, :4], 1
    yield queries[:, :0], points, 1
    yield queries, points[:, :0], 1
    yield queries[:, :, :0], points[:, :, :0], 1


def test_shortlists(target):
    for number, (queries, points, _) in enumerate(scenes(m=40 if target == "cpu" else 8)):
        arguments = np.float32(queries), np.float32(points), np.arange(points.shape[1]) % 3
        shares = [compare("follow", target, *arguments, k) for k in (3, 0)[: 1 + (number == 0)]]
        if number == 0:
            assert shares[0] < 0.7


def test_neighbour_lists(target):
    for number, (queries, points, scale) in enumerate(scenes(m=40 if target == "cpu" else 8)):
        limits = np.float32(scale * (0.3 + 0.03 * (np.arange(TURNS) == 7)))
        share = compare("meet", target, np.float32(queries), np.float32(points), limits)
        if number in (0, 4):
            assert share < 0.8


def test_a_pair_that_rounding_brings_to_the_limit():
    """Two rows close in along a line, so the triangle inequality has no slack."""
    random = np.random.default_rng(6)
    directions = random.standard_normal((300, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    # The skin is at its thinnest, 1/32 of the limit, and the last step uses up just that.
    travel = (np.arange(4) == 3)[:, None, None] / 32
    points = np.float32(directions * (1 + 1 / 32) * (1 + random.uniform(-4e-7, 4e-7, (300, 1))))
    for shortfall in np.linspace(-2e-7, 4e-7, 13):
        moving = np.float32(points - directions * np.maximum(travel - shortfall, 0) * (travel > 0))
        compare("meet", "cpu", np.zeros((4, 1, 3), "f4"), moving, np.ones(4, "f4"))


def test_lists_over_the_budget_are_not_kept():
    crowd = np.zeros((4, 1500, 2), "f4")
    carried = load("contacts", "cpu", "carried")
    assert (carried(crowd[0], crowd[0], 1.0, 8) == 8 * 1500).all()
    assert carried.last_report["peak_bytes"] < 1500 * 1500


def test_nested_loops_and_changing_extents():
    random = np.random.default_rng(7)
    start, velocity, walls = random.random((3, 50, 3), np.float32)
    reach = random.uniform(0.2, 0.4, 50).astype("f4")
    assert compare("graze", "cpu", start, velocity / 3000, walls, reach, [50, 20, 0, 20]) < 0.8


def test_align_and_contacts():
    random = np.random.default_rng(8)
    model = random.random((700, 3), np.float32)
    assert compare("align", "cpu", model[:600] + np.float32(0.02), model, 12) < 0.5
    velocity = random.standard_normal((700, 3), np.float32) / 20000
    assert compare("contacts", "cpu", model, velocity, 0.1, 12) < 0.5

    position, total = model, 0
    for _ in range(12):
        position = position + velocity
        gaps = position[:, None].astype("f8") - position
        total += (np.linalg.norm(gaps, axis=2) <= np.float32(0.1)).sum(axis=1)
    found = load("contacts", "cpu", "carried")(model, velocity, 0.1, 12)
    np.testing.assert_equal(found, total)


@pytest.mark.parametrize("dtype", ["f4", "i8"])
def test_sums_follow_the_labels(target, dtype):
    random = np.random.default_rng(9)
    count = 9000 if target == "cpu" else 200
    whole = random.integers(-99, 99, (count, 35)).astype(dtype)
    inputs = [whole, whole[:, :3], whole[:0]]
    if dtype == "f4":
        # Sums that are rounded, or not finite, cannot give a term back.
        for value in 1e30, np.inf, np.nan:
            inputs.append(whole.copy())
            inputs[-1][0, 34] = value
    function = load("regroup", target)
    for rows in inputs:
        labels = random.integers(-1, 5, (4, len(rows)))
        labels[:, :1] = [[0], [1], [2], [3]]
        for groups in [5, 5, 5, 5], [5, 5, 9, 9]:
            expected = np.stack([rows[labels[-1] == g].sum(0, "f8") for g in range(groups[-1])])
            np.testing.assert_equal(function(rows, labels, groups), expected.astype(dtype))


def test_a_steady_loop_allocates_nothing_and_reads_back_one_scalar(target):
    points = np.random.default_rng(10).integers(256, size=(600, 2)).astype("f4")
    kmeans, reports = load("kmeans", target, "carried"), []
    for steps in 4, 4, 6:
        kmeans(points, points[:8], steps)
        reports.append(kmeans.last_report)
    assert reports[1]["system_allocations"] == reports[2]["system_allocations"] == 0
    if target != "cpu":
        assert reports[2]["read_backs"] - reports[1]["read_backs"] == 2
