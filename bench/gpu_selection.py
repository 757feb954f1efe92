"""Selections and sorts on a GPU, beside PyTorch and CUB; and the ablation of the radix method."""

import ctypes
import shutil
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import trigon

from .gpu import event_clock
from .harness import Job, Settings, Table, format_seconds, load_native, report_of
from .ranking import Keys, Ranking, best_seconds, expect_right, uniform

_TECHNIQUES = ["hierarchy", "buffer", "rescheduling", "padding", "scaling", "fusion"]
# Which techniques each row lacks. RadiK's own ablation has three groups, and no fusion.
_ABLATIONS = {
    "All": [],
    **{f"Without `{name}`": [name] for name in _TECHNIQUES},
    "Only `hierarchy` and `buffer`": _TECHNIQUES[2:],
    **{f"Only `{name}`": [t for t in _TECHNIQUES if t != name] for name in _TECHNIQUES[2:4]},
    "None": _TECHNIQUES,
}
_RANGES = {"U[0, 1]": (0, 1), "U[0.6, 0.7]": (0.6, 0.7), "U[128.6, 128.7]": (128.6, 128.7)}

# `top_k_ragged` as trigon-plan-select leaves its radix variant; the GPU kit has no trigon-opt.
_ABLATED = """
func.func @ablated(%x: tensor<?xf32>, %offsets: tensor<?xi64>, %k: index)
    -> (tensor<?x?xf32>, tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %keep = arith.constant true
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %bounds = tensor.dim %offsets, %c0 : tensor<?xi64>
  %rows = arith.subi %bounds, %c1 : index
  %values = tensor.empty(%rows, %k) : tensor<?x?xf32>
  %indices = tensor.empty(%rows, %k) : tensor<?x?xi64>
  %best:2 = trigon.sweep largest [%rows] by %n using radix without "TECHNIQUES"
      segments(%offsets : tensor<?xi64>)
      outs(%values, %indices : tensor<?x?xf32>, tensor<?x?xi64>) {
  ^bb0(%row: index, %position: index):
    %score = tensor.extract %x[%position] : tensor<?xf32>
    trigon.yield %score, %keep : f32, i1
  }
  return %best#0, %best#1 : tensor<?x?xf32>, tensor<?x?xi64>
}
"""
_BY_MAGNITUDE = """
def by_magnitude(keys: f32[n]):
    return sort(keys, less=lambda a, b: abs(a) < abs(b))
"""


def to_device(array: Any) -> Any:
    import torch

    return torch.from_numpy(array).cuda()


def to_host(value: Any) -> Any:
    return value.cpu().numpy() if hasattr(value, "cpu") else value


def run_top_k(settings: Settings) -> None:
    ranking = Ranking(settings, "top_k", event_clock, to_host)
    columns = ["Rows x n", "k", "Trigon", "Reads", "`torch.topk`"]
    table = Table(
        settings,
        "Top-k on the GPU",
        "Uniform f32 keys. Reads are our time over that of PyTorch's `sum`.\nTargets: at the best "
        "k, 2.5x for one row and 4.8x for 16; never below 1x; 1.5 reads for k <= 256.",
        [*columns, *(f"`{name}`" for name in ranking.variants)],
    )
    for rows, n in (1, settings.size(2**28)), (16, settings.size(2**22)):
        shape = f"{rows} x {n:,}"
        wanted = [k for k in (16, 256, 4096, n // 100, n // 2) if table.wants(f"{shape}, k = {k}")]
        scores: Any = to_device(uniform((rows, n))) if wanted else None
        for k in wanted:
            peers = {"read": scores.sum, "torch": partial(scores.topk, k)}
            for job in peers.values():
                job()  # Loads its kernels.
            ranking.run((scores, k), peers)
            cells = ranking.format_ours(), ranking.format_reads(), ranking.format_peer("torch")
            table.add(shape, f"{k:,}", *cells, *ranking.format_variants(ranking.variants))


def cub_merge_sort(keys: Any) -> Job:
    library = load_native("merge_sort.cu", "nvcc -O3 -arch=native -Xcompiler -fPIC")
    size, result = ctypes.c_size_t(), keys.clone()

    def sort(workspace: int | None) -> Any:
        arrays = (ctypes.c_void_p(array.data_ptr()) for array in (keys, result))
        if library.sortByMagnitude(
            ctypes.c_void_p(workspace), ctypes.byref(size), *arrays, len(keys)
        ):
            raise SystemExit("CUB's merge sort failed")
        return result

    sort(None)
    workspace = to_device(np.empty(size.value, np.uint8))
    return lambda: sort(workspace.data_ptr())


def run_sort(settings: Settings) -> None:
    table = Table(
        settings,
        "A sort with a comparator on the GPU",
        "Uniform f32 keys, by magnitude. CUB's workspace is allocated beforehand. Target: 1.3x.",
        ["n", "Trigon", "CUB's merge sort", "Ratio"],
    )
    n = settings.size(2**24)
    if not table.wants(f"{n:,}"):
        return
    on_host = uniform(n, -1, 1)
    keys, expected = to_device(on_host), on_host[np.argsort(abs(on_host), kind="stable")]
    function = trigon.compile(_BY_MAGNITUDE, target=settings.target).by_magnitude
    jobs: dict[str, Job] = {"Trigon": partial(function, keys)}
    if shutil.which("nvcc"):
        jobs["CUB"] = cub_merge_sort(keys)
    for name, job in jobs.items():
        if not np.array_equal(to_host(job()), expected):
            raise SystemExit(f"by_magnitude: {name}'s answer is wrong")
    ours, *peer = best_seconds(jobs, settings.runs, event_clock).values()
    cells = [format_seconds(peer[0]), f"**{peer[0] / ours:.1f}x**"] if peer else ["no `nvcc`", ""]
    table.add(f"{n:,}", f"**{format_seconds(ours)}**", *cells)


def ablated(settings: Settings, without: list[str]) -> trigon.Function:
    source = _ABLATED.replace("TECHNIQUES", "|".join(without) or "none")
    function: trigon.Function = trigon.compile(source, target=settings.target).ablated
    return function


def checked_job(
    function: trigon.Function, keys: Keys, rows: int, k: int, move: Callable[[Any], Any]
) -> Job:
    """A selection in rows of which few start at an aligned address. It has been run once."""
    offsets = np.arange(rows + 1) * (len(keys) // rows - 1)
    job = partial(function, move(keys), move(offsets), k)
    expect_right("top_k_ragged", (keys, offsets), [*map(to_host, job())])
    return job


def run_ablation(settings: Settings) -> None:
    rows, n, k = 16, settings.size(2**20), 2048
    table = Table(
        settings,
        "Ablation of `radix`",
        f"{rows} misaligned rows of about {n:,} keys, k = {k}. RadiK's authors report up to 2.7x "
        "from scaling on hostile input.",
        ["Techniques", *_RANGES],
    )
    for name in filter(table.wants, _ABLATIONS):
        function = ablated(settings, _ABLATIONS[name])
        jobs = {
            label: checked_job(function, uniform(rows * n, *bounds), rows, k, to_device)
            for label, bounds in _RANGES.items()
        }
        seconds = best_seconds(jobs, settings.runs, event_clock)
        table.add(name, *map(format_seconds, seconds.values()))


def count_in_simulator(settings: Settings) -> None:
    rows, n, k = 4, 2**14 if settings.quick else 2**16, 512
    counters = ["launches", "global_atomics", "global_requests", "global_sectors"]
    table = Table(
        settings,
        "Ablation of `radix` in the simulator",
        f"{rows} misaligned rows of about {n:,} keys from U[128.6, 128.7], k = {k}. "
        "These are counts, not speed.",
        ["Techniques", *(f"`{counter}`" for counter in counters)],
    )
    for name in filter(table.wants, _ABLATIONS):
        function = ablated(settings, _ABLATIONS[name])
        checked_job(function, uniform(rows * n, 128.6, 128.7), rows, k, np.asarray)
        table.add(name, *(f"{report_of(function)[counter]:,}" for counter in counters))


def run(settings: Settings) -> None:
    run_top_k(settings)
    run_sort(settings)
    run_ablation(settings)
