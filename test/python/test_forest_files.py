"""Models from files: as the trainers save them, written by hand, and damaged."""

import gzip
import json
import re
import subprocess

import numpy as np
import pytest

import trigon

models = pytest.importorskip("forest_models", reason="the trainers are not installed")

STANDARD = trigon.compile("forest")


def lightgbm_text(trees=1, features=1, header="", **changes):
    """Stumps that give 1 on the left and 2 on the right."""
    tree = {"num_leaves": 2, "num_cat": 0, "split_feature": 0, "threshold": 0.1, "decision_type": 0}
    tree |= {"left_child": -1, "right_child": -2, "leaf_value": "1 2", **changes}
    lines = "".join(f"{key}={value}\n" for key, value in tree.items())
    return (
        f"tree\nnum_tree_per_iteration=1\nmax_feature_idx={features - 1}\n{header}\n"
        + "".join(f"Tree={number}\n{lines}\n" for number in range(trees))
        + "end of trees\n"
    )


def xgboost_text(base="0", objective="reg:squarederror", **changes):
    """The same stump, as XGBoost 1 writes it."""
    tree = {"left_children": [1, -1, -1], "right_children": [2, -1, -1], "split_indices": [0] * 3}
    tree |= {"split_conditions": [0.1, 1, 2], "default_left": [True, False, False]}
    tree |= {"tree_param": {"size_leaf_vector": "0"}, **changes}
    model = {"trees": [tree], "tree_info": [0], "gbtree_model_param": {"num_trees": "1"}}
    learner = {
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": {"base_score": base, "num_class": "0", "num_feature": "1"},
        "objective": {"name": objective},
    }
    return json.dumps({"learner": learner, "version": [1, 4, 0]})


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "model").write_bytes(text if isinstance(text, bytes) else text.encode())
        return trigon.Forest.load(tmp_path / "model")

    return read


def score(forest, *values):
    return STANDARD.score(forest, np.array(values, np.float64)[:, None])[:, 0].tolist()


def test_known_cases(load):
    sets = {"num_cat": 1, "threshold": 0, "cat_boundaries": "0 1", "cat_threshold": 1}
    assert score(load(lightgbm_text(decision_type=1, **sets)), 0, np.nan) == [1, 2]
    assert score(load(lightgbm_text()), 0.1, 0.1000000001) == [1, 2]
    assert score(load(xgboost_text()), 0.1, 0.09, np.nan) == [2, 1, 1]
    leaf = {"left_children": [-1], "right_children": [-1], "split_conditions": [1]}
    for base in ("[5E-1]", "5E-1"):
        assert score(load(xgboost_text(base, **leaf)), 0) == [1.5]
    with pytest.raises(trigon.Error, match="the model has 3 features, but the rows have 2"):
        STANDARD.score(load(lightgbm_text(features=3)), [[1.0, 2.0]])
    many = load(lightgbm_text(10_000, threshold=0))
    assert score(many, -1) == [10_000] and many.nbytes < 100 * many.nodes


def test_the_oldest_lightgbm_has_no_end_of_trees(load):
    assert score(load(lightgbm_text().replace("end of trees", "feature importances:")), 1) == [2]


def test_bare_infinities(load):
    text = xgboost_text(split_conditions=[np.inf, 1, 2], loss_changes=[np.nan, -np.inf])
    assert score(load(text), 3e38, np.nan) == [1, 1]


def test_saved_files(load):
    rows = models.hostile_rows(300, np.float32)
    for name in ("xgboost categories", "xgboost vectors", "xgboost dart", "lightgbm categories"):
        model = models.train(name).model
        expected = STANDARD.score(trigon.Forest.from_model(model), rows)
        text = model.model_to_string() if "lightgbm" in name else model.save_raw("json").decode()
        spaced = text if "lightgbm" in name else json.dumps(json.loads(text), indent=1)
        for saved in (text, "\ufeff" + spaced.replace("\n", "\r\n"), gzip.compress(text.encode())):
            np.testing.assert_array_equal(STANDARD.score(load(saved), rows), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (b"\x80\x04junk", "this is a pickle"),
        ('[{"nodeid": 0}]', "a dump lacks the objective"),
        ("{}", "is no model of XGBoost's"),
        (xgboost_text()[:-20], "the file is cut short"),
        (xgboost_text(left_children=[0, -1, -1]), "node 0 is on a cycle"),
        (xgboost_text(right_children=[3, -1, -1]), "has 3 nodes, but a child 3"),
        (xgboost_text(split_indices=[4, 0, 0]), "tests feature 4 of 1"),
        (xgboost_text(split_conditions=[0.1]), "'split_conditions' is too short"),
        (xgboost_text(split_conditions=[0.1, 1, np.nan]), "a leaf's value is not finite"),
        (xgboost_text(objective="reg:novel"), "the objective 'reg:novel' is not supported"),
        (lightgbm_text()[:-20], "the file is cut short"),
        (lightgbm_text(left_child=0), "node 0 is on a cycle"),
        (lightgbm_text(right_child=-3), "tree 0 has a child -3"),
        (lightgbm_text(threshold="0,1"), "tree 0 has '0,1' in its 'threshold'"),
        (lightgbm_text(num_leaves=2**31 - 1), "has 2 values in its 'leaf_value'"),
        (lightgbm_text(decision_type=1), "a set of categories that is out of range"),
        (lightgbm_text(header="tree_sizes=9 9"), "lists 2 trees, but there are 1"),
        (lightgbm_text(header="objective=novel"), "the objective 'novel' is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_damaged_model_is_an_error(load, text, message):
    with pytest.raises(trigon.Error, match=f"model: .*{re.escape(message)}"):
        load(text)


def test_random_damage_never_crashes(load):
    rng, rows, refused = np.random.default_rng(0), models.hostile_rows(20, np.float32), 0
    for saved in (
        bytes(models.train("xgboost categories").model.save_raw("ubj")),
        models.train("lightgbm linear").model.model_to_string().encode(),
    ):
        for _ in range(150):
            damaged = np.frombuffer(saved, np.uint8).copy()
            damaged[rng.integers(len(saved), size=2)] = rng.choice(list(b"-019 \xff"), 2)
            try:
                STANDARD.score(load(damaged.tobytes()), rows)
            except trigon.Error:
                refused += 1
    assert 30 < refused < 300


def test_the_command_reads_forests(build_dir, tmp_path):
    (tmp_path / "m.txt").write_text(lightgbm_text())
    command = [build_dir / "bin/trigon", "run", "leaf_ids", "model=m.txt", "rows=[[0],[5]]"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert done.stdout == "result0: i32[2, 1] =\n[[0],\n [1]]\n"
