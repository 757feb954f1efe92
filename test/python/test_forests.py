"""Every variant of a prediction, against the trainers' own predictors."""

import functools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from assembler import assert_no_spills, needs_ptxas

import trigon

models = pytest.importorskip("forest_models", reason="the trainers are not installed")

SOURCE = (
    (Path(__file__).parents[2] / "programs/forest.tg").read_text()
    + """
def margins(model: forest, rows: T[n, f]):
    return predict(model, rows, raw=True)

def early(model: forest, rows: T[n, f], rounds: int):
    return predict(model, rows, rounds=rounds)

def sizes(model: forest):
    return model.features, model.trees, model.rounds, model.outputs
"""
)
VARIANTS = {
    "cpu": ["walk", "ranked"],
    "gpu": ["direct", "shared-data", "shared-forest", "split-forest"],
}


@functools.cache
def program(target, variant=None, **options):
    force = {"forest": variant} if variant else None
    return trigon.compile(SOURCE, target=target, force=force, **options)


@functools.cache
def convert(name):
    return trigon.Forest.from_model(models.train(name).model)


def assert_close(actual, expected, rows, trained):
    assert actual.dtype == rows.dtype
    tolerance = max(trained.tolerance, 2 * np.finfo(rows.dtype).eps)
    np.testing.assert_allclose(actual, models.as_columns(expected), tolerance, tolerance)


def draw_rows(name, count, dtype):
    rows = models.hostile_rows(count, dtype, models.train(name).takes_missing)
    # A linear leaf would turn these into sums that cancel.
    return np.clip(rows, -99, 99) if "linear" in name else rows


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_variant_agrees_with_the_trainer(target, dtype):
    for name in models.VARIED:
        trained, forest = models.train(name), convert(name)
        rows = draw_rows(name, 700 if target == "cpu" else 40, dtype)
        expected = program("cpu", "walk").score(forest, rows)
        assert_close(expected, trained.predict(rows), rows, trained)
        for variant in VARIANTS["cpu" if target == "cpu" else "gpu"]:
            compiled, label = program(target, variant), f"{name}, {variant}"
            if (name, variant) == ("deep forest", "shared-forest"):
                with pytest.raises(trigon.VariantError, match="fit in shared memory"):
                    compiled.score(forest, rows)
                continue
            assert compiled.score(forest, rows).tobytes() == expected.tobytes(), label
            leaves = models.as_columns(trained.leaves(rows))
            np.testing.assert_array_equal(compiled.leaf_ids(forest, rows), leaves, label)


@pytest.mark.parametrize("name", [*models.VARIED, *models.OTHERS])
def test_the_importers(name):
    trained, forest = models.train(name), convert(name)
    for variant, dtype in (("ranked", np.float32), ("walk", np.float64)):
        compiled, rows = program("cpu", variant), draw_rows(name, 1500, dtype)
        assert_close(compiled.score(forest, rows), trained.predict(rows), rows, trained)
        if trained.leaves:
            leaves = models.as_columns(trained.leaves(rows))
            np.testing.assert_array_equal(compiled.leaf_ids(forest, rows), leaves)
        if trained.raw:
            assert_close(compiled.margins(forest, rows), trained.raw(rows), rows, trained)
        if trained.first_rounds:
            assert_close(compiled.early(forest, rows, 2), trained.first_rounds(rows), rows, trained)


def test_rounds_and_odd_batches(target):
    name = "xgboost categories"
    trained, forest, compiled = models.train(name), convert(name), program(target)
    rows = draw_rows(name, 257, np.float32)
    for count in (0, 1, 257):
        expected = trained.first_rounds(rows)[:count]
        np.testing.assert_allclose(compiled.early(forest, rows[:count], 2), expected, atol=1e-6)
    assert compiled.sizes(forest) == (6, 12, 4, 3)
    assert (forest.features, forest.trees, forest.rounds, forest.outputs) == (6, 12, 4, 3)
    for rounds in (-1, 5):
        with pytest.raises(trigon.Error, match=f"rounds is {rounds}, but the model has 4"):
            compiled.early(forest, rows, rounds)
    with pytest.raises(trigon.Error, match="the model has 6 features, but the rows have 2"):
        compiled.score(forest, rows[:, :2])


@pytest.mark.parametrize("variant", VARIANTS["cpu"])
def test_another_processor_and_many_tasks(variant):
    name = "lightgbm categories"
    rows = draw_rows(name, 13_000, np.float32)
    found = program("cpu", variant, cpu="x86-64-v2", threads=3).score(convert(name), rows)
    assert_close(found, models.train(name).predict(rows), rows, models.train(name))


def test_wide_rows_take_wider_flags(gpu):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 300)).astype(np.float32)
    model = models.ensemble.ExtraTreesRegressor(3, max_depth=7, random_state=0).fit(
        x, x.sum(axis=1)
    )
    leaves = program(gpu, "split-forest").leaf_ids(trigon.Forest.from_model(model), x[:40])
    np.testing.assert_array_equal(leaves, model.apply(x[:40]))


def test_the_model_follows_the_batch(target):
    score, forest = program(target).score, convert("xgboost")
    chosen = []
    for count in (1, 5000):
        score(forest, draw_rows("xgboost", count, np.float32))
        chosen.append(score.last_report["choices"]["forest"])
    assert chosen == ["walk", "ranked"] if target == "cpu" else chosen[0] == "shared-data"


def test_reranking_with_a_bound_model(target):
    trained, rng = models.train("xgboost"), np.random.default_rng(0)
    items, features = rng.normal(size=(90, 8)).astype(np.float32), draw_rows("xgboost", 90, "f4")
    forest = trigon.Forest.from_model(trained.model)
    rerank = program(target).rerank.bind(model=forest, items=items, features=features)
    del forest
    shortlist = np.argsort(-(items @ items[0]))[:20]
    best = shortlist[np.argsort(-trained.predict(features[shortlist]), kind="stable")[:5]]
    np.testing.assert_array_equal(rerank(items[:1], 20, 5)[1], best)


def test_early_stopping_follows_the_estimator():
    x, y = models.make_table()
    noise = [(x, np.random.default_rng(0).normal(size=len(y)))]
    options = {"n_estimators": 30, "early_stopping_rounds": 3, "n_jobs": 1}
    for model in (
        models.xgboost.XGBRegressor(**options).fit(x, y, eval_set=noise, verbose=False),
        models.lightgbm.LGBMRegressor(**options, verbose=-1).fit(
            x, y, eval_X=x, eval_y=noise[0][1]
        ),
    ):
        forest = trigon.Forest.from_model(model)
        assert forest.rounds < 4
        np.testing.assert_allclose(program("cpu").score(forest, x)[:, 0], model.predict(x), 0, 1e-5)


def test_what_is_not_supported_is_named():
    x, y = models.make_table(missing=False)
    ensemble, xgboost = models.ensemble, models.xgboost
    for model, message in [
        (
            ensemble.AdaBoostRegressor(n_estimators=1).fit(x, y),
            "AdaBoostRegressor is not supported",
        ),
        (ensemble.RandomForestRegressor(), "has not been fitted"),
        (xgboost.XGBRegressor(), "has not been fitted"),
        (ensemble.RandomForestClassifier(1).fit(x, np.c_[y > 0, y > 1]), "several outputs"),
        (xgboost.XGBRegressor(n_estimators=1, booster="gblinear").fit(x, y), "'gblinear'"),
        (xgboost.XGBRegressor(n_estimators=1, missing=-1).fit(x, y), "missing=-1"),
    ]:
        with pytest.raises(trigon.Error, match=message):
            trigon.Forest.from_model(model)


@needs_ptxas
def test_no_kernel_spills(build_dir, tmp_path):
    ptx = tmp_path / "kernels.ptx"
    build = [build_dir / "bin/trigon", "build", "score", "--type=T=f64", "--emit=ptx", "-o", ptx]
    subprocess.run(build, check=True)
    assert_no_spills(ptx)
