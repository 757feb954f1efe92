"""CuSha's layouts against virtual warps: counted in the simulator, or timed on a GPU."""

import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon

from . import graph_inputs
from .gpu import event_clock
from .gpu_selection import to_device, to_host
from .harness import Job, Settings, Table, format_seconds, race, report_of

_ROOT = Path(__file__).resolve().parents[1]
_OPT = _ROOT / "build/bin/trigon-opt"
_STEPS = 20
# The variant and the options of `trigon-plan-traversal`, by the name of a column.
_WIDTHS = {f"`csr` {lanes}": ("csr", f"lanes={lanes}") for lanes in (2, 4, 8, 16, 32)}
_LAYOUTS = {f"`{name}`": (name, "") for name in ("shards", "windows")}


def compile_with(settings: Settings, name: str, variant: str, options: str) -> trigon.Function:
    if not options:
        return settings.compile(name, variant, "graph")
    passes = ["--trigon-fuse", f"--trigon-plan-traversal=gpu {options}"]
    command = [str(_OPT), str(_ROOT / "programs/graph.tg"), "--function", name, *passes]
    plan = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    program = trigon.compile(plan, target=settings.target, force={"graph": variant})
    function: trigon.Function = getattr(program, name)
    return function


def list_programs(graph: trigon.Graph, source: int) -> dict[str, tuple[Any, ...]]:
    """The arguments of the paper's eight."""
    x = np.random.default_rng(0).random(graph.vertices, np.float32)
    return {
        "bfs": (graph, source),
        "shortest_paths": (graph, source),
        "widest_paths": (graph, source),
        "components": (graph,),
        "pagerank": (graph, 0.85, 2),
        "neural": (graph, x / 1e4, 2),
        "heat": (graph, x, 1e-5, 2),
        "circuit": (graph, x, x > 0.9, 0, 2),
    }


def format_counts(report: dict[str, Any]) -> str:
    active, sectors = report["active_lanes"], report["global_sectors"]
    efficiency = report["global_bytes"] / (32 * sectors)
    return f"{efficiency:.0%}, {active / (active + report['idle_lanes']):.0%}, {sectors // 1000:,}k"


def run_variants(
    settings: Settings, name: str, variants: dict[str, tuple[str, str]], arguments: tuple[Any, ...]
) -> list[dict[str, Any]]:
    functions = [compile_with(settings, name, *each) for each in variants.values()]
    first, *others = (function(*arguments) for function in functions)
    if not all(np.allclose(first, each, 1e-4, 1e-7) for each in others):
        raise SystemExit(f"{name}: the variants disagree")
    return [report_of(function) for function in functions]


def count_in_simulator(settings: Settings) -> None:
    scale = 8 if settings.quick else 13
    note = (
        f"R-MAT {scale}, with 8 edges a vertex each way. A cell has the share of the sectors' "
        "bytes that were asked for, the active lanes, and the sectors. These are counts, not speed."
    )
    variants = _WIDTHS | _LAYOUTS
    programs = Table(settings, "CuSha in the simulator", note, ["Program", *variants])
    columns = ["Shard's vertices", "Mean window", *_LAYOUTS, "Requests of `shards` over `windows`"]
    windows = Table(settings, "Shrinking windows", "The same counts, for `pagerank`.", columns)
    memory = Table(
        settings,
        "Layouts' memory",
        "Bytes an edge on the device, at the peak of `neural`, with the copies of its values.",
        ["Graph", "`csr`", *_LAYOUTS],
    )
    network = graph_inputs.rmat(scale, 8)
    graph = network.build()
    arguments = list_programs(graph, int(np.diff(network.matrix.indptr).argmax()))
    for name in filter(programs.wants, arguments):
        reports = run_variants(settings, name, variants, arguments[name])
        programs.add(f"`{name}`", *map(format_counts, reports))
    for size in (512, 256, 128, 64, 32):
        if windows.wants(str(size)):
            sized = {name: (each, f"shard-size={size}") for name, (each, _) in _LAYOUTS.items()}
            apart, joined = run_variants(settings, "pagerank", sized, arguments["pagerank"])
            windows.add(
                str(size),
                f"{graph.edges * (size / graph.vertices) ** 2:.1f}",
                *map(format_counts, (apart, joined)),
                f"{apart['global_requests'] / joined['global_requests']:.2f}",
            )
    if memory.wants("R-MAT"):
        reports = run_variants(
            settings, "neural", {"": ("csr", "")} | _LAYOUTS, arguments["neural"]
        )
        memory.add(f"R-MAT {scale}", *(f"{r['peak_bytes'] / graph.edges:.1f}" for r in reports))


def torch_pagerank(incoming: Any, degrees: Any) -> Any:
    count = len(degrees)
    rank, shares = degrees.new_full([count], 1 / count), 1 / degrees.clamp(min=1)
    for _ in range(_STEPS):
        spare = (rank * (degrees == 0)).sum()
        rank = 0.15 / count + 0.85 * (incoming @ (rank * shares) + spare / count)
    return rank


def run(settings: Settings) -> None:
    import torch

    # The GPU kit has no trigon-opt, and so only the width that the rule picks.
    variants = {"`csr`": ("csr", "")} | _LAYOUTS | (_WIDTHS if _OPT.exists() else {})
    table = Table(
        settings,
        "PageRank on a GPU",
        f"{_STEPS} steps, beside cuSPARSE by way of PyTorch. Target: 1.3x.",
        ["Graph", "Vertices; edges", "cuSPARSE", *variants, "Ratio"],
    )
    for name, make in graph_inputs.networks(settings).items():
        if not table.wants(name):
            continue
        network = make()
        graph, rows = network.build(), network.matrix.T.tocsr()
        parts = rows.indptr, rows.indices, np.ones(rows.nnz, np.float32)
        incoming = torch.sparse_csr_tensor(*map(to_device, parts), rows.shape)
        degrees = to_device(np.diff(network.matrix.indptr).astype(np.float32))
        jobs: dict[str, Job] = {"cuSPARSE": partial(torch_pagerank, incoming, degrees)}
        expected = to_host(jobs["cuSPARSE"]())
        for label, each in variants.items():
            jobs[label] = partial(compile_with(settings, "pagerank", *each), graph, 0.85, _STEPS)
            if not np.allclose(jobs[label](), expected, 1e-3, 0):
                raise SystemExit(f"{name}, {label}: Trigon's answer is wrong")
        times = [timing.seconds for timing in race(jobs, settings.runs, event_clock).values()]
        table.add(
            name, str(network), *map(format_seconds, times), f"**{times[0] / times[1]:.1f}x**"
        )
