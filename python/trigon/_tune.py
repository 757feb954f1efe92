"""Training a profile from example inputs."""

import ctypes
import json
import operator
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import _frames, _native, _values
from ._errors import Error
from ._function import Function, _pack, _Specialization, _wants_interrupts
from ._native import library
from ._profile import Profile
from ._results import Result, nest

Inputs = Iterable[Sequence[Any]]


@dataclass
class _Input:
    given: Sequence[Any]
    arguments: list[_values.Argument]
    device: _values.Device
    specialization: _Specialization
    native: _native.TuneInput


def _read_input(function: Function, given: Sequence[Any], tunables: Iterable[str]) -> _Input:
    """A tunable parameter is left out, or has a value that is not read."""
    if not isinstance(given, tuple | list):
        raise Error(f"each input is a tuple of arguments, but one is a {type(given).__name__}")
    if len(given) == len(function._keywords):
        values = tuple(given)
    else:
        others = [name for name in function._keywords if name not in tunables]
        if len(given) > len(others):
            raise Error(f"{function.__name__}{function.__signature__}: too many arguments")
        named = dict(zip(others, given, strict=False))
        named |= {name: 0 for name in tunables if name in function._keywords}
        values = tuple(function._match((), named, partial=False).values())
    device = _values.Device(values)
    pairs = list(zip(function._parameters, values, strict=True))
    pairs, _ = _frames.to_arrays(pairs, _frames.Headings(), {})
    arguments, types = function._convert(pairs, device, {})
    native = _native.TuneInput(function._spell(types).encode(), _pack(arguments))
    return _Input(given, arguments, device, function._specialize(types), native)


def _pack_tunable(name: str, values: Iterable[int]) -> _native.Tunable:
    numbers = [operator.index(value) for value in values]
    if any(abs(number) >= 2**63 for number in numbers):
        raise Error(f"the values of '{name}' must fit in 64 bits")
    return _native.Tunable(name.encode(), (ctypes.c_int64 * len(numbers))(*numbers), len(numbers))


@contextmanager
def _deferring_errors() -> Iterator[list[BaseException]]:
    """An exception cannot pass through the tuner, so its callbacks collect them, and Ctrl-C."""
    errors: list[BaseException] = []
    defers_interrupts = _wants_interrupts()
    if defers_interrupts:
        signal.signal(signal.SIGINT, lambda *_: errors.append(KeyboardInterrupt()))
    try:
        yield errors
    finally:
        if defers_interrupts:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if errors:
        raise errors[0]


def tune(
    function: Function,
    inputs: Inputs,
    *,
    budget: float = 60,
    tunables: Mapping[str, Iterable[int]] | None = None,
    accuracy: Callable[..., float] | None = None,
    threshold: float | None = None,
    share: float = 0.95,
    progress: bool | None = None,
) -> Profile:
    """Learns which variant, with which parameters, is the fastest for which input.

    inputs:    Tuples of arguments, like those to come. A few dozen are enough.
    budget:    The seconds that the search for configurations may take. Timing each that it
               finds on every input comes on top.
    tunables:  The values to try for some `int` parameters, such as {"max_steps": [2, 5, 20]}. With
               the profile, a call that leaves one out gets the fastest that is accurate enough.
    accuracy:  Called as `accuracy(result, *input)`. Higher is better.
    threshold: The accuracy that the `share` of the inputs must reach.
    progress:  Whether to show it. The default is to do so on a terminal.
    """
    function = getattr(function, "compiled", function)
    if not isinstance(function, Function) or function._bound_names:
        raise Error("`tune` takes a function of a program, such as `program.knn`, before `bind`")
    if (accuracy is None) != (threshold is None):
        raise Error("`accuracy` and `threshold` go together")
    tunables = tunables or {}
    read = [_read_input(function, given, tunables) for given in inputs]
    packed = [_pack_tunable(name, values) for name, values in tunables.items()]
    is_watched = sys.stderr.isatty() if progress is None else progress

    def judge(_: Any, number: int, outputs: Any, answer: Any) -> int:
        assert accuracy is not None
        each = read[number]
        owners = [
            Result(_native.Value.from_buffer_copy(output))
            for output in outputs[: each.specialization.results]
        ]
        try:
            results = [owner.to_python(each.device.library) for owner in owners]
            answer[0] = float(accuracy(nest(each.specialization.returns, results), *each.given))
        except BaseException as error:
            errors.append(error)
        return len(errors)

    def report(_: Any, stage: bytes, done: int, total: int) -> int:
        if is_watched:
            end = "\r\033[K" if done == total else ""
            print(f"\r{stage.decode()}, {done} of {total}", end=end, file=sys.stderr, flush=True)
        return len(errors)

    engine = function._engine
    options = _native.TuneOptions(
        function=function.__name__.encode(),
        inputs=(_native.TuneInput * len(read))(*(each.native for each in read)),
        input_count=len(read),
        threads=engine.recipe.threads,
        forced=b",".join(b"=".join(pair) for pair in engine.force),
        budget=budget,
        tunables=(_native.Tunable * len(packed))(*packed),
        tunable_count=len(packed),
        threshold=threshold or 0,
        share=share,
        accuracy=_native.Accuracy(judge) if accuracy else _native.Accuracy(),
        progress=_native.Progress(report),
    )
    with _deferring_errors() as errors:
        answer = library.trigon_tune(engine.handle, options)
    if not answer:
        raise Error(_native.last_error())
    found = json.loads(answer)
    return Profile(found["profile"], found["report"], found["decisions"])
