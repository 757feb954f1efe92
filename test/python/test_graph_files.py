"""Graphs from files, arrays and SciPy."""

import copy
import gzip
import lzma
import pickle
import re
import subprocess

import numpy as np
import pytest

import trigon

BANNER = "%%MatrixMarket matrix coordinate"
PATH = [(0, 1, 5), (1, 2, 7)]
BOTH_WAYS = [(0, 1, 5), (1, 0, 5), (1, 2, 7), (2, 1, 7)]
UNWEIGHTED = [(source, target, 1) for source, target, _ in BOTH_WAYS]


def edges_of(graph):
    return sorted(zip(*(column.tolist() for column in graph.edge_list()), strict=True))


@pytest.fixture
def load(tmp_path):
    def read(text, name="g.txt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return trigon.Graph.load(tmp_path / name, **options)

    return read


GOOD_FILES = [
    ("g.txt", "# From\tTo\n1\t2\t5\n\n% more\n  2 3 7.0  # last", PATH),
    ("g.csv", '\ufeffsource,target,weight\r\n"1","2",5\r\n2, 3, +7,,\r\n,,\r\n', PATH),
    ("g.csv", "From node;To node;Length\r1;2;5\r2;3;7", PATH),
    ("g.csv", "Weight,Target,Type,Source\n5,2,x,1\n7,3,y,2", PATH),
    ("g.csv", ",a,b,c\n0,1,2,5\n1,2,3,7", PATH),
    ("g.csv", "id,src,dst,cost\n0,1,2,5\n1,2,3,7", PATH),
    ("g.csv", "c,d,w\n1,2,5\n2,3,7", PATH),
    ("g.txt", "1.0e+00 2.0e+00 5.0e+00\n2.0e+00 3.0e+00 7.0e+00\n", PATH),
    ("g.txt", "1 2 5 1700000000\n2 3 7 1700000001\n", PATH),
    ("g.txt", f"{BANNER} real general\n% c\n\n3 3 2\n1 2 5\n2 3 0.7e1\n", PATH),
    ("g.mtx", f"{BANNER} Integer SYMMETRIC\n3 3 2\n2 1 5\n3 2 7\n", BOTH_WAYS),
    ("g.mtx", f"{BANNER} pattern general\n3 3 1\n1 2\n", [(0, 1, 1)]),
    ("g.mtx", f"{BANNER[1:]} pattern symmetric\n3 3 2\n2 1\n3 2\n", UNWEIGHTED),
    ("g.mtx", f"{BANNER} real skew-symmetric\n3 3 1\n2 1 5\n", [(0, 1, -5), (1, 0, 5)]),
    ("g.gr", "c roads\np sp 3 2\nc\na 1 2 5\na 2 3 7\n", PATH),
    ("g.col", "p edge 3 2\ne 1 2\ne 2 3\n", UNWEIGHTED),
    ("g.gr", "p tw 3 2\n1 2\nc note\n2 3\n", UNWEIGHTED),
    ("g.graph", "% mesh\n3 2\n2\n 1 3 \n2\n\n", UNWEIGHTED),
    ("g.METIS", "3 2 011 2\n9 9 2 5\n% two\n9 9 1 5 3 7\n9 9 2 7\n", BOTH_WAYS),
    ("g.graph", "3 1\n\n3\n2", [(1, 2, 1), (2, 1, 1)]),
    ("g.graph", "3 2 100\n4 2\n4 1 3\n4 2\n", UNWEIGHTED),
    ("g.graph", "3 2 100\n2\n3\n\n", [(0, 1, 1), (1, 2, 1)]),
]


@pytest.mark.parametrize(("name", "text", "edges"), GOOD_FILES)
def test_formats(load, name, text, edges):
    data = text.encode()
    for suffix, stored in {
        "": data,
        ".gz": gzip.compress(data),
        ".xz": lzma.compress(data),
    }.items():
        graph = load(stored, name + suffix)
        assert edges_of(graph) == edges
        assert (graph.vertices, graph.edges, graph.ids.tolist()) == (3, len(edges), [1, 2, 3])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", "", "the file is empty"),
        ("g.txt", "# nothing\n", "there are no edges"),
        ("g.txt", "1 2\n3\n", "line 2: expected 2 columns for each edge, but found '3'"),
        ("g.txt", "7\n", "line 1: expected 2 columns"),
        ("g.txt", "1 2\r\n\r\n3 x\r\n", "line 3: expected a vertex's id"),
        ("g.txt", "1 -2\n", "line 1: expected a vertex's id"),
        ("g.txt", "1 2.5\n", "line 1: expected a vertex's id"),
        ("g.txt", f"1 {2**64}\n", "line 1: expected a vertex's id"),
        ("g.txt", "1 2 0,5\n", "line 1: expected a weight, but found '0,5'; numbers have a dec"),
        ("g.csv", "1;2;0,5\n", "line 1: expected a weight, but found '0,5'"),
        ("g.csv", "1,,5\n", "line 1: expected a vertex's id"),
        ("g.csv", "source,weight\n1,2\n", "line 1: expected a header with a source and a target"),
        ("g.csv", "a,b,weight\n1,2,\n", "line 2: expected 3 columns"),
        ("g.txt", "1 2\n".encode("utf-16"), "UTF-16"),
        ("g.mtx", "3 3 1\n1 2\n", "line 1: expected the banner"),
        ("g.mtx", f"{BANNER} complex general\n", "line 1: expected 'real' or"),
        ("g.mtx", f"{BANNER} real general\n2 3 0\n", "line 2: expected a square matrix"),
        ("g.mtx", f"{BANNER} pattern general\n2 2 1\n0 1\n", "line 3: expected a vertex from 1 to"),
        ("g.mtx", f"{BANNER} real general\n2 2 1\n1 2\n", "line 3: expected 'ROW COLUMN VALUE'"),
        ("g.gr", f"p sp 2 {10**18}\na 1 2 3\n", "line 2: the file ends after 1 of the header's"),
        ("g.gr", "p tw 2 1\n1 2\n2 1\n", "line 3: there are more than the header's 1 edges"),
        ("g.gr", f"p tw {2**31} 0\n", "line 1: expected at most 2147483647 vertices"),
        ("g.gr", "p max 2 0\n", "line 1: expected the problem"),
        ("g.graph", "3 2\n2\n1 3\n1\n", "line 4: vertex 3 and the vertices before it disagree"),
        ("g.graph", "2 1 1\n2 5\n1 6\n", "line 3: vertex 2 and the vertices before it disagree"),
        ("g.graph", "2 4\n2\n1\n", "line 1: the header has 4 edges, but the file 1"),
        ("g.graph", "2 1\n2\n1\n1\n", "line 4: there are more than the header's 2 vertices"),
    ],
)
def test_a_malformed_file_is_an_error(load, name, text, message):
    with pytest.raises(trigon.Error, match=f"{name}: .*{re.escape(message)}"):
        load(text, name)


def test_sparse_ids(load):
    graph = load("# c\n7 9000000000\n")
    assert (graph.ids.tolist(), edges_of(graph)) == ([7, 9000000000], [(0, 1, 1)])
    graph = load(f"{2**64 - 1} 3\n3 3\n", directed=False)
    assert graph.ids.tolist() == [3, 2**64 - 1]
    assert edges_of(graph) == [(0, 0, 1), (0, 1, 1), (1, 0, 1)]
    for twin in (pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph)):
        assert (twin.ids.tolist(), edges_of(twin)) == (graph.ids.tolist(), edges_of(graph))


def test_weights_convert_to_the_parameters_type(load):
    total = "def f(g: graph[{}]): return aggregate(g, g.in_degree, lambda s, d, w: w, sum)[1]"
    as_f32, as_f64, as_i64 = (trigon.compile(total.format(t)).f for t in ("f32", "f64", "i64"))
    large, tenth = load(f"0 1 {2**60 + 1}"), load("0 1 0.1")
    assert (as_i64(large), as_f64(tenth), as_f32(tenth)) == (2**60 + 1, 0.1, np.float32(0.1))
    for function, graph in ((as_i64, tenth), (as_f32, load("0 1 1e300"))):
        with pytest.raises(trigon.Error, match=r"argument 'g' .* has a weight that"):
            function(graph)
    with pytest.raises(trigon.Error, match=r"expected a trigon\.Graph, but got a list"):
        as_f32([[0, 1]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [1]), "there are 2 sources, but 1 targets"),
        (([0], [1], [1, 2]), "there are 1 sources, but 2 weights"),
        (([0.5], [1]), "expected the sources to be integers"),
        (([[0]], [[1]]), "in one dimension"),
        (([0], [-1]), "edge 0 has the vertex -1"),
        (([0], [4], None, 3), "edge 0 has the vertex 4"),
        (([0], [2**40]), "a graph has from 0 to 2147483647 vertices"),
    ],
)
def test_wrong_arrays(arguments, message):
    with pytest.raises(trigon.Error, match=message):
        trigon.Graph(*arguments)


def test_from_scipy():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.coo_array(([2, 3, 7, 0], ([0, 0, 1, 3], [1, 1, 2, 0])), shape=(5, 5))
    for each in (matrix, matrix.tocsr(), sparse.csc_matrix(matrix)):
        graph = trigon.Graph.from_scipy(each)
        assert (graph.vertices, edges_of(graph)) == (5, [*PATH, (3, 0, 0)])
    with pytest.raises(trigon.Error, match="square"):
        trigon.Graph.from_scipy(sparse.csr_array((2, 3)))


def test_the_command_reads_graphs(build_dir, tmp_path):
    (tmp_path / "g.txt").write_text("10 20\n30 20\n")

    def run(graph):
        command = [build_dir / "bin/trigon", "run", "bfs", f"g={graph}", "source=0"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        return done.returncode, (done.stdout + done.stderr).strip()

    assert run("g.txt") == (0, "result0: i32[3] = [0, 1, -1]")
    assert run("g.txt:undirected") == (0, "result0: i32[3] = [0, 1, 2]")
    status, message = run("none.txt")
    assert status == 1 and "none.txt: No such file" in message
