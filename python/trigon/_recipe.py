"""All that a program is made from. It is what a pickle holds, in place of code."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from . import _native
from ._errors import CompileError, Error
from ._native import library


class Origin(NamedTuple):
    """Where a line of the source was written, and how many columns it has lost on its left."""

    file: str
    line: int
    text: str
    shift: int = 0


@dataclass(frozen=True)
class Recipe:
    name: str
    """What messages call the source."""
    source: bytes | None = None
    """None for the standard program of that name."""
    target: str = "cpu"
    cpu: str | None = None
    threads: int = 0
    force: tuple[tuple[str, str], ...] = ()
    profile: bytes | None = None
    profile_name: str = "<profile>"
    inexact: bool = False
    origins: tuple[Origin, ...] = ()
    """One for each line, if the source was gathered from other files."""

    def create(self) -> int:
        """A new TrigonProgram."""
        name, options = os.fsencode(self.name), (self.target.encode(), (self.cpu or "").encode())
        if self.source is None:
            plain: int = library.trigon_program_create_standard(name, *options)
        else:
            create = getattr(library, "trigon_program_create" + "_inexact" * self.inexact)
            plain = create(self.source, len(self.source), name, *options)
        if not plain:
            raise CompileError(self.relocate(_native.last_error()))
        if self.profile is None:
            return plain
        tuned: int = library.trigon_program_with_profile(
            plain, self.profile, len(self.profile), os.fsencode(self.profile_name)
        )
        problem = _native.last_error()
        library.trigon_program_destroy(plain)
        if not tuned:
            raise Error(problem)
        return tuned

    def relocate(self, message: str) -> str:
        """Makes a message's places, and the lines that it quotes, those that the user wrote."""

        def move(place: re.Match[str]) -> str:
            origin = self.origins[min(int(place["line"]), len(self.origins)) - 1]
            text = f"{origin.file}:{origin.line}"
            if place["column"]:
                text += f":{int(place['column']) + origin.shift}"
            if place["caret"]:
                caret = " " * origin.shift + place["caret"]
                text += f"{place['says']}\n{origin.text.expandtabs()}\n{caret}"
            return text

        pattern = r":(?P<line>\d+)(:(?P<column>\d+))?((?P<says>.*)\n.*\n(?P<caret> *\^))?"
        return re.sub(re.escape(self.name) + pattern, move, message) if self.origins else message
