"""What a Trigon program means, said again in NumPy. It is slow, so keep inputs small.

    program = reference.load(source_text)
    values, indices = program.knn(queries, points, 10)

It shares nothing with the compiler: Python parses and runs the text, after the operations whose
rules differ from NumPy's have been redirected. A run-time error raises `Fault`. Types are not
checked, and there is no bf16. Sums and distances are taken in float64 and rounded once, so they
equal the compiler's on small integers (but for cosine and haversine), and are close elsewhere.
"""

import ast
import functools
import textwrap
from types import SimpleNamespace

import numpy as np

ELEMENTS = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "u8": np.uint8,
    "i32": np.int32,
    "i64": np.int64,
    "int": np.int64,
    "bool": np.bool_,
}
BUILTINS = {"inf": float("inf"), "nan": float("nan"), "range": range, "len": len, "slice": slice}


class Fault(ValueError):
    """An error that the language defines."""


def require(condition, message):
    if not np.all(condition):
        raise Fault(message)


def builtin(function):
    BUILTINS[function.__name__.rstrip("_")] = function
    return function


# Element types. Python's own numbers play the part of literals.


def is_literal(x):
    return type(x) in (int, float)


def is_float(x):
    return np.asarray(x).dtype.kind == "f"


def settle(x):
    if isinstance(x, tuple):
        return tuple(settle(item) for item in x)
    if is_literal(x):
        return np.float32(x) if is_float(x) else np.int64(x)
    return x


def convert(dtype, x):
    x = np.asarray(x)
    if np.dtype(dtype).kind not in "iu":
        return x.astype(dtype)[()]
    limits = np.iinfo(dtype)

    def saturate(value):
        return 0 if np.isnan(value) else int(min(max(value, limits.min), limits.max))

    return np.array([saturate(v) for v in x.ravel().tolist()], dtype).reshape(x.shape)[()]


def worst(dtype, descending):
    if dtype.kind == "f":
        return -np.inf if descending else np.inf
    if dtype.kind == "b":
        return not descending
    return np.iinfo(dtype).min if descending else np.iinfo(dtype).max


# Elementwise operations.


def lift(function):
    """A function of literals alone gives a literal."""

    def lifted(*operands):
        result = function(*operands)
        return result.item() if all(map(is_literal, operands)) else result

    return lifted


def in_float64(function):
    return lift(lambda x: function(np.float64(x)).astype(np.result_type(x, 1.0)))


for _name in ("sqrt", "exp", "log", "tanh", "sin", "cos"):
    BUILTINS[_name] = in_float64(getattr(np, _name))
BUILTINS.update(
    sigmoid=in_float64(lambda x: 1 / (1 + np.exp(-x))),
    abs=lift(np.abs),
    minimum=lift(np.fmin),
    maximum=lift(np.maximum),
    metric=lambda function: function,
)


@lift
def divide(a, b):
    return np.divide(a, b)


@lift
def floor_divide(a, b):
    require(is_float(a) or is_float(b) or b != 0, "integer division by zero")
    return np.floor_divide(a, b)


@lift
def remainder(a, b):
    floor_divide(a, b)
    return np.remainder(a, b)


@lift
def power(a, b):
    if is_literal(a) and is_literal(b) and b < 0:
        a = float(a)
    require(is_float(a) or is_float(b) or b >= 0, "an integer raised to a negative power")
    return np.power(a, b)


@builtin
def where(condition, x, y):
    if is_literal(x) and is_literal(y):
        x = settle(type(x + y)(x))
    return np.where(condition, x, y)[()]


# Shapes and indexing.


class FromEnd(int):
    """An index that is written as a negative number."""


def check_indices(indices, size, lowest=0):
    require((indices >= lowest) & (np.int64(indices) < size), "an index is out of range")


def subscript(x, key):
    if not isinstance(x, tuple):
        for item in key if isinstance(key, tuple) else (key,):
            if np.asarray(item).dtype.kind in "iu" and not isinstance(item, FromEnd):
                require(item >= 0, "an index is out of range")
    return x[key]


@builtin
def take(x, indices, fill):
    check_indices(indices, len(x), lowest=-1)
    return np.concatenate([x, np.full((1, *x.shape[1:]), fill, x.dtype)])[indices]


@builtin
def take_along_axis(x, indices, axis=-1):
    check_indices(indices, x.shape[axis])
    return np.take_along_axis(x, indices, axis)


@builtin
def reshape(x, *shape):
    return np.reshape(settle(x), shape[0] if len(shape) == 1 else shape)[()]


@builtin
def full(shape, value):
    return np.full(shape, settle(value))[()]


@builtin
def arange(start, stop=None, step=1):
    return np.array(range(start) if stop is None else range(start, stop, step), np.int64)


# Reductions.


def widen(x):
    return x.astype(np.float64 if is_float(x) else np.int64)


def narrow(total, x):
    return total.astype(x.dtype) if is_float(x) else total


@builtin
def sum_(x, axis=None, keepdims=False):
    return narrow(widen(x).sum(axis, keepdims=keepdims), x)


@builtin
def mean(x, axis=None, keepdims=False):
    count = x.size if axis is None else x.shape[axis]
    return narrow(widen(x).sum(axis, keepdims=keepdims) / np.float64(count), x)


@builtin
def cumsum(x, axis=-1):
    return narrow(widen(x).cumsum(axis), x)


def extreme(pairwise, x, axis=None, keepdims=False):
    if np.ndim(x) == 0:
        return lift(pairwise)(x, axis)
    return pairwise.reduce(x, axis=axis, keepdims=keepdims)


BUILTINS.update(
    min=functools.partial(extreme, np.fmin),
    max=functools.partial(extreme, np.maximum),
    all=np.all,
    any=np.any,
)


def groups_of(x, labels, count):
    require(len(x) == len(labels) and count >= 0, "the labels do not fit")
    check_indices(labels, count, lowest=-1)
    return [x[labels == label] for label in range(count)]


@builtin
def group_sum(x, labels, groups):
    sums = [sum_(rows, 0) for rows in groups_of(x, labels, groups)]
    return np.array(sums, sum_(x).dtype).reshape(groups, *x.shape[1:])


@builtin
def group_mean(x, labels, fallback):
    means = fallback.copy()
    for label, rows in enumerate(groups_of(x, labels, len(fallback))):
        if len(rows):
            means[label] = mean(rows, 0)
    return means


# Distances. A built-in metric scores a [d] row against [n, d] rows.


def metric(score):
    score.is_vectorized = True
    return builtin(score)


@metric
def sq_l2(a, b):
    return np.square(a - b).sum(1)


@metric
def l2(a, b):
    return np.sqrt(sq_l2(a, b))


@metric
def l1(a, b):
    return np.abs(a - b).sum(1)


@metric
def linf(a, b):
    return np.abs(a - b).max(1, initial=0)


@metric
def hamming(a, b):
    return np.count_nonzero(a != b, axis=1)


@metric
def bit_hamming(a, b):
    return np.unpackbits(np.ascontiguousarray(a ^ b).view(np.uint8), axis=1).sum(1)


@metric
def cosine(a, b):
    lengths = np.sqrt(np.square(a).sum()) * np.sqrt(np.square(b).sum(1))
    return np.where(lengths == 0, 1, np.clip(1 - (a * b).sum(1) / lengths, 0, 2))


@metric
def haversine(a, b):
    require(len(a) == 2, "haversine takes rows of 2 coordinates")
    north, east = np.square(np.sin((b - a) / 2)).T
    return 2 * np.arcsin(np.sqrt(np.clip(north + east * np.cos(a[0]) * np.cos(b[:, 0]), 0, 1)))


def score_rows(a, b, score_row, rows_as):
    require(a.shape[1] == b.shape[1], "the rows differ in length")
    result = np.float64 if a.dtype == np.float64 else np.float32
    if rows_as:
        a, b = (x.astype(result).astype(rows_as) for x in (a, b))
    return np.array([score_row(row, b) for row in a], result).reshape(len(a), len(b))


@builtin
def distance(a, b, metric):
    if getattr(metric, "is_vectorized", False):
        return score_rows(a, b, metric, None if metric is bit_hamming else np.float64)
    rows_as = np.float64 if a.dtype == np.float64 else np.float32
    return score_rows(a, b, lambda row, rows: [metric(row, other) for other in rows], rows_as)


@builtin
def dot(a, b):
    return score_rows(a, b, lambda row, rows: (row * rows).sum(1), np.float64)


# Selections.


def select_ragged(descending, x, k, where, offsets):
    require(k >= 0 and len(offsets) > 0 and offsets[:-1] <= offsets[1:], "these are not offsets")
    check_indices(offsets, len(x) + 1)
    allowed = np.broadcast_to(True if where is None else where, x.shape)
    values = np.empty((len(offsets) - 1, k), x.dtype)
    indices = np.empty(values.shape, np.int64)
    for row, stretch in enumerate(map(slice, offsets[:-1], offsets[1:])):
        values[row], indices[row] = select(descending, x[stretch], k, allowed[stretch])
    return values, indices


def select(descending, x, k, where=None, segments=None):
    if segments is not None:
        return select_ragged(descending, x, k, where, segments)
    n = x.shape[-1]
    require(k >= 0 and (k <= n or where is not None), f"k is {k}, but a row has {n} elements")
    allowed = np.broadcast_to(True if where is None else where, x.shape)
    values = np.full((*x.shape[:-1], k), worst(x.dtype, descending), x.dtype)
    indices = np.full(values.shape, -1, np.int64)
    for row in np.ndindex(x.shape[:-1]):
        columns = np.flatnonzero(allowed[row])
        # np.unique has the language's order: one zero, and one NaN that comes last.
        ranks = np.unique(x[row][columns], return_inverse=True)[1]
        best = columns[np.argsort(-ranks if descending else ranks, kind="stable")[:k]]
        values[row][: len(best)] = x[row][best]
        indices[row][: len(best)] = best
    return values, indices


def select_one(descending, x, axis=-1, where=None):
    if where is not None:
        where = np.moveaxis(np.broadcast_to(where, x.shape), axis, -1)
    return select(descending, np.moveaxis(x, axis, -1), 1, where)[1][..., 0][()]


BUILTINS.update(
    smallest=functools.partial(select, False),
    largest=functools.partial(select, True),
    argmin=functools.partial(select_one, False),
    argmax=functools.partial(select_one, True),
)


@builtin
def argsort(x, less=None):
    if less is None:
        return select(False, x, x.shape[-1])[1]
    order = np.empty(x.shape, np.int64)
    # Python's sort is stable, and only ever asks whether one key is below another.
    key = functools.cmp_to_key(lambda a, b: -1 if less(a, b) else 0)
    for row in np.ndindex(x.shape[:-1]):
        order[row] = sorted(range(x.shape[-1]), key=[*map(key, x[row])].__getitem__)
    return order


@builtin
def sort(x, less=None):
    return np.take_along_axis(x, argsort(x, less), -1)


@builtin
def within(x, radius, where=True):
    rows, columns = np.nonzero((x <= radius) & np.broadcast_to(where, x.shape))
    return np.searchsorted(rows, np.arange(len(x) + 1)), columns, x[rows, columns]


@builtin
def segment_ids(offsets):
    require(len(offsets) > 0 and offsets[:-1] <= offsets[1:], "these are not offsets")
    return np.searchsorted(offsets, np.arange(offsets[0], offsets[-1]), side="right") - 1


# Programs.


class Converter:
    """An element type: it converts when it is called."""

    def __init__(self, dtype):
        self.dtype = dtype

    def __call__(self, x):
        return convert(self.dtype, x)


def annotated(x, element, extents, names):
    """Gives an argument its type, and adds the names in its annotation to `names`."""
    if x is None:
        return x
    if element not in ELEMENTS:
        names.setdefault(element, Converter(np.asarray(settle(x)).dtype))
    for extent, size in zip(extents, np.shape(x), strict=True):
        wanted = names.setdefault(extent, np.int64(size)) if isinstance(extent, str) else extent
        require(wanted == size, f"{extent} is {wanted}, but there is an axis of {size}")
    return x if extents else (names.get(element) or BUILTINS[element])(x)


BUILTINS.update({name: Converter(dtype) for name, dtype in ELEMENTS.items()})
OPERATORS = {ast.Div: divide, ast.FloorDiv: floor_divide, ast.Mod: remainder, ast.Pow: power}
HIDDEN = (*OPERATORS.values(), annotated, subscript, FromEnd, Converter, np.bool_)


def hidden(function):
    return f"_{HIDDEN.index(function)}"


def call(function, *arguments):
    return ast.Call(ast.Name(hidden(function), ast.Load()), list(arguments), [])


class Redirect(ast.NodeTransformer):
    """Rewrites a program into Python that means the same."""

    def visit_BinOp(self, node):
        self.generic_visit(node)
        operator = OPERATORS.get(type(node.op))
        return call(operator, node.left, node.right) if operator else node

    def visit_AugAssign(self, node):
        value = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.visit(value))

    def visit_Compare(self, node):
        return call(np.bool_, self.generic_visit(node))

    def visit_Attribute(self, node):
        self.generic_visit(node)
        return call(Converter, node) if node.attr == "dtype" else node

    def visit_Call(self, node):
        if isinstance(node.func, ast.Attribute) and node.func.attr in BUILTINS:
            node.args.insert(0, node.func.value)
            node.func = ast.Name(f"_{node.func.attr}", ast.Load())
        return self.generic_visit(node)

    def visit_Slice(self, node):
        self.generic_visit(node)
        parts = [part or ast.Constant(None) for part in (node.lower, node.upper, node.step)]
        return ast.Call(ast.Name("_slice", ast.Load()), parts, [])

    def visit_Subscript(self, node):
        def mark(item):
            is_negative = isinstance(item, ast.UnaryOp) and isinstance(item.operand, ast.Constant)
            return call(FromEnd, item) if is_negative else item

        self.generic_visit(node)
        key = node.slice
        key = ast.Tuple([*map(mark, key.elts)]) if isinstance(key, ast.Tuple) else mark(key)
        return call(subscript, node.value, key)

    def visit_FunctionDef(self, node):
        typed = [(arg.arg, arg.annotation) for arg in node.args.args if arg.annotation]
        typed = [pair for pair in typed if not ast.unparse(pair[1]).startswith("graph")]
        prologue, names = ["_names = {}"], set()
        # Arrays come first, since they say what a type variable is.
        for name, annotation in sorted(typed, key=lambda pair: isinstance(pair[1], ast.Name)):
            element, _, rest = ast.unparse(annotation).partition("[")
            extents = [int(e) if e.isdigit() else e for e in rest[:-1].split(", ") if e]
            names |= {n for n in (element, *extents) if isinstance(n, str) and n not in ELEMENTS}
            prologue.append(f"{name} = {hidden(annotated)}({name}, {element!r}, {extents}, _names)")
        prologue += [f"{name} = _names[{name!r}]" for name in names - {name for name, _ in typed}]
        for arg in node.args.args:
            arg.annotation = None
        node.returns = None
        self.generic_visit(node)
        node.body[:0] = ast.parse("\n".join(prologue)).body
        return node


def as_entry(function):
    @functools.wraps(function)
    def entry(*arguments, **named):
        try:
            with np.errstate(all="ignore"):
                return settle(function(*arguments, **named))
        except (AssertionError, IndexError, UnboundLocalError, ValueError) as error:
            raise Fault(str(error)) from error

    return entry


def load(source):
    """The functions of a program, as attributes. The text is run as Python, so it is trusted."""
    tree = ast.fix_missing_locations(Redirect().visit(ast.parse(textwrap.dedent(source))))
    scope = {
        **BUILTINS,
        **{f"_{name}": value for name, value in BUILTINS.items()},
        **{hidden(function): function for function in HIDDEN},
    }
    exec(ast.unparse(tree), scope)
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    return SimpleNamespace(**{name: as_entry(scope[name]) for name in names})
