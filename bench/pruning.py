"""The tables of Ding, Ning, Guan and Shen (PLDI 2017), for `landmarks` on the CPU."""

import subprocess
from functools import cache, partial
from pathlib import Path

import trigon

from . import inputs
from .harness import Settings, Table, check_same_bits, format_seconds, race, report_of
from .inputs import K

_ROOT = Path(__file__).resolve().parents[1]
_MOST_QUERIES = 50_000
_PLAIN_QUERIES = 200
_WIDEST = 128
# What each column leaves out. The papers score a pair as soon as their bounds leave it.
_ABLATIONS = {
    "edge": "product,angular",
    "angular": "product",
    "fixed": "adaptation",
    "whole": "",
}


@cache
def compile_without(program: str, refinements: str, threads: int) -> trigon.Function:
    options = "variants=landmarks" + (f" without={refinements}" if refinements else "")
    command = [
        f"{_ROOT}/build/bin/trigon-opt",
        f"{_ROOT}/programs/search.tg",
        "--function",
        program,
    ]
    plan = subprocess.run(
        [*command, "--trigon-fuse", f"--trigon-plan-search={options}"],
        check=True,
        stdout=subprocess.PIPE,
    )
    compiled = trigon.compile(plan.stdout, threads=threads, force={"search": "landmarks"})
    function: trigon.Function = getattr(compiled, program)
    return function


def format_avoided(function: trigon.Function, counter: str) -> str:
    report = report_of(function)
    return f"{1 - report[counter] / report['pairs']:.2%}"


def add_row(settings: Settings, table: Table, name: str, program: str, make: inputs.Maker) -> None:
    if not table.wants(name):
        return
    points = make()[1]
    if points.shape[1] > _WIDEST:
        return
    queries = points[:: -(-len(points) // _MOST_QUERIES)].copy()
    few = queries[:_PLAIN_QUERIES]
    functions = {
        column: compile_without(program, without, settings.threads)
        for column, without in _ABLATIONS.items()
    }
    jobs = {column: partial(each, queries, points, K) for column, each in functions.items()}
    jobs["plain"] = partial(settings.compile(program, "plain"), few, points, K)
    # The first round compiles.
    timings = race(jobs, max(settings.runs, 2))
    for column in functions:
        check_same_bits(name, timings[column].result, timings["plain"].result)

    plain = timings["plain"].seconds * len(queries) / len(few)
    whole, fixed = timings["whole"].seconds, timings["fixed"].seconds
    table.add(
        name,
        f"{len(queries):,} x {len(points):,} x {points.shape[1]}",
        format_seconds(whole),
        f"**{plain / whole:.0f}x**",
        format_avoided(functions["whole"], "pairs_visited"),
        *(format_avoided(functions[each], "pairs_scored") for each in ("edge", "angular", "whole")),
        f"{fixed / whole:.2f}x",
    )


def run(settings: Settings) -> None:
    table = Table(
        settings,
        f"Pruning by landmarks, k = {K}",
        "Self-joins. The paper: 46x over plain loops, 93% of distances avoided, and 1.09 to 1.27x "
        "from adaptation.",
        [
            *("Input", "m x n x d", "`landmarks`", "Over `plain`", "Never visited"),
            *("Avoided: edge", "Edge and angular", "With the product", "Over a fixed count"),
        ],
    )
    clustered = partial(inputs.clusters, settings, 1, 50_000, 8, 200, 0.1)
    makers: dict[str, inputs.Maker] = {"200 clusters": clustered, **inputs.from_folder(settings)}
    for name, make in makers.items():
        add_row(settings, table, name, "knn", make)
    for program, label in {"knn_cosine": "cosine", "retrieve": "dot"}.items():
        for name, make in makers.items():
            if name in ("200 clusters", "letter"):
                add_row(settings, table, f"{name}, by `{label}`", program, make)
