"""Writes each fuzzer's first inputs, which are those of the tests, into FOLDER/<fuzzer>/."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "test/python"))


def list_arrays():
    import test_cli
    import test_tables

    yield from (b"\0" + data for data in test_cli.GOOD_FILES.values())
    for text, _ in test_tables.GOOD_TABLES:
        yield b"\0" + text if isinstance(text, bytes) else "\0" + text
    yield b"\1" + test_tables.write_vectors(test_cli.MATRIX)
    yield "[[1, 2.5], [true, -inf]]"


def list_graphs():
    import test_graph_files

    for name, text, _ in test_graph_files.GOOD_FILES:
        yield {"g.mtx": "\1", "g.graph": "\2", "g.METIS": "\2"}.get(name, "\0") + text


def list_models():
    import forest_models
    import test_forest_files

    yield from (test_forest_files.lightgbm_text(), test_forest_files.xgboost_text())
    for options in {"categorical": True}, {"linear_tree": True}:
        yield forest_models.train_lightgbm(
            rounds=1, num_leaves=4, **options
        ).model.model_to_string()
    for options in {"categorical": True}, {"booster": "dart"}:
        model = forest_models.train_xgboost(rounds=1, max_depth=2, **options).model
        yield from (bytes(model.save_raw(form)) for form in ("json", "ubj"))


def list_programs():
    for folder in "programs", "python/trigon", "test":
        for path in (ROOT / folder).rglob("*.tg"):
            yield from re.split(r"\n\n(?=def |@)", re.sub("#.*", "", path.read_text("latin-1")))


def list_profiles():
    paths = [*ROOT.glob("profiles/*.json"), ROOT / "test/passes/Inputs/profile.json"]
    return (path.read_bytes() for path in paths)


if __name__ == "__main__":
    makers = {"Array": list_arrays, "Graph": list_graphs, "Model": list_models}
    makers |= {"Language": list_programs, "Profile": list_profiles}
    for fuzzer, make in makers.items():
        folder = Path(sys.argv[1], fuzzer)
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make()):
            (folder / f"seed-{number}").write_bytes(
                seed.encode() if isinstance(seed, str) else seed
            )
