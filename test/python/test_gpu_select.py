"""The GPU's selections where rows are cut up, and what RadiK's techniques save."""

import subprocess

import numpy as np
import pytest
from assembler import assert_no_spills, needs_ptxas
from select_kernels import TECHNIQUES, compiled, select_ragged, source
from select_variants import assert_same_bits

METHODS = ["stream", "radix"]
# Techniques that show in different counters are turned off together, to compile less.
UNTUNED = ("buffer", "rescheduling", "padding")
PLAIN_PASSES = ("scaling", "fusion")


def offsets_of(lengths):
    return np.cumsum([0, *lengths])


def run(x, offsets, k, method="radix", without=(), target="cuda-sim"):
    """Checks the k largest of ragged f32 rows, and gives the report."""
    top = compiled(target, source(method, without=without))
    x, offsets = x.astype(np.float32), np.asarray(offsets)
    label = f"{method}, k={k}, without {without}"
    assert_same_bits(top(x, offsets, k), select_ragged(True, x, offsets, k), label)
    return top.last_report


def reads(report, x):
    """All global traffic, in reads of the input."""
    return report["global_sectors"] * 32 / (4 * len(x))


def hostile(rng, n):
    """Any bits at all, a mass of ties, and a rising stretch."""
    specials = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], np.float32)
    noise = np.frombuffer(rng.bytes(4 * n), np.float32)
    return np.concatenate([noise, rng.choice(specials, n), np.arange(n, dtype=np.float32)])


@pytest.mark.parametrize("method", METHODS)
def test_ragged_rows_around_every_edge(gpu, method):
    rng = np.random.default_rng(0)
    offsets = offsets_of([0, 1, 255, 256, 257, 4097, 8192, 0, 8193, 9001, 20000, 3])
    x = hostile(rng, 17000)
    for k in [0, 1, 70, 1100]:
        run(x, offsets, k, method, target=gpu)
    run(x[:9001], [0, 9001], 9001, method, target=gpu)


@pytest.mark.parametrize("method", METHODS)
def test_bounds_that_fall_or_leave_the_input(gpu, method):
    x = np.random.default_rng(1).random(9000)
    run(x, [-7, 2**62, 5, 9000, 0, 8999, -(2**63), 9001, 9002], 5, method, target=gpu)


@pytest.mark.parametrize(("method", "dtype"), [("stream", np.int64), ("radix", np.float64)])
def test_wide_keys_under_a_mask(gpu, method, dtype):
    rng = np.random.default_rng(2)
    # Rows differ only in low bits, only in high bits, and hardly at all.
    bits = rng.integers(0, [[1 << 20], [1 << 20], [2], [9]], (4, 9001)) << [[0], [44], [0], [0]]
    x = (bits + (1 << 62)).view(dtype)
    mask = rng.random(x.shape) < [[0.9], [0.002], [1], [0]]
    element = f"{np.dtype(dtype).kind}64"
    top = compiled(gpu, source(method, element, "smallest", ragged=False, masked=True))
    expected = select_ragged(False, x.ravel(), offsets_of([9001] * 4), 40, mask.ravel())
    assert_same_bits(top(x, mask, 40), expected, method)


def test_the_same_bits_with_every_technique_off(gpu):
    x = hostile(np.random.default_rng(3), 9001)
    for k in [3, 600]:
        run(x, offsets_of([9001, 9001, 5, 8990]), k, without=TECHNIQUES, target=gpu)


@pytest.mark.parametrize("rows", [1, 16])
def test_stream_minds_no_order(rows):
    rng, n = np.random.default_rng(4), 1 << 16
    offsets = offsets_of([n // rows] * rows)
    usual = run(rng.random(n), offsets, 8, "stream")["global_requests"]
    for x in [np.arange(n), -np.arange(n), np.ones(n), rng.integers(0, 3, n)]:
        assert run(x, offsets, 8, "stream")["global_requests"] < 2 * usual


def test_stream_reads_a_long_row_once():
    x = np.random.default_rng(6).random(1 << 20)
    report = run(x, [0, len(x)], 256, "stream")
    assert reads(report, x) < 1.5
    assert report["read_backs"] == 0


def test_global_atomics_fall_with_the_buffer_and_the_hierarchy():
    x = np.random.default_rng(7).random(1 << 16)
    whole, unbuffered, flat = (
        run(x, [0, len(x)], 1024, without=without)["global_atomics"]
        for without in [(), UNTUNED, TECHNIQUES]
    )
    assert whole < unbuffered < flat / 5


def test_launches_do_not_grow_with_the_batch():
    x = np.random.default_rng(8).random(4 * 8200)

    def launches(without):
        batches = [offsets_of([len(x) // rows] * rows) for rows in (1, 4)]
        reports = [run(x, offsets, 8, without=without) for offsets in batches]
        assert [report["read_backs"] for report in reports] == [0, 0]
        return [report["launches"] for report in reports]

    one, four = launches(())
    assert one == four
    one, four = launches(UNTUNED)
    assert four > 2.5 * one


def test_loads_stay_coalesced_on_misaligned_rows():
    x = np.random.default_rng(9).random(2 * 131072 + 3)
    aligned, misaligned = (run(x, offsets_of([131072] * 2) + shift, 8) for shift in (0, 3))
    scalar = run(x, offsets_of([131072] * 2) + 3, 8, without=UNTUNED)
    for counter in ["global_requests", "global_sectors"]:
        assert misaligned[counter] < 1.02 * aligned[counter]
    assert reads(scalar, x) > reads(misaligned, x) + 0.2
    assert scalar["global_requests"] > 1.3 * misaligned["global_requests"]


def test_scaling_cuts_the_candidates_of_a_narrow_range():
    x = np.random.default_rng(10).uniform(128.6, 128.7, 1 << 16)
    # The first pass counts every entry on the chip, and each later one its candidates.
    scaled, unscaled = (
        run(x, [0, len(x)], 16, without=without)["shared_atomics"] - len(x)
        for without in [(), PLAIN_PASSES]
    )
    assert scaled < len(x) / 100
    assert unscaled >= len(x)


def test_fusion_goes_below_three_reads():
    # These keys are evenly spread, and so need no scaling.
    x = np.frombuffer(np.random.default_rng(11).bytes(4 << 19), np.float32)
    x = np.where(np.isnan(x), 0, x)
    fused, unfused = (run(x, [0, len(x)], 16, without=each) for each in [(), PLAIN_PASSES])
    assert reads(fused, x) < 3 < reads(unfused, x)


@needs_ptxas
@pytest.mark.parametrize("method", METHODS)
def test_no_kernel_spills(method, build_dir, tmp_path):
    program, ptx = tmp_path / "top.mlir", tmp_path / "top.ptx"
    program.write_text(source(method))
    build = [build_dir / "bin/trigon", "build", program, "--emit", "ptx", "-o", ptx]
    subprocess.run(build, check=True)
    assert "ld.global.v4.b32" in ptx.read_text()
    assert_no_spills(ptx)
