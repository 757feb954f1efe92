"""CSV, TSV and `.fvecs` files on the command line, as people and programs write them."""

import gzip
import lzma
import os
import pty
import subprocess

import numpy as np
import pytest
from test_cli import execute
from test_forest_files import lightgbm_text

NAN = np.nan
PLAIN = [[1.5, -2, 3], [4, 5.25, 6]]
PROGRAM = "def same(x: T[n, d]):\n    return x\ndef flat(x: T[n]):\n    return x\n"


@pytest.fixture
def run(build_dir, tmp_path, monkeypatch):
    """Gives the one result, or with `status=1` the message."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.tg").write_text(PROGRAM)

    def call(files, *words, **options):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        said = execute(build_dir / "bin/trigon", "run", *words, "-o", "out.npz", **options)
        return said if options.get("status") else np.load("out.npz")["result0"]

    return call


GOOD_TABLES = [
    ("1.5,-2,3\n4,5.25,6", PLAIN),
    ('\ufeffa,b,c\r\n"1.5","-2", 3\r\n\r\n,,\r\n4 , 5.25,+6\r\n\r\n', PLAIN),
    ("1.5\t-2\t3\r4\t5.25\t6\r", PLAIN),
    ("# by savetxt\n  1.5e+00  -2.0\t3\n  4  5.25  6 \n", PLAIN),
    ("sep=;\nx;y;z\n1,5;-2;3\n4;5,25;6\n", PLAIN),
    ('Survey of 2024,,\n2024-01-31,,\n\n"a, in m","b\n""c""",d\n1.5,-2,3\n4,5.25,6\n', PLAIN),
    ("Run 7\n1.5|-2|3|\n4|5.25|6|\n", PLAIN),
    ("Run 7 of the survey\n1.5 -2 3\n4 5.25 6\n", PLAIN),
    (",a,b,c,,\n,1.5,-2,3,,\n,4,5.25,6,,\n", PLAIN),
    (",0,1,2\n0,1.5,-2,3\n1,4,5.25,6\n", PLAIN),
    ('"","a","b","c"\n"one",1.5,-2,3\n"two",4,5.25,6\n', PLAIN),
    ('"a" "b" "c"\n"1" 1.5 -2 3\n"2" 4 5.25 6\n', PLAIN),
    (b"H\xf6he;b;c\n1.5;-2;3\n4;5.25;6\n", PLAIN),
    ("1.5,\u22122,3\n4,5.25,6", PLAIN),
    ("1,,3", [[1, NAN, 3]]),
    ("a,b,c\nNA,inf,\n#N/A,TRUE,\n", [[NAN, np.inf, NAN], [NAN, 1, NAN]]),
    ('x\n1\n""\n2\n', [[1], [NAN], [2]]),
    ('"1,234.5",2\n"1,234,567",3\n', [[1234.5, 2], [1234567, 3]]),
    ("1.234,5;2.000\n", [[1234.5, 2000]]),
    ("0,1,2\n3,4,5\n", [[0, 1, 2], [3, 4, 5]]),
]


@pytest.mark.parametrize(("text", "expected"), GOOD_TABLES)
def test_reads_a_table(run, text, expected):
    found = run({"x.csv": text}, "p.tg:same", "x=x.csv")
    np.testing.assert_array_equal(found, np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("text", "cause", "key", "expected"),
    [
        ("1,234;5\n", "line 1: '1,234' may have a decimal mark", "decimal=comma", [[1.234, 5]]),
        ("1.234;5\n7;8\n", "line 1: '1.234' may have", "decimal=point", [[1.234, 5], [7, 8]]),
        ("0,1,2\n.5,.5,.5\n", "line 1: 0, 1, ... may be data", "header", [[0.5] * 3]),
        ("id,2023\n1,2\n", "line 1: column 1 has 'id', which is not", "header", [[1, 2]]),
        (
            "Sales, by town\n1,2,3\n",
            "line 2: it has 3 fields, but line 1",
            "no-header",
            [[1, 2, 3]],
        ),
        ("town,x,y\nAyr,1,2\n", "line 2: column 1 has 'Ayr'", "y,x", [[2, 1]]),
    ],
)
def test_what_is_ambiguous_is_refused_until_it_is_settled(run, text, cause, key, expected):
    assert f"x.csv: {cause}" in run({"x.csv": text}, "p.tg:same", "x=x.csv", status=1)
    np.testing.assert_array_equal(run({}, "p.tg:same", f"x=x.csv:{key}"), np.float32(expected))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3\n", "line 2: it has 1 field, but line 1 has 2"),
        ("1,2\n\n3,4,5\n", "line 3: it has 3 fields, but line 1 has 2"),
        ("x,y\n1,5,2,5\n", "line 2: it has 4 fields, but line 1 has 2"),
        ("a\tb\nabout 1\t2\n3\t4\n", "line 2: column 1 has 'about 1'"),
        ("a b\nabout 1 2\n3 4\n", "line 3: it has 2 fields, but line 2 has 3"),
        ("1.2.3\n4\n", "line 1: column 1 has '1.2.3'"),
        ("1,2\nx,y\n3,4\n", "line 2: column 1 has 'x'"),
        ("1,2\n#DIV/0!,4\n", "line 2: column 1 has '#DIV/0!'"),
        ("1,5;2.5\n", "line 1: column 2 has '2.5', which is not a number with a decimal comma"),
        ('1,2\n3,"4\n', "line 2: column 2 has '\"4'"),
        ("1,1e999\n", "line 1: column 2 has '1e999'"),
        ("a,b\n", "found no numbers"),
        ("1,2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_names_the_place_of_a_mistake(run, text, cause):
    assert cause in run({"x.csv": text}, "p.tg:same", "x=x.csv", status=1)


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("0.1\n0.333333343\n16777216\n", np.float32),
        ("0.1\n0.1000000001\n", np.float64),
        ("1,16777217", np.float64),
        ("1,9007199254740993", np.int64),
    ],
)
def test_a_type_variable_keeps_every_digit(run, text, dtype):
    expected = np.array(text.replace(",", " ").split()).astype(dtype)
    found = run({"x.gz": gzip.compress(text.encode())}, "p.tg:flat", "x=x.gz")
    np.testing.assert_array_equal(found, expected, strict=True)


def test_what_is_written_reads_back_in_any_locale(run, build_dir, tmp_path):
    german = {**os.environ, "LC_ALL": "de_DE.UTF-8"}
    (tmp_path / "x.csv").write_text("1.5,2.5\n-0,nan\n")
    for name, separator in ("y.csv", ","), ("y.tsv", "\t"):
        execute(build_dir / "bin/trigon", "run", "p.tg:same", "x=x.csv", "-o", name, env=german)
        assert (tmp_path / name).read_text() == "1.5,2.5\n-0,nan\n".replace(",", separator)


def test_columns_are_matched_by_name(run):
    files = {"q.csv": "y,x\n0,3\n", "p.tsv": "x\ty\n0\t3\n3\t0\n"}
    assert run(files, "knn", "queries=q.csv", "points=p.tsv", "k=2").tolist() == [
        [0, np.float32(18**0.5)]
    ]
    assert np.load("out.npz")["result1"].tolist() == [[1, 0]]
    files = {"m.txt": lightgbm_text(features=2, header="feature_names=floor_area b")}
    files["r.csv"] = "town,b,floor area\nAyr,9,0.1\nOslo,0,0.1000000001\n"
    files["short.csv"] = "b,c\n1,2\n"
    assert run(files, "score", "rows=r.csv", "model=m.txt").tolist() == [[1], [2]]
    message = run({}, "score", "rows=short.csv", "model=m.txt", status=1)
    assert "no column called 'floor_area', which the model has" in message


def write_vectors(rows):
    return b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in rows)


@pytest.mark.parametrize(("name", "dtype"), [("fvecs", "f4"), ("IVECS", "i4"), ("bvecs", "u1")])
def test_reads_vectors(run, name, dtype):
    rows = np.arange(24, dtype=dtype).reshape(3, 8)
    found = run({f"x.{name}.xz": lzma.compress(write_vectors(rows))}, "p.tg:same", f"x=x.{name}.xz")
    np.testing.assert_array_equal(found, rows, strict=True)
    for data, cause in [
        (write_vectors(rows)[:-1], f"vector 2, at byte {2 * (4 + rows[0].nbytes)}, is cut short"),
        (write_vectors([rows[0], rows[1, :7]]), "has 7 elements, but the first has 8"),
        (b"\xff\xff\xff\x7f1234", "cut short of its 2147483647 elements"),
    ]:
        assert cause in run({f"x.{name}": data}, "p.tg:same", f"x=x.{name}", status=1)


def test_a_long_run_shows_progress_on_a_terminal(build_dir, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((200_000, 32), np.float32))
    screen, terminal = pty.openpty()
    words = ["run", "knn", "queries=x.npy", "points=x.npy", "k=1", "--force", "search=plain"]
    with subprocess.Popen([build_dir / "bin/trigon", *words], cwd=tmp_path, stderr=terminal) as job:
        os.close(terminal)
        shown = b""
        while b"% of stage" not in shown:
            shown += os.read(screen, 100)
        job.kill()
    os.close(screen)
    assert shown.startswith(b"\r")
