"""The source of a Python function, with all that it uses, as a program of the language."""

import ast
import inspect
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from . import language
from ._errors import CompileError
from ._recipe import Origin

_ABSENT = object()


class Definition:
    """A `def`, as its file has it."""

    def __init__(self, function: Any) -> None:
        self.function = function = inspect.unwrap(function)
        if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
            raise CompileError(f"@trigon.jit takes a function made by `def`, not {function!r}")
        try:
            lines, self.first_line = inspect.getsourcelines(function)
        except OSError:
            raise CompileError(
                f"Python has not kept the source of '{function.__name__}'; "
                "put it in a file, or pass its text to trigon.compile"
            ) from None
        self.file = function.__code__.co_filename
        self.lines = [line.rstrip("\r\n") for line in lines]
        # Under an `if`, Python parses it with its indentation and so with its own columns.
        opening = "if 1:" if lines[0][0].isspace() else ""
        tree = ast.parse("\n".join([opening, *self.lines]))
        self.tree = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))

    def locate(self, line: int, shift: int = 0) -> Origin:
        """`line` is that of a node."""
        return Origin(self.file, self.first_line + line - 2, self.lines[line - 2], shift)

    def error(self, node: ast.expr, problem: str) -> CompileError:
        file, line, text, _ = self.locate(node.lineno)
        place = f"{file}:{line}:{node.col_offset + 1}"
        return CompileError(f"{place}: error: {problem}\n{text}\n{' ' * node.col_offset}^")

    def look_up(self, name: str) -> Any:
        cells = dict(
            zip(self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True)
        )
        try:
            return cells[name].cell_contents if name in cells else self.function.__globals__[name]
        except (KeyError, ValueError):
            return _ABSENT

    def list_annotations(self) -> Iterator[ast.expr]:
        for node in ast.walk(self.tree):
            if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
                yield annotation

    def list_outer_names(self) -> Iterator[ast.Name]:
        """Those that it uses and does not define. A name in an annotation is a size or a type."""
        own = set()
        for annotation in self.list_annotations():
            text = annotation.value if isinstance(annotation, ast.Constant) else None
            spelled = text if isinstance(text, str) else ast.unparse(annotation)
            own.update(spelled.translate(str.maketrans("[](),.", "      ")).split())
        nodes = [node for part in (self.tree.args, *self.tree.body) for node in ast.walk(part)]
        for node in nodes:
            if isinstance(node, ast.arg):
                own.add(node.arg)
            elif isinstance(node, ast.FunctionDef):
                own.add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                own.add(node.id)
        return (node for node in nodes if isinstance(node, ast.Name) and node.id not in own)

    def _is_prefix(self, node: ast.AST) -> bool:
        """Whether it is the `tl` of `tl.distance`, or `trigon.language`."""
        if isinstance(node, ast.Attribute):
            return ast.unparse(node) == "trigon.language"
        return isinstance(node, ast.Name) and self.look_up(node.id) is language

    def translate(self) -> Iterator[tuple[str, Origin]]:
        """Its lines in the language. What only Python needs becomes spaces, so columns stay."""
        lines = [bytearray(line.encode()) for line in self.lines]

        def blank(line: int | None, start: int, end: int) -> None:
            assert line is not None
            lines[line - 2][start:end] = b" " * (end - start)

        for node in ast.walk(self.tree):
            if isinstance(node, ast.Attribute) and self._is_prefix(node.value):
                blank(node.lineno, node.col_offset, (node.end_col_offset or 0) - len(node.attr))
        for node in self.list_annotations():
            # `Array` is for type checkers: to the compiler, it is as if no type were written.
            if re.search(r"\bArray\b", ast.unparse(node)):
                before = lines[node.lineno - 2][: node.col_offset].rstrip()
                start = len(before.removesuffix(b":").removesuffix(b"->"))
                for line in range(node.lineno, node.end_lineno or 0):
                    blank(line, start, len(lines[line - 2]))
                    start = 0
                blank(node.end_lineno, start, node.end_col_offset or 0)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                end = node.end_col_offset or 0
                blank(node.lineno, node.col_offset, node.col_offset + 1)
                blank(node.end_lineno, end - 1, end)

        for decorator in self.tree.decorator_list:
            if ast.unparse(decorator).rpartition(".")[2] == "metric":
                yield "@metric", self.locate(decorator.lineno, self.tree.col_offset)
        for number in range(self.tree.lineno, len(lines) + 2):
            shift = self.tree.col_offset if number == self.tree.lineno else 0
            yield lines[number - 2][shift:].decode(), self.locate(number, shift)


def _is_trigons(value: Any) -> bool:
    module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    return str(module).partition(".")[0] == "trigon"


class _Gatherer:
    def __init__(self) -> None:
        self.constants: list[tuple[str, Origin]] = []
        self.functions: list[tuple[str, Origin]] = []
        self._meanings: dict[str, Any] = {}

    def _is_new(self, name: str, meaning: Any) -> bool:
        """A program has one namespace, where Python has one for each module and closure."""
        if self._meanings.get(name, meaning) != meaning:
            raise CompileError(f"two different things are called '{name}'; rename one")
        is_new = name not in self._meanings
        self._meanings[name] = meaning
        return is_new

    def add_function(self, definition: Definition) -> None:
        if self._is_new(definition.tree.name, definition.function):
            self.functions += definition.translate()
            for node in definition.list_outer_names():
                text = self._spell(definition, node)
                if text not in (None, node.id) and self._is_new(node.id, text):
                    self.constants.append((f"{node.id} = {text}", definition.locate(node.lineno)))

    def _spell(self, user: Definition, node: ast.Name) -> str | None:
        """What the name stands for; None if that is for the compiler to say."""
        value = user.look_up(node.id)
        if isinstance(value, np.floating | np.integer | np.bool_):
            value = value.item()
        if type(value) in (bool, int, float):
            return repr(value)
        if isinstance(value, language.Symbol) or (inspect.isfunction(value) and _is_trigons(value)):
            return str(value.__name__)
        if inspect.isfunction(value) or hasattr(value, "definition"):
            helper = getattr(value, "definition", None) or Definition(value)
            self.add_function(helper)
            return str(helper.tree.name)
        if value is _ABSENT or node.id in language.__all__ or _is_trigons(value):
            return None
        advice = (
            "write the language's own built-ins, such as `sqrt(x)`"
            if inspect.ismodule(value)
            else "pass it as an argument"
        )
        raise user.error(
            node,
            f"only numbers and functions can come from outside, and '{node.id}' is a "
            f"{type(value).__name__}; {advice}",
        )


def gather(definition: Definition) -> tuple[str, tuple[Origin, ...]]:
    """The program, and where each of its lines comes from."""
    gatherer = _Gatherer()
    gatherer.add_function(definition)
    lines = gatherer.constants + gatherer.functions
    return "".join(text + "\n" for text, _ in lines), tuple(origin for _, origin in lines)
