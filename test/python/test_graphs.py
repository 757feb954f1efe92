"""Every variant of the vertex programs, against the reference."""

import concurrent.futures
import functools
import subprocess
from pathlib import Path

import graph_reference
import numpy as np
import pytest
import reference
from assembler import assert_no_spills, needs_ptxas
from conformance import assert_same, whole_numbers

import trigon

HERE = Path(__file__).parent
PROGRAMS = HERE.parents[1] / "programs"
SOURCE = "\n".join(
    path.read_text()
    for path in (PROGRAMS / "graph.tg", PROGRAMS / "analytics.tg", HERE / "graph_programs.tg")
)
MODEL = reference.load(SOURCE)
RELAXATIONS = ["frontier", "csr", "shards", "windows"]
AGGREGATIONS = RELAXATIONS[1:]


@functools.cache
def program(target, variant=None, threads=None):
    force = {"graph": variant} if variant else None
    return trigon.compile(SOURCE, target=target, force=force, threads=threads)


def each_variant(variants):
    return pytest.mark.parametrize("variant", variants)


@pytest.fixture
def compiled(target, variant):
    if target == "cpu" and variant in ("shards", "windows"):
        pytest.skip("for GPU targets")
    return program(target, variant)


def make_graph(sources, targets, vertices, dtype=np.float32, low=0):
    ends = np.array(sources, np.int64), np.array(targets, np.int64)
    weights = whole_numbers(len(sources), dtype, low, 6, seed=vertices)
    return graph_reference.Graph(*ends, weights, np.int64(vertices))


def shapes(dtype=np.float32):
    """Each has zero weights; the larger have loops, parallel edges and isolated vertices."""
    rng = np.random.default_rng(0)
    yield make_graph([], [], 3, dtype)
    yield make_graph([0, 0], [0, 0], 1, dtype)
    yield make_graph(range(17), range(1, 18), 18, dtype)
    yield make_graph(*rng.integers(0, 70, (2, 100)), 75, dtype)
    hubs = (rng.random((2, 1100)) ** 4 * 120).astype(int)
    yield make_graph(*hubs, 131, dtype)


def agrees(compiled, name, *arguments, exact=True):
    given = [each.compiled() if hasattr(each, "compiled") else each for each in arguments]
    actual, expected = getattr(compiled, name)(*given), getattr(MODEL, name)(*arguments)
    assert_same(actual, expected, name, exact)


@each_variant(RELAXATIONS)
def test_the_standard_relaxations(compiled):
    for g in shapes():
        for name in ("bfs", "shortest_paths", "widest_paths"):
            agrees(compiled, name, g, 0)
        agrees(compiled, "components", g)


@each_variant(AGGREGATIONS)
def test_the_standard_aggregations(compiled):
    for g in shapes():
        x = whole_numbers(g.vertices)
        agrees(compiled, "pagerank", g, 0.85, 3, exact=False)
        agrees(compiled, "neural", g, x / 64, 1, exact=False)
        agrees(compiled, "heat", g, x, 0.125, 2)
        agrees(compiled, "circuit", g, x, x > 4, 1e-3, 2, exact=False)


@each_variant(AGGREGATIONS[:2])
def test_other_combiners_types_and_channels(compiled):
    for g, wide in zip(shapes(), shapes(np.float64), strict=True):
        x = whole_numbers(g.vertices)
        x[1::9] = np.nan
        agrees(compiled, "extremes", g, x, whole_numbers(g.vertices, np.int64) << 40)
        for count in (0, 3, 17) if g.vertices < 100 else (2,):
            agrees(compiled, "channels", wide, whole_numbers((g.vertices, count), np.float64))


@each_variant(RELAXATIONS[:3])
def test_many_sources_and_parents(compiled):
    for g in shapes(np.float64):
        start = whole_numbers(g.vertices, np.float64, -4, 30)
        start[2::7], start[3::11] = np.inf, np.nan
        for active in (start < 3, start != 5, start < -9):
            agrees(compiled, "from_many", g, start, active)


@each_variant(RELAXATIONS[:3])
def test_other_relaxations(compiled):
    for g, whole in zip(shapes(), shapes(np.int64), strict=True):
        numbers = whole_numbers(g.vertices, np.int64, 0, 16)
        agrees(compiled, "by_integers", whole, numbers + 2**60, numbers > 11)
        for active in (numbers == 4, numbers < 5):
            agrees(compiled, "hops", g, numbers.astype(np.int32), active)
        agrees(compiled, "highest", g, np.where(numbers == 1, np.nan, numbers).astype(np.float32))
        if g.vertices > 50:
            agrees(compiled, "unproved", whole, numbers, whole_numbers(16, np.int64, 0, 16))


@each_variant(RELAXATIONS)
def test_negative_weights(compiled):
    ends = np.sort(np.random.default_rng(1).integers(0, 40, (2, 200)), axis=0)
    agrees(compiled, "shortest_paths", make_graph(ends[0], ends[1] + 1, 41, low=-5), 0)
    cycle = trigon.Graph([0, 1, 2], [1, 2, 1], [1, 1, -2], vertices=4)
    with pytest.raises(trigon.Error, match=r":\d+:\d+.*still changing after 4 rounds"):
        compiled.shortest_paths(cycle, 0)
    np.testing.assert_array_equal(compiled.shortest_paths(cycle, 3), [np.inf] * 3 + [0])


def test_overflow_falls_back_to_rounds(target):
    g = make_graph([0, 1, 2], [1, 2, 3], 5)
    start = np.array([0, 2**31 - 1, 2**31 - 2, 2**31 - 3, 9], np.int32)
    agrees(program(target, "frontier"), "hops", g, start, start == 2**31 - 3)


def test_views_and_graphs_from_arrays(target):
    compiled = program(target)
    for g in shapes():
        agrees(compiled, "views", g)
        agrees(compiled, "built", g.sources, g.targets, g.weights, g.vertices)
    with pytest.raises(trigon.Error, match="vertex 5 is out of range for 3 vertices"):
        compiled.built([0], [5], [1], 3)
    empty = trigon.Graph([], [])
    assert compiled.views(empty)[0] == len(compiled.built([], [], [], 0)[0]) == 0


@pytest.mark.parametrize("cpu", ["x86-64", "haswell"])
def test_other_processors(cpu):
    compiled = trigon.compile(SOURCE, cpu=cpu)
    *_, g = shapes()
    for name in ("bfs", "routes"):
        agrees(compiled, name, g, 0)
    agrees(compiled, "components", g)


def test_narrow_types_and_unusual_messages(target):
    *_, g, _ = shapes()
    agrees(program(target), "unusual", g, whole_numbers(g.vertices, low=0))


def test_dbscan(target):
    points = whole_numbers((300, 2), low=0, high=40)
    agrees(program(target), "dbscan", points, 2.1, 4)


def large_graphs():
    """Large enough for several tasks, for pulling and for renumbered sources."""
    rng = np.random.default_rng(2)
    count = 150_000
    sources, targets = rng.permutation(count)[(rng.random((2, 900_000)) ** 4 * count).astype(int)]
    yield sources, targets, count
    grid = np.arange(300 * 300).reshape(300, 300)
    pairs = np.c_[
        [grid[1:].ravel(), grid[:-1].ravel()], [grid[:, 1:].ravel(), grid[:, :-1].ravel()]
    ]
    pairs = pairs[:, rng.random(pairs.shape[1]) < 0.7]
    yield *np.c_[pairs, pairs[::-1]], grid.size


@pytest.mark.parametrize("threads", [1, 3])
def test_large_graphs_against_scipy(threads):
    sparse = pytest.importorskip("scipy.sparse")
    compiled = program("cpu", threads=threads)
    for sources, targets, count in large_graphs():
        weights = whole_numbers(len(sources), np.float64, 1, 200)
        matrix = sparse.csr_array((weights, (sources, targets)), (count, count))
        g, source = trigon.Graph.from_scipy(matrix), int(np.bincount(sources).argmax())
        lengths = sparse.csgraph.dijkstra(matrix, indices=source)
        np.testing.assert_array_equal(compiled.shortest_paths(g, source), lengths)
        hops = sparse.csgraph.dijkstra(matrix, indices=source, unweighted=True)
        np.testing.assert_array_equal(compiled.bfs(g, source), np.where(hops < np.inf, hops, -1))
        _, labels = sparse.csgraph.connected_components(matrix, connection="weak")
        lowest = np.unique(labels, return_index=True)[1]
        np.testing.assert_array_equal(compiled.components(g), lowest[labels])
        x = whole_numbers(count, low=0)
        flow = matrix.T @ x - matrix.sum(axis=0) * x
        np.testing.assert_array_equal(compiled.heat(g, x, 1, 1), x + flow.astype(np.float32))


def test_known_cases(target):
    compiled = program(target)
    lone_edge = trigon.Graph([0], [2], [5], vertices=4)
    np.testing.assert_array_equal(compiled.shortest_paths(lone_edge, 0), [0, np.inf, 5, np.inf])
    ring = trigon.Graph([0, 1, 2, 3], [1, 2, 3, 0], directed=False)
    assert compiled.views(ring)[2].tolist() == [2] * 4
    assert compiled.bfs(ring, 0).tolist() == [0, 1, 2, 1]
    pair = trigon.Graph([0], [1])
    np.testing.assert_allclose(compiled.pagerank(pair, 0.85, 60), [20 / 57, 37 / 57], rtol=1e-5)
    for source in (7, -1):
        with pytest.raises(trigon.Error, match="the source is not a vertex"):
            compiled.bfs(pair, source)
    with pytest.raises(trigon.Error, match="the graph has 2 vertices, but the state has 3"):
        compiled.heat(pair, [1, 2, 3], 1, 1)


def test_clean_shards_are_skipped():
    # Only the first twenty edges of the chain are reached.
    sources = np.delete(np.arange(6400), 20)
    bfs = program("cuda-sim", "shards").bfs
    assert bfs(trigon.Graph(sources, sources + 1), 0).max() == 20
    # A warp that looks at 32 vertices makes three requests to shared memory.
    assert bfs.last_report["shared_requests"] < 20 * 3 * 200 / 2


def test_a_graph_keeps_its_layouts_and_is_shared():
    compiled = program("cpu")
    *_, model = shapes()
    g, expected = model.compiled(), MODEL.bfs(model, 1)
    before = g.nbytes
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for hops in pool.map(compiled.bfs, [g] * 8, [1] * 8):
            np.testing.assert_array_equal(hops, expected)
    after = g.nbytes
    bound = compiled.bfs.bind(g=g)
    assert before < after == g.nbytes
    del g
    np.testing.assert_array_equal(bound(1), expected)


def test_a_loop_reads_nothing_back():
    pagerank = program("cuda-sim", "csr").pagerank
    pagerank(trigon.Graph([0, 1], [1, 2]), 0.85, 5)
    assert pagerank.last_report["read_backs"] == 0


@needs_ptxas
def test_no_kernel_spills(build_dir, tmp_path):
    source, ptx = tmp_path / "some.tg", tmp_path / "kernels.ptx"
    source.write_text(
        SOURCE + "\ndef f(g: graph, x: f32[n]): return bfs(g, 0), components(g), heat(g, x, 0.5, 2)"
    )
    build = [build_dir / "bin/trigon", "build", f"{source}:f", "--emit", "ptx", "-o", ptx]
    subprocess.run(build, check=True)
    assert_no_spills(ptx)
