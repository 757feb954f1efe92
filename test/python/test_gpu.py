"""The GPU's kernels where rows are cut into parts, and what they ask of the hardware."""

import subprocess

import numpy as np
import pytest
import reference
from assembler import assert_no_spills, needs_ptxas
from search_model import assert_same_bits, cloud, distances
from search_variants import program, variants


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_selections_in_many_parts(gpu, dtype):
    rng = np.random.default_rng(0)
    best = program(gpu).both_ends
    n = 1301
    rising = np.arange(n) - n // 2
    x = np.stack([rng.integers(-9, 9, n), rising, -rising, rng.integers(-(2**40), 2**40, n)])
    x = x.astype(dtype)
    x[0, ::7] = np.nan if dtype == np.float32 else np.iinfo(dtype).max
    mask = rng.random(x.shape) < [[0.9], [1], [1], [0.02]]
    for k in [1, 32, 33, 100, 400, n, 2 * n]:
        expected = tuple(reference.select(largest, x, k, mask) for largest in (False, True))
        assert_same_bits(best(x, mask, k), expected, f"k={k}")


def test_a_sum_does_not_depend_on_its_parts(gpu):
    rng = np.random.default_rng(1)
    totals = program(gpu).totals
    x = rng.normal(size=(7, 20001)) * 10 ** rng.uniform(-8, 8, (7, 20001))
    together = totals(x)
    np.testing.assert_allclose(together[0], x.sum(1), rtol=1e-10)
    assert_same_bits(together[1:], (x.min(1), x.max(1)), "extremes")
    for rows in [1, 3]:
        assert_same_bits(totals(x[:rows]), tuple(each[:rows] for each in together), f"{rows} rows")


def test_tiles_in_many_parts(gpu):
    queries, points = cloud("lattice", 6, 2300, 5)
    scores = distances(queries, points, "l1")
    for variant, tiled in variants("near_in_l1", gpu).items():
        for k in [3, 40]:
            expected = reference.select(False, scores, k), reference.within(scores, 0.15)
            assert_same_bits(tiled(queries, points, k, 0.15), expected, f"{variant}, k={k}")


def test_accesses_are_coalesced():
    totals = program("cuda-sim").totals
    x = np.ones((4, 4096))
    totals(x)
    assert totals.last_report["global_sectors"] < 1.25 * 3 * x.nbytes / 32


# Those that need the most registers stand for the rest; `./dev bench ptxas` assembles them all.
SPECIALIZATIONS = [("knn_filtered", "f16"), ("knn_cosine", "f64"), ("radius_search", "f32")]


@needs_ptxas
@pytest.mark.parametrize(("function", "element"), SPECIALIZATIONS)
def test_no_kernel_spills(function, element, build_dir, source_dir, tmp_path):
    ptx = tmp_path / "kernels.ptx"
    build = [build_dir / "bin/trigon", "build", function, "--type", f"T={element}"]
    subprocess.run([*build, "--emit", "ptx", "-o", ptx], cwd=source_dir, check=True)
    assert_no_spills(ptx)
