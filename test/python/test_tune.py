"""Tuning, and what a profile can and cannot do. Which variant wins here is never asserted."""

import ctypes
import json
import signal
import subprocess

import numpy as np
import pytest

import trigon

PROGRAM = """
def halve(x: f32[n], steps: int, scale: f32):
    for _ in range(steps):
        x = x * scale
    return x

def smallness(found: f32[n], x: f32[n]):
    return -max(found)

def ordered(x: f32[n]):
    return sort(x)
"""
random = np.random.default_rng(0)


def keys(count):
    return random.random(count, np.float32)


@pytest.fixture(scope="session")
def own_target():
    """What a profile for this processor is marked with."""
    profile = trigon.tune(trigon.compile(PROGRAM).ordered, [(keys(9),)], budget=0)
    return json.loads(profile.text)["target"]


@pytest.fixture
def write_profile(tmp_path, own_target):
    def write(classifiers, target="cpu", **fields):
        header = {"format": "trigon-profile", "version": 1, "program": ""}
        header["target"] = own_target if target == "cpu" else target
        path = tmp_path / "profile.json"
        path.write_text(json.dumps(header | {"classifiers": classifiers} | fields))
        return path

    return write


def by_ranges(feature, landmarks):
    """Landmark i for a `feature` of i + 1."""
    tree = len(landmarks) - 1
    for number in reversed(range(tree)):
        tree = {"if": feature, "at_most": number + 1, "then": number, "else": tree}
    return {"landmarks": landmarks, "tree": tree}


def configure(variant, **parameters):
    return {"variant": variant, "parameters": parameters}


def test_tunes_saves_and_applies(target, tmp_path, capsys):
    inputs = [(keys((2, 10 * 2**power)), 3) for power in range(8)]
    top_k = trigon.compile("top_k", target=target).top_k
    profile = trigon.tune(top_k, inputs, budget=1, progress=True)
    assert "select: timing, 8 of 8" in capsys.readouterr().err
    assert "On 2 inputs held out from the 6 of training" in str(profile)
    recorded = profile.decisions["select"]["inputs"][0]
    assert recorded["features"]["columns"] == 10
    assert recorded["extraction_seconds"]["range@3"] > 0
    assert {"the cost model", "stream", "radix"} <= recorded["seconds"].keys()

    profile.save(path := tmp_path / "tuned.json")
    assert list(tmp_path.iterdir()) == [path]
    tuned = trigon.compile("top_k", target=target, profile=path).top_k
    for arguments in inputs:
        np.testing.assert_array_equal(tuned(*arguments), top_k(*arguments))
    assert "select: decided by the profile" in tuned.explain()
    assert "columns = 1280" in tuned.explain()


@pytest.mark.parametrize(
    ("values", "sortedness", "duplicates", "spread"),
    [
        (np.arange(2048), 1, 0, 2032),
        (-np.arange(2048), 0, 0, 2032),
        (np.zeros(2048), 1, 1, 0),
        (np.arange(5), 1, 0, 4),
        (np.zeros(0), 0, 0, 0),
    ],
)
def test_features_of_keys(target, write_profile, values, sortedness, duplicates, spread):
    tree = {"if": "range@2", "at_most": 1, "then": 0, "else": 0}
    path = write_profile({"sort": {"landmarks": [configure("radix")], "tree": tree}}, target)
    ordered = trigon.compile(PROGRAM, target=target, profile=path).ordered
    np.testing.assert_array_equal(ordered(values.astype("f")), np.sort(values))
    seen = ordered.last_report["decisions"][0]["features"]
    found = [seen[name + "@2"] for name in ("sortedness", "duplicates", "range")]
    assert found == pytest.approx([sortedness, duplicates, spread])


def test_no_configuration_changes_a_search(target, write_profile):
    landmarks = [
        configure("dense", tile=64),
        configure("quantized", tile=256),
        configure("projected", width=192, stacked=1),
        configure("projected", width=-5),
        configure("landmarks", landmarks=8),
        configure("landmarks", landmarks=2**62, colour=1),
        configure("carried"),
        configure("tree"),
    ]
    classifier = by_ranges("dimensions", landmarks)
    classifier["tree"] = {"if": "survivors.projected@3", "at_most": -1, "then": 0} | {
        "else": {"if": "survivors.tree@3", "at_most": -1, "then": 0, "else": classifier["tree"]}
    }
    knn = trigon.compile("knn", target, profile=write_profile({"nearest": classifier}, target)).knn
    plain = trigon.compile("knn", force={"search": "plain"}).knn
    m = 300 if target == "cpu" else 20
    for d, landmark in enumerate(landmarks, 1):
        for arguments in ((keys((m, d)), keys((400, d)), 7), (keys((0, d)), keys((1, d)), 1)):
            np.testing.assert_array_equal(knn(*arguments), plain(*arguments))
        [decision] = knn.last_report["decisions"]
        if not decision["left_to_model"]:
            assert knn.last_report["choices"]["search"] == landmark["variant"]
        else:
            assert landmark["variant"] == "carried" or (d, target) == (8, "cuda-sim")

    # A tree cannot keep this many results.
    arguments = keys((3, 8)), keys((400, 8)), 300
    np.testing.assert_array_equal(knn(*arguments), plain(*arguments))
    assert knn.last_report["choices"]["search"] != "tree"
    assert "cannot take this input, so the cost model decides" in knn.explain()


def test_surveys_tell_clusters_from_noise(write_profile):
    tree = {"if": "survivors.landmarks@3", "at_most": 0.2, "then": 0, "else": 1}
    landmarks = [configure("landmarks"), configure("dense")]
    path = write_profile({"nearest": {"landmarks": landmarks, "tree": tree}})
    knn, noise = trigon.compile("knn", profile=path).knn, keys((8000, 48))
    for points, variant in (
        (noise, "dense"),
        (noise / 99 + noise[np.arange(8000) % 20], "landmarks"),
    ):
        knn(points[:2000], points, 5)
        assert knn.last_report["choices"]["search"] == variant
    forced = trigon.compile("knn", profile=path, force={"search": "dense"}).knn
    forced(noise[:2000], noise, 5)
    assert forced.last_report["decisions"] == []


@pytest.mark.parametrize("bits", [8, 14])
def test_digits_of_any_width_give_the_same_order(write_profile, bits):
    always = {"landmarks": [configure("radix", digit_bits=bits)], "tree": 0}
    program = trigon.compile(
        "order", threads=2, profile=write_profile({"sort": always, "select": always})
    )
    for values in (keys(200_000) ** 9, random.integers(-(2**62), 2**62, 200_000)):
        expected = np.argsort(values, kind="stable")
        np.testing.assert_array_equal(program.order(values), expected)
        np.testing.assert_array_equal(program.bottom_k(values[None], 9000)[1][0], expected[:9000])


def test_no_configuration_changes_a_path(target, write_profile):
    landmarks = [configure("frontier", delta=256), configure("csr")]
    landmarks += [configure("shards", shard_size=128), configure("windows", shard_size=1024)]
    classifier = by_ranges("degree", landmarks)
    classifier["tree"] = {"if": "skew@1", "at_most": 0.5, "then": 0, "else": classifier["tree"]}
    path = write_profile({"relax": classifier}, target)
    paths = trigon.compile("shortest_paths", target, profile=path).shortest_paths
    usual = trigon.compile("shortest_paths").shortest_paths
    for degree in range(5):
        ends = random.integers(300, size=(2, 300 * degree))
        graph = trigon.Graph(*ends, keys(300 * degree), 300)
        np.testing.assert_array_equal(paths(graph, 0), usual(graph, 0))
    assert paths.last_report["choices"]["graph"] == ("frontier" if target == "cpu" else "windows")
    assert 1 < paths.last_report["decisions"][0]["features"]["skew@1"] < 5


def test_a_forest_that_does_not_fit_is_left_to_the_model(
    gpu, write_profile, source_dir, monkeypatch
):
    monkeypatch.syspath_prepend(source_dir)
    from bench.random_forest import make_forest

    always = {"landmarks": [configure("shared-forest")], "tree": 0}
    score = trigon.compile("score", gpu, profile=write_profile({"forest": always}, gpu)).score
    for trees, fits in ((2, True), (400, False)):
        arguments = make_forest(4, trees, 40), keys((5, 4))
        np.testing.assert_array_equal(score(*arguments), trigon.compile("score").score(*arguments))
        assert (score.last_report["choices"]["forest"] == "shared-forest") == fits


def test_a_tunable_gets_what_is_accurate_enough():
    inputs = [(keys(size) + 1, 0.5) for size in (20_000, 30_000, 40_000)]
    profile = trigon.tune(
        trigon.compile(PROGRAM).halve,
        inputs,
        tunables={"steps": [2, 5, 100]},
        accuracy=lambda found, x, scale: -(found / x).max(),
        threshold=-0.1,
    )
    assert profile.decisions["arguments"]["rows"]["two-level"]["accurate"] == 1
    halve, x = trigon.compile(PROGRAM, profile=profile).halve, inputs[0][0]
    np.testing.assert_array_equal(halve(x, scale=0.5), x / 32)
    np.testing.assert_array_equal(halve(x, 1, 0.5), x / 2)
    # On sizes unlike those of training it gets the greatest value.
    np.testing.assert_array_equal(halve(x[:9], scale=0.5), x[:9] / np.float32(2**100))


def test_an_error_or_an_interrupt_stops_the_tuning():
    halve, options = trigon.compile(PROGRAM).halve, {"tunables": {"steps": [1]}, "threshold": 0}
    with pytest.raises(ZeroDivisionError):
        trigon.tune(halve, [(keys(5), 1.0)], accuracy=lambda *_: 1 / 0, **options)
    with pytest.raises(KeyboardInterrupt):
        trigon.tune(
            halve, [(keys(5), 1.0)], accuracy=lambda *_: signal.raise_signal(2) or 0, **options
        )


@pytest.mark.parametrize(
    ("name", "inputs", "options", "message"),
    [
        ("ordered", [], {}, "at least one input"),
        ("ordered", [keys(3)], {}, "a tuple of arguments"),
        ("ordered", [(keys(3),)], {"budget": -1}, "budget"),
        ("ordered", [(keys(3),)], {"accuracy": max, "threshold": 1}, "variants are exact"),
        ("ordered", [(keys(3),)], {"accuracy": max}, "go together"),
        ("halve", [(keys(3), 1, 1.0)], {}, "nothing to tune"),
        ("halve", [(keys(3), 1, 1.0)], {"tunables": {"steps": [1]}}, "need an accuracy"),
        (
            "halve",
            [(keys(3), 1, 1.0)],
            {"tunables": {"scale": [1]}, "accuracy": max, "threshold": 1},
            "no parameter 'scale' of type int",
        ),
    ],
)
def test_refuses_what_cannot_be_tuned(name, inputs, options, message):
    with pytest.raises(trigon.Error, match=message):
        trigon.tune(getattr(trigon.compile(PROGRAM), name), inputs, **options)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"program": "0123"}, "another program"),
        ({"target": "cuda"}, "tuned for the target 'cuda'"),
        ({"version": 2}, "version 2, which needs a newer Trigon"),
        ({"format": "other"}, "not a profile"),
        ({"classifiers": {"sort": {"landmarks": [], "tree": 0}}}, "a leaf names no landmark"),
        ({"classifiers": {"sort": {"landmarks": [{}], "tree": {"if": 1}}}}, "sort.tree.if"),
        ({"tunables": {"halve": [{"name": "x", "values": [1]}]}}, "no parameter 'x'"),
    ],
)
def test_refuses_a_wrong_profile(write_profile, fields, message):
    with pytest.raises(trigon.Error, match=message):
        trigon.compile(PROGRAM, profile=write_profile(**{"classifiers": {}} | fields))


def test_refuses_a_damaged_file_and_takes_one_that_an_editor_saved(tmp_path):
    text = trigon.tune(trigon.compile(PROGRAM).ordered, [(keys(9),)], budget=0).text
    path = tmp_path / "profile.json"
    damaged = {b"": "damaged", text[:-9].encode(): "damaged", text.encode("utf-16"): "UTF-8"}
    for contents, message in (damaged | {b"[" * 99_999: "nests", b" " * 2**21: "1 MiB"}).items():
        path.write_bytes(contents)
        with pytest.raises(trigon.Error, match=f"profile.json: .*{message}"):
            trigon.compile(PROGRAM, profile=path)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    ordered = trigon.compile(PROGRAM.replace("\n", "\r\n"), profile=path).ordered
    ordered(keys(9))
    assert "decided by the profile" in ordered.explain()


def test_the_command_tunes_runs_and_builds(build_dir, tmp_path):
    def run(line):
        words = [build_dir / "bin/trigon", *line.split()]
        return subprocess.check_output(words, cwd=tmp_path, text=True)

    (tmp_path / "p.tg").write_text(PROGRAM)
    (tmp_path / "in/folder").mkdir(parents=True)
    (tmp_path / "in/.DS_Store").write_text("hidden")
    np.save(tmp_path / "in/folder/x.npy", np.ones(20_000, "f"))
    np.save(tmp_path / "in/lone.npy", np.ones(25_000, "f"))
    np.savez(tmp_path / "in/named.npz", x=np.ones(30_000, "f"), unused=[1])

    accuracy = "--tunable steps=2,5,100 --accuracy smallness --threshold -0.1"
    assert "steps=5" in run(f"tune p.tg:halve scale=0.5 --inputs in -o p.json {accuracy}")
    assert "the 3 inputs" in run("tune p.tg:ordered --inputs in --profile p.json -o p.json")
    classifiers = json.loads((tmp_path / "p.json").read_text())["classifiers"]
    assert list(classifiers) == ["halve/arguments", "ordered/sort"]
    output = run("run p.tg:halve x=in/lone.npy scale=0.5 --profile p.json --explain")
    assert "[0.03125, " in output
    assert "arguments: decided by the profile" in output

    run("build p.tg:ordered --profile p.json -o ordered.so")
    assert b"the profile, which gives" in (tmp_path / "ordered.so").read_bytes()
    assert ctypes.CDLL(tmp_path / "ordered.so").ordered
