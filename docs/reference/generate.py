"""Writes the reference from the `.td` files: `generate.py BUILD FOLDER`.

FOLDER also gets `examples.mlir`, if it is not this one, for the test that parses them.
"""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    "ops": ("Ops", ["dialect/ir/TrigonOps.td"]),
    "bounds": ("Ops of bounds and their preparation", ["dialect/ir/BoundOps.td"]),
    "traversal": (
        "Ops of graphs and forests",
        ["dialect/ir/GraphOps.td", "dialect/ir/ForestOps.td"],
    ),
    "decisions": ("Ops of decisions", ["dialect/ir/DecisionOps.td"]),
    "passes": ("Passes", ["passes/Passes.td", "codegen/Passes.td", "embed/Passes.td"]),
    "transform": ("Transform ops", ["embed/TransformOps.td"]),
}
Record = dict[str, Any]


def read_records(build: Path, source: str) -> dict[str, Any]:
    headers = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = [
        "llvm-tblgen-22",
        "--dump-json",
        f"-I{build}/include",
        f"-I{headers}",
        f"{ROOT}/{source}",
    ]
    records: dict[str, Any] = json.loads(subprocess.check_output(command))
    return records


def get_name(record: Record, records: dict[str, Any]) -> str:
    if "opName" in record:
        return f"{records[record['opDialect']['def']]['name']}.{record['opName']}"
    return f"--{record['argument']}" if "argument" in record else f"!trigon.{record['mnemonic']}"


def describe(record: Record, records: dict[str, Any]) -> Iterator[str]:
    yield f"## `{get_name(record, records)}`"
    yield f"{record['summary']}."
    if description := textwrap.dedent(record["description"]).strip():
        yield description
    if "opName" in record:
        names = [name for _, name in record["arguments"]["args"]]
        yield f"Takes {', '.join(f'`{name}`' for name in names) or 'nothing'}."
    if options := [records[each["def"]] for each in record.get("options", [])]:
        rows = [f"| `{each['argument']}` | {each['description']} |" for each in options]
        yield "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def write_page(build: Path, title: str, sources: list[str]) -> str:
    entries = {}
    for source in sources:
        records = read_records(build, source)
        for kind in ("Op", "TypeDef", "PassBase"):
            for record in map(records.get, records["!instanceof"].get(kind, [])):
                if record and "trigon" in (name := get_name(record, records)):
                    entries[name] = "\n\n".join(describe(record, records))
    files = ", ".join(f"[`{source}`](../../{source})" for source in sources)
    head = f"# {title}\n\n`./dev reference` writes this page from {files}."
    return "\n\n".join([head, *(entries[name] for name in sorted(entries))]) + "\n"


def main(build: Path, folder: Path) -> None:
    examples = []
    for name, (title, sources) in PAGES.items():
        page = write_page(build, title, sources)
        (folder / f"{name}.md").write_text(page)
        examples += re.findall(r"```mlir\n(.*?)```", page, re.DOTALL)
    if folder.resolve() != Path(__file__).resolve().parent:
        (folder / "examples.mlir").write_text("// -----\n".join(examples))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
