"""A trained model as plain arrays, from which a Forest is made and which its pickle holds."""

import itertools
import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error
from ._native import copy_array, library

# TrigonNode.
NODE = np.dtype(
    [
        *((name, np.int32) for name in ("left", "right", "feature", "flags")),
        *(("threshold", np.float64), ("cover", np.float64), ("first", np.int64)),
        *(("count", np.int32), ("id", np.int32)),
    ]
)
_TRUNCATES_FIRST = 32


def _find_narrowest(values: NDArray[Any]) -> Any:
    if values.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.float32 if (values.astype(np.float32) == values).all() else values.dtype
    return np.min_scalar_type(min(values.min(initial=-1), ~values.max(initial=0)))


@dataclass(frozen=True)
class Columns:
    """What the trainer knew of a frame."""

    trainer: str
    names: list[str] | None = None
    categories: dict[int, list[Any]] = field(default_factory=dict)
    """By feature, in the order of their codes."""
    unplaced: list[list[Any]] | None = None
    """The same from LightGBM, which keeps only the order of the categorical columns."""


@dataclass(frozen=True)
class Model:
    """A TrigonModel of runtime/Forest.h."""

    features: int
    tree_offsets: NDArray[np.int64]
    round_offsets: NDArray[np.int64]
    tree_outputs: NDArray[np.int64]
    nodes: NDArray[Any]
    numbers: NDArray[np.float64]
    bases: NDArray[np.float64]
    scale: float
    link: int
    flags: int
    columns: Columns

    def compact(self) -> "Model":
        """The same in narrower types, for keeping."""
        fields = [(name, _find_narrowest(self.nodes[name])) for name in NODE.names or ()]
        numbers = self.numbers.astype(_find_narrowest(self.numbers))
        return replace(self, nodes=self.nodes.astype(fields), numbers=numbers)

    def create(self) -> int | None:
        """A new TrigonForest."""
        offsets = self.tree_offsets, self.round_offsets, self.tree_outputs
        nodes, numbers = self.nodes.astype(NODE, copy=False), np.asarray(self.numbers, np.float64)
        arrays = *offsets, nodes, numbers, self.bases
        model = _native.Model(
            self.features, len(self.bases), len(self.tree_outputs), len(self.round_offsets) - 1,
            len(self.numbers), *(array.ctypes.data for array in arrays),
            self.scale, self.link, self.flags,
        )  # fmt: skip
        return _native.construct(library.trigon_forest_create, model)


def _decode_xgboost(column: dict[str, Any]) -> list[Any]:
    """Numbers, or strings in Arrow's layout."""
    if "offsets" not in column:
        return list(column["values"])
    text = bytes(value & 255 for value in column["values"])
    return [_native.decode(text[a:b]) for a, b in itertools.pairwise(column["offsets"])]


def _read_columns(file: _native.ModelFile) -> Columns:
    names = [*map(_native.decode, file.names[: file.model.features])] if file.names else None
    try:
        stored = json.loads(file.categories)
        if file.model.flags & _TRUNCATES_FIRST:
            return Columns("LightGBM", names, unplaced=stored and [*map(list, stored)])
        known = map(_decode_xgboost, stored["enc"] if stored else [])
        return Columns("XGBoost", names, {at: each for at, each in enumerate(known) if each})
    except (KeyError, RecursionError, TypeError, ValueError):
        raise Error("the model is corrupt: its list of categories cannot be read") from None


def take(pointer: Any) -> Model:
    """Copies a TrigonModelFile, and frees it."""
    try:
        model = pointer.contents.model
        tree_offsets = copy_array(model.tree_offsets, model.trees + 1, np.int64)
        return Model(
            model.features,
            tree_offsets,
            copy_array(model.round_offsets, model.rounds + 1, np.int64),
            copy_array(model.tree_outputs, model.trees, np.int64),
            copy_array(model.nodes, tree_offsets[-1], NODE),
            copy_array(model.numbers, model.number_count, np.float64),
            copy_array(model.bases, model.outputs, np.float64),
            model.scale,
            model.link,
            model.flags,
            _read_columns(pointer.contents),
        )
    finally:
        library.trigon_model_destroy(pointer)
