"""What tuning has learnt."""

import os
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Profile:
    """Pass it to `trigon.compile`, or save it. Printing it gives the report."""

    __module__ = "trigon"

    text: str = field(repr=False)
    """The JSON that `save` writes."""
    report: str = field(repr=False)
    decisions: dict[str, dict[str, Any]] = field(repr=False)
    """The report's figures, and the features and times of each input, by decision."""

    def __str__(self) -> str:
        return self.report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replaces the file only once the new one is whole."""
        target = Path(path).resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_text(self.text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
