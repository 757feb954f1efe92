"""Selections written as sweeps, so that a test can pin the method and its techniques."""

import functools

import numpy as np
import reference

import trigon

TECHNIQUES = ("hierarchy", "buffer", "rescheduling", "padding", "scaling", "fusion")

_SWEEP = """
func.func @top(%x: {array}, {mask}{offsets}%count: i64) -> ({values}, tensor<?x?xi64>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.index_cast %count : i64 to index
  {extents}
  %v = tensor.empty(%rows, %k) : {values}
  %i = tensor.empty(%rows, %k) : tensor<?x?xi64>
  %best:2 = trigon.sweep {direction} [%rows] by %columns using {method} {clauses}
      outs(%v, %i : {values}, tensor<?x?xi64>) {{
  ^bb0(%row: index, %column: index):
    %score = tensor.extract %x[{place}] : {array}
    %keep = {keep}
    trigon.yield %score, %keep : {element}, i1
  }}
  return %best#0, %best#1 : {values}, tensor<?x?xi64>
}}
"""
_DENSE = """%rows = tensor.dim %x, %c0 : {array}
  %columns = tensor.dim %x, %c1 : {array}"""
_RAGGED = """%bounds = tensor.dim %offsets, %c0 : tensor<?xi64>
  %rows = arith.subi %bounds, %c1 : index
  %columns = tensor.dim %x, %c0 : {array}"""


def source(method, element="f32", direction="largest", without=(), ragged=True, masked=False):
    """A function `top(x, [mask], [offsets], k)`."""
    shape, place = ("?", "%column") if ragged else ("?x?", "%row, %column")
    array, mask = f"tensor<{shape}x{element}>", f"tensor<{shape}xi1>"
    clauses = ['without "' + "|".join(without) + '"'] * bool(without)
    clauses += ["segments(%offsets : tensor<?xi64>)"] * ragged
    return _SWEEP.format(
        array=array,
        mask=f"%mask: {mask}, " * masked,
        offsets="%offsets: tensor<?xi64>, " * ragged,
        values=f"tensor<?x?x{element}>",
        extents=(_RAGGED if ragged else _DENSE).format(array=array),
        direction=direction,
        method=method,
        clauses=" ".join(clauses),
        place=place,
        keep=f"tensor.extract %mask[{place}] : {mask}" if masked else "arith.constant true",
        element=element,
    )


@functools.cache
def compiled(target, text):
    return trigon.compile(text, target=target).top


def select_ragged(largest, x, offsets, k, mask=None):
    """The reference's result for each stretch, with its bounds clamped to the input."""
    mask = np.ones(len(x), bool) if mask is None else mask
    bounds = np.clip(offsets, 0, len(x))
    stretches = map(slice, bounds[:-1], bounds[1:])
    rows = [reference.select(largest, x[each], k, mask[each]) for each in stretches]
    return tuple(np.stack(each) for each in zip(*rows, strict=True))
