"""Trains the default profiles in profiles/, on synthetic inputs alone."""

import argparse
import json
from pathlib import Path
from typing import Any

import trigon

from .workloads import TRAINING_SEED, WORKLOADS

_FOLDER = Path(__file__).parent.parent / "profiles"


def train(name: str, cpu: str | None) -> dict[str, Any]:
    workload = WORKLOADS[name]
    function = getattr(trigon.compile(workload.function, cpu=cpu), workload.function)
    profile = trigon.tune(function, workload.draw(TRAINING_SEED, workload.count))
    print(f"{name}\n{profile}", flush=True)
    tuned: dict[str, Any] = json.loads(profile.text)
    return tuned


def merge(tuned: dict[str, Any]) -> None:
    """Makes the function's first decision that of every function."""
    path = _FOLDER / f"{tuned['target']}.json"
    classifiers = json.loads(path.read_text())["classifiers"] if path.exists() else {}
    for key, classifier in tuned["classifiers"].items():
        if "." not in key:
            classifiers[key.partition("/")[2]] = classifier
    header = {name: tuned[name] for name in ("format", "version", "target")}
    merged = header | {"program": "", "classifiers": dict(sorted(classifiers.items()))}
    path.write_text(json.dumps(merged, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev profiles", description=__doc__)
    parser.add_argument("--cpu", help="LLVM's name for the processor; x86-64-v3 trains AVX2")
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="train only this")
    arguments = parser.parse_args()
    for name in arguments.only or WORKLOADS:
        merge(train(name, arguments.cpu))


if __name__ == "__main__":
    main()
