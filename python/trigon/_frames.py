"""pandas frames as arguments."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._forest import Forest
from ._model import Columns
from ._values import BY_DTYPE, ELEMENTS, Parameter


@dataclass(frozen=True)
class Headings:
    """What the frames of a call must match."""

    by_size: Mapping[str, list[Any]] = field(default_factory=dict)
    """The columns of the first frame whose width has this name, such as `d`."""
    models: tuple[Columns, ...] = ()
    bound_matrices: int = 0


def is_frame(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _is_named(frame: Any) -> bool:
    return list(frame.columns) != list(range(frame.shape[1]))


def _list(names: Sequence[Any]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


def _pick(frame: Any, names: list[Any], wanted: list[Any], owner: str) -> Any:
    """The columns that are wanted, in that order."""
    if names == wanted:
        return frame
    counts = Counter(names)
    if missing := [name for name in wanted if name not in counts]:
        raise Error(f"it lacks {_list(missing)}, which {owner} has")
    if repeated := [name for name in wanted if counts[name] > 1]:
        raise Error(f"it has several columns called {repeated[0]!r}")
    places = {name: place for place, name in enumerate(names)}
    return frame.iloc[:, [places[name] for name in wanted]]


def _get_dtype(column: Any) -> np.dtype[Any]:
    """A missing value needs a float."""
    own = column.cat.categories.dtype if hasattr(column, "cat") else column.dtype
    if own.kind not in "fiub":
        raise Error(f"its column {column.name!r} holds {own}, and not numbers")
    dtype: np.dtype[Any] = getattr(own, "numpy_dtype", own)
    may_miss = not isinstance(column.dtype, np.dtype)
    return np.result_type(dtype, np.float32) if may_miss and column.hasnans else dtype


def _widen(dtypes: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    """The language's narrowest type for all of these."""
    common = np.result_type(*dtypes) if dtypes else np.dtype(np.float32)
    return common if common in BY_DTYPE else np.result_type(common, np.int32)


def _stack(frame: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    if not all(isinstance(each, np.dtype) for each in frame.dtypes):
        frame = frame.astype(dtype)
    array: NDArray[Any] = frame.to_numpy(dtype)
    return array


def _find_dtype(frame: Any) -> np.dtype[Any]:
    dtypes = set(frame.dtypes)
    if all(isinstance(each, np.dtype) and each.kind in "fiub" for each in dtypes):
        return _widen(list(dtypes))
    return _widen([_get_dtype(column) for _, column in frame.items()])


def _spell(name: Any, model: Columns) -> str:
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    return text.replace(" ", "_") if model.trainer == "LightGBM" else text


def _recode(column: Any, known: list[Any] | None, model: Columns) -> Any:
    """A column as the numbers that the trees test."""
    if known is not None:
        if column.dtype.kind in "fiu" and column.notna().any() and isinstance(known[0], str):
            raise Error(f"its column {column.name!r} holds numbers, and not {_list(known)}")
        codes = column.astype("category").cat.set_categories(known).cat.codes
        if model.trainer == "XGBoost" and len(unseen := column[(codes < 0) & column.notna()]):
            raise Error(
                f"its column {column.name!r} holds {unseen.iloc[0]!r}, which was not in training"
            )
    elif hasattr(column, "cat") and model.trainer != "scikit-learn":
        codes = column.cat.codes
    else:
        return column
    return codes.astype(np.float32).where(codes >= 0).rename(column.name)


def _to_rows(frame: Any, model: Columns) -> Any:
    """The model's features, in its order and with its codes."""
    if model.names and _is_named(frame):
        frame = _pick(frame, [_spell(name, model) for name in frame], model.names, "the model")
    coded = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    known = model.categories
    if model.unplaced is not None:
        if len(coded) != len(model.unplaced):
            raise Error(
                f"it has {len(coded)} columns of categories, but the model was trained on "
                f"{len(model.unplaced)}; convert them with .astype('category')"
            )
        known = dict(zip(coded, model.unplaced, strict=True))
    frame = frame.copy(deep=False)
    for place in {*coded, *known}.intersection(range(frame.shape[1])):
        frame.isetitem(place, _recode(frame.iloc[:, place], known.get(place), model))
    return frame


def _find_model(frame: Any, headings: Headings, is_only_matrix: bool) -> Columns | None:
    for model in headings.models:
        if is_only_matrix or {_spell(name, model) for name in frame} & set(model.names or ()):
            return model
    return None


def _arrange(parameter: Parameter, frame: Any, by_size: dict[str, list[Any]]) -> Any:
    """Frames that share a width are matched by name, lest one's x be compared with another's y."""
    size = parameter.annotation.rstrip("]").rpartition(",")[2].strip()
    if not _is_named(frame) or not size.isidentifier():
        return frame
    names = list(frame.columns)
    wanted = by_size.setdefault(size, names)
    return _pick(frame, names, wanted, "an earlier frame") if len(names) == len(wanted) else frame


def to_arrays(
    pairs: list[tuple[Parameter, Any]],
    earlier: Headings,
    settled: Mapping[str, str],
    later: Sequence[Parameter] = (),
) -> tuple[list[tuple[Parameter, Any]], Headings]:
    """Replaces each frame by an array. Gives too what the `later` parameters' must match."""
    by_size = dict(earlier.by_size)
    models = [value._model.columns for _, value in pairs if isinstance(value, Forest)]
    matrices = earlier.bound_matrices + sum(parameter.rank == 2 for parameter, _ in pairs)
    headings = Headings(by_size, (*earlier.models, *models), matrices)
    is_only_matrix = matrices + sum(parameter.rank == 2 for parameter in later) == 1

    frames: dict[str, tuple[Any, np.dtype[Any]]] = {}
    shared: dict[str, list[np.dtype[Any]]] = {}
    for parameter, value in pairs:
        if parameter.rank != 2 or not is_frame(value):
            continue
        try:
            model = _find_model(value, headings, is_only_matrix)
            frame = _to_rows(value, model) if model else _arrange(parameter, value, by_size)
            dtype = np.result_type(_find_dtype(frame), *[np.float32] * bool(model))
        except Error as error:
            raise parameter.error(str(error)) from None
        frames[parameter.name] = frame, dtype
        shared.setdefault(parameter.type, []).append(dtype)
    if not frames:
        return pairs, headings

    # A frame has no one type, so like a list it takes that of its parameter or of an array.
    firm = {p.type: v.dtype for p, v in pairs if p.rank and isinstance(v, np.ndarray)}
    firm |= {variable: ELEMENTS[element][2] for variable, element in settled.items()}
    firm |= {element: dtype for dtype, element in BY_DTYPE.items()}

    def convert(parameter: Parameter) -> NDArray[Any]:
        frame, own = frames[parameter.name]
        wanted = firm.get(parameter.type, _widen(shared[parameter.type]))
        return _stack(frame, wanted if wanted.kind == "f" or np.can_cast(own, wanted) else own)

    return [(p, convert(p) if p.name in frames else value) for p, value in pairs], headings
