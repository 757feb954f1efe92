"""What a search costs beside its running time: memory, compilation and registers."""

import itertools
import multiprocessing
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import trigon

from . import inputs
from .harness import (
    Settings,
    Table,
    format_bytes,
    format_seconds,
    format_shape,
    race,
    report_of,
    wall_clock,
)
from .inputs import K

_COMMAND = Path(trigon.__file__).parents[2] / "bin" / "trigon"
_PROGRAM = Path(__file__).parents[1] / "programs" / "search.tg"
_SCRIPT = """
import sys, numpy, trigon
program, target, points, k, *variant = sys.argv[1:]
points = numpy.load(points)
force = {"search": name for name in variant}
trigon.compile(program, target=target, force=force).knn(points, points, int(k))
"""


def _execute(*command: str | Path) -> str:
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)


def _resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024


def _measure_memory(settings: Settings, variant: str, scale: int) -> list[str]:
    queries, points = inputs.gaussian(settings, 2_000 * scale, 20_000 * scale, 128)
    knn = settings.compile("knn", variant)
    knn(queries[:1], points[:K], K)
    # Resets the process's high-water mark.
    Path("/proc/self/clear_refs").write_text("5")
    before = _resident_bytes("VmRSS")
    seconds = wall_clock(partial(knn, queries, points, K)).seconds
    growth = _resident_bytes("VmHWM") - before
    sizes = (
        queries.nbytes + points.nbytes,
        report_of(knn)["peak_bytes"],
        growth,
        len(queries) * len(points) * points.itemsize,
    )
    return [format_shape(queries, points), format_seconds(seconds), *map(format_bytes, sizes)]


def run_memory(settings: Settings, variants: list[str]) -> None:
    table = Table(
        settings,
        "Extra memory",
        "Target: O((m + n) d + m k), so ten times m and n may take ten times the memory.",
        [
            "Variant",
            "m x n x d",
            "Time",
            "Inputs",
            "Pool's peak",
            "Process's growth",
            "m x n in f32",
        ],
    )
    for variant in variants:
        if variant == "plain" or not table.wants(variant):
            continue
        for scale in 1, 10:
            # A new process has no freed memory to reuse.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                cells = pool.submit(_measure_memory, settings, variant, scale).result()
            table.add(f"`{variant}`", *cells)


def run_first_answer(settings: Settings, variants: list[str], folder: Path) -> None:
    points, _ = inputs.gaussian(settings, 1_000, 0, 32)
    path = folder / "points.npy"
    np.save(path, points)
    table = Table(
        settings,
        "From source to the first answer",
        f"A new process compiles `knn` and runs it on {format_shape(points, points)}. "
        "Target: under 1.5 s.",
        ["Variant", "`trigon run`", "Python, with its imports"],
    )
    run = (_COMMAND, "run", f"{_PROGRAM}:knn", f"--target={settings.target}", f"k={K}")
    script = (sys.executable, "-c", _SCRIPT, _PROGRAM, settings.target, path, str(K))
    for name, forced in {"Default": [], **{f"`{each}`": [each] for each in variants}}.items():
        if not table.wants(name):
            continue
        flags = [f"--force=search={variant}" for variant in forced]
        jobs = {
            "command": partial(_execute, *run, f"queries={path}", f"points={path}", *flags),
            "script": partial(_execute, *script, *forced),
        }
        timings = race(jobs, settings.runs)
        table.add(name, *(format_seconds(timing.seconds) for timing in timings.values()))


def run_ptxas(settings: Settings, folder: Path) -> None:
    table = Table(
        settings,
        "Kernels under ptxas",
        "Every kernel of every variant in the standard programs. Target: no spills.",
        ["Program", "Kernels", "Most registers", "Most shared memory", "Largest stack", "Spilled"],
    )
    paths = [Path(f"{_PROGRAM}:knn")] if settings.quick else sorted(_PROGRAM.parent.glob("*.tg"))
    for program, gpu in itertools.product(paths, ["sm_80", "sm_90"]):
        name = f"`{program.name}`, {gpu}"
        if not table.wants(name):
            continue
        if not shutil.which("ptxas"):
            table.add(name, *["no `ptxas`"] * 5)
            continue
        ptx = folder / "kernels.ptx"
        _execute(_COMMAND, "build", program, "--emit=ptx", f"--gpu={gpu}", "-o", ptx)
        log = _execute("ptxas", "-v", f"--gpu-name={gpu}", ptx, "-o", folder / "kernels.cubin")
        registers, shared, stacks, spills = (
            [int(count) for count in re.findall(rf"(\d+) {unit}", log)]
            for unit in ("registers", "bytes smem", "bytes stack frame", "bytes spill stores")
        )
        sizes = max(shared, default=0), max(stacks), sum(spills)
        table.add(name, str(len(registers)), str(max(registers)), *(f"{n:,} B" for n in sizes))


def run(settings: Settings) -> None:
    variants = settings.compile("knn").variants["search"]
    with tempfile.TemporaryDirectory() as folder:
        # The simulator's time and memory say nothing about a GPU's.
        if settings.target != "cuda-sim":
            run_memory(settings, variants)
            run_first_answer(settings, variants, Path(folder))
        run_ptxas(settings, Path(folder))
