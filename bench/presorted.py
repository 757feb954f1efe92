"""kNN by landmarks on rows that NumPy has sorted, so that only the search's own kernels run."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

import trigon

# `knn` as trigon-plan-search leaves `landmarks`, less the sorting; the GPU kit has no trigon-opt.
_SOURCE = """
!rows = tensor<?x?xf32>
!lengths = tensor<?xf32>
!numbers = tensor<?xi64>
!groups = !trigon.groups<euclidean without "WITHOUT">

func.func @presorted(%landmarks: !rows, %k: index,
    %queries: !rows, %query_order: !numbers, %query_offsets: !numbers, %query_lengths: !lengths,
    %points: !rows, %order: !numbers, %offsets: !numbers, %lengths: !lengths)
    -> (!rows, tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %keep = arith.constant true
  %m = tensor.dim %queries, %c0 : !rows
  %n = tensor.dim %points, %c0 : !rows
  %result:2 = trigon.choice "search" prefer %c0 -> !rows, tensor<?x?xi64>
  variant "landmarks" {
    %groups = trigon.group %points : !rows around(%landmarks : !rows)
        by(%order, %offsets, %lengths : !numbers, !numbers, !lengths) -> !groups
    %values = tensor.empty(%m, %k) : !rows
    %indices = tensor.empty(%m, %k) : tensor<?x?xi64>
    %best:2 = trigon.search smallest l2 [%m] by %n ins(%queries, %points : !rows, !rows)
        outs(%values, %indices : !rows, tensor<?x?xi64>) score {
    ^bb0(%row: index, %column: index, %distance: f32):
      trigon.yield %distance, %keep : f32, i1
    } bounds {
      %bound = trigon.landmarks %groups : !groups around(%landmarks : !rows)
          queries(%query_order, %query_offsets, %query_lengths : !numbers, !numbers, !lengths)
      trigon.yield %bound : none
    }
    trigon.yield %best#0, %best#1 : !rows, tensor<?x?xi64>
  }
  return %result#0, %result#1 : !rows, tensor<?x?xi64>
}
"""
_BLOCK_ROWS = 1024

Rows = NDArray[np.float32]


@functools.cache
def compile_without(target: str, *refinements: str) -> trigon.Function:
    source = _SOURCE.replace("WITHOUT", "|".join(refinements) or "none")
    function: trigon.Function = trigon.compile(source, target=target).presorted
    return function


def sort_around(rows: Rows, landmarks: Rows) -> list[Any]:
    """The rows, and the order, the offsets and the lengths of `trigon.group`."""
    centres = landmarks.astype(np.float64)
    norms = np.square(centres).sum(axis=1)
    blocks = np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS))
    groups = np.concatenate([(norms - 2 * block @ centres.T).argmin(axis=1) for block in blocks])
    lengths = np.linalg.norm(rows - centres[groups], axis=1).astype(np.float32)
    order = np.lexsort((lengths, groups))
    return [rows, order, np.searchsorted(groups[order], np.arange(len(centres) + 1)), lengths]


def make_arguments(queries: Rows, points: Rows, k: int, landmark_count: int) -> list[Any]:
    landmarks = points[np.arange(landmark_count) * len(points) // landmark_count]
    return [landmarks, k, *sort_around(queries, landmarks), *sort_around(points, landmarks)]
