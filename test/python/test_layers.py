"""Each folder includes only those above it in docs/architecture.md."""

import re


def test_folders_depend_only_on_those_above(source_dir):
    page = (source_dir / "docs/architecture.md").read_text()
    table = page.partition("## Folders")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    levels = {name: at for at, cell in enumerate(cells) for name in re.findall(r"`(.*?)`", cell)}

    def find_level(path):
        return levels[max((name for name in levels if path.startswith(name)), key=len)]

    checked, upward = 0, []
    for top in {name.partition("/")[0] for name in levels}:
        for file in (source_dir / top).rglob("*"):
            if file.suffix not in (".h", ".cpp", ".td"):
                continue
            path, text = str(file.relative_to(source_dir)), file.read_text()
            if top == "runtime":
                assert not re.search(r'#include ["<](llvm|mlir)', text), path
            for included in re.findall(r'include "trigon/(.*?)"', text):
                checked += 1
                if find_level(included) > find_level(path):
                    upward.append(f"{path} includes {included}")
    assert checked > 500
    assert not upward, "\n".join(upward)
