"""Code that never mentions Trigon: raised, beside its own compiler and beside `.tg`."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon

from . import host, inputs
from .harness import Job, Settings, Table, format_seconds, format_shape, race, report_of

_EXAMPLES = Path(__file__).parents[1] / "examples/raising"
_K, _STEPS = 10, 20
_SAME = """
def nearest(q: f32[m, d], p: f32[n, d], k: int):
    return smallest(distance(q, p, sq_l2), k)

def kmeans(points: f32[n, d], start: f32[k, d], steps: int):
    centers = start
    for _ in range(steps):
        centers = group_mean(points, argmin(distance(points, centers, sq_l2)), centers)
    return centers, steps

def kmeans_with_changes(points: f32[n, d], start: f32[k, d], steps: int):
    centers, labels, changes = start, full(n, 0), 0
    for _ in range(steps):
        nearest = argmin(distance(points, centers, sq_l2))
        changes = sum(nearest != labels)
        labels = nearest
        centers = group_mean(points, labels, centers)
    return centers, labels, changes
"""
_UNRELATED = """
func.func @f{0}(%a: !rows, %b: memref<?xf32>, %n: index) -> !rows {{
  %0 = linalg.matmul ins(%a, %a : !rows, !rows) outs(%a : !rows) -> !rows
  %1 = linalg.add ins(%0, %a : !rows, !rows) outs(%a : !rows) -> !rows
  affine.for %i = 1 to %n {{
    %x = affine.load %b[%i - 1] : memref<?xf32>
    affine.store %x, %b[%i] : memref<?xf32>
  }}
  return %1 : !rows
}}
"""
Functions = dict[str, Callable[..., Any]]


def _bind(functions: Functions, module: str, name: str, x: Any, y: Any) -> Job:
    """A job that gives the distances or the centres."""

    def call() -> Any:
        if module == "linalg":
            return functions[name](x, y, *([_STEPS] if name == "kmeans" else []))[0]
        out = y.copy() if name == "kmeans" else np.empty((len(x), _K), "f4")
        if name == "kmeans":
            functions[name](x, out, np.zeros(len(x), "i4"), _STEPS)
        else:
            functions[name](x, y, out, np.empty(out.shape, "i4"))
        return out

    return call


def run_hosts(settings: Settings, folder: Path) -> None:
    table = Table(
        settings,
        "Raised in a host compiler",
        "Upstream's code and `trigon-upstream`'s have one thread. Targets: 10x, and 1.1 of `.tg`.",
        [
            "Program",
            "Size",
            "Upstream",
            "`trigon-upstream`",
            "`trigon-offload`",
            "Ratio",
            "`.tg`",
            "Of `.tg`",
        ],
    )
    os.environ["TRIGON_THREADS"] = str(settings.threads)
    same = trigon.compile(_SAME, threads=settings.threads)
    for module, names in {
        "linalg": ("nearest", "nearest_expanded", "kmeans"),
        "loops": ("knn", "kmeans"),
    }.items():
        if not (wanted := [name for name in names if table.wants(f"{module}, {name}")]):
            continue
        text = (_EXAMPLES / f"{module}.mlir").read_text()
        pipelines = ["", "trigon-upstream{inexact}", "trigon-offload{inexact library=LIBRARY}"]
        hosts = [
            host.compile_host(text, folder / f"{module}{n}", p) for n, p in enumerate(pipelines)
        ]
        for name in wanted:
            if name == "kmeans":
                y, x = inputs.clusters(settings, 128, 60_000, 32, 60, 1)
                own: Job = partial(
                    same.kmeans if module == "linalg" else same.kmeans_with_changes, x, y, _STEPS
                )
            else:
                x, y = inputs.clusters(settings, 4000, 30_000, 64, 60, 0.5)
                own = partial(same.nearest, x, y, _K if module == "loops" else 1)
            jobs = [_bind(functions, module, name, x, y) for functions in hosts]
            slow = race({"plain": jobs[0], "loops": jobs[1]}, 1)
            fast = race({"ours": jobs[2], "own": own}, settings.runs + 3)
            expected = fast["own"].result[0]
            if not np.allclose(fast["ours"].result.ravel(), expected.ravel(), 1e-4, 1e-4):
                raise SystemExit(f"{module}, {name}: the raised program differs")
            ours = fast["ours"].seconds
            table.add(
                f"{module}, `{name}`",
                format_shape(x, y),
                *(format_seconds(each.seconds) for each in (*slow.values(), fast["ours"])),
                f"**{slow['plain'].seconds / ours:.0f}x**",
                format_seconds(fast["own"].seconds),
                f"**{ours / fast['own'].seconds:.2f}**",
            )


def _wait_for(job: Job) -> Any:
    return np.asarray(job()[0])


def run_jax(settings: Settings) -> None:
    table = Table(
        settings,
        "Raised from JAX",
        f"k = {_K}. Target: 3x `jax.jit`.",
        ["Program", "Input", "Size", "Trigon", "`jax.jit`", "Ratio"],
    )
    makers = {
        "Gaussian": partial(inputs.gaussian, settings, 2000, 30_000, 100),
        "Clusters": partial(inputs.clusters, settings, 2000, 30_000, 64, 60, 0.5),
    }
    for name in ("knn", "knn_expanded"):
        for label, make in makers.items():
            if not table.wants(f"{name}, {label}"):
                continue
            import jax

            from examples.raising import jax_programs

            function, (q, p) = getattr(jax_programs, name), make()
            text = jax_programs.export(function, q, p)
            main = trigon.compile(text, threads=settings.threads, inexact=True).main
            jitted = partial(jax.jit(function), jax.device_put(q), jax.device_put(p))
            jobs: dict[str, Job] = {"ours": partial(main, q, p), "JAX": partial(_wait_for, jitted)}
            times = race(jobs, settings.runs + 1)
            if not np.allclose(times["ours"].result[0], times["JAX"].result, 1e-3, 1e-2):
                raise SystemExit(f"{name}, {label}: the raised program differs")
            choice = report_of(main)["choices"]["search"]
            table.add(
                f"`{name}`",
                label,
                format_shape(q, p),
                f"{format_seconds(times['ours'].seconds)} (`{choice}`)",
                format_seconds(times["JAX"].seconds),
                f"**{times['JAX'].seconds / times['ours'].seconds:.1f}x**",
            )


def run_unrelated(settings: Settings) -> None:
    table = Table(
        settings,
        "Raising with nothing to match",
        "The whole of `trigon-opt`. Its output is the same with the pass and without.",
        ["Functions", "Without the pass", "With it"],
    )
    for count in map(settings.size, (2000, 20_000)):
        if table.wants(f"{count} functions"):
            text = "!rows = tensor<?x?xf32>" + "".join(map(_UNRELATED.format, range(count)))
            times = race(
                {p: partial(host.optimize, text, p) for p in ("", "trigon-raise{inexact}")},
                settings.runs,
            )
            if len({each.result for each in times.values()}) != 1:
                raise SystemExit("raising has changed unrelated code")
            table.add(f"{count:,}", *(format_seconds(each.seconds) for each in times.values()))


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_hosts(settings, Path(folder))
    run_jax(settings)
    run_unrelated(settings)
