"""`trigon.project` against f64, and the searches that rest on it against `plain`."""

import functools
import json
import re
import subprocess

import numpy as np
import pytest
from search_model import assert_same_bits, cloud
from search_variants import program

import trigon

PROJECT = """
func.func @project(%rows: tensor<?x?x{stored}>, %basis: tensor<?x?xf32>, %centre: tensor<?x{real}>)
    -> (tensor<?x?xf32>, tensor<?xf32>) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = tensor.dim %rows, %zero : tensor<?x?x{stored}>
  %directions = tensor.dim %basis, %one : tensor<?x?xf32>
  %width = arith.addi %directions, %one : index
  %p = tensor.empty(%count, %width) : tensor<?x?xf32>
  %e = tensor.empty(%count) : tensor<?xf32>
  %proxies, %errors = trigon.project {flags} %rows : tensor<?x?x{stored}>
      onto(%basis : tensor<?x?xf32>) centre(%centre : tensor<?x{real}>)
      outs(%p, %e : tensor<?x?xf32>, tensor<?xf32>)
  return %proxies, %errors : tensor<?x?xf32>, tensor<?xf32>
}}
"""


def make_basis(random, d, width):
    """Columns that are orthonormal, but for a margin that keeps their norm under 1."""
    return (np.linalg.qr(random.standard_normal((d, width)))[0] * (1 - 1e-6)).astype(np.float32)


@pytest.mark.parametrize(
    "stored, dtype, flags", [("f32", np.float32, ""), ("f64", np.float64, "normalized negated")]
)
def test_each_proxy_is_within_its_error_of_the_ideal_row(target, tmp_path, stored, dtype, flags):
    path = tmp_path / "project.mlir"
    path.write_text(PROJECT.format(stored=stored, real=stored, flags=flags))
    project = trigon.compile(path, target=target).project
    random = np.random.default_rng(0)
    for n, d, width in (53, 200, 131), (7, 65, 64), (9, 3, 3), (5, 17, 0), (0, 5, 2), (1, 900, 9):
        basis = make_basis(random, d, width)
        # Every other row lies in the span, where the residual's norm cancels to noise.
        rows = random.standard_normal((n, d))
        rows[::2] = rows[::2] @ basis @ basis.T if width else rows[::2]
        centre = np.full(d, 0 if flags else 1000, dtype)
        rows = (rows * 10.0 ** random.integers(-3, 4, (n, 1)) + centre).astype(dtype)
        proxies, errors = project(rows, basis, centre)

        x = rows.astype(np.float64) - centre
        x = x / np.linalg.norm(x, axis=1, keepdims=True) if flags else x
        y = x @ basis.astype(np.float64)
        rest = np.sqrt((x * x).sum(axis=1) - (y * y).sum(axis=1))
        ideal = np.column_stack([y, -rest if flags else rest])
        assert (np.linalg.norm(proxies - ideal, axis=1) <= errors).all()
        assert (errors <= 0.01 * np.linalg.norm(x, axis=1) + 1e-12).all()

    wild = np.array([[1, 2], [np.nan, 0], [np.inf, 0], [1e30, 0], [0, 0]], dtype)
    errors = project(wild, make_basis(random, 2, 1), np.zeros(2, dtype))[1]
    assert np.isnan(errors).tolist() == [False, True, True, True, bool(flags)]


def decaying(m, n, d, seed=0):
    """Queries and points whose spread along the i-th of some oblique axes is 1 / i."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.standard_normal((d, d)))[0] / np.arange(1, d + 1)[:, None]
    rows = (random.standard_normal((m + n, d)) @ axes).astype(np.float32)
    return rows[:m], rows[m:]


@pytest.mark.parametrize("name", ["knn", "knn_cosine", "retrieve", "farthest"])
def test_a_projection_drops_most_pairs_of_a_decaying_spectrum(name):
    queries, points = decaying(40, 3000, 150)
    projected, plain = (getattr(program("cpu", each), name) for each in ("projected", "plain"))
    assert_same_bits(projected(queries, points, 3), plain(queries, points, 3), name)
    assert projected.last_report["pairs_scored"] < 0.1 * projected.last_report["pairs"]
    for few in (queries, points[:0], 0), (queries[:0], points, 1), (queries, points[:2], 2):
        assert_same_bits(projected(*few), plain(*few), name)
    assert_same_bits(*(f(queries[:, :0], points[:9, :0], 2) for f in (projected, plain)), name)


def test_the_survey_and_landmarks_on_proxies_keep_the_bits(
    target, trigon_opt, source_dir, tmp_path
):
    """Only large inputs reach these units, so the plan is edited to take them always."""
    command = [trigon_opt, source_dir / "programs/search.tg", "--function=knn", "--trigon-fuse"]
    command.append("--trigon-plan-search" + ("" if target == "cpu" else "=gpu"))
    plan = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    plan = re.sub(
        r'\S+ = trigon.choice "(_rule|_proxies|_landmarks)" prefer (\S+)',
        lambda found: (
            f"%second{found.start()} = arith.constant 1 : index\n"
            + found[0].removesuffix(found[2])
            + f"%second{found.start()}"
        ),
        plan,
    )
    (tmp_path / "plan.mlir").write_text(plan)
    stacked = trigon.compile(
        tmp_path / "plan.mlir", target=target, force={"search": "projected"}
    ).knn
    for rows in (
        decaying(9, 200, 40),
        cloud("far clusters", 5, 70, 20),
        cloud("identical", 3, 40, 2),
    ):
        assert_same_bits(stacked(*rows, 3), program("cpu", "plain").knn(*rows, 3), "stacked")
        ran = {site["variant"] for site in stacked.last_report["sites"]}
        assert {"survey", "adapted", "landmarks"} <= ran


@functools.cache
def by_cost_model(variant):
    """The default profile would take some of its inputs."""
    plain = trigon.compile("def f(x: f32[n]):\n    return sort(x)\n").f
    tuned = trigon.tune(plain, [(np.ones(2, "f"),)], budget=0)
    classifiers = {"nearest": {"landmarks": [{}], "tree": 0}}
    text = json.dumps(json.loads(tuned.text) | {"program": "", "classifiers": classifiers})
    force = {"search": variant} if variant else None
    return trigon.compile("knn", force=force, profile=trigon.Profile(text, "", {})).knn


def choose(queries, points, variant=None):
    """What ran, at every level of the plan."""
    knn = by_cost_model(variant)
    _, indices = knn(queries, points, 10)
    ran = knn.last_report["choices"]["search"], {s["variant"] for s in knn.last_report["sites"]}
    np.testing.assert_equal(indices[:4], program("cpu", "plain").knn(queries[:4], points, 10)[1])
    return ran


def test_the_cost_model_follows_the_data():
    random = np.random.default_rng(0)
    queries, points = (random.standard_normal((rows, 256), np.float32) for rows in (2000, 20000))
    assert choose(queries[:100], points[:1000])[1] & {"sizes", "survey"} == {"sizes"}
    assert choose(queries, points, "dense")[1] & {"sizes", "survey"} == {"sizes"}
    variant, ran = choose(queries, points)
    assert variant in ("quantized", "dense") and {"survey", "flat"} <= ran

    centres = random.standard_normal((8, 256), np.float32)
    clustered = (centres[np.arange(len(rows)) % 8] + rows / 1000 for rows in (queries, points))
    assert choose(*clustered)[0] == "landmarks"
    assert choose(*decaying(3000, 20000, 512))[0] == "projected"
    assert choose(queries[:, :3], points[:, :3])[0] == "tree"


def test_bytes_are_not_preferred_where_they_are_slow():
    queries, points = cloud("gaussian", 20, 1000, 32)
    knn = trigon.compile("knn", cpu="generic").knn
    knn(queries, points, 3)
    assert knn.last_report["choices"]["search"] == "dense"
