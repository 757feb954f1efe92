"""How well the default profile and a tuned one choose, on inputs that training never saw."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

import trigon

from . import inputs
from .harness import Job, Settings, Table, format_seconds, report_of
from .workloads import TRAINING_SEED, WORKLOADS, Arguments, Workload, draw_size

_TEST_SEED = TRAINING_SEED + 1
_DEFAULT, _TUNED = "default", "tuned"
# Beyond this many multiply-adds, a search that cannot prune them takes many seconds.
_MOST_PLAIN_WORK = 2e10
Times = dict[str, float]


def _time_once(job: Job) -> float:
    """The least of as many runs as take a few milliseconds."""
    times: list[float] = []
    while sum(times) < 0.004:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def _race(jobs: Mapping[str, Job], rounds: int) -> Times:
    """After the first round, a forced variant that is far behind is left out."""
    times = {name: _time_once(job) for name, job in jobs.items()}
    for _ in range(rounds):
        reach = 3 * min(times.values()) + 0.01
        for name, job in jobs.items():
            if name in (_DEFAULT, _TUNED) or times[name] < reach:
                times[name] = min(times[name], _time_once(job))
    return times


class _Contest:
    """A standard function by default, and with each variant forced."""

    def __init__(self, settings: Settings, workload: Workload) -> None:
        self.settings, self.workload = settings, workload
        self.functions = {_DEFAULT: settings.compile(workload.function)}
        self.variants = self.functions[_DEFAULT].variants[workload.family]
        for variant in self.variants:
            self.functions[variant] = settings.compile(workload.function, variant, workload.family)

    def tune(self, training: Sequence[Arguments]) -> trigon.Profile:
        profile = trigon.tune(self.functions[_DEFAULT], training)
        name = self.workload.function
        program = trigon.compile(name, threads=self.settings.threads, profile=profile)
        self.functions[_TUNED] = getattr(program, name)
        return profile

    def time(self, arguments: Arguments) -> Times:
        names = set(self.functions)
        if self.workload.function == "knn":
            (m, d), n = arguments[0].shape, len(arguments[1])
            if m * n * d > _MOST_PLAIN_WORK:
                names -= {"plain", "tree"} if d > 64 else {"plain"}
        jobs = {name: partial(f, *arguments) for name, f in self.functions.items() if name in names}
        # A run that compiles would leave its variant far behind.
        for job in jobs.values():
            job()
        return _race(jobs, self.settings.runs)

    def rate(self, timed: Sequence[Times], name: str) -> list[str]:
        shares = np.array([min(t.get(v, np.inf) for v in self.variants) / t[name] for t in timed])
        capped = np.minimum(shares, 1)
        return [f"{capped.mean():.0%}", f"{shares.min():.0%}", str((shares < 0.6).sum())]


def _vary_queries(settings: Settings, data: inputs.Inputs) -> Iterator[Arguments]:
    """Beyond those that were held out, the points serve as queries too."""
    queries, points = data
    pool = np.concatenate([queries, points])
    for count in (1, 10, 100, 1_000, 10_000, 100_000):
        if count <= len(pool) and count * points.size < 1e12:
            yield pool[: settings.size(count)], points, inputs.K


def _real_sets(settings: Settings) -> dict[str, inputs.Maker]:
    return {"Fashion-MNIST": partial(inputs.fashion_mnist, settings)} | inputs.from_folder(settings)


def _draw(settings: Settings, workload: Workload, seed: int, count: int) -> list[Arguments]:
    return workload.draw(seed, 4, 0.01) if settings.quick else workload.draw(seed, count)


def run_default(settings: Settings) -> None:
    table = Table(
        settings,
        "The default choice",
        "Its share of the best forced variant's speed. Target: 90% on average, never under 60%.",
        ["Inputs", "Count", "Mean", "Worst", "Under 60%"],
    )
    rows: dict[str, tuple[Workload, Callable[[], Iterable[Arguments]]]] = {}
    for name, workload in WORKLOADS.items():
        count = min(workload.count // 3, 100)
        rows[f"{name}, synthetic"] = workload, partial(_draw, settings, workload, _TEST_SEED, count)
    for name, make in _real_sets(settings).items():
        rows[f"kNN, {name}"] = (
            WORKLOADS["kNN"],
            partial(lambda m: _vary_queries(settings, m()), make),
        )
    for row, (workload, draw) in rows.items():
        if table.wants(row):
            contest = _Contest(settings, workload)
            timed = [contest.time(arguments) for arguments in draw()]
            table.add(row, str(len(timed)), *contest.rate(timed, _DEFAULT))


def _draw_subsets(
    settings: Settings, data: inputs.Inputs, seed: int, count: int
) -> list[Arguments]:
    """Some of one data set's queries, among some of its points."""
    (queries, points), random = data, np.random.default_rng(seed)
    drawn = []
    for _ in range(4 if settings.quick else count):
        n = draw_size(random, len(points) / 8, len(points))
        m = draw_size(random, 1, min(len(queries), 1e10 / (n * points.shape[1])))
        drawn.append((random.permutation(queries)[:m], points[:n], inputs.K))
    return drawn


def run_tuned(settings: Settings) -> None:
    table = Table(
        settings,
        "After tuning",
        "Tuned on 80 searches in one data set, and timed on 30 others. Target: 95%.",
        ["Data", "Tuning", "Default", "Tuned", "Worst", "Under 60%"],
    )
    for name, make in _real_sets(settings).items():
        if table.wants(name):
            contest, data, start = _Contest(settings, WORKLOADS["kNN"]), make(), time.perf_counter()
            contest.tune(_draw_subsets(settings, data, TRAINING_SEED, 80))
            seconds = format_seconds(time.perf_counter() - start)
            timed = [contest.time(each) for each in _draw_subsets(settings, data, _TEST_SEED, 30)]
            table.add(name, seconds, contest.rate(timed, _DEFAULT)[0], *contest.rate(timed, _TUNED))


def _draw_mixed(settings: Settings, shape: Sequence[int], seed: int, count: int) -> list[Arguments]:
    """Their points are in turn isotropic, clustered, near a subspace and of a decaying spectrum."""
    random, (m, n), d = np.random.default_rng(seed), map(settings.size, shape[:2]), shape[2]
    drawn = []
    for number in range(4 if settings.quick else count):
        rows = random.standard_normal((m + n, d), np.float32)
        if number % 4 == 1:
            rows = 0.05 * rows + rows[random.integers(min(200, n), size=m + n)]
        elif number % 4 == 2:
            rows[:, 3:] *= 1e-3
        elif number % 4 == 3:
            rows /= np.arange(1, d + 1, dtype=np.float32)
        drawn.append((rows[:m], rows[m:], inputs.K))
    return drawn


def run_mixed(settings: Settings) -> None:
    table = Table(
        settings,
        "A mixed set",
        "The mean speedup over the best single variant. Target: 2x on the whole set.",
        ["Inputs", "Best single", "Default", "Tuned", "Best of each"],
    )
    if not table.wants("all"):
        return
    contest = _Contest(settings, WORKLOADS["kNN"])
    shapes = (4_000, 40_000, 96), (300, 60_000, 96), (20_000, 5_000, 24)
    contest.tune([x for shape in shapes for x in _draw_mixed(settings, shape, TRAINING_SEED, 20)])

    def add(row: str, timed: list[Times]) -> None:
        def speedup(name: str, over: str) -> float:
            return float(np.mean([times.get(over, np.inf) / times[name] for times in timed]))

        single = min(contest.variants, key=partial(speedup, "best"))
        cells = (f"{speedup(name, single):.2f}x" for name in (_DEFAULT, _TUNED, "best"))
        table.add(row, f"`{single}`", *cells)

    everything = []
    for shape in shapes:
        timed = [contest.time(each) for each in _draw_mixed(settings, shape, _TEST_SEED, 8)]
        for times in timed:
            times["best"] = min(times.get(variant, np.inf) for variant in contest.variants)
        add(" x ".join(f"{extent:,}" for extent in shape), timed)
        everything += timed
    add("All", everything)


def run_deciding(settings: Settings) -> None:
    table = Table(
        settings,
        "What deciding costs",
        "The default, beside its own variant forced. Target: 3%, or microseconds if tiny.",
        ["Search", "Variant", "Forced", "Default", "Difference"],
    )
    for shape in ((1, 16, 4), (100, 1_000, 16), (1_000, 10_000, 64), (10_000, 100_000, 128)):
        if table.wants(row := " x ".join(f"{extent:,}" for extent in shape)):
            arguments = *inputs.gaussian(settings, *shape), 1 if shape[0] == 1 else inputs.K
            default = settings.compile("knn")
            default(*arguments)
            forced = settings.compile("knn", variant := report_of(default)["choices"]["search"])
            jobs = {_DEFAULT: partial(default, *arguments), _TUNED: partial(forced, *arguments)}
            own, least = _race(jobs, 4 * settings.runs).values()
            extra = f"{(own - least) * 1e6:+,.1f} us ({own / least - 1:+.1%})"
            table.add(row, f"`{variant}`", format_seconds(least), format_seconds(own), extra)


def _tune_steps(settings: Settings) -> trigon.Profile:
    """k-means is accurate enough within 1% of the inertia that 40 steps reach."""
    kmeans, drawn = settings.compile("kmeans"), _draw(settings, WORKLOADS["k-means"], 3, 120)

    def measure(result: Any, points: Any) -> float:
        centers, labels = result
        return float(np.square(points - centers[labels], dtype=np.float64).sum())

    goals = {id(points): measure(kmeans(points, start, 40), points) for points, start, _ in drawn}
    return trigon.tune(
        kmeans,
        [each[:2] for each in drawn],
        tunables={"max_steps": [1, 2, 3, 5, 8, 12, 20, 40]},
        accuracy=lambda result, points, _: goals[id(points)] / measure(result, points),
        threshold=0.99,
    )


def run_paper(settings: Settings) -> None:
    table = Table(
        settings,
        "Two-level learning",
        "Speedups over the static oracle on held-out inputs, without and with extraction.",
        [
            *(
                "Program",
                "Dynamic oracle",
                "One-level",
                "Two-level",
                "Accurate, one- and two-level",
            ),
            "By the number of landmarks",
        ],
    )

    def tune(name: str, count: int) -> trigon.Profile:
        workload = WORKLOADS[name]
        return trigon.tune(settings.compile(workload.function), _draw(settings, workload, 3, count))

    counts = {"kNN": 300, "top-k": 300, "sort": 120, "k-means": 120}
    jobs: dict[str, Callable[[], trigon.Profile]] = {
        n: partial(tune, n, c) for n, c in counts.items()
    }
    jobs["k-means, its steps tunable"] = partial(_tune_steps, settings)
    for name, job in jobs.items():
        if not table.wants(name):
            continue
        profile = job()
        key = "arguments" if json.loads(profile.text)["tunables"] else min(profile.decisions)
        found = profile.decisions[key]
        levels = [found["rows"][level] for level in ("one-level", "two-level")]
        table.add(
            name,
            f"{found['rows']['dynamic oracle']['speedup']:.2f}x",
            *(f"{row['speedup']:.2f}x, {row['with_extraction']:.2f}x" for row in levels),
            ", ".join(f"{row['accurate']:.0%}" for row in levels),
            " ".join(f"{speedup:.2f}" for speedup in found["curve"]),
        )


def run(settings: Settings) -> None:
    run_default(settings)
    run_tuned(settings)
    run_mixed(settings)
    run_deciding(settings)
    run_paper(settings)
