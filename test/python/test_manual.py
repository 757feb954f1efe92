"""The manual's examples run, its links lead somewhere, and its chart is that of its table."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest

import trigon
from bench import chart

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]
# The others show fragments, or work that takes long.
RUN = ["README.md", *(f"docs/{name}.md" for name in ["tutorial", "command-line", "files"])]
RUN += [f"docs/{name}.md" for name in ["language", "python", "ecosystem", "exactness"]]


def run_console(block, build_dir):
    path = f"{build_dir / 'bin'}:{os.environ['PATH']}"
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", block, re.MULTILINE):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, shell=True, env={**os.environ, "PATH": path}, **options)
        assert done.stdout == expected, command


@pytest.mark.parametrize("page", RUN)
def test_examples_run(page, build_dir, tmp_path, monkeypatch):
    """A block that starts with `# NAME.tg` is saved, and one that starts with `def` is checked."""
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(python|console)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    script = ""
    for kind, block in blocks:
        if kind == "console":
            run_console(block, build_dir)
        elif named := re.match(r"# (\w+\.tg)\n", block):
            Path(named[1]).write_text(block)
        elif block.startswith("def "):
            assert list(trigon.compile(block))
        elif page != "docs/language.md":
            script += block
    Path("page.py").write_text(script)
    runpy.run_path("page.py")
    assert blocks


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", (ROOT / page).read_text(), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / (file or Path(page).name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_chart_is_current():
    page = (ROOT / "docs/performance.md").read_text()
    assert chart.draw(page) == (ROOT / "docs/speed.svg").read_text(), "run ./dev reference"
