"""pandas frames as points, and as the rows of a forest."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

import trigon


def make_frame(rows=400):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "floor area": random.normal(size=rows),
            "town": pd.Categorical(random.choice(["Köln", "Ayr", "Oslo", "Bern", None], rows)),
            "rooms": random.integers(1, 6, rows),
            "zone": pd.Categorical(random.choice([30, 10, 20], rows)),
        }
    )
    price = frame["floor area"] + frame.town.isin(["Ayr", "Oslo"]) * 3 + (frame.zone == 20) * 2
    return frame, price + frame.rooms


def scramble(frame):
    """Other columns in another order, and other codes for the categories."""
    frame = frame.iloc[:, ::-1].assign(note="unused")
    for name in {"town", "zone"}.intersection(frame):
        frame[name] = frame[name].cat.reorder_categories(frame[name].cat.categories[::-1])
    return frame


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMRegressor(n_estimators=5, min_data_per_group=3, verbose=-1, n_jobs=1),
        xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, n_jobs=1),
        HistGradientBoostingRegressor(max_iter=5),
        RandomForestRegressor(3, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_columns_go_by_name_and_categories_by_value(model):
    frame, price = make_frame()
    if isinstance(model, RandomForestRegressor):
        frame = frame.drop(columns=["town", "zone"])
    if isinstance(model, xgboost.XGBRegressor):  # It cuts short names that are not ASCII.
        frame["town"] = frame.town.cat.rename_categories({"Köln": "Koeln"})
    expected = model.fit(frame, price).predict(frame)
    forest = pickle.loads(pickle.dumps(trigon.Forest.from_model(model)))
    for rows in frame, scramble(frame):
        np.testing.assert_allclose(trigon.predict(forest, rows)[:, 0], expected, 1e-5, 1e-5)
    with pytest.raises(trigon.Error, match="lacks 'rooms', which the model has"):
        trigon.predict(forest, frame.drop(columns="rooms"))


def test_points_are_matched_by_name():
    points = pd.DataFrame({"x": [0, 3, 0], "y": [9.0, 0.0, 1.0]})
    queries = pd.DataFrame({"y": [0], "x": [3]})
    assert trigon.knn(queries, points, 1)[1].tolist() == [[1]]
    search = trigon.compile("knn").knn.bind(points=points)
    assert search(queries, 1)[1].tolist() == [[1]]
    with pytest.raises(trigon.Error, match="lacks 'x'"):
        search(queries.rename(columns={"x": "z"}), 1)
    with pytest.raises(trigon.Error, match=r"column 'x' holds .*, and not numbers"):
        search(queries.assign(x="three"), 1)
