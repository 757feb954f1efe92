"""How long a user waits for the compiler, and how well its calls are predicted."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon

from . import inputs
from .harness import Settings, Table, format_seconds, race
from .staged import PROGRAMS

_TOOLS = Path(trigon.__file__).parents[2] / "bin"
_TRAINING_RUNS, _TEST_RUNS = 6, 4


def _execute(*command: str | Path, given: str = "", **variables: str | Path) -> str:
    own = {name: value for name, value in os.environ.items() if not name.startswith("TRIGON_C")}
    return subprocess.check_output(command, env=own | variables, input=given, text=True)


def run_start(settings: Settings, folder: Path) -> None:
    table = Table(
        settings,
        "A whole process",
        'Targets: twice the time of `python -c "import numpy"` warm, and ten times cold.',
        ["Command", "`import numpy`", "Warm", "Cold"],
    )
    points = folder / "points.npy"
    np.save(points, inputs.gaussian(settings, 1, 1_000, 32)[1])
    script = (
        f"import numpy, trigon; x = numpy.load('{points}'); trigon.compile('knn').knn(x, x, 10)"
    )
    operands = f"queries={points}", f"points={points}", "k=10"
    commands: dict[str, list[str | Path]] = {
        "`trigon run knn`": [_TOOLS / "trigon", "run", "knn", *operands],
        "Python, with its imports": [sys.executable, "-c", script],
    }

    def run_cold(command: list[str | Path]) -> str:
        return _execute(*command, XDG_CACHE_HOME=tempfile.mkdtemp(dir=folder))

    for row, command in commands.items():
        if table.wants(row):
            jobs = {
                "numpy": partial(_execute, sys.executable, "-c", "import numpy"),
                "warm": partial(_execute, *command, XDG_CACHE_HOME=folder),
                "cold": partial(run_cold, command),
            }
            base, *own = (each.seconds for each in race(jobs, 3 * settings.runs).values())
            cells = (f"{format_seconds(seconds)} ({seconds / base:.1f}x)" for seconds in own)
            table.add(row, format_seconds(base), *cells)


def _run_staged(name: str, seed: int, threads: int, home: Path, schedule: str) -> dict[str, Any]:
    """The log of one process, with its "seconds"."""
    (log := home / "log.json").unlink(missing_ok=True)
    command = sys.executable, "-m", "bench.staged", name, str(seed), str(threads)
    output = _execute(*command, XDG_CACHE_HOME=home, TRIGON_COMPILE=schedule, TRIGON_CALL_LOG=log)
    record: dict[str, Any] = json.loads(log.read_text())
    return record | {"seconds": float(output)}


def _run_without_code(name: str, seed: int, threads: int, learnt: Path, schedule: str) -> Any:
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(learnt, home, ignore=shutil.ignore_patterns("*.code"), dirs_exist_ok=True)
        return _run_staged(name, seed, threads, Path(home), schedule)


def run_staged(settings: Settings, folder: Path) -> None:
    stalls = Table(
        settings,
        "Stalls",
        "The time stalled on compilation, and in brackets that to the result: means over held-out"
        " inputs, with learnt weights and no code. Targets: half with one thread, and never more.",
        ["Program", "Threads", "On first call", "Ahead", "Ratio", "Everything first"],
    )
    scores = Table(
        settings,
        "Predicted calls",
        "The accuracy by set, frequency and order of the next 8 and 32 calls, on held-out inputs.",
        ["Program", "Predictor", "Entries", "Next 8", "Next 32"],
    )
    training, testing = (1, 1) if settings.quick else (_TRAINING_RUNS, _TEST_RUNS)
    seeds, rows = range(training, training + testing), []
    for name in PROGRAMS:
        if not stalls.wants(name) and not scores.wants(name):
            continue
        (learnt := folder / name).mkdir()
        logs = [_run_staged(name, seed, 1, learnt, "ahead") for seed in range(training)]
        for threads in sorted({1, settings.threads}) if stalls.wants(name) else ():
            means = []
            for schedule, count in (("needed", testing), ("ahead", testing), ("all", 1)):
                runs = [
                    _run_without_code(name, s, threads, learnt, schedule) for s in seeds[:count]
                ]
                means.append(np.mean([(run["stall_seconds"], run["seconds"]) for run in runs], 0))
            cells = [f"{stall:.2f} s ({total:.2f} s)" for stall, total in means]
            ratio = f"{means[1][0] / means[0][0]:.2f}"
            stalls.add(f"`{name}`", str(threads), *cells[:2], ratio, cells[2])
        if scores.wants(name):
            tests = [_run_staged(name, seed, 1, learnt, "ahead") for seed in seeds]
            given = json.dumps({"training": logs, "test": tests})
            lines = _execute(_TOOLS / "trigon-score-calls", given=given).splitlines()
            rows += [(f"`{name}`", *line.split("\t")) for line in lines]
    for row in rows:
        scores.add(*row)


def run_tracking(settings: Settings) -> None:
    table = Table(
        settings,
        "Tracking",
        "The first calls of a function, which are tracked, beside later ones. Target: 1%.",
        ["Call", "Tracked", "Later", "Difference"],
    )
    queries, points = inputs.gaussian(settings, 100, 2_000, 16)
    calls = {"knn": (queries, points, inputs.K), "kmeans": (points, points[:20], 20)}
    for name, arguments in calls.items():
        if table.wants(name):
            times = np.empty((settings.runs * 10, 32))
            for row in times:
                function = getattr(trigon.compile(name, threads=1), name)
                for call in range(len(row)):
                    start = time.perf_counter()
                    function(*arguments)
                    row[call] = time.perf_counter() - start
            tracked, later = (float(np.median(times[:, at : at + 8])) for at in (8, 16))
            extra = f"{(tracked - later) * 1e6:+.1f} us ({tracked / later - 1:+.1%})"
            table.add(f"`{name}`", format_seconds(tracked), format_seconds(later), extra)


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_start(settings, Path(folder))
        run_staged(settings, Path(folder))
    run_tracking(settings)
