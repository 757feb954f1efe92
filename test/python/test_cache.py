"""The cache on disk, and compilation ahead of need, as separate processes meet them."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

PROGRAM = "def up(x: T[n]):\n    return sort(x)\n\ndef down(x: T[n]):\n    return -sort(-x)\n"
ANSWER = "result0: f32[3] = [1.5, 2, 3]"
START = """
import numpy, os, sys, time, trigon
program = trigon.compile("p.tg")
x = numpy.array([3, 1, 2], "f")
def check(name, expected):
    assert getattr(program, name)(x).tolist() == expected
check("up", [1, 2, 3])
"""
FINISH = 'check("down", [3, 2, 1])\n'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    for name in ("TRIGON_CACHE", "TRIGON_CACHE_SIZE", "TRIGON_COMPILE"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "p.tg").write_text(PROGRAM)
    return tmp_path / "home/trigon"


@pytest.fixture
def command(build_dir):
    return [build_dir / "bin/trigon", "run", "p.tg:up", "x=[3,1.5,2]"]


def execute(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def python(script):
    return execute([sys.executable, "-W", "ignore", "-c", script])


def list_code(cache):
    """A file that is written again has another inode."""
    return {path.name: path.stat().st_ino for path in cache.glob("*.code")}


def test_a_second_run_compiles_nothing_and_explains_the_same(cache, command):
    first, stored = execute([*command, "--explain"]), list_code(cache)
    second = execute([*command, "--explain"])
    assert first.startswith(ANSWER)
    assert first.splitlines()[:-2] == second.splitlines()[:-2]
    assert len(stored) >= 3
    assert list_code(cache) == stored
    assert cache.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in cache.iterdir()} == {0o600}


def test_a_new_variant_is_compiled_from_the_stored_plan(cache, command):
    execute([*command, "--force", "sort=radix"])
    stored = list_code(cache)
    assert execute([*command, "--force", "sort=merge"]) == ANSWER
    assert len(list_code(cache).items() - stored.items()) == 1


def test_each_part_of_the_key_counts(cache, command, tmp_path, build_dir):
    def run_anew(words):
        stored, output = list_code(cache), execute(words)
        assert len(list_code(cache).keys() - stored.keys()) >= 3, words
        return output

    assert run_anew(command) == ANSWER
    for flags in ("--cpu x86-64-v2", "--target cuda-sim", "--target cuda-sim --gpu sm_90"):
        assert run_anew(command + flags.split()) == ANSWER
    assert run_anew([*command, "--inexact"]) == ANSWER
    assert run_anew([*command, "--type", "T=f64"]) == ANSWER.replace("f32", "f64")

    profile = {"format": "trigon-profile", "version": 1, "target": "sse", "program": ""}
    for variant in ("merge", "radix"):
        classifiers = {"sort": {"landmarks": [{"variant": variant}], "tree": 0}}
        (tmp_path / "p.json").write_text(json.dumps(profile | {"classifiers": classifiers}))
        flags = "--cpu", "x86-64-v2", "--profile", "p.json", "--explain"
        assert f"sort: ran {variant}" in run_anew([*command, *flags])

    # Another build of the compiler differs in the id that its linker gave it.
    binary = command[0].read_bytes()
    at = binary.index(b"\3\0\0\0GNU\0") + 8
    other = shutil.copy(command[0], tmp_path / "other")
    other.write_bytes(binary[:at] + bytes([binary[at] ^ 1]) + binary[at + 1 :])
    assert run_anew([other, *command[1:]]) == ANSWER

    (tmp_path / "p.tg").write_text(PROGRAM.replace("sort(x)", "sort(x) * 2"))
    assert run_anew(command).endswith("[3, 4, 6]")


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty", "swapped", "writable"])
def test_a_damaged_entry_is_rebuilt(cache, command, damage):
    execute(command)
    paths = sorted(cache.iterdir())
    contents = [path.read_bytes() for path in paths]
    for number, (path, old) in enumerate(zip(paths, contents, strict=True)):
        flipped = old[:-9] + bytes([old[-9] ^ 1]) + old[-8:]
        damaged = {"cut": old[:-9], "flipped": flipped, "swapped": contents[number - 1]}
        path.write_bytes(old if damage == "writable" else damaged.get(damage, b""))
        path.chmod(0o666 if damage == "writable" else 0o600)
    before = {path: (path.read_bytes(), path.stat().st_mode) for path in paths}
    assert execute(command) == ANSWER
    for path in filter(os.path.exists, paths):
        assert (path.read_bytes(), path.stat().st_mode) != before[path]


def test_processes_share_a_cache_that_is_being_cleared(cache, command):
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(6)]
    while any(run.poll() is None for run in runs[:3]):
        execute([command[0], "cache", "clear"])
    assert [run.communicate()[0].strip() for run in runs] == [ANSWER] * 6
    assert execute(command) == ANSWER


def limit_files(action):
    def prepare():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    return {"preexec_fn": prepare, "restore_signals": False}


def test_a_process_that_dies_in_mid_write_leaves_no_entry(cache, command):
    died = subprocess.run(command, capture_output=True, **limit_files(signal.SIG_DFL))
    assert died.returncode == -signal.SIGXFSZ
    [draft] = cache.glob("*.draft")
    assert draft.stat().st_size == 1000
    os.utime(draft, (0, 0))
    assert execute(command) == ANSWER
    assert not draft.exists()


def test_a_full_disk_costs_only_time(cache, command):
    assert execute(command, **limit_files(signal.SIG_IGN)) == ANSWER
    assert not list(cache.glob("*.draft"))


def test_a_folder_that_cannot_be_made_costs_only_time(cache, command):
    cache.parent.write_text("a file")
    assert execute(command) == ANSWER


def test_the_size_is_capped(cache, command, monkeypatch):
    execute(command)
    limit = int(2.5 * sum(path.stat().st_size for path in cache.iterdir()))
    monkeypatch.setenv("TRIGON_CACHE_SIZE", str(limit / 2**20))
    oldest = set(list_code(cache))
    for element in ("f64", "f16", "bf16", "f64"):
        execute([*command, "--type", f"T={element}"])
        assert 0 < sum(path.stat().st_size for path in cache.iterdir()) <= limit
    assert oldest - set(list_code(cache))


def test_the_command_shows_and_clears(cache, command, monkeypatch):
    execute(command)
    (cache / "notes.txt").write_text("mine")
    shown = execute([command[0], "cache"])
    assert f"folder: {cache}\ncompiled code: {len(list_code(cache))} entries" in shown
    assert "compiled code: 0 entries" in execute([command[0], "cache", "clear"])
    monkeypatch.setenv("TRIGON_CACHE", "off")
    assert execute(command) == ANSWER
    assert [path.name for path in cache.iterdir()] == ["notes.txt"]
    assert "not in use: TRIGON_CACHE is off" in execute([command[0], "cache"])


def test_the_default_folder_is_in_the_home(cache, command, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    execute(command)
    assert list_code(tmp_path / ".cache/trigon")


@pytest.fixture
def learnt(cache):
    """Leaves the weights of `up` and then `down`, and gives the entries that those need."""
    python(START + FINISH)
    entries = list(cache.glob("*.code"))
    for path in entries:
        path.unlink()
    return len(entries)


def test_a_function_is_compiled_before_its_call(cache, learnt):
    wait = f"while sum(n.endswith('.code') for n in os.listdir('{cache}')) < {learnt}:\n"
    python(START + wait + "    time.sleep(0.01)\n" + FINISH)
    assert len(list_code(cache)) == learnt


def test_the_schedule_can_be_set(cache, learnt, monkeypatch):
    monkeypatch.setenv("TRIGON_COMPILE", "needed")
    python(START + "time.sleep(0.3)")
    needed = len(list_code(cache))
    assert needed < learnt
    monkeypatch.setenv("TRIGON_COMPILE", "all")
    python(START)
    assert len(list_code(cache)) > needed


ENDINGS = {
    "exit": "",
    "drop": "del program\nprogram = trigon.compile('p.tg')\n" + FINISH,
    "wrong prediction": "x = x.astype('i4')\n" + FINISH,
    "fork": "child = os.fork()\n" + FINISH + "assert not child or os.waitpid(child, 0)[1] == 0",
    "interrupt": "try:\n    os.kill(os.getpid(), 2)\n    time.sleep(60)\n"
    "except KeyboardInterrupt:\n    " + FINISH,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_background_may_be_busy_at_any_ending(learnt, ending):
    assert python(START + ENDINGS[ending] + "\nprint('done')").startswith("done")


def test_the_log_has_the_calls_and_can_be_scored(cache, monkeypatch, build_dir, tmp_path):
    monkeypatch.setenv("TRIGON_CALL_LOG", "log.json")
    python(START + FINISH + "del program")
    log = json.loads((tmp_path / "log.json").read_text())
    hosts = [call[1] for call in log["calls"] if call and call[0] < 0]
    assert hosts == ["up,T=f32|up", "down,T=f32|down"]
    assert log["stall_seconds"] > 0
    given = json.dumps({"training": [log], "test": [log]})
    first = execute([build_dir / "bin/trigon-score-calls"], input=given).splitlines()[0]
    assert first.split("\t")[2:] == ["100%, 100%, 100%"] * 2
