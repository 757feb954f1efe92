"""Every variant gives the bits of `plain`, for each kind of search, on hostile geometry.

A bound is at its tightest on collinear points and on ties, so these tests fail without its margins.
"""

import pytest
from search_model import CLOUDS
from search_properties import SEARCHES, check_variants


def list_inputs(target):
    if target == "cuda-sim":
        # The simulator pays for every thread.
        return [(kind, 8, 90, [2, 1, 3, 9][i % 4]) for i, kind in enumerate(CLOUDS)]
    return [
        (kind, *shape) for kind in CLOUDS for shape in [(70, 600, 1), (70, 600, 2), (9, 200, 19)]
    ]


@pytest.mark.parametrize("name", SEARCHES)
def test_every_variant_agrees_with_plain(target, name):
    check_variants(name, target, list_inputs(target))
