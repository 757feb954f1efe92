"""Input past a stated limit is refused quickly, under a cap on memory; input below one works."""

import gzip
import os
import resource
import struct

import numpy as np
import pytest
from test_cli import execute, npy
from test_forest_files import lightgbm_text, xgboost_text

import trigon

MOST_BYTES, MOST_SECONDS = 1 << 30, 10
FLAT = "def f(x: f32[n]):\n    return "
ARRAY, GRAPH = "top_k k=1 scores=x", "bfs source=0 g=x"
MODEL, SOURCE = "score rows=[[0.]] model=x", "./x x=[1]"
HEADER = npy(np.zeros((1, 1))).replace(b"(1, 1), }" + b" " * 18, b"(3000000000, 3000000000), }")

CASES = {
    "long source": (SOURCE, FLAT + "x\n" + "#" * 2**20, "at most 1048576 bytes"),
    "endless source": ("/dev/zero", "", "256 MiB"),
    "brackets": (SOURCE, FLAT + "(" * 100_000 + "x" + ")" * 100_000, "nest"),
    "operators": (SOURCE, FLAT + "x" + " + x" * 100_000, "nest"),
    "calls that double": (
        SOURCE,
        FLAT
        + "g40(x)\ndef g0(x):\n    return x + 1\n"
        + "".join(f"def g{n + 1}(x):\n    return g{n}(g{n}(x))\n" for n in range(40)),
        "more than 100000 operations",
    ),
    "nested MLIR": ("./x", "func.func @f() attributes {a = " + "[" * 500_000, "nest"),
    "a large result": (SOURCE, FLAT + "full((1 << 20, 1 << 20), x[0])", "out of memory"),
    "nested list": ("top_k k=1 scores=" + "[" * 100_000, "", "nested too deeply"),
    "array's header": (ARRAY, HEADER, "cut short"),
    "IDX header": (ARRAY, struct.pack(">2x2B2I", 8, 2, 2**31, 2**31), "cut short"),
    "gzip bomb": (ARRAY, gzip.compress(bytes(2**24)) * 4096, "memory"),
    "one wide row": (ARRAY, "1," * 500_000 + "\n1" * 500_000, "line 2: it has 1 field"),
    "open quotes": (ARRAY, '1\n"' * 300_000, "line 2"),
    "vertices": (GRAPH, "p sp 2000000000 0\n", "vertices"),
    "edges": (GRAPH, "p sp 2 9000000000000\n", "9000000000000"),
    "nested JSON": (MODEL, '{"a":' + "[" * 2_000_000, "nest"),
    "nested UBJSON": (MODEL, b"{i\1a" + b"[" * 2_000_000, "nest"),
    "UBJSON's count": (MODEL, b"{i\1a[$Z#L" + struct.pack(">q", 2**40) + b"}", "corrupt"),
    "leaves": (MODEL, lightgbm_text(num_leaves=2**31 - 1), "corrupt"),
    "features": (MODEL, lightgbm_text(features=2**31 - 1), "features"),
    "classes": (MODEL, xgboost_text().replace('class": "0"', 'class": "2000000000"'), "outputs"),
    "endless profile": ("top_k k=1 scores=[[1.]] --profile /dev/zero", "", "1 MiB"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan's shadow passes any cap")
@pytest.mark.parametrize("name", CASES)
def test_is_refused(build_dir, tmp_path, name):
    words, data, cause = CASES[name]
    (tmp_path / "x").write_bytes(data.encode() if isinstance(data, str) else data)
    command = build_dir / "bin/trigon", "run", *words.split(), "--threads", "1"
    assert cause in execute(*command, status=1, cwd=tmp_path, preexec_fn=cap)


def test_a_tree_may_be_as_deep_as_it_is_large(tmp_path, target):
    splits = np.arange(50_000)
    chain = {"split_feature": 0 * splits, "threshold": splits, "decision_type": 0 * splits}
    chain |= {"left_child": ~splits, "right_child": np.r_[splits[1:], ~len(splits)]}
    chain["leaf_value"] = np.arange(len(splits) + 1)
    fields = {key: " ".join(map(str, values)) for key, values in chain.items()}
    (tmp_path / "x").write_text(lightgbm_text(num_leaves=len(splits) + 1, **fields))
    rows = [[0.0], [31_000], [1e9]]
    assert trigon.predict(tmp_path / "x", rows, target=target).tolist() == [[0], [31_000], [50_000]]


def test_indices_go_past_two_to_the_31():
    # Pages that are only read take no memory.
    scores = np.zeros(2**31 + 2**12, np.uint8)
    scores[[2**31 + 5, -1]] = 7, 9
    assert trigon.top_k(scores, 2)[1].tolist() == [len(scores) - 1, 2**31 + 5]
    points = scores.reshape(-1, 1024)
    assert trigon.knn(points[-1:], points, 1)[1].tolist() == [[len(points) - 1]]
