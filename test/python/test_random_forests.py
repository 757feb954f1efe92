"""Forests with no trainer, so that a GPU machine needs none to test their kernels."""

import numpy as np
import pytest

import trigon
from bench.random_forest import make_forest


@pytest.mark.parametrize("variant", ["direct", "shared-data", "shared-forest", "split-forest"])
def test_a_gpu_agrees_with_the_cpu(gpu, variant):
    forest = make_forest(9, 300 if variant == "split-forest" else 70, 20)
    rows = np.random.default_rng(0).normal(size=(300, 9)).astype(np.float32)
    rows[::7, 3] = np.nan
    found = trigon.compile("score", target=gpu, force={"forest": variant}).score(forest, rows)
    np.testing.assert_array_equal(found, trigon.compile("score").score(forest, rows))
    assert len(np.unique(found)) > 100
