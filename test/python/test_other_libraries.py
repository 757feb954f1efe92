"""Trigon in one process with libraries that carry an LLVM or an OpenMP of their own."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest

import trigon

WORK = {
    "trigon": "assert trigon.top_k([1.0, 3, 2], 1)[1] == [1]",
    "faiss": "assert faiss.knn(*[__import__('numpy').eye(2, dtype='f')] * 2, 1)[1][1] == 1",
    "jax": "assert jax.jit(lambda x: x + 1)(1) == 2",
    "numba": "assert numba.njit(lambda x: x + 1)(1) == 2",
    "torch": "assert torch.ones(3).sum() == 3",
}


@pytest.mark.parametrize("is_first", [True, False], ids=["before", "after"])
def test_either_order_of_import_works(is_first):
    others = [name for name in WORK if name != "trigon" and importlib.util.find_spec(name)]
    order = ["trigon", *others] if is_first else [*others, "trigon"]
    script = [f"import {name}" for name in order] + [WORK[name] for name in order]
    done = subprocess.run([sys.executable, "-c", "\n".join(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {"faiss", "jax", "numba"} <= set(others)


@pytest.mark.parametrize("name", ["jax.numpy", "torch"])
def test_arrays_are_read_in_place(name):
    library = pytest.importorskip(name)
    scores = library.asarray(np.float32([[1, 5, 3], [9, 2, 4]]))
    assert trigon.top_k(scores, 1)[1].tolist() == [[1], [0]]
    assert trigon.top_k(scores.T, 1)[0].tolist() == [[9], [5], [4]]
    narrow = library.asarray(scores, dtype=library.bfloat16)
    assert trigon.top_k(narrow, 1)[0].tolist() == [[5], [9]]

    values = trigon._values
    parameter = values.Parameter("x", "f32[m, n]", "f32", 2, None)
    view = values.from_array(parameter, scores, values.Device([scores]))
    assert view.tensor.data + view.tensor.byte_offset == np.from_dlpack(scores).ctypes.data
