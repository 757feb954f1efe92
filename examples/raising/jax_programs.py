"""Searches and k-means in JAX, and their StableHLO as Trigon reads it."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

Array = Any
K, STEPS = 10, 5


def by_differences(queries: Array, points: Array) -> Array:
    return jnp.sum((queries[:, None] - points[None]) ** 2, axis=2)


def by_product(queries: Array, points: Array) -> Array:
    return (queries**2).sum(1)[:, None] - 2 * queries @ points.T + (points**2).sum(1)[None]


def knn(queries: Array, points: Array) -> Array:
    values, indices = jax.lax.top_k(-by_differences(queries, points), K)
    return -values, indices


def knn_expanded(queries: Array, points: Array) -> Array:
    values, indices = jax.lax.top_k(-by_product(queries, points), K)
    return -values, indices


def knn_sorted(queries: Array, points: Array) -> Array:
    return jnp.argsort(jnp.sqrt(jnp.maximum(by_product(queries, points), 0)), axis=1)[:, :K]


def most_similar(queries: Array, points: Array) -> Array:
    return points[jnp.argmax(jnp.einsum("id,jd->ij", queries, points), axis=1)]


def nearest_in_l1(queries: Array, points: Array) -> Array:
    distances = jnp.abs(queries[:, None] - points).sum(axis=-1)
    return distances.min(axis=1), distances.argmin(axis=1)


def top_k(scores: Array, others: Array) -> Array:
    return *jax.lax.top_k(scores, 3), jnp.sort(others), jnp.argsort(others)


def kmeans_step(points: Array, centers: Array) -> Array:
    labels = jnp.argmin(jnp.linalg.norm(points[:, None] - centers, axis=-1), axis=1)
    members = jax.nn.one_hot(labels, len(centers))
    return members.T @ points / jnp.maximum(members.sum(axis=0), 1)[:, None]


def kmeans(points: Array, start: Array) -> Array:
    def step(_: Array, centers: Array) -> Array:
        labels = jnp.argmin(by_differences(points, centers), axis=1)
        sums = jax.ops.segment_sum(points, labels, len(centers))
        counts = jnp.bincount(labels, length=len(centers))[:, None]
        return jnp.where(counts > 0, sums / counts, centers)

    return jax.lax.fori_loop(0, STEPS, step, start)


def export(function: Callable[..., Array], *arguments: Array) -> str:
    """In MLIR's generic form, which needs no StableHLO to be parsed."""
    module: Any = jax.jit(function).lower(*arguments).compiler_ir()
    return str(module.operation.get_asm(print_generic_op_form=True))
