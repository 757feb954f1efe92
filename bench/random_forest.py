"""A random model in LightGBM's text, for machines that have no trainer."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import trigon


def _write_tree(random: np.random.Generator, features: int, leaves: int, categorical: int) -> str:
    """Each split takes the place of a random leaf. The first features are `categorical`."""
    children = [[~0, ~1]]
    for split in range(1, leaves - 1):
        leaf = ~int(random.integers(split + 1))
        parent = next(pair for pair in children if leaf in pair)
        parent[parent.index(leaf)] = split
        children.append([leaf, ~(split + 1)])
    tested = random.integers(features, size=leaves - 1)
    lines: dict[str, Any] = {
        "num_leaves": [leaves],
        "num_cat": [1],
        "cat_boundaries": [0, 1],
        "cat_threshold": [random.integers(8)],
        "split_feature": tested,
        "threshold": np.where(tested < categorical, 0, random.normal(size=leaves - 1)),
        "decision_type": np.where(tested < categorical, 1, random.choice([8, 10], leaves - 1)),
        "left_child": [pair[0] for pair in children],
        "right_child": [pair[1] for pair in children],
        "leaf_value": random.normal(size=leaves),
        "leaf_count": random.integers(1, 99, leaves),
    }
    return "".join(
        f"{key}={' '.join(map(str, np.ravel(values)))}\n" for key, values in lines.items()
    )


def make_forest(features: int, trees: int, leaves: int, categorical: int = 1) -> trigon.Forest:
    random = np.random.default_rng(0)
    text = f"tree\nnum_tree_per_iteration=1\nmax_feature_idx={features - 1}\nobjective=binary\n"
    text += "".join(
        f"Tree={n}\n{_write_tree(random, features, leaves, categorical)}" for n in range(trees)
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model.txt").write_text(f"{text}end of trees\n")
        return trigon.Forest.load(path)
