"""Adds the graph built-ins to the reference, an edge at a time."""

from dataclasses import dataclass

import numpy as np
from reference import BUILTINS, builtin, check_indices, require, settle, worst

import trigon


@dataclass
class Graph:
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    vertices: int

    def __iter__(self):
        return zip(self.sources, self.targets, self.weights, strict=True)

    @property
    def edges(self):
        return np.int64(len(self.sources))

    @property
    def out_degree(self):
        return np.bincount(self.sources, minlength=self.vertices)

    @property
    def in_degree(self):
        return self.reversed.out_degree

    @property
    def reversed(self):
        return Graph(self.targets, self.sources, self.weights, self.vertices)

    @property
    def undirected(self):
        ends = np.r_[self.sources, self.targets], np.r_[self.targets, self.sources]
        return Graph(*ends, np.tile(self.weights, 2), self.vertices)

    def compiled(self):
        return trigon.Graph(self.sources, self.targets, self.weights, self.vertices)


@builtin
def graph(sources, targets, weights, vertices):
    check_indices(np.r_[sources, targets], vertices)
    weights = np.broadcast_to(settle(weights), sources.shape)
    return Graph(sources, targets, weights, np.int64(vertices))


def pairwise(combine):
    return np.fmin if combine is BUILTINS["min"] else np.maximum


@builtin
def aggregate(g, state, message, combine):
    require(len(state) == g.vertices, "the state does not fit")
    dtype = settle(message(state.dtype.type(1), state.dtype.type(1), g.weights.dtype.type(1))).dtype
    is_sum = combine is BUILTINS["sum"]
    results = np.empty(state.shape, np.int64 if is_sum and dtype.kind != "f" else dtype)
    for index in np.ndindex(state.shape):
        incoming = g.targets == index[0]
        pairs = zip(g.sources[incoming], g.weights[incoming], strict=True)
        sent = np.array([message(state[s][index[1:]], state[index], w) for s, w in pairs], dtype)
        nothing = worst(dtype, combine is BUILTINS["max"])
        results[index] = (
            combine(sent) if is_sum else pairwise(combine).reduce(sent, initial=nothing)
        )
    return results


def differs(a, b):
    return (a != b) & ((a == a) | (b == b))


@builtin
def relax(g, state, message, combine, active=True, parents=False):
    require(len(state) == g.vertices, "the state does not fit")
    active = np.broadcast_to(active, state.shape)
    values, changed, rounds = state, active, 0
    while changed.any():
        require(rounds < g.vertices, "values are still changing")
        before, values, rounds = values, values.copy(), rounds + 1
        for edge in np.flatnonzero(changed[g.sources]):
            sent = message(before[g.sources[edge]], g.weights[edge])
            values[g.targets[edge]] = pairwise(combine)(values[g.targets[edge]], sent)
        changed = differs(values, before)
    if not parents:
        return values

    moved = differs(values, state)
    delivering = [(s, t) for s, t, w in g if moved[t] and message(values[s], w) == values[t]]
    found, level = np.full(g.vertices, -1), set(np.flatnonzero(active & ~moved))
    while level:
        steps = sorted((s, t) for s, t in delivering if s in level and found[t] < 0)
        for source, target in reversed(steps):
            found[target] = source
        level = {target for _, target in steps}
    return values, found
