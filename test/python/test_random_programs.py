"""Random programs under every variant, against the NumPy reference.

TRIGON_SEEDS=0:200 runs more of them.
"""

import os

import pytest
import reference
from conformance import assert_same
from random_programs import Writer, make_inputs

import trigon

SEEDS = range(*map(int, os.environ.get("TRIGON_SEEDS", "0:2").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_variant_agrees_with_numpy(target, seed):
    source = Writer(seed).program()
    inputs = [make_inputs([seed, number]) for number in range(4)]
    expected = [reference.load(source).f(*arguments) for arguments in inputs]
    families = trigon.compile(source, target=target).f.variants
    for force in [{}, *({family: name} for family, names in families.items() for name in names)]:
        function = trigon.compile(source, target=target, force=force).f
        for number, (arguments, wanted) in enumerate(zip(inputs, expected, strict=True)):
            assert_same(function(*arguments), wanted, f"{source}{force}, input {number}", True)
