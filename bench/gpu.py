"""Searches on a GPU, beside PyTorch; and what the simulator can count without one."""

from functools import partial
from typing import Any

import numpy as np

import trigon

from . import inputs
from .contest import Contest
from .harness import Job, Settings, Table, Timing, Truth, check_same_bits, format_shape, report_of
from .inputs import K

# The elements of the block of distances that PyTorch holds at a time: 4 GiB.
_BLOCK = 2**30
_RATINGS = ["`dense` of peak", "Tensor cores"]


def event_clock(job: Job) -> Timing:
    import torch

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.synchronize()
    start.record()
    result = job()
    end.record()
    end.synchronize()
    return Timing(start.elapsed_time(end) / 1e3, result)


def torch_nearest(queries: Any, points: Any, k: int, scores: Any) -> Any:
    import torch

    blocks = queries.split(max(1, _BLOCK // len(points)))
    return torch.cat([scores(block).topk(k, largest=False).indices for block in blocks])


def torch_knn(queries: Any, points: Any, k: int) -> Any:
    norms = points.square().sum(dim=1)
    return torch_nearest(queries, points, k, lambda block: norms.addmm(block, points.T, alpha=-2))


def torch_weighted(queries: Any, points: Any, scale: Any, k: int) -> Any:
    import torch

    scaled = points * scale
    return torch_nearest(queries * scale, points, k, lambda block: torch.cdist(block, scaled, p=1))


def nominal_peak() -> float:
    """Operations a second in f32, at the highest clock."""
    import cupy

    device = cupy.cuda.Device()
    lanes = 64 if device.compute_capability == "80" else 128
    attributes = device.attributes
    return float(2e3 * lanes * attributes["MultiProcessorCount"] * attributes["ClockRate"])


def rate_tensor_cores(contest: Contest) -> str:
    quantized = contest.timings.get("quantized")
    if quantized is None:
        return "no `quantized`"
    return f"{contest.timings['PyTorch'].seconds / quantized.seconds:.1f}x"


def run(settings: Settings) -> None:
    import torch

    torch.set_float32_matmul_precision("highest")
    peak = nominal_peak()
    print(
        f"{torch.cuda.get_device_name()}, {peak / 1e12:.0f} TFLOP/s in f32, best of "
        f"{settings.runs}.\nTrigon {trigon.__version__}, PyTorch {torch.__version__}."
    )
    gaussian = partial(inputs.gaussian, settings)

    def self_join(n: int, d: int) -> inputs.Inputs:
        _, points = inputs.clusters(settings, 0, n, d, count=500, spread=0.05)
        return points, points

    workloads: dict[str, dict[str, tuple[inputs.Maker, int]]] = {
        "knn": {
            "Gaussian": (partial(gaussian, 10_000, 1_000_000, 128), K),
            "Gaussian, wide": (partial(gaussian, 10_000, 200_000, 768), K),
            "One query": (partial(gaussian, 1, 1_000_000, 128), K),
            "Many queries": (partial(gaussian, 100_000, 10_000, 128), K),
            **{
                f"Clustered self-join, d = {d}": (partial(self_join, n, d), 20)
                for n, d in [(400_000, 4), (200_000, 32), (60_000, 256)]
            },
        },
        "knn_weighted": {"Gaussian": (partial(gaussian, 2_000, 200_000, 128), K)},
    }
    for program, rows in workloads.items():
        is_weighted = program == "knn_weighted"
        contest = Contest(settings, program, event_clock, lambda tensor: tensor.cpu().numpy())
        table = Table(
            settings,
            f"{program} on the GPU",
            "The data is already on the device. `dense` is rated by one multiply-add a coordinate. "
            "The tensor cores are PyTorch's time over that of `quantized`.",
            ["Input", "m x n x d", "k", *contest.columns(["PyTorch"]), *_RATINGS],
        )
        for name, (make, k) in rows.items():
            if not table.wants(name):
                continue
            queries, points = make()
            scale = inputs.weights(points.shape[1])
            arrays = [queries, points, scale] if is_weighted else [queries, points]
            arguments = [*(torch.from_numpy(array).cuda() for array in arrays), k]
            truth = Truth(
                queries, points, **{"metric": "cityblock", "w": scale} if is_weighted else {}
            )
            peer = partial(torch_weighted if is_weighted else torch_knn, *arguments)
            peer()  # Loads its kernels.
            cells = contest.run(name, arguments, truth, {"PyTorch": peer})
            share = contest.format_dense_share(2 * len(queries) * points.size / peak)
            table.add(
                name,
                format_shape(queries, points),
                str(k),
                *cells,
                share,
                rate_tensor_cores(contest),
            )


def count_in_simulator(settings: Settings) -> None:
    queries, points = inputs.gaussian(settings, 128, 2_048, 64)
    truth, reports, answers = Truth(queries, points), {}, {}
    for variant in settings.compile("knn").variants["search"]:
        knn = settings.compile("knn", variant)
        answers[variant] = knn(queries, points, K)
        truth.check(variant, *answers[variant])
        check_same_bits(variant, answers["plain"], answers[variant])
        reports[variant] = report_of(knn)
    table = Table(
        settings,
        "kNN in the simulator",
        f"Gaussian points, {format_shape(queries, points)}. These are counts, not speed.",
        ["Counter", *(f"`{variant}`" for variant in reports)],
    )
    for counter, value in reports["plain"].items():
        if np.isscalar(value) and table.wants(counter):
            table.add(f"`{counter}`", *(f"{report[counter]:,}" for report in reports.values()))
