"""The GPU's sorts at the sizes where their kernels change, and what they ask of the hardware."""

import functools
import re
import subprocess

import numpy as np
import pytest
from assembler import assert_no_spills, needs_ptxas
from search_model import assert_same_bits

import trigon

TILE, COLUMN, RADIX_TILE = 128, 2048, 4096
DTYPES = {
    "i8": np.int8,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}

# Any relation on 16 classes of elements. An element holds its row above its class and a serial
# number, which shows that the comparator never sees a filler or a mix of rows.
LESS = """less {
  ^bb0(%a: i64, %b: i64):
    %c15 = arith.constant 15 : i64
    %c32 = arith.constant 32 : i64
    %row_a = arith.shrsi %a, %c32 : i64
    %row_b = arith.shrsi %b, %c32 : i64
    %together = arith.cmpi eq, %row_a, %row_b : i64
    trigon.check %together, "{} and {} are not of one row"(%a, %b : i64, i64)
    %class_a = arith.andi %a, %c15 : i64
    %class_b = arith.andi %b, %c15 : i64
    %i = arith.index_cast %class_a : i64 to index
    %j = arith.index_cast %class_b : i64 to index
    %first = tensor.extract %relation[%i, %j] : tensor<16x16xi1>
    trigon.yield %first : i1
}"""
CLASSES = np.arange(16)


def source(method, output, element, less=""):
    given = f"tensor<?x?x{element}>"
    result = given if output == "values" else "tensor<?x?xi64>"
    return f"""
func.func @sort(%x: {given}{", %relation: tensor<16x16xi1>" * bool(less)}) -> {result} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : {given}
  %length = tensor.dim %x, %c1 : {given}
  %init = tensor.empty(%rows, %length) : {result}
  %sorted = trigon.sort {output} using {method} ins(%x : {given}) outs(%init : {result}) {less}
  return %sorted : {result}
}}"""


@functools.cache
def compiled(target, *how):
    return trigon.compile(source(*how), target=target).sort


def draw(shape, element):
    """Random bits, with many copies of the values that an order can get wrong."""
    rng = np.random.default_rng(shape)
    dtype = np.dtype(DTYPES[element])
    bits = np.dtype(f"i{dtype.itemsize}")
    low, high = np.iinfo(bits).min, np.iinfo(bits).max
    special = np.array([low, low + 1, -1, 0, 1, high - 1, high], bits)
    if dtype.kind == "f":
        infinities = np.array([np.inf, -np.inf], dtype).view(bits)
        special = np.concatenate([special, infinities, infinities + 1])
    x = rng.integers(low, high, shape, bits)
    return np.where(rng.random(shape) < 0.3, rng.choice(special, shape), x).view(dtype)


def check(target, method, output, element, x):
    sort = compiled(target, method, output, element)
    with np.errstate(invalid="ignore"):
        order = np.argsort(x, kind="stable")
    expected = order if output == "indices" else np.take_along_axis(x, order, 1)
    assert sort(x).tobytes() == expected.tobytes(), x.shape
    return sort.last_report


def around(*edges):
    return [edge + step for edge in edges for step in (-1, 0, 1)]


EMPTY = [(0, 0), (0, 200), (3, 0)]
SHAPES = {
    # Rows that share a tile, plain merges, and a split of four and of eight ways.
    "warpsort": [(7, n) for n in around(2, 32, 64, TILE, 2 * TILE)]
    + [(1, n) for n in [*around(2 * COLUMN), 4 * COLUMN + 1]]
    + [(130, 1), (2, 2 * COLUMN + TILE)],
    # One tile, and several.
    "radix": [(2, n) for n in [1, 33, 513]] + [(1, n) for n in around(RADIX_TILE)] + [(2, 4500)],
}


@pytest.mark.parametrize(("method", "output"), [("warpsort", "values"), ("radix", "indices")])
def test_sizes_around_every_edge(gpu, method, output):
    for shape in EMPTY + SHAPES[method]:
        check(gpu, method, output, "f32", draw(shape, "f32"))


@pytest.mark.parametrize(
    ("method", "output", "element"),
    [
        ("warpsort", "values", "f16"),
        ("warpsort", "indices", "f64"),
        ("radix", "values", "i8"),
        ("radix", "values", "f64"),
    ],
)
def test_other_widths(gpu, method, output, element):
    for shape in [(3, 50), (1, 4200)]:
        check(gpu, method, output, element, draw(shape, element))


def test_a_radix_block_takes_several_tiles(gpu):
    check(gpu, "radix", "values", "i8", draw((1, 33 * RADIX_TILE + 5), "i8"))


def classified(shape):
    classes = np.random.default_rng(shape).integers(0, 16, shape)
    return (np.arange(1, shape[0] + 1)[:, None] << 32) + (np.arange(shape[1]) << 4) + classes


def test_a_comparator_keeps_ties_in_order(gpu):
    sort = compiled(gpu, "warpsort", "values", "i64", LESS)
    # The longest is split twice, and its last group has a single run.
    for shape in [(9, 5), (3, 129), (1, 8 * COLUMN + 77)]:
        x = classified(shape)
        order = np.argsort(-((x & 15) // 4), kind="stable")
        found = sort(x, CLASSES[:, None] // 4 > CLASSES // 4)
        assert_same_bits(found, np.take_along_axis(x, order, 1), f"{shape}")


@pytest.mark.parametrize(
    "relation",
    [
        np.ones((16, 16), bool),
        np.zeros((16, 16), bool),
        np.random.default_rng(0).random((16, 16)) < 0.5,
        (CLASSES[:, None] + 1) % 3 == CLASSES % 3,
    ],
    ids=["always", "never", "hash", "cyclic"],
)
def test_no_ordering_still_gives_a_permutation(gpu, relation):
    sort = compiled(gpu, "warpsort", "values", "i64", LESS)
    for shape in [(5, 21), (2, 300), (1, 3 * COLUMN + 333)]:
        x = classified(shape)
        np.testing.assert_array_equal(np.sort(sort(x, relation)), x)


def test_a_check_in_a_comparator_fails_the_call(gpu):
    sort = compiled(gpu, "warpsort", "values", "i64", LESS)
    with pytest.raises(trigon.Error, match="are not of one row"):
        sort(classified((2, 100)).reshape(1, -1), np.ones((16, 16), bool))


def test_the_split_is_even_and_merges_are_coalesced():
    n = 8 * COLUMN
    rng = np.random.default_rng(0)
    # A merge loads and stores a key and a tag of 32 items in four requests. The plain merges
    # double up to one column, and so do those after the split. Without it they would sum to 16.
    even = 4 * (2 + 2) * COLUMN // 32
    for x in [rng.random(n), np.ones(n), rng.integers(0, 2, n)]:
        report = check("cuda-sim", "warpsort", "values", "f32", x.astype(np.float32)[None])
        assert 0.9 * even < report["longest_warp_requests"] < 1.5 * even
        # Tiles and seven rounds move 8 bytes in and out, less 4 at either end.
        assert report["global_sectors"] < 1.25 * (8 * 16 - 8) * n / 32
        assert report["shared_requests"] == 0


def test_radix_scatters_are_coalesced():
    x = np.random.default_rng(0).integers(-128, 128, (1, 8 * RADIX_TILE), np.int8)
    report = check("cuda-sim", "radix", "values", "i8", x)
    # Storing each key where it belongs would alone take about a sector a key.
    assert report["global_sectors"] < 0.35 * x.size


@needs_ptxas
@pytest.mark.parametrize(
    "how",
    [("warpsort", "values", "i64", LESS), ("radix", "indices", "f32")],
    ids=lambda how: how[0],
)
def test_no_spills_and_no_barrier_in_warpsort(how, build_dir, tmp_path):
    program, ptx = tmp_path / "sort.mlir", tmp_path / "sort.ptx"
    program.write_text(source(*how))
    build = [build_dir / "bin/trigon", "build", program, "--emit", "ptx", "-o", ptx]
    subprocess.run(build, check=True)
    text = ptx.read_text()
    has_barrier = re.search(r"\b(bar|barrier)(\.cta)?\.(sync|red|arrive)", text) is not None
    assert has_barrier == (how[0] == "radix")
    assert "shfl.sync" in text
    assert_no_spills(ptx)
