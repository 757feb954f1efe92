"""The language's built-ins, for `@trigon.jit`, editors and type checkers.

They mean something only inside a compiled function. Outside one, the names that Python has too
do what Python's do, so `from trigon.language import *` breaks no other code.
"""

# mypy: disable-error-code=empty-body

import builtins
import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from ._errors import Error

Array: TypeAlias = Any
"""An array or a number. The compiler checks its element type and its shape."""

_F = TypeVar("_F", bound=Callable[..., Any])


def _refuse(name: str) -> Error:
    return Error(f"'{name}' is part of Trigon's language, and runs only under @trigon.jit")


def _builtin(declaration: _F) -> _F:
    @functools.wraps(declaration)
    def outside(*args: Any, **kwargs: Any) -> Any:
        if not hasattr(builtins, declaration.__name__):
            raise _refuse(declaration.__name__)
        return getattr(builtins, declaration.__name__)(*args, **kwargs)

    return cast(_F, outside)


class Symbol:
    """A type, a size or a metric, which lets Python evaluate an annotation such as `f32[n, 3]`."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getitem__(self, sizes: object) -> "Symbol":
        return self

    def __call__(self, *args: object) -> Array:
        raise _refuse(self.__name__)

    def __repr__(self) -> str:
        return self.__name__


def symbols(names: str) -> Any:
    """More sizes or type variables, as in `rows, bounds = symbols("rows bounds")`."""
    made = [Symbol(name) for name in names.replace(",", " ").split()]
    return made[0] if len(made) == 1 else made


def metric(function: _F) -> _F:
    """Promises that a function of two rows is symmetric and obeys the triangle inequality."""
    return function


inf = float("inf")
nan = float("nan")

f16: Any = Symbol("f16")
bf16: Any = Symbol("bf16")
f32: Any = Symbol("f32")
f64: Any = Symbol("f64")
i8: Any = Symbol("i8")
u8: Any = Symbol("u8")
i32: Any = Symbol("i32")
i64: Any = Symbol("i64")
bool: Any = Symbol("bool")
forest: Any = Symbol("forest")
graph: Any = Symbol("graph")
"""A parameter's type; and `graph(sources, targets, weights, vertices)` makes a directed one."""

# Type variables and sizes. `symbols` makes others.
T: Any = Symbol("T")
U: Any = Symbol("U")
m: Any = Symbol("m")
n: Any = Symbol("n")
d: Any = Symbol("d")
k: Any = Symbol("k")

l2 = Symbol("l2")
"""The Euclidean distance."""
sq_l2 = Symbol("sq_l2")
"""The square of the Euclidean distance."""
l1 = Symbol("l1")
"""The sum of the absolute differences."""
linf = Symbol("linf")
"""The largest absolute difference."""
cosine = Symbol("cosine")
"""One minus the cosine, from 0 to 2; 1 if a row is zero."""
hamming = Symbol("hamming")
"""How many elements differ."""
bit_hamming = Symbol("bit_hamming")
"""How many bits of two integer rows differ."""
haversine = Symbol("haversine")
"""The angle between (latitude, longitude) rows, all in radians."""


@_builtin
def distance(a: Array, b: Array, metric: Symbol | Callable[[Array, Array], Array]) -> Array:
    """The [m, n] distances of the rows of a[m, d] from those of b[n, d]."""


@_builtin
def dot(a: Array, b: Array) -> Array:
    """The [m, n] inner products of the rows of a[m, d] with those of b[n, d]."""


@_builtin
def smallest(x: Array, k: int, where: Array = None, segments: Array = None) -> tuple[Array, Array]:
    """The (values, indices) of the k smallest of each row, best first."""


@_builtin
def largest(x: Array, k: int, where: Array = None, segments: Array = None) -> tuple[Array, Array]:
    """The (values, indices) of the k largest of each row, best first."""


@_builtin
def argmin(x: Array, axis: int = -1, where: Array = None) -> Array:
    """The index of the smallest; of equal ones, the first."""


@_builtin
def argmax(x: Array, axis: int = -1, where: Array = None) -> Array:
    """The index of the largest; of equal ones, the first."""


@_builtin
def within(x: Array, radius: Array, where: Array = None) -> tuple[Array, Array, Array]:
    """The (offsets, indices, values) of the entries of each row that are at most the radius."""


@_builtin
def segment_ids(offsets: Array) -> Array:
    """The row of each entry that the offsets describe."""


@_builtin
def sort(x: Array, less: Callable[[Array, Array], Array] | None = None) -> Array:
    """Each row in ascending order, stably."""


@_builtin
def argsort(x: Array, less: Callable[[Array, Array], Array] | None = None) -> Array:
    """The indices that sort each row, stably."""


@_builtin
def aggregate(
    g: Any, state: Array, message: Callable[[Array, Array, Array], Array], combine: Any
) -> Array:
    """The sum, min or max of message(src, dst, weight) over each vertex's incoming edges."""


@_builtin
def relax(
    g: Any,
    state: Array,
    message: Callable[[Array, Array], Array],
    combine: Any,
    active: Array = None,
    parents: builtins.bool = False,
) -> Array:
    """The fixed point of sending message(value, weight) along edges, and keeping the min or max."""


@_builtin
def predict(
    model: Any, rows: Array, raw: builtins.bool = False, rounds: int | None = None
) -> Array:
    """A forest's [n, outputs] predictions; with `raw`, its sums before the link."""


@_builtin
def leaves(model: Any, rows: Array) -> Array:
    """The id of the leaf that each row reaches in each tree."""


@_builtin
def sum(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """The sum of everything, or along an axis. Floats are summed in f64."""


@_builtin
def mean(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """The mean of floats."""


@_builtin
def min(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """The smallest element, passing over NaN; or the smaller of two scalars."""


@_builtin
def max(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """The largest element, which may be NaN; or the larger of two scalars."""


@_builtin
def all(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """Whether every element is true."""


@_builtin
def any(x: Array, axis: int | None = None, keepdims: builtins.bool = False) -> Array:
    """Whether an element is true."""


@_builtin
def cumsum(x: Array, axis: int = -1) -> Array:
    """Running sums."""


@_builtin
def group_sum(x: Array, labels: Array, groups: int) -> Array:
    """For each label, the sum of its rows. Rows labelled -1 are left out."""


@_builtin
def group_mean(x: Array, labels: Array, fallback: Array) -> Array:
    """For each label, the mean of its rows, or else its row of `fallback`."""


@_builtin
def where(condition: Array, x: Array, y: Array) -> Array:
    """x where the condition holds, and y elsewhere."""


@_builtin
def minimum(x: Array, y: Array) -> Array:
    """The smaller of each pair, passing over NaN."""


@_builtin
def maximum(x: Array, y: Array) -> Array:
    """The larger of each pair, which may be NaN."""


@_builtin
def arange(start: int, stop: int | None = None, step: int = 1) -> Array:
    """The integers of `range`."""


@_builtin
def full(shape: int | tuple[int, ...], value: Array) -> Array:
    """An array of one value."""


@_builtin
def reshape(x: Array, shape: int | tuple[int, ...]) -> Array:
    """The same elements in another shape."""


@_builtin
def take(x: Array, indices: Array, fill: Array) -> Array:
    """x[indices], with `fill` in place of each -1."""


@_builtin
def take_along_axis(x: Array, indices: Array, axis: int = -1) -> Array:
    """For each row, its elements at its own indices."""


@_builtin
def abs(x: Array) -> Array:
    """The magnitude."""


@_builtin
def sqrt(x: Array) -> Array:
    """The square root."""


@_builtin
def exp(x: Array) -> Array:
    """e to the power of x."""


@_builtin
def log(x: Array) -> Array:
    """The natural logarithm."""


@_builtin
def tanh(x: Array) -> Array:
    """The hyperbolic tangent."""


@_builtin
def sin(x: Array) -> Array:
    """The sine of radians."""


@_builtin
def cos(x: Array) -> Array:
    """The cosine of radians."""


@_builtin
def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x))."""


# `bool` is left out, as it would hide Python's.
__all__ = [
    "T",
    "U",
    "abs",
    "aggregate",
    "all",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "bf16",
    "bit_hamming",
    "cos",
    "cosine",
    "cumsum",
    "d",
    "distance",
    "dot",
    "exp",
    "f16",
    "f32",
    "f64",
    "forest",
    "full",
    "graph",
    "group_mean",
    "group_sum",
    "hamming",
    "haversine",
    "i8",
    "i32",
    "i64",
    "inf",
    "k",
    "l1",
    "l2",
    "largest",
    "leaves",
    "linf",
    "log",
    "m",
    "max",
    "maximum",
    "mean",
    "metric",
    "min",
    "minimum",
    "n",
    "nan",
    "predict",
    "relax",
    "reshape",
    "segment_ids",
    "sigmoid",
    "sin",
    "smallest",
    "sort",
    "sq_l2",
    "sqrt",
    "sum",
    "symbols",
    "take",
    "take_along_axis",
    "tanh",
    "u8",
    "where",
    "within",
]  # fmt: skip
