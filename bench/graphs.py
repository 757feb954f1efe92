"""Traversals beside SciPy, NetworKit and igraph; DBSCAN beside scikit-learn."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import igraph
import networkit
import numpy as np
from scipy.sparse import csgraph

import trigon

from . import graph_inputs, inputs
from .graph_inputs import Network
from .harness import Job, Settings, Table, format_seconds, race, steady_clock

DAMPING, STEPS = 0.85, 20
_SOURCES = 4
# Beyond this igraph takes minutes, and gigabytes of Python objects.
_MOST_IGRAPH_EDGES = 20_000_000
_PEERS = ("SciPy", "NetworKit", "igraph")
_WORKS = ("BFS", "Shortest paths", "Components", "PageRank")


def scipy_pagerank(incoming: Any, degrees: Any) -> Any:
    count = len(degrees)
    rank, shares = np.full(count, 1 / count, np.float32), 1 / np.maximum(degrees, 1)
    dangling = np.flatnonzero(degrees == 0)
    for _ in range(STEPS):
        rank = DAMPING * (incoming @ (rank * shares)) + np.float32(
            (1 - DAMPING + DAMPING * rank[dangling].sum()) / count
        )
    return rank


class Peers:
    """The three libraries' own forms of one graph."""

    def __init__(self, network: Network) -> None:
        self.matrix, self.is_directed = network.matrix, network.is_directed
        edges, count = network.list_once(), network.matrix.shape[0]
        ends = edges.row.astype(np.int64), edges.col.astype(np.int64)
        options = {"n": count, "directed": self.is_directed}
        self.plain = networkit.GraphFromCoo((edges.data, ends), **options)
        self.weighted = networkit.GraphFromCoo((edges.data, ends), weighted=True, **options)
        self.has_igraph = edges.nnz <= _MOST_IGRAPH_EDGES
        kept = slice(None if self.has_igraph else 0)
        self.igraph = igraph.Graph(edges=np.c_[ends][kept], **options)
        # It remembers that a graph is connected, and would then not look again.
        self.igraph.add_vertices(1)
        self.igraph.es["weight"] = edges.data[kept]
        self.incoming = (self.matrix.T != 0).astype(np.float32).tocsr()
        self.degrees = np.diff(self.matrix.indptr).astype(np.float32)

    def _rank_by_networkit(self) -> None:
        sinks = networkit.centrality.SinkHandling.DistributeSinks
        ranking = networkit.centrality.PageRank(self.plain, DAMPING, 0, distributeSinks=sinks)
        ranking.maxIterations = STEPS
        ranking.run()

    def _label_by_networkit(self) -> None:
        module = networkit.components
        kind = module.WeaklyConnectedComponents if self.is_directed else module.ConnectedComponents
        kind(self.plain).run()

    def list_jobs(self, work: str) -> dict[str, Callable[..., Any]]:
        """The first two kinds of work take a source."""
        matrix, paths = self.matrix, networkit.distance
        if work == "BFS":
            return {
                "SciPy": lambda source: csgraph.breadth_first_order(matrix, source),
                "NetworKit": lambda source: paths.BFS(self.plain, source, storePaths=False).run(),
                "igraph": lambda source: self.igraph.distances(source),
            }
        if work == "Shortest paths":
            return {
                "SciPy": lambda source: csgraph.dijkstra(matrix, indices=source),
                "NetworKit": lambda source: paths.Dijkstra(self.weighted, source, False).run(),
                "igraph": lambda source: self.igraph.distances(source, weights="weight"),
            }
        if work == "Components":
            # On a symmetric matrix the strong components are the same, and need no transpose.
            connection = "weak" if self.is_directed else "strong"
            return {
                "SciPy": lambda: csgraph.connected_components(matrix, connection=connection),
                "NetworKit": self._label_by_networkit,
                "igraph": lambda: self.igraph.connected_components("weak"),
            }
        return {
            "SciPy": partial(scipy_pagerank, self.incoming, self.degrees),
            "NetworKit": self._rank_by_networkit,
            "igraph": lambda: self.igraph.pagerank(damping=DAMPING),
        }

    def agrees(self, work: str, found: Any, source: int) -> bool:
        if work == "Components":
            labels = csgraph.connected_components(self.matrix, connection="weak")[1]
            return np.array_equal(found, np.unique(labels, return_index=True)[1][labels])
        if work == "PageRank":
            return np.allclose(found, scipy_pagerank(self.incoming, self.degrees), 1e-3, 0)
        lengths = csgraph.dijkstra(self.matrix, indices=source, unweighted=work == "BFS")
        return np.allclose(np.where(found < 0, np.inf, found), lengths, 1e-5, 0)


def draw_sources(network: Network) -> list[int]:
    """Random vertices of the largest strong component."""
    labels = csgraph.connected_components(network.matrix, connection="strong")[1]
    members = np.flatnonzero(labels == np.bincount(labels).argmax())
    return [int(each) for each in np.random.default_rng(0).choice(members, _SOURCES)]


def from_each(job: Callable[[int], Any], sources: list[int]) -> Any:
    return [job(source) for source in sources][-1]


def list_own_jobs(program: trigon.Program, graph: trigon.Graph) -> dict[str, Callable[..., Any]]:
    jobs = [partial(f, graph) for f in (program.bfs, program.shortest_paths, program.components)]
    return dict(zip(_WORKS, [*jobs, partial(program.pagerank, graph, DAMPING, STEPS)], strict=True))


def run_traversals(settings: Settings) -> None:
    networkit.setNumberOfThreads(settings.threads)
    table = Table(
        settings,
        "Graphs",
        f"The mean of {_SOURCES} sources, or {STEPS} steps of PageRank. The first call also builds "
        "the layout. Memory is that of the graph and its layout, over that of plain CSR.",
        ["Graph", "Vertices; edges", "Work", "Trigon", *_PEERS, "Ratio", "First call", "Memory"],
    )
    program = trigon.compile("graph", threads=settings.threads)
    for name, make in graph_inputs.networks(settings).items():
        works = [work for work in _WORKS if table.wants(f"{name}, {work}")]
        if not works:
            continue
        network = make()
        peers, sources = Peers(network), draw_sources(network)
        for work in works:
            given = [sources[0]] if work in _WORKS[:2] else []
            list_own_jobs(program, network.build())[work](*given)
            graph = network.build()
            plain_bytes, ours = graph.nbytes, list_own_jobs(program, graph)[work]
            start = time.perf_counter()
            found = ours(*given)
            first_seconds = time.perf_counter() - start
            if not peers.agrees(work, found, sources[0]):
                raise SystemExit(f"{name}, {work}: Trigon's answer is wrong")

            jobs = {"Trigon": ours, **peers.list_jobs(work)}
            if not peers.has_igraph:
                del jobs["igraph"]
            if given:
                jobs = {key: partial(from_each, job, sources) for key, job in jobs.items()}
            own, *others = (
                timing.seconds / (_SOURCES if given else 1)
                for timing in race(jobs, settings.runs, steady_clock).values()
            )
            table.add(
                name,
                str(network),
                work,
                f"**{format_seconds(own)}**",
                *map(format_seconds, others),
                *([] if peers.has_igraph else [""]),
                f"**{min(others) / own:.1f}x**",
                format_seconds(first_seconds),
                f"{graph.nbytes / plain_bytes:.1f}",
            )


def run_dbscan(settings: Settings) -> None:
    from sklearn.cluster import DBSCAN
    from sklearn.metrics import adjusted_rand_score

    table = Table(
        settings,
        "DBSCAN",
        "A core point has 10 within the radius, as about half do. Target: 5x.",
        ["Input", "n x d", "Clusters", "Trigon", "scikit-learn", "Ratio"],
    )
    makers: dict[str, inputs.Maker] = {
        f"Clusters, d = {d}": partial(inputs.clusters, settings, 0, n, d, 100, 0.05)
        for n, d in ((200_000, 2), (50_000, 32))
    }
    shared = inputs.from_folder(settings)
    makers |= {name: shared[name] for name in ("bunny", "letter", "protein") if name in shared}
    dbscan, knn = settings.compile("dbscan"), settings.compile("knn")
    for name, make in makers.items():
        if not table.wants(name):
            continue
        points = make()[1]
        # A little more, so that no pair of a lattice lies on the boundary.
        radius = float(np.median(knn(points[:1000], points, 10)[0][:, -1])) * 1.001
        dbscan(points, radius, 10)
        model = DBSCAN(eps=radius, min_samples=10, n_jobs=settings.threads)
        jobs: dict[str, Job] = {
            "Trigon": partial(dbscan, points, radius, 10),
            "scikit-learn": partial(model.fit, points),
        }
        ours, theirs = race(jobs, settings.runs).values()
        core = model.core_sample_indices_
        if adjusted_rand_score(ours.result[core], model.labels_[core]) < 1:
            raise SystemExit(f"{name}: the clusters of the core points differ")
        table.add(
            name,
            f"{len(points):,} x {points.shape[1]}",
            f"{model.labels_.max() + 1:,}",
            f"**{format_seconds(ours.seconds)}**",
            format_seconds(theirs.seconds),
            f"**{theirs.seconds / ours.seconds:.1f}x**",
        )


def run(settings: Settings) -> None:
    run_traversals(settings)
    run_dbscan(settings)
