"""Small models from the real trainers, each with its trainer's own answers."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np
import xgboost
from sklearn import ensemble, tree

FEATURES, CATEGORICAL = 6, [1, 4]
LATTICE = (np.arange(-12, 13) / 10).astype(np.float32)


def make_table(rows=600, missing=True):
    rng = np.random.default_rng(0)
    x = rng.choice(LATTICE, (rows, FEATURES))
    x[:, 1], x[:, 4] = rng.integers(0, 7, rows), rng.integers(0, 20, rows) * 2
    y = x[:, 0] * x[:, 2] + np.sin(x[:, 1] * 2) + (x[:, 4] % 6 == 0) + (x[:, 3] == 0) + x[:, 5]
    if missing:
        x[:, :5][rng.random((rows, 5)) < 0.08] = np.nan
    return x, y + rng.normal(0, 0.2, rows)


def hostile_rows(count, dtype, missing=True):
    """Every value that a threshold can have, and its neighbours; odd categories."""
    rng = np.random.default_rng(1)
    exact = LATTICE.astype(np.float64)
    pool = np.r_[exact, (exact[1:] + exact[:-1]) / 2, -0.0, 1e-36, -1e-36, 2e-35, 1e30, -1e30]
    for width in (np.float32, np.float64):
        near = pool.astype(width)
        pool = np.r_[pool, np.nextafter(near, width(-np.inf)), np.nextafter(near, width(np.inf))]
    # Half way between two floats, a tie rounds to the even one.
    pool = np.r_[pool, (exact + np.nextafter(LATTICE, np.float32(-np.inf))) / 2]
    rows = rng.choice(pool, (count, FEATURES))
    odd = [-0.0, -0.5, -1, -7, 0.5, 2.5, 3 - 1e-9, 41, 64, 255, 256, 2**24 + 2, 1e12]
    rows[:, 1] = rng.choice([*range(8), *range(8), *odd], count)
    rows[:, 4] = rng.choice([*range(40), *odd], count)
    rows[rng.random(rows.shape) < 0.1 * missing] = np.nan
    return rows.astype(dtype)


def as_columns(values):
    return np.reshape(values, (len(values), -1))


@dataclass
class Trained:
    model: object
    predict: Callable
    leaves: Callable | None = None
    raw: Callable | None = None
    first_rounds: Callable | None = None
    takes_missing: bool = True
    tolerance: float = 1e-12


def get_target(kind, y):
    return {
        "real": y,
        "positive": np.exp(y / 2),
        "binary": y > 0.5,
        "classes": np.digitize(y, [-0.3, 0.9]),
        "several": np.c_[y, -y, y * y],
    }[kind]


def train_xgboost(kind="real", categorical=False, rounds=4, **parameters):
    def wrap(rows, **options):
        types = ["c" if categorical and f in CATEGORICAL else "q" for f in range(FEATURES)]
        return xgboost.DMatrix(rows, feature_types=types, enable_categorical=True, **options)

    x, y = make_table()
    parameters = {"max_depth": 4, "nthread": 1, **parameters}
    model = xgboost.train(parameters, wrap(x, label=get_target(kind, y)), rounds)

    def ask(**options):
        return lambda rows: model.predict(wrap(rows), **options)

    first = ask(iteration_range=(0, 2))
    return Trained(model, ask(), ask(pred_leaf=True), ask(output_margin=True), first, True, 2e-6)


def train_lightgbm(kind="real", categorical=False, rounds=4, **parameters):
    x, y = make_table()
    data = lightgbm.Dataset(
        x, get_target(kind, y), categorical_feature=CATEGORICAL if categorical else []
    )
    small = {"min_data_in_leaf": 3, "min_data_per_group": 3, "cat_smooth": 1, "num_leaves": 14}
    model = lightgbm.train({"verbose": -1, "num_threads": 1, **small, **parameters}, data, rounds)

    def ask(**options):
        return functools.partial(model.predict, num_threads=1, **options)

    return Trained(model, ask(), ask(pred_leaf=True), ask(raw_score=True), ask(num_iteration=2))


def train_sklearn(estimator, kind="real", rows=600):
    is_exact = type(estimator).__name__.startswith("GradientBoosting")
    x, y = make_table(rows, missing=not is_exact)
    estimator.set_params(random_state=0).fit(x, get_target(kind, y))
    return Trained(
        estimator,
        getattr(estimator, "predict_proba", estimator.predict),
        getattr(estimator, "apply", None),
        getattr(estimator, "decision_function", None),
        takes_missing=not is_exact,
    )


def histograms(kind, **options):
    return kind(max_iter=4, min_samples_leaf=3, max_leaf_nodes=12, **options)


P = functools.partial
# These run under every variant on every target.
VARIED = {
    "xgboost": P(train_xgboost, "binary", objective="binary:logistic", rounds=35),
    "xgboost categories": P(
        train_xgboost, "classes", True, objective="multi:softprob", num_class=3
    ),
    "lightgbm categories": P(train_lightgbm, "binary", True, objective="binary", sigmoid=0.7),
    "lightgbm zeros": P(train_lightgbm, zero_as_missing=True),
    "lightgbm linear": P(train_lightgbm, "real", True, linear_tree=True),
    "deep forest": lambda: train_sklearn(ensemble.RandomForestRegressor(6), "several", 900),
}
OTHERS = {
    **{
        f"xgboost {name}": P(train_xgboost, kind, objective=name)
        for kind, names in {
            "real": ["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"],
            "binary": ["binary:logitraw", "binary:hinge", "reg:logistic", "rank:pairwise"],
            "positive": ["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"],
        }.items()
        for name in names
    },
    "xgboost softmax": P(train_xgboost, "classes", objective="multi:softmax", num_class=3),
    "xgboost quantiles": P(train_xgboost, objective="reg:quantileerror", quantile_alpha=[0.2, 0.8]),
    "xgboost dart": P(train_xgboost, booster="dart", rate_drop=0.5),
    "xgboost parallel": P(train_xgboost, "several", num_parallel_tree=2, subsample=0.7),
    "xgboost vectors": P(train_xgboost, "several", multi_strategy="multi_output_tree"),
    "xgboost pruned": P(train_xgboost, tree_method="exact", gamma=8),
    "xgboost one-hot": P(train_xgboost, "real", True, max_cat_to_onehot=64),
    **{
        f"lightgbm {name}": P(train_lightgbm, kind, objective=name)
        for kind, names in {
            "real": ["regression_l1", "huber", "quantile"],
            "binary": ["cross_entropy", "cross_entropy_lambda"],
            "positive": ["poisson", "gamma", "tweedie"],
        }.items()
        for name in names
    },
    "lightgbm classes": P(train_lightgbm, "classes", objective="multiclass", num_class=3),
    "lightgbm ova": P(train_lightgbm, "classes", objective="multiclassova", num_class=3),
    "lightgbm sqrt": P(train_lightgbm, reg_sqrt=True),
    "lightgbm no missing": P(train_lightgbm, use_missing=False),
    "lightgbm dart": P(train_lightgbm, boosting="dart", drop_rate=0.5),
    "lightgbm forest": P(
        train_lightgbm, "binary", objective="binary", boosting="rf", feature_fraction=0.5
    ),
    "tree": lambda: train_sklearn(tree.DecisionTreeClassifier(), "classes"),
    "one leaf": lambda: train_sklearn(tree.DecisionTreeRegressor(min_samples_split=999)),
    "forest": lambda: train_sklearn(ensemble.RandomForestClassifier(5), "binary"),
    "extra": lambda: train_sklearn(ensemble.ExtraTreesRegressor(3), rows=3000),
    "boosting": lambda: train_sklearn(ensemble.GradientBoostingRegressor(n_estimators=4)),
    **{
        f"boosting {kind} {loss}": lambda kind=kind, loss=loss: train_sklearn(
            ensemble.GradientBoostingClassifier(n_estimators=4, loss=loss), kind
        )
        for kind, loss in [
            ("binary", "log_loss"),
            ("binary", "exponential"),
            ("classes", "log_loss"),
        ]
    },
    "histograms": lambda: train_sklearn(
        histograms(ensemble.HistGradientBoostingRegressor, loss="poisson"), "positive"
    ),
    "histograms categories": lambda: train_sklearn(
        histograms(ensemble.HistGradientBoostingClassifier, categorical_features=CATEGORICAL),
        "classes",
    ),
}


@functools.cache
def train(name):
    return (VARIED | OTHERS)[name]()
