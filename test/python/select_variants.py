"""Runs a selection or a sort in each of its variants, and compares bits with the reference."""

import functools
from pathlib import Path

import numpy as np
import reference

import trigon
from trigon import _native, _values

STANDARD = (Path(__file__).parents[2] / "programs" / "select.tg").read_text()
SOURCE = STANDARD + Path(__file__).with_name("select_programs.tg").read_text()
REFERENCE = reference.load(SOURCE)
PATTERNS = ["random", "ascending", "descending", "constant", "few", "narrow", "outliers"]


@functools.cache
def program(target, force=(), **options):
    return trigon.compile(SOURCE, target=target, force=dict(force), **options)


def variants(name, target, **options):
    """The function `name`, by the variant that is forced in it."""
    [(family, names)] = getattr(program(target), name).variants.items()
    return {each: getattr(program(target, ((family, each),), **options), name) for each in names}


class Bf16(np.ndarray):
    """An f32 array whose low halves are zero, which is passed as bf16."""


class Bf16Capsule:
    def __init__(self, array):
        self.bits = (np.asarray(array).view(np.uint32) >> 16).astype(np.uint16)
        self.__dlpack_device__ = self.bits.__dlpack_device__

    def __dlpack__(self):
        capsule = self.bits.__dlpack__()
        _native.Tensor.from_address(_values._capsule_pointer(capsule, b"dltensor")).code = 4
        return capsule


def special_values(dtype):
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.min + 1, 0, limits.max - 1, limits.max], dtype)
    limits = np.finfo(dtype)
    values = np.array([0, limits.smallest_subnormal, limits.max, np.inf, np.nan, np.nan], dtype)
    # A signalling NaN, which arithmetic would change.
    values.view(f"u{dtype.itemsize}")[-1] ^= 3 << (limits.nmant - 2)
    return np.concatenate([values, -values])


def draw(shape, element, pattern="random", seed=0):
    """`random` has every bit pattern, NaNs included; `few` has only the special values."""
    if element == "bf16":
        bits = draw(shape, "f4", pattern, seed).view(np.uint32) & np.uint32(0xFFFF0000)
        return bits.view(np.float32).view(Bf16)
    if element == "?":
        return draw(shape, "i1", pattern, seed) > 0
    random, dtype, size = np.random.default_rng(seed), np.dtype(element), np.prod(shape)
    noise = np.frombuffer(random.bytes(size * dtype.itemsize), dtype).reshape(shape)
    special = random.choice(special_values(dtype), shape)
    narrow = (128.6 + random.random(shape) / 10 if dtype.kind == "f" else noise % 50).astype(dtype)
    mixed = np.where(random.random(shape) < 0.05, special, noise)
    return {
        "random": lambda: mixed,
        "ascending": lambda: np.sort(mixed),
        "descending": lambda: np.sort(mixed)[..., ::-1].copy(),
        "constant": lambda: np.full(shape, random.choice(special_values(dtype))),
        "few": lambda: special,
        "narrow": lambda: narrow,
        "outliers": lambda: np.where(random.random(shape) < 0.002, special, narrow),
    }[pattern]()


def around(*edges):
    return [edge + step for edge in edges for step in (-1, 0, 1)]


def assert_same_bits(found, expected, label):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same_bits(*pair, label)
        return
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), label
    bits = f"u{found.itemsize}"
    np.testing.assert_array_equal(found.view(bits), expected.view(bits), err_msg=label)


def check(name, target, *arguments, **options):
    """Gives the reference's result, after a check that each variant has its bits."""
    plain = [np.asarray(each) if isinstance(each, Bf16) else each for each in arguments]
    given = [Bf16Capsule(each) if isinstance(each, Bf16) else each for each in arguments]
    expected = getattr(REFERENCE, name)(*plain)
    sizes = [np.shape(each) or each for each in arguments]
    for variant, function in variants(name, target, **options).items():
        assert_same_bits(function(*given), expected, f"{name}{sizes}, {variant}")
    return expected
