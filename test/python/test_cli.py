"""`trigon run` on files, and what `trigon build` and `cmake --install` leave."""

import gzip
import io
import lzma
import os
import struct
import subprocess

import numpy as np
import pytest
from assembler import needs_ptxas

PROGRAM = """
def same(x: T[n, d]):
    return x

def cube(x: T[a, b, c]):
    return x

def floats(x: f32[n]):
    return x

def pair(x: T[n]):
    return x, sum(x)
"""
MATRIX = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


def execute(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture
def trigon(build_dir, tmp_path, monkeypatch):
    """Runs the command in an empty folder; gives its output, or its errors if it is to fail."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.tg").write_text(PROGRAM)
    return lambda *words, **options: execute(build_dir / "bin/trigon", *words, **options)


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npz(save=np.savez, **arrays):
    stream = io.BytesIO()
    save(stream, **arrays)
    return stream.getvalue()


def idx(code, array):
    return struct.pack(f">2x2B{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


def damage(data, position):
    changed = bytearray(data)
    changed[position] ^= 0x10
    return bytes(changed)


GOOD_FILES = {
    "version 1": npy(MATRIX),
    "version 2": npy(MATRIX, (2, 0)),
    "version 3": npy(MATRIX, (3, 0)),
    "Fortran": npy(np.asfortranarray(MATRIX)),
    "big-endian": npy(MATRIX.astype(">f8")),
    "u16": npy(MATRIX.astype(np.uint16)),
    "f16": npy(MATRIX.astype(np.float16)),
    "gzip": gzip.compress(npy(MATRIX)),
    "xz": lzma.compress(npy(MATRIX)),
    "stored": npz(x=MATRIX),
    "deflated": npz(np.savez_compressed, x=MATRIX),
    "images": gzip.compress(idx(0x08, MATRIX.astype(np.uint8).reshape(2, 1, 3))),
    "IDX floats": idx(0x0D, MATRIX.astype(">f4")),
}


@pytest.mark.parametrize("kind", GOOD_FILES)
def test_reads(trigon, tmp_path, kind):
    (tmp_path / "my data").write_bytes(GOOD_FILES[kind])
    trigon("run", "p.tg:same", "x=my data", "-o", "out.npy")
    np.testing.assert_equal(np.load("out.npy"), MATRIX)


def test_reads_fortran_order_of_rank_three(trigon):
    cube = np.arange(24).reshape(2, 3, 4)
    np.save("x.npy", np.asfortranarray(cube))
    trigon("run", "p.tg:cube", "x=x.npy", "-o", "x.npy")
    np.testing.assert_equal(np.load("x.npy"), cube)


BAD_FILES = {
    "empty": (b"", "is empty"),
    "text": (b"Dear reader,\n", "expected a table of numbers, or an .npy"),
    "cut header": (npy(MATRIX)[:40], "cut short"),
    "cut data": (npy(MATRIX)[:-1], "cut short"),
    "two arrays": (npy(MATRIX) * 2, "too long"),
    "huge shape": (struct.pack(">2x2B3I", 8, 3, *[2**32 - 1] * 3), "cut short"),
    "negative shape": (npy(MATRIX).replace(b"(2, 3)", b"(2,-3)"), "'shape'"),
    "objects": (npy(np.array([[None]])), "type '|O'"),
    "complex": (npy(MATRIX.astype(np.complex64)), "type '<c8'"),
    "records": (npy(np.zeros(2, "f4,f4")), "records"),
    "cut gzip": (gzip.compress(npy(MATRIX))[:-3], "damaged"),
    "gzip checksum": (damage(gzip.compress(npy(MATRIX)), -6), "damaged"),
    "cut xz": (lzma.compress(npy(MATRIX))[:-20], "damaged"),
    "cut npz": (npz(x=MATRIX)[:100], "damaged"),
    "npz checksum": (damage(npz(x=MATRIX), 190), "damaged"),
    "no key": (npz(a=MATRIX, b=MATRIX), "one of: a, b"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_names_a_bad_file(trigon, tmp_path, kind):
    data, cause = BAD_FILES[kind]
    (tmp_path / "bad.bin").write_bytes(data)
    message = trigon("run", "p.tg:same", "x=bad.bin", status=1)
    assert "'x'" in message and "bad.bin" in message and cause in message


def test_picks_an_array_by_key(trigon):
    np.savez("both.npz", other=MATRIX.T, größe=MATRIX)
    assert "f32[2, 3]" in trigon("run", "p.tg:same", "x=both.npz:größe")
    assert "it has: other, größe" in trigon("run", "p.tg:same", "x=both.npz:c", status=1)


def test_converts_a_file_only_if_no_value_changes(trigon):
    np.save("x.npy", [0.5, np.nan, -np.inf])
    assert "[0.5, nan, -inf]" in trigon("run", "p.tg:floats", "x=x.npy")
    for value in 0.1, 2**24 + 1:
        np.save("x.npy", [value])
        message = trigon("run", "p.tg:floats", "x=x.npy", status=1)
        assert "'x'" in message and f"f32 cannot hold the value {value}" in message


def test_writes_each_format(trigon, tmp_path):
    trigon("run", "p.tg:pair", "x=[1,2]", "-o", "out.npz")
    assert {key: value.tolist() for key, value in np.load("out.npz").items()} == {
        "result0": [1, 2],
        "result1": 3,
    }
    trigon("run", "p.tg:same", "x=[[0.1,inf],[1e-30,-2]]", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "0.1,inf\n1e-30,-2\n"
    assert "write to an .npz" in trigon("run", "p.tg:pair", "x=[1]", "-o", "out.npy", status=2)
    assert "rank 3" in trigon("run", "p.tg:cube", "x=[[[1]]]", "-o", "out.csv", status=2)


def test_a_failure_keeps_the_old_output(trigon, tmp_path):
    (tmp_path / "out.npz").write_text("old")
    trigon("run", "knn", "queries=[[0]]", "points=[[1]]", "k=2", "-o", "out.npz", status=1)
    assert (tmp_path / "out.npz").read_text() == "old"
    assert sorted(os.listdir()) == ["out.npz", "p.tg"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "expected the command"),
        ("walk knn", 2, "'walk'"),
        ("run", 2, "needs a program"),
        ("run knn --fast", 2, "unknown option '--fast'"),
        ("run knn --cpu", 2, "needs a value"),
        ("run knn --cpu z80", 2, "unknown CPU 'z80'"),
        ("run knn --target tpu", 2, "unknown target"),
        ("run knn --threads 0", 2, "--threads"),
        ("run knn --force search=fast", 2, "plain, dense"),
        ("run knn --profile gone.json", 1, "cannot read gone.json"),
        ("run knn --inputs .", 2, "belongs to 'tune'"),
        ("tune knn -o p.json", 2, "needs --inputs"),
        ("tune knn --inputs . -o p.json --tunable k=1:3", 2, "go together"),
        ("tune knn --inputs . -o p.json --budget soon", 2, "takes a number"),
        ("tune knn --inputs gone -o p.json", 1, "cannot list gone"),
        ("tune knn --inputs . -o p.json", 1, "has 3 without a value"),
        ("run p.tg:same", 2, "'x' of same(x: T[n, d]) is missing"),
        ("run p.tg:same y=1", 2, "no parameter 'y'"),
        ("run p.tg:same x=1 x=2", 2, "twice"),
        ("run p.tg:same x=[[1]] -o out.txt", 2, "-o takes"),
        ("build knn", 2, "needs -o"),
        ("build knn -o x --emit wasm", 2, "cannot emit"),
        ("build knn -o x --emit ptx --target cpu", 2, "cuda target"),
        ("build knn -o x --type T=f128", 2, "f16, bf16"),
        ("build knn -o x --type U=f64", 2, "'U'"),
        ("build p.tg -o p.tg", 2, "replace the program"),
        ("build knn -o x.so --force search=carried", 1, "no site can take"),
        ("run nearest", 1, "neither a file nor a standard program"),
        ("run gone.tg", 1, "cannot read gone.tg"),
        ("run p.tg", 1, "same, cube, floats, pair"),
        ("run p.tg:other", 1, "no function 'other'"),
        ("run p.tg:same x=gone.npy", 1, "gone.npy: No such file"),
        ("run p.tg:same x=[[1],[2,3]]", 1, "differ in length"),
        ("run p.tg:same x=[[1]", 1, "expected ',' or ']'"),
        ("run p.tg:same x=[1]", 1, "x"),
        ("run p.tg:same x=[[1]] -o gone/out.npy", 1, "no folder gone"),
        ("run knn queries=[[0]] points=[[1]] k=1.5", 1, "'k' (int): i64 cannot hold"),
        ("run knn queries=[[0]] points=[[1]] k=ten", 1, "expected a number"),
        ("run knn queries=[[0]] points=[[1]] k=1 --force search=carried", 1, "carried"),
    ],
)
def test_exit_status(trigon, line, status, message):
    assert message in trigon(*line.split(), status=status)


def compile_c(source, prefix, library):
    """Leaves ./a.out, linked with the runtime under `prefix`."""
    execute(
        *("cc", "-std=c11", "-Wall", "-Werror", source, "-I.", f"-I{prefix}/include"),
        *(f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", library, "-lTrigonRuntime"),
    )


def call_from_c(source_dir, prefix):
    compile_c(source_dir / "examples/c/call_knn.c", prefix, "./libknn.so")
    assert execute("./a.out").splitlines()[:2] == ["point 2 at 1", "point 0 at 5"]


def test_c_compiles_in_the_process(trigon, source_dir, build_dir):
    compile_c(source_dir / "examples/evaluate.c", build_dir, "-lTrigon")
    assert execute("./a.out", "sum(T(arange(5)) * x)", "1.5") == "15\n"
    assert "formula.tg:2:" in execute("./a.out", "x + y", "1", status=1)
    assert "division by zero" in execute("./a.out", "T(1 // i64(x))", "0", status=1)


def test_a_library_is_called_from_c(trigon, target, source_dir, build_dir):
    trigon("build", "knn", "--target", target, "-o", "libknn.so")
    call_from_c(source_dir, build_dir)


def test_a_library_binds_an_argument(trigon, source_dir, build_dir):
    trigon("build", "knn", "--bind", "points", "-o", "libknn.so")
    compile_c(source_dir / "examples/bind_knn.c", build_dir, "./libknn.so")
    assert execute("./a.out").splitlines() == ["point 2", "point 0", "point 1"]
    for names, message in ("--bind x", "are: queries, points, k"), ("--bind k --bind k", "twice"):
        assert message in trigon("build", "knn", *names.split(), "-o", "libknn.so", status=1)


@pytest.mark.parametrize("kind", ["cpu", "cuda"])
def test_a_library_needs_no_llvm(trigon, kind):
    trigon("build", "knn", "--target", kind, "-o", "libknn.so")
    needed = execute("ldd", "./libknn.so")
    assert "libTrigonRuntime" in needed
    assert not any(name in needed for name in ("LLVM", "MLIR", "libcuda", "not found"))
    exported = execute("nm", "-D", "--defined-only", "-j", "libknn.so").split()
    assert exported == ["knn", "trigon_function_knn"]


def test_names_and_docstrings_cannot_break_the_header(trigon, tmp_path, build_dir):
    names = ["memcpy", "double", "main", "new", "fine", "fine_body", "tg_new"]
    doc = '"""*/ #error /* ??/\n    / ends with \\\\"""'
    (tmp_path / "names.tg").write_text(
        "".join(f"def {name}(x: f32[n]):\n    {doc}\n    return x + x\n" for name in names)
    )
    trigon("build", "names.tg", "-o", "libnames.so")
    exported = set(execute("nm", "-D", "--defined-only", "-j", "libnames.so").split())
    assert {name for name in exported if not name.startswith("trigon_")} == {
        *("tg_memcpy", "tg_double", "tg_main", "tg_tg_new", "fine", "fine_body", "tg_new")
    }
    for language in "c", "c++":
        execute(
            *("clang-22", "-x", language, "-trigraphs", "-fsyntax-only", "-Wall", "-Werror"),
            *("-include", "string.h", f"-I{build_dir}/include", "libnames.h"),
        )


@needs_ptxas
def test_emits_ptx_and_cubin(trigon, tmp_path):
    trigon("build", "bfs", "--emit", "ptx", "--gpu", "sm_90", "-o", "bfs.ptx")
    ptx = (tmp_path / "bfs.ptx").read_text()
    assert ptx.count(".target sm_90") == 1 and ".entry" in ptx
    execute("ptxas", "--gpu-name", "sm_90", "bfs.ptx", "-o", "mine.cubin")
    trigon("build", "bfs", "--emit", "cubin", "-o", "bfs.cubin")
    assert (tmp_path / "bfs.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize(("kind", "tool"), [("cubin", "ptxas"), ("shared", "cc")])
def test_says_which_tool_is_missing(trigon, tmp_path, kind, tool):
    words = "build", "p.tg:floats", "--emit", kind, "-o", "out"
    assert f"cannot find '{tool}'" in trigon(*words, status=1, env={"PATH": str(tmp_path)})
    assert os.listdir() == ["p.tg"]
