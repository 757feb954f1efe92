"""How fast graphs load, and whether they give the answers that others have published."""

import lzma
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trigon

from . import graph_inputs
from .harness import Settings, Table, format_seconds, race


def run_loading(settings: Settings, folder: Path) -> None:
    table = Table(
        settings,
        "Loading graphs",
        "From uncompressed text to a `Graph`, on one thread. Target: 100 MB/s.",
        ["File", "Size", "Edges", "Time", "Speed"],
    )

    def measure(name: str, path: Path) -> None:
        [timing] = race({name: partial(trigon.Graph.load, path)}, settings.runs).values()
        size = path.stat().st_size / 1e6
        cells = f"{size:.1f} MB", f"{timing.result.edges:,}", format_seconds(timing.seconds)
        table.add(name, *cells, f"**{size / timing.seconds:.0f} MB/s**")

    for name, spread in {"R-MAT 18": 1, "R-MAT 18, 64-bit ids": 0x9E3779B97F4A7C15}.items():
        if table.wants(name):
            edges = graph_inputs.rmat(9 if settings.quick else 18).list_once()
            ids = np.c_[edges.row, edges.col].astype(np.uint64) * np.uint64(spread)
            np.savetxt(folder / "edges.txt", ids, "%d", "\t")
            measure(name, folder / "edges.txt")
    for path in graph_inputs.list_files(settings):
        if path.suffix == ".xz" and table.wants(path.stem):
            (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
            measure(path.stem, folder / path.stem)


def read_graphalytics(stem: Path, is_directed: bool) -> tuple[trigon.Graph, Any]:
    """A graph and its ids, from `.v` and `.e` files or else from adjacency lists."""
    if stem.with_suffix(".e").exists():
        ids, edges = np.loadtxt(stem.with_suffix(".v")), np.loadtxt(stem.with_suffix(".e"))
        weights = edges[:, 2]
    else:
        rows = [[*map(int, line.split())] for line in stem.read_text().splitlines() if line]
        ids, weights = np.concatenate(rows), None
        edges = np.array([(row[0], target) for row in rows for target in row[1:]])
    ids = np.unique(ids)
    sources, targets = np.searchsorted(ids, edges[:, :2].T)
    return trigon.Graph(sources, targets, weights, len(ids), is_directed), ids


def matches(
    program: trigon.Program, work: str, graph: Any, source: int, steps: int, expected: Any
) -> bool:
    if work == "BFS":
        return np.array_equal(program.bfs(graph, source), np.where(expected > 1e18, -1, expected))
    if work == "SSSP":
        return np.allclose(program.shortest_paths(graph, source), expected, 1e-4, 0)
    if work == "PR":
        return np.allclose(program.pagerank(graph, 0.85, steps), expected, 1e-4, 0)
    _, lowest, labels = np.unique(expected, return_index=True, return_inverse=True)
    return np.array_equal(program.components(graph), lowest[labels])


def check_graphalytics(settings: Settings, folder: Path) -> Iterator[tuple[str, bool]]:
    programs = [
        trigon.compile("graph", target=settings.target, force=force)
        for force in (None, {"graph": "csr"})
    ]
    for work in ("BFS", "SSSP", "WCC", "PR"):
        own, example = folder / work.lower(), folder / "example"
        # The input, the output, whether it is directed, the source's id, and PageRank's steps.
        cases = [
            (own / "dir-input", own / "dir-output", True, 1, 14),
            (example / "example-directed", example / f"example-directed-{work}", True, 1, 2),
            (example / "example-undirected", example / f"example-undirected-{work}", False, 2, 2),
        ]
        results = []
        for stem, output, is_directed, source, steps in cases:
            graph, ids = read_graphalytics(stem, is_directed)
            expected = np.array([value for _, value in sorted(map(tuple, np.loadtxt(output)))])
            number = int(np.searchsorted(ids, source))
            results += [matches(each, work, graph, number, steps, expected) for each in programs]
        yield f"Graphalytics, {work}, {len(cases)} graphs", all(results)


def check_gap(folder: Path) -> Iterator[tuple[str, bool]]:
    for path in sorted(folder.glob("4.*")):
        graph = trigon.Graph.load(path)
        sources, targets, _ = graph.edge_list()
        # In an edge list, GAP counts the ids from 0 up that do not occur too.
        vertices = int(graph.ids[-1]) + (path.suffix in (".el", ".wel"))
        edges = len({pair for pair in zip(sources, targets, strict=True) if pair[0] != pair[1]})
        counts = re.findall(r"\d+", (folder / f"graph-{path.name}.out").read_text())
        yield f"GAP, {path.name}", [vertices, edges] == [*map(int, counts[:2])]


def run_validation(settings: Settings) -> None:
    table = Table(settings, "Published answers", "A mismatch stops the run.", ["Files", "Result"])
    folder = settings.data / "validation" if settings.data else None
    if not folder or not folder.is_dir() or not table.wants(""):
        return
    for name, agrees in [
        *check_graphalytics(settings, folder / "graphalytics"),
        *check_gap(folder / "gap"),
    ]:
        if not agrees:
            raise SystemExit(f"{name}: Trigon's answer differs")
        table.add(name, "match")


def run(settings: Settings) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_loading(settings, Path(folder))
    run_validation(settings)
