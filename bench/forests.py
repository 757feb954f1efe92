"""Predictions beside the trainers, lleaves, TL2cgen and ONNX Runtime."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon
from trigon import _native, _values

from . import forest_inputs
from .forest_inputs import Trained
from .forest_peers import PEERS, Predictor
from .harness import (
    Job,
    Points,
    Settings,
    Table,
    format_bytes,
    format_seconds,
    race,
    report_of,
    steady_clock,
)

_FIRST_ANSWER = """
import sys, numpy, trigon
forest = trigon.Forest.load(sys.argv[1])
trigon.compile("score").score(forest, numpy.zeros((1, forest.features), "f4"))
print(forest.nodes, forest.nbytes)
"""


def prepare_peers(
    settings: Settings, trained: Trained, folder: Path
) -> tuple[dict[str, Predictor], dict[str, str]]:
    """The peers that take the model, and what stands in the others' cells."""
    peers: dict[str, Predictor] = {"Trainer": partial(trained.predict, threads=settings.threads)}
    gaps = {}
    for name, prepare in PEERS.items():
        if name == "lleaves" and trained.library != "LightGBM":
            continue
        try:
            peers[name] = prepare(trained, settings.threads, folder)
        except ImportError:
            gaps[name] = "not installed"
        except TimeoutError:
            gaps[name] = "too large"
        except Exception:  # Each refuses a model in its own way.
            gaps[name] = "fails"
    return peers, gaps


def call_from_c(score: trigon.Function, forest: trigon.Forest, row: Points) -> Job:
    """`trigon_call` and the release of its result, with the arguments made beforehand."""
    view = _values._view(row, "f32")
    arguments = (_native.Value * 2)(_native.Value(forest._tensor), _native.Value(view.tensor))
    result, function = (_native.Value * 1)(), score._specialize({"T": "f32"}).function
    context, call = _native.library.trigon_context_create(1), _native.library.trigon_call
    call(context, function, arguments, result)
    release = _native.Release(result[0].release)

    def job() -> Any:
        release(result[0].owner)
        return call(context, function, arguments, result), view

    return job


def format_micros(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} us"


def run_models(settings: Settings) -> None:
    names = ["Trainer", *PEERS]
    batches = Table(
        settings,
        "Forests",
        f"{forest_inputs.ROWS:,} rows. The ratios are to the trainer and to the best other peer.",
        ["Model", "Trees; nodes", "Trigon", *names, "Ratios", "`walk`", "`ranked`", "Layout"],
    )
    singles = Table(
        settings,
        "Forests, one row",
        "Each call is from Python: ours through ctypes, and the peers' through their packages.",
        ["Model", "Trigon's C API", "Trigon's package", *names],
    )
    score = settings.compile("score")
    forced = {name: settings.compile("score", name, "forest") for name in ("walk", "ranked")}
    lines = []
    for name, make in forest_inputs.models(settings).items():
        if not batches.wants(name):
            continue
        trained = make()
        rows, forest, fresh = trained.rows, trained.convert(), trained.convert()
        found = score(forest, rows)
        choice = report_of(score)["choices"]["forest"]
        expected = trained.predict(rows, settings.threads).reshape(len(rows), -1)
        if not np.allclose(found, expected, 1e-5, 1e-5 * np.abs(expected).max()):
            raise SystemExit(f"{name}: Trigon's answer is wrong")
        if not all(np.array_equal(each(forest, rows), found) for each in forced.values()):
            raise SystemExit(f"{name}: the variants disagree")
        [layout] = race({"": partial(forced[choice], fresh, rows[:1])}, 1).values()

        with tempfile.TemporaryDirectory() as folder:
            peers, gaps = prepare_peers(settings, trained, Path(folder))
            ours: dict[str, Predictor] = {
                key: partial(f, forest) for key, f in {"ours": score, **forced}.items()
            }
            jobs: dict[str, Job] = {key: partial(f, rows) for key, f in (ours | peers).items()}
            times = {key: t.seconds for key, t in race(jobs, settings.runs, steady_clock).items()}
            jobs = {key: partial(f, rows[:1]) for key, f in {"ours": ours["ours"], **peers}.items()}
            jobs["C"] = call_from_c(score, forest, rows[:1])
            short = {key: t.seconds for key, t in race(jobs, settings.runs, steady_clock).items()}
        others = [times[peer] / times["ours"] for peer in PEERS if peer in times]
        batches.add(
            name,
            f"{forest.trees:,}; {forest.nodes:,}",
            f"**{format_seconds(times['ours'])}** (`{choice}`)",
            *(format_seconds(times[n]) if n in times else gaps.get(n, "") for n in names),
            f"**{times['Trainer'] / times['ours']:.1f}x**"
            + (f", **{min(others):.1f}x**" if others else ""),
            *(format_seconds(times[variant]) for variant in forced),
            format_seconds(layout.seconds),
        )
        lines.append(
            [name, *(format_micros(short[n]) if n in short else "" for n in ["C", "ours", *names])]
        )
    for line in lines:
        singles.add(*line)


def run_first_answer(settings: Settings, folder: Path) -> None:
    table = Table(
        settings,
        "A large forest's first answer",
        "A new Python process loads the file, compiles `score` and predicts a row. Target: 3 s.",
        ["File", "Trees; nodes", "Size", "Time", "Memory"],
    )
    small = partial(forest_inputs.make_table, 20_000, 20)
    for library, suffix in (("XGBoost", "json"), ("XGBoost", "ubj"), ("LightGBM", "txt")):
        if not table.wants(f"{library}, {suffix}"):
            continue
        path, model = (
            folder / f"model.{suffix}",
            forest_inputs.train(settings, library, small, 100).model,
        )
        repeats = 2 if settings.quick else 100
        if library == "XGBoost":
            document = json.loads(model.save_raw("json"))
            trees = document["learner"]["gradient_booster"]["model"]
            trees["trees"] = [dict(t, id=n) for n, t in enumerate(trees["trees"] * repeats)]
            count = len(trees["trees"])
            trees |= {"tree_info": [0] * count, "iteration_indptr": [*range(count + 1)]}
            trees["gbtree_model_param"]["num_trees"] = str(count)
            model.load_model(bytearray(json.dumps(document).encode()))
            model.save_model(path)
        else:
            head, rest = model.model_to_string().split("tree_sizes=")
            trees = rest.partition("\n")[2].partition("end of trees")[0]
            path.write_text(f"{head}{trees * repeats}end of trees\n")
        command = [sys.executable, "-c", _FIRST_ANSWER, str(path)]
        [timing] = race({"": partial(subprocess.check_output, command)}, settings.runs).values()
        nodes, memory = map(int, timing.result.split())
        table.add(
            f"{library}, {suffix}",
            f"{settings.size(100) * repeats:,}; {nodes:,}",
            format_bytes(path.stat().st_size),
            f"**{format_seconds(timing.seconds)}**",
            f"{memory / nodes:.0f} bytes a node",
        )


def check_published(settings: Settings) -> None:
    table = Table(
        settings, "Published predictions", "A mismatch stops the run.", ["Model", "Result"]
    )
    for path in forest_inputs.list_models(settings):
        name = forest_inputs.name_of(path)
        if (rows := path.with_name(f"{name}.rows.npz")).exists() and table.wants(name):
            with np.load(rows) as arrays:
                x, expected = arrays["x"].astype(np.float64), arrays["pred"]
            found = settings.compile("score")(trigon.Forest.load(path), x)
            if not np.allclose(found.ravel(), expected.ravel(), 1e-4, 1e-5):
                raise SystemExit(f"{name}: Trigon's answer differs")
            table.add(name, "match")


def run(settings: Settings) -> None:
    run_models(settings)
    with tempfile.TemporaryDirectory() as folder:
        run_first_answer(settings, Path(folder))
    check_published(settings)
