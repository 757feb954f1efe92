"""scikit-learn's trees as a Model. It has no format of its own."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._model import NODE, Columns, Model

_MISSING_GOES_LEFT, _IS_CATEGORICAL = 1, 4
_ROUNDS_ROWS, _AVERAGES, _HAS_VECTOR_LEAVES, _CATEGORIES_ARE_EXACT = 1, 2 | 4, 16, 64
# TrigonLink and the scale, by the class of a loss's link.
_LINKS = {
    "IdentityLink": (0, 1),
    "LogitLink": (2, 1),
    "HalfLogitLink": (2, 2),
    "MultinomialLogit": (3, 1),
    "LogLink": (5, 1),
}


@dataclass
class _Draft:
    """Each round has a tree for each output, or one with vector leaves."""

    features: int
    bases: NDArray[np.float64]
    flags: int
    link: str = "IdentityLink"
    trees: list[NDArray[Any]] = field(default_factory=list)
    numbers: list[NDArray[Any]] = field(default_factory=list)
    number_count: int = 0
    categories: dict[int, list[Any]] = field(default_factory=dict)

    def add_numbers(self, numbers: NDArray[Any]) -> int:
        """Gives where they start."""
        self.numbers.append(numbers.ravel())
        self.number_count += numbers.size
        return self.number_count - numbers.size

    def add_tree(self, values: NDArray[Any], **columns: Any) -> NDArray[Any]:
        nodes = np.zeros(len(values), NODE)
        for name, column in {**columns, "id": np.arange(len(values))}.items():
            nodes[name] = column
        leaves, width = np.flatnonzero(nodes["left"] < 0), values.shape[1]
        nodes["first"][leaves] = self.add_numbers(values[leaves]) + np.arange(len(leaves)) * width
        nodes["count"][leaves] = width
        self.trees.append(nodes)
        return nodes

    def add_exact_tree(self, tree: Any, values: NDArray[Any]) -> None:
        self.add_tree(
            values,
            left=tree.children_left,
            right=tree.children_right,
            feature=tree.feature,
            flags=getattr(tree, "missing_go_to_left", 0),
            threshold=tree.threshold,
            cover=tree.weighted_n_node_samples,
        )

    def finish(self, names: list[str] | None) -> Model:
        if self.link not in _LINKS:
            raise Error(f"the link {self.link} is not supported")
        count = len(self.trees)
        per_round = 1 if self.flags & _HAS_VECTOR_LEAVES else len(self.bases)
        link, scale = _LINKS[self.link]
        return Model(
            self.features,
            np.cumsum([0, *map(len, self.trees)], dtype=np.int64),
            np.arange(0, count + 1, per_round, dtype=np.int64),
            np.arange(count, dtype=np.int64) % per_round,
            np.concatenate(self.trees),
            np.concatenate(self.numbers, dtype=np.float64),
            np.ascontiguousarray(self.bases, np.float64),
            scale,
            link,
            self.flags,
            Columns("scikit-learn", names, self.categories),
        )


def _export_forest(estimator: Any, is_classifier: bool) -> _Draft:
    if is_classifier and estimator.n_outputs_ > 1:
        raise Error("a classifier with several outputs is not supported")
    outputs = estimator.n_classes_ if is_classifier else estimator.n_outputs_
    flags = _ROUNDS_ROWS | _AVERAGES | _HAS_VECTOR_LEAVES
    model = _Draft(estimator.n_features_in_, np.zeros(outputs), flags)
    for each in getattr(estimator, "estimators_", [estimator]):
        values = each.tree_.value.reshape(-1, outputs)
        totals = values.sum(axis=1, keepdims=True) if is_classifier else np.ones(1)
        model.add_exact_tree(each.tree_, values / np.where(totals == 0, 1, totals))
    return model


def _export_boosting(estimator: Any) -> _Draft:
    start = estimator.init_
    is_constant = type(start).__name__.startswith("Dummy") and start.strategy not in (
        "stratified",
        "uniform",
    )
    if start != "zero" and not is_constant:
        raise Error(f"gradient boosting from init={start!r} is not supported")
    bases = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    model = _Draft(
        estimator.n_features_in_, bases, _ROUNDS_ROWS, type(estimator._loss.link).__name__
    )
    for each in estimator.estimators_.ravel():
        model.add_exact_tree(each.tree_, each.tree_.value[:, 0] * estimator.learning_rate)
    return model


def _list_categories(estimator: Any) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """The feature behind each of the trees' own, and the categories of those that come first."""
    if getattr(estimator, "_preprocessor", None) is None:
        if estimator.is_categorical_ is not None:
            raise Error("categorical features from scikit-learn before 1.4 are not supported")
        return np.arange(estimator.n_features_in_), []
    known = estimator._preprocessor.named_transformers_["encoder"].categories_
    features = np.argsort(~estimator.is_categorical_, kind="stable")
    # A NaN is not equal to itself.
    return features, [each[each == each] for each in known]


def _export_histograms(estimator: Any) -> _Draft:
    features, categories = _list_categories(estimator)
    bases, link = estimator._baseline_prediction.ravel(), type(estimator._loss.link).__name__
    model = _Draft(estimator.n_features_in_, bases, _CATEGORIES_ARE_EXACT, link)
    # Numbers stand for themselves, and other categories get codes.
    for number, known in enumerate(categories):
        if known.dtype.kind not in "fiub":
            model.categories[int(features[number])] = known.tolist()
            categories[number] = np.arange(len(known))
    for predictor in (each for trees in estimator._predictors for each in trees):
        own = predictor.nodes
        nodes = model.add_tree(
            own["value"][:, None],
            left=np.where(own["is_leaf"], -1, own["left"].astype(np.int32)),
            right=own["right"],
            feature=features[own["feature_idx"]],
            flags=own["missing_go_to_left"],
            threshold=own["num_threshold"],
            cover=own["count"],
        )
        for at in np.flatnonzero(own["is_categorical"] & (own["is_leaf"] == 0)):
            node, split = nodes[at], own[at]
            known = categories[split["feature_idx"]]
            words = predictor.raw_left_cat_bitsets[split["bitset_idx"]]
            goes_left = np.unpackbits(words.view(np.uint8), bitorder="little")[: len(known)]
            # Unknown values count as missing, so the set is the side that those do not take.
            members = known[goes_left != split["missing_go_to_left"]]
            if not split["missing_go_to_left"]:
                node["left"], node["right"] = split["right"], split["left"]
            node["flags"] = _IS_CATEGORICAL | _MISSING_GOES_LEFT
            node["first"], node["count"] = model.add_numbers(members), len(members)
    return model


def export(estimator: Any) -> Model:
    kinds = {
        kind.__name__ for kind in type(estimator).__mro__ if kind.__module__.startswith("sklearn.")
    }
    name = type(estimator).__name__
    averaged = {"BaseDecisionTree", "ForestClassifier", "ForestRegressor"}
    if not kinds & {*averaged, "BaseGradientBoosting", "BaseHistGradientBoosting"}:
        raise Error(
            f"a {name} is not supported; expected a model of XGBoost or LightGBM, or a tree, a "
            "random or extra forest or a gradient boosting of scikit-learn"
        )
    if not any(hasattr(estimator, each) for each in ("tree_", "estimators_", "_predictors")):
        raise Error(f"the {name} has not been fitted")
    names = (
        estimator.feature_names_in_.tolist() if hasattr(estimator, "feature_names_in_") else None
    )
    if kinds & averaged:
        return _export_forest(estimator, "ClassifierMixin" in kinds).finish(names)
    is_exact = "BaseGradientBoosting" in kinds
    return (_export_boosting if is_exact else _export_histograms)(estimator).finish(names)
