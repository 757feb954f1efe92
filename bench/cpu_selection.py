"""Selections and sorts on the CPU, beside NumPy, PyTorch and `std::stable_sort`."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .harness import Job, Settings, Table, format_bytes, format_seconds, load_native, report_of
from .limits import Limits
from .ranking import Keys, Ranking, as_tuple, best_seconds, expect_right, uniform

_N = 10**7
_MODEL = "distilbert/distilgpt2"
_TEXT = Path(__file__).parents[1] / "docs" / "dialect.md"
_MAJOR_KEYS = 1_000


def numpy_top_k(scores: Keys, k: int) -> Any:
    indices = np.argpartition(scores, -k)[:, -k:]
    values = np.take_along_axis(scores, indices, 1)
    order = np.argsort(values)[:, ::-1]
    return np.take_along_axis(values, order, 1), np.take_along_axis(indices, order, 1)


def torch_top_k(settings: Settings, scores: Keys, k: int) -> dict[str, Job]:
    if not find_spec("torch"):
        return {}
    import torch

    torch.set_num_threads(settings.threads)
    return {"torch": partial(torch.topk, torch.from_numpy(scores), k)}


def stable_sort(major: Any, minor: Keys) -> Job:
    library = load_native("stable_sort.cpp", "clang++-22 -O3 -march=native -fPIC -w")

    def job() -> Any:
        order = np.empty(len(major), np.int64)
        library.orderByTwo(major.ctypes, minor.ctypes, order.ctypes, ctypes.c_int64(len(order)))
        return order

    return job


@cache
def logits(tokens: int) -> Keys:
    """The model's scores for the next token, after each of the first tokens of a text."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    ids = AutoTokenizer.from_pretrained(_MODEL)(_TEXT.read_text())["input_ids"][:tokens]
    with torch.no_grad():
        scores = AutoModelForCausalLM.from_pretrained(_MODEL)(torch.tensor([ids])).logits
    return np.array(scores[0].numpy(), np.float32)


def two_keys(keys: Keys) -> tuple[Any, Keys]:
    """The arguments of `order_by_two`, both of which follow the pattern of `keys`."""
    return (keys * _MAJOR_KEYS).astype(np.int32), keys


def run_top_k(settings: Settings) -> None:
    def random(rows: int, n: int) -> Callable[[], Keys]:
        return partial(uniform, (rows, settings.size(n)))

    long, many, model = random(1, _N), random(256, 10**5), partial(logits, settings.size(256))
    # A k below 1 is a share of the row.
    workloads: list[tuple[str, Callable[[], Keys], float]] = [
        *(("One row", long, k) for k in (10, 128, 4096, 1 / 4)),
        ("Ten times the row", random(1, 10 * _N), 128),
        *(("Many rows", many, k) for k in (10, 128, 2048, 1 / 4)),
        *(("distilgpt2's logits", model, k) for k in (50, 1024)),
    ]
    ranking, limits = Ranking(settings, "top_k"), Limits(settings)
    peers = [f"{name} {version(name)}" for name in ("numpy", "torch") if find_spec(name)]
    columns = ["Input", "Rows x n", "k", "Trigon", "Reads", "NumPy", "`torch.topk`"]
    table = Table(
        settings,
        "Top-k",
        f"Uniform f32 keys, and real logits; {', '.join(peers)}. Reads are our time over that of "
        "one read of the input.\nTargets: 1.3 reads for k <= 128; 8x NumPy for k in the thousands "
        "and 2x for k = n/4; 2x `torch.topk` throughout.",
        [*columns, *(f"`{name}`" for name in ranking.variants)],
    )
    for name, make, wanted in workloads:
        if not table.wants(f"{name}, k = {wanted}"):
            continue
        try:
            scores = make()
        except (ImportError, OSError) as error:
            table.add(name, f"cannot be loaded: {type(error).__name__}")
            continue
        rows, n = scores.shape
        k = int(min(wanted, n) if wanted >= 1 else wanted * n)
        jobs = {"read": partial(limits.read, scores), "numpy": partial(numpy_top_k, scores, k)}
        ranking.run((scores, k), {**jobs, **torch_top_k(settings, scores, k)})
        table.add(
            name,
            f"{rows} x {n:,}",
            f"{k:,}",
            ranking.format_ours(),
            ranking.format_reads(),
            *map(ranking.format_peer, ["numpy", "torch"]),
            *ranking.format_variants(ranking.variants),
        )


def run_sorts(settings: Settings) -> None:
    variants = ["merge", "radix"]
    table = Table(
        settings,
        "Sorts",
        f"Uniform f32 keys; `order_by_two` has {_MAJOR_KEYS:,} major keys too. "
        "Targets: 1.2x for `sort_keys`, 4x for `order`, and 2x for `order_by_two`.",
        ["Program", "n", "Trigon", "Peer", "Its time", *(f"`{name}`" for name in variants)],
    )
    for program, n, peer in [
        ("sort_keys", _N, "np.sort"),
        ("order", _N, "np.argsort"),
        ("order_by_two", _N // 10, "std::stable_sort"),
        ("order_by_two", _N, "std::stable_sort"),
    ]:
        if not table.wants(f"{program}, n = {n}"):
            continue
        keys = uniform(settings.size(n))
        arguments: tuple[Any, ...] = (keys,)
        job: Job = partial(np.sort, keys) if program == "sort_keys" else partial(np.argsort, keys)
        if program == "order_by_two":
            arguments = two_keys(keys)[0], np.random.default_rng(1).permutation(keys)
            job = stable_sort(*arguments)
            expect_right(program, arguments, [job()])
        ranking = Ranking(settings, program)
        ranking.run(arguments, {peer: job})
        cells = ranking.format_ours(), f"`{peer}`", ranking.format_peer(peer)
        table.add(f"`{program}`", f"{len(keys):,}", *cells, *ranking.format_variants(variants))


def run_patterns(settings: Settings) -> None:
    n = settings.size(_N)
    patterns: dict[str, Callable[[], Keys]] = {
        "Random": partial(uniform, n),
        "Ascending": lambda: np.sort(uniform(n)),
        "Descending": lambda: np.sort(uniform(n))[::-1].copy(),
        "Constant": partial(uniform, n, 1, 1),
        "16 values": lambda: np.floor(uniform(n, 0, 16)),
        "U[128.6, 128.7]": partial(uniform, n, 128.6, 128.7),
    }
    workloads: dict[str, tuple[str, Callable[[Keys], tuple[Any, ...]]]] = {
        "`top_k`, k = 128": ("top_k", lambda keys: (keys[None], 128)),
        "`top_k`, k = 4,096": ("top_k", lambda keys: (keys[None], 4096)),
        "`top_k`, k = n/4": ("top_k", lambda keys: (keys[None], n // 4)),
        "`sort_keys`": ("sort_keys", lambda keys: (keys,)),
        "`order`": ("order", lambda keys: (keys,)),
        "`order_by_two`, a tenth": ("order_by_two", lambda keys: two_keys(keys[::10].copy())),
    }
    table = Table(
        settings,
        "Hard inputs",
        f"One row of {n:,} keys; times over that of random input. Target: at most 2.",
        ["Work", *patterns],
    )
    wanted = list(filter(table.wants, workloads))
    inputs = {name: make() for name, make in patterns.items() if wanted}
    for name in wanted:
        program, arrange = workloads[name]
        function = settings.compile(program)
        jobs = {pattern: partial(function, *arrange(keys)) for pattern, keys in inputs.items()}
        for job in jobs.values():
            expect_right(program, job.args, as_tuple(job()))
        usual, *others = best_seconds(jobs, settings.runs).values()
        table.add(name, format_seconds(usual), *(f"{each / usual:.2f}" for each in others))


def run_workspace(settings: Settings) -> None:
    sizes = [settings.size(_N // 10), settings.size(_N)]
    table = Table(
        settings,
        "Workspace",
        "One row of f32 keys. Target: O(n) at most, and O(k) a thread for `stream`.",
        ["Work", "Variant", *(f"n = {n:,}" for n in sizes), "Bytes a key"],
    )
    for program, family, variant, k in [
        ("top_k", "select", "stream", 128),
        ("top_k", "select", "stream", 4096),
        ("top_k", "select", "radix", 4096),
        *((name, "sort", way, 0) for name in ("sort_keys", "order") for way in ("merge", "radix")),
    ]:
        name = f"`{program}`" + (f", k = {k:,}" if k else "")
        if not table.wants(f"{name}, {variant}"):
            continue
        function, spaces = settings.compile(program, variant, family), []
        for n in sizes:
            arguments = (uniform((1, n)), k) if k else (uniform(n),)
            results = sum(result.nbytes for result in as_tuple(function(*arguments)))
            spaces.append(report_of(function)["peak_bytes"] - results)
        share = f"{spaces[-1] / sizes[-1]:.2f}"
        table.add(name, f"`{variant}`", *map(format_bytes, spaces), share)


def run(settings: Settings) -> None:
    run_top_k(settings)
    run_sorts(settings)
    run_patterns(settings)
    run_workspace(settings)
