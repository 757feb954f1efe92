"""Decision forests, as arguments."""

import math
import os
import weakref
from typing import Any

from . import _model, _native, _sklearn_trees
from ._errors import Error
from ._model import Model
from ._native import library


def _save_xgboost(model: Any) -> bytes:
    if hasattr(model, "get_booster"):
        if model.missing is not None and not math.isnan(model.missing):
            raise Error(f"missing={model.missing} is not supported; replace that value by NaN")
        model = model.get_booster()
        # After early stopping, the estimator predicts with the best rounds only.
        if (best := model.attr("best_iteration")) is not None:
            model = model[: int(best) + 1]
    return bytes(model.save_raw("ubj"))


def _save_lightgbm(model: Any) -> bytes:
    text: str = (model.booster_ if hasattr(model, "fit") else model).model_to_string()
    return text.encode()


class Forest:
    """An immutable trained model, which keeps the layouts that programs build from it."""

    _handle: int | None
    _model: Model
    _tensor: _native.Tensor

    def __init__(self) -> None:
        raise TypeError("a Forest comes from Forest.load or Forest.from_model")

    @classmethod
    def _create(cls, model: Model) -> "Forest":
        forest, handle = cls.__new__(cls), model.create()
        forest._model, forest._handle = model.compact(), handle
        forest._tensor = library.trigon_forest_value(handle).tensor
        # At exit a daemon thread may still be inside a call.
        weakref.finalize(forest, library.trigon_forest_destroy, handle).atexit = False
        return forest

    @classmethod
    def _take(cls, file: Any, prefix: str = "") -> "Forest":
        if not file:
            raise Error(_native.last_error())
        try:
            return cls._create(_model.take(file))
        except Error as error:
            raise type(error)(f"{prefix}{error}") from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Forest":
        """Reads XGBoost's JSON or UBJSON, or LightGBM's text."""
        return cls._take(library.trigon_model_load(os.fsencode(path)), f"{os.fsdecode(path)}: ")

    @classmethod
    def from_model(cls, model: Any) -> "Forest":
        """Copies a trained model of XGBoost, LightGBM or scikit-learn."""
        packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
        if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
            raise Error(f"the {type(model).__name__} has not been fitted")
        if not packages & {"xgboost", "lightgbm"}:
            return cls._create(_sklearn_trees.export(model))
        saved = _save_xgboost(model) if "xgboost" in packages else _save_lightgbm(model)
        return cls._take(library.trigon_model_parse(saved, len(saved)))

    def _count(self, name: str) -> int:
        view = _native.ForestView()
        library.trigon_forest_view(self._handle, view)
        return int(getattr(view, name))

    @property
    def features(self) -> int:
        return self._count("features")

    @property
    def feature_names(self) -> list[str] | None:
        """By which the columns of a frame are matched; None if the trainer had none."""
        names = self._model.columns.names
        return names and list(names)

    @property
    def outputs(self) -> int:
        """The columns of a prediction."""
        return self._count("outputs")

    @property
    def trees(self) -> int:
        return self._count("trees")

    @property
    def rounds(self) -> int:
        return self._count("rounds")

    @property
    def nodes(self) -> int:
        return self._count("nodes")

    @property
    def nbytes(self) -> int:
        """The host's memory for it and for its layouts so far."""
        return self._count("bytes") + self._model.nodes.nbytes + self._model.numbers.nbytes

    def __repr__(self) -> str:
        return f"<trigon.Forest of {self.trees} trees on {self.features} features>"

    def __deepcopy__(self, memo: Any) -> "Forest":
        return self

    def __copy__(self) -> "Forest":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Forest._create, (self._model,)
