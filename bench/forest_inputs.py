"""The models, with rows for each. A model is trained only if it is wanted."""

import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon

from .harness import Points, Settings

ROWS = 100_000
Table = tuple[Points, Any, list[int]]


@dataclass
class Trained:
    """`library` is "XGBoost", "LightGBM" or "scikit-learn"."""

    library: str
    model: Any
    rows: Points

    def convert(self) -> trigon.Forest:
        return trigon.Forest.from_model(self.model)

    def predict(self, rows: Points, threads: int) -> Any:
        if self.library == "XGBoost":
            return self.model.inplace_predict(rows)
        if self.library == "LightGBM":
            return self.model.predict(rows, num_threads=threads)
        return self.model.predict(rows)


def make_table(count: int, features: int) -> Table:
    x = np.random.default_rng(0).standard_normal((count, features), np.float32)
    return x, np.sin(x[:, ::3]).sum(axis=1) + x[:, 1] * x[:, 2] > 0, []


def read_table(path: Path) -> Table:
    with np.load(path) as arrays:
        return arrays["x"], arrays["y"], arrays["categorical"].tolist()


def draw_rows(settings: Settings, x: Any) -> Points:
    rows: Points = x[np.random.default_rng(0).integers(len(x), size=settings.size(ROWS))]
    return rows.astype(np.float32)


def train(settings: Settings, library: str, table: Callable[[], Table], trees: int) -> Trained:
    """With each library's defaults, on at most 50,000 rows."""
    x, y, categorical = table()
    rows, count, trees = draw_rows(settings, x), settings.size(50_000), settings.size(trees)
    kept = np.random.default_rng(1).permutation(len(x))[:count]
    x, y, is_binary = x[kept], y[kept], len(np.unique(y)) == 2
    if library == "XGBoost":
        import xgboost

        objective = "binary:logistic" if is_binary else "reg:squarederror"
        options = {"objective": objective, "nthread": settings.threads}
        return Trained(library, xgboost.train(options, xgboost.DMatrix(x, y), trees), rows)
    if library == "LightGBM":
        import lightgbm

        options = {"objective": "binary" if is_binary else "regression", "verbose": -1}
        data = lightgbm.Dataset(x, y, categorical_feature=categorical)
        return Trained(library, lightgbm.train(options, data, trees), rows)
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(trees, max_features=0.5, n_jobs=settings.threads, random_state=0)
    return Trained(library, forest.fit(x, y), rows)


def draw_within(infos: list[str], count: int) -> Points:
    """Rows within the ranges, or of the categories, that a LightGBM model has seen."""
    random, columns = np.random.default_rng(0), []
    for info in infos:
        numbers = [0.0] if info == "none" else [*map(float, info.strip("[]").split(":"))]
        is_range = info.startswith("[")
        columns.append(
            random.uniform(numbers[0], numbers[1], count)
            if is_range
            else random.choice(numbers, count)
        )
    return np.stack(columns, axis=1).astype(np.float32)


def read_model(settings: Settings, path: Path) -> Trained:
    saved, rows = lzma.decompress(path.read_bytes()), path.with_name(f"{name_of(path)}.rows.npz")
    if saved.startswith(b"{"):
        import xgboost

        model = xgboost.Booster({"nthread": settings.threads}, model_file=bytearray(saved))
        return Trained("XGBoost", model, draw_rows(settings, np.load(rows)["x"]))
    import lightgbm

    infos = saved.decode().partition("feature_infos=")[2].partition("\n")[0].split()
    x = np.load(rows)["x"] if rows.exists() else draw_within(infos, settings.size(ROWS))
    return Trained("LightGBM", lightgbm.Booster(model_str=saved.decode()), draw_rows(settings, x))


def name_of(path: Path) -> str:
    return path.name.partition(".")[0]


def list_models(settings: Settings) -> list[Path]:
    return sorted(settings.data.glob("models/*.xz")) if settings.data else []


def models(settings: Settings) -> dict[str, Callable[[], Trained]]:
    tables: dict[str, Callable[[], Table]] = {"Gaussian": partial(make_table, ROWS, 20)}
    for path in sorted(settings.data.glob("tables/*.npz")) if settings.data else []:
        with np.load(path) as arrays:
            if "y" in arrays:
                tables[path.stem] = partial(read_table, path)
    makers: dict[str, Callable[[], Trained]] = {
        f"{library}, {name}": partial(train, settings, library, table, trees)
        for library, trees in {"XGBoost": 300, "LightGBM": 300, "scikit-learn": 50}.items()
        for name, table in tables.items()
    }
    wide = partial(make_table, 20_000, 500)
    makers["XGBoost, 500 features"] = partial(train, settings, "XGBoost", wide, 20)
    return makers | {
        name_of(path): partial(read_model, settings, path) for path in list_models(settings)
    }
