"""Runs a function in each variant of its searches, and compiles each only once."""

import functools
from pathlib import Path

import trigon

PROGRAMS = Path(__file__).parents[2] / "programs"
STANDARD = "".join((PROGRAMS / name).read_text() for name in ("search.tg", "analytics.tg"))
SOURCE = STANDARD + Path(__file__).with_name("search_programs.tg").read_text()


@functools.cache
def program(target, variant=None, **options):
    force = {"search": variant} if variant else None
    return trigon.compile(SOURCE, target=target, force=force, **options)


def variants(name, target, **options):
    """The function `name`, by the variant that is forced in it."""
    names = getattr(program(target, "plain", **options), name).variants["search"]
    return {each: getattr(program(target, each, **options), name) for each in names}
