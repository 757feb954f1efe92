"""Tahoe's rearrangements and strategies: counted in the simulator, or timed on a GPU."""

from functools import partial
from typing import Any

import numpy as np

import trigon

from . import forest_inputs
from .gpu import event_clock
from .gpu_selection import to_device, to_host
from .harness import Job, Settings, Table, format_seconds, race, report_of

_STRATEGIES = ("direct", "shared-data", "shared-forest", "split-forest")
_PLAN = """
func.func @score(%model: !trigon.forest, %rows: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %rows, %zero : tensor<?x?xf32>
  %outputs = trigon.describe outputs %model : !trigon.forest
  %rounds = trigon.describe rounds %model : !trigon.forest
  %init = tensor.empty(%count, %outputs) : tensor<?x?xf32>
  %trees = trigon.lay_out %model {KEPT} : !trigon.forest -> !trigon.forest<interleaved, f32>
  %scores = trigon.predict values by shared_data as numeric %trees
      : !trigon.forest<interleaved, f32> rounds %rounds
      ins(%rows : tensor<?x?xf32>) outs(%init : tensor<?x?xf32>)
  return %scores : tensor<?x?xf32>
}
"""
_REARRANGED = {"Nothing": "keeps_nodes, keeps_trees", "Nodes": "keeps_trees", "Both": ""}


def compile_shared_data(settings: Settings, kept: str) -> trigon.Function:
    plan = _PLAN.replace("KEPT", kept)
    function: trigon.Function = trigon.compile(plan, target=settings.target).score
    return function


def make_trees(count: int, leaves: int | None, depth: int | None = None) -> tuple[Any, Any]:
    """Boosted trees on skewed features, and those rows."""
    from sklearn.ensemble import GradientBoostingRegressor

    x, y, _ = forest_inputs.make_table(2000, 20)
    x = np.exp(x)
    options = {"max_leaf_nodes": leaves, "max_depth": depth, "max_features": 3, "random_state": 0}
    return GradientBoostingRegressor(n_estimators=count, **options).fit(x, y), x


def count_in_simulator(settings: Settings) -> None:
    table = Table(
        settings,
        "Tahoe's rearrangements in the simulator",
        "`shared-data` on 32 rows. Idle lanes wait for a longer path. These are counts, not speed.",
        ["Forest", "Rearranged", "Sectors per request", "Sectors", "Idle lanes"],
    )
    for name, shape in {"Depth 6": (None, 6), "31 leaves": (31, None)}.items():
        if not table.wants(name):
            continue
        model, x = make_trees(settings.size(512), *shape)
        forest = trigon.Forest.from_model(model)
        for label, kept in _REARRANGED.items():
            score = compile_shared_data(settings, kept)
            if not np.allclose(score(forest, x[:32])[:, 0], model.predict(x[:32]), atol=1e-5):
                raise SystemExit(f"{name}, {label}: Trigon's answer is wrong")
            report = report_of(score)
            sectors, idle = report["global_sectors"], report["idle_lanes"]
            table.add(
                f"{forest.trees} trees, {name.lower()}",
                label,
                f"{sectors / report['global_requests']:.1f}",
                f"{sectors:,}",
                f"{idle / (idle + report['active_lanes']):.1%}",
            )

    batches = [settings.size(count) for count in (1, 30, 300, 3000)]
    table = Table(
        settings,
        "Tahoe's choice in the simulator",
        "By the simulator's nominal rates, and its four multiprocessors.",
        ["Trees; nodes", *(f"Batch of {count:,}" for count in batches)],
    )
    score = settings.compile("score")
    for trees, leaves in ((4, 16), (32, 16), (128, 64), (512, 16), (2, 2000)):
        if table.wants(f"{trees} trees"):
            model, x = make_trees(trees, leaves)
            forest, cells = trigon.Forest.from_model(model), []
            for count in batches:
                score(forest, np.resize(x, (count, x.shape[1])))
                cells.append(f"`{report_of(score)['choices']['forest']}`")
            table.add(f"{trees}; {forest.nodes:,}", *cells)


def run(settings: Settings) -> None:
    table = Table(
        settings,
        "Forests on a GPU",
        "The baseline is `shared-data` without rearrangement. Target: 2.75x for 100,000 rows.",
        ["Trees; nodes", "Rows", "Trigon", "Baseline", "Ratio", *(f"`{s}`" for s in _STRATEGIES)],
    )
    score = settings.compile("score")
    baseline = compile_shared_data(settings, _REARRANGED["Nothing"])
    forced = {name: settings.compile("score", name, "forest") for name in _STRATEGIES}
    for trees, shape in ((50, (None, 4)), (500, (None, 8)), (1000, (63, None))):
        if not table.wants(f"{trees} trees"):
            continue
        model, x = make_trees(settings.size(trees), *shape)
        forest = trigon.Forest.from_model(model)
        for count in (100, settings.size(forest_inputs.ROWS)):
            rows = np.resize(x, (count, x.shape[1]))
            expected, given = model.predict(rows), to_device(rows)
            jobs: dict[str, Job] = {}
            for name, function in {"ours": score, "baseline": baseline, **forced}.items():
                try:
                    found = to_host(function(forest, given))
                except trigon.VariantError:
                    continue
                if not np.allclose(found[:, 0], expected, atol=1e-5):
                    raise SystemExit(f"{trees} trees, {name}: Trigon's answer is wrong")
                jobs[name] = partial(function, forest, given)
            times = {name: t.seconds for name, t in race(jobs, settings.runs, event_clock).items()}
            table.add(
                f"{forest.trees:,}; {forest.nodes:,}",
                f"{count:,}",
                f"{format_seconds(times['ours'])} (`{report_of(score)['choices']['forest']}`)",
                format_seconds(times["baseline"]),
                f"**{times['baseline'] / times['ours']:.1f}x**",
                *(format_seconds(times[s]) if s in times else "declined" for s in _STRATEGIES),
            )
