"""Many ways to write one search. Each must be raised, and give the bits that it gave."""

import itertools
import shutil

import numpy as np
import pytest

import trigon
from bench import host

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="there is no LLVM")

HEAD = """
func.func @NAME(%q: !rows, %p: !rows, %out: memref<?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant -1 : i32
  %zero = arith.constant 0.0 : f32
  %worst = arith.constant 1.0e10 : f32
  %m = memref.dim %q, %c0 : !rows
  %n = memref.dim %p, %c0 : !rows
  %d = memref.dim %q, %c1 : !rows
"""
TERM = """
  %x = memref.load %q[%i, %k] : !rows
  %y = memref.load %p[%j, %k] : !rows
  %gap = arith.subf %x, %y : f32
  %term = arith.mulf %gap, %gap : f32
"""
# Each leaves %dist.
SUMS = {
    "carried": f"""%dist = scf.for %k = %c0 to %d step %c1 iter_args(%s = %zero) -> f32 {{ {TERM}
      %t = arith.addf %term, %s : f32
      scf.yield %t : f32 }}""",
    "wide": f"""%wide = arith.constant 0.0 : f64
      %sum = scf.for %k = %c0 to %d step %c1 iter_args(%s = %wide) -> f64 {{ {TERM}
        %w = arith.extf %term : f32 to f64
        %t = arith.addf %s, %w : f64
        scf.yield %t : f64 }}
      %root = math.sqrt %sum : f64
      %dist = arith.truncf %root : f64 to f32""",
    "cell": f"""%cell = memref.alloca() : memref<1xf32>
      %unset = llvm.mlir.undef : f32
      memref.store %unset, %cell[%c0] : memref<1xf32>
      memref.store %zero, %cell[%c0] : memref<1xf32>
      scf.for %k = %c1 to %d step %c1 {{ {TERM}
        %s = memref.load %cell[%c0] : memref<1xf32>
        %t = arith.addf %s, %term : f32
        memref.store %t, %cell[%c0] : memref<1xf32> }}
      %dist = memref.load %cell[%c0] : memref<1xf32>""",
    "while": f"""%loop:2 = scf.while (%k = %c0, %s = %zero) : (index, f32) -> (index, f32) {{
        %goes = arith.cmpi slt, %k, %d : index
        scf.condition(%goes) %k, %s : index, f32
      }} do {{ ^bb0(%k: index, %s: f32): {TERM}
        %t = arith.addf %s, %term : f32
        %next = arith.addi %k, %c1 : index
        scf.yield %next, %t : index, f32 }}
      %dist = arith.mulf %loop#1, %loop#1 : f32""",
}
PICK = """
  %found:2 = scf.for %j = %c0 to %n step %c1 iter_args(%best = %worst, %at = %none) -> (f32, i32) {
    DIST
    %own = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %best, %dist : f32
    %v = arith.select %wins, %dist, %best : f32
    %a = arith.select %wins, %own, %at : i32
    scf.yield %v, %a : f32, i32 }
  memref.store %found#1, %out[%i] : memref<?xi32>
"""
STORED = "%dist = memref.load %all[%i, %j] : !rows"
NESTS = {
    "fused": f"scf.for %i = %c0 to %m step %c1 {{ {PICK} }}",
    "parallel": f"scf.parallel (%i) = (%c0) to (%m) step (%c1) {{ {PICK} }}",
    "apart": f"""%all = memref.alloc(%m, %n) : !rows
      scf.for %i = %c0 to %m step %c1 {{ scf.for %j = %c0 to %n step %c1 {{ DIST
        memref.store %dist, %all[%i, %j] : !rows }} }}
      scf.for %i = %c0 to %m step %c1 {{ {PICK.replace("DIST", STORED)} }}""",
    "others": """%bests = memref.alloc(%m) : memref<?xf32>
      scf.for %i = %c0 to %m step %c1 {
        memref.store %worst, %bests[%i] : memref<?xf32>
        scf.for %j = %c0 to %n step %c1 { DIST
          %best = memref.load %bests[%i] : memref<?xf32>
          %less = arith.cmpf olt, %dist, %best : f32
          %other = arith.cmpi ne, %i, %j : index
          %wins = arith.andi %other, %less : i1
          scf.if %wins {
            %own = arith.index_cast %j : index to i32
            memref.store %dist, %bests[%i] : memref<?xf32>
            memref.store %own, %out[%i] : memref<?xi32> } } }""",
}
ON_BUFFERS = """%all = memref.alloc(%m, %n) : !rows
  linalg.fill ins(%zero : f32) outs(%all : !rows)
  linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
      affine_map<(i, j, k) -> (i, j)>]}
      ins(%q, %p : !rows, !rows) outs(%all : !rows) {
  ^bb0(%x: f32, %y: f32, %s: f32):
    %gap = arith.subf %x, %y : f32
    %size = math.absf %gap : f32
    %t = arith.addf %s, %size : f32
    linalg.yield %t : f32 }
""" + NESTS["fused"].replace("DIST", STORED)
BODIES = {
    f"{nest}_{total}": NESTS[nest].replace("DIST", SUMS[total])
    for nest, total in itertools.product(NESTS, SUMS)
} | {"on_buffers": ON_BUFFERS}
MODULE = "!rows = memref<?x?xf32>" + "".join(
    f"{HEAD.replace('NAME', name)}{body}\n  return\n}}\n" for name, body in BODIES.items()
)


def draw_inputs():
    rng = np.random.default_rng(0)
    for m, n, d in [(40, 33, 5), (0, 3, 2), (3, 0, 2), (2, 2, 0), (1, 1, 1)]:
        q, p = (rng.integers(-9, 9, (rows, d)).astype("f4") / 7 for rows in (m, n))
        if m > 9:
            q[3, 2], q[4, 1], p[0, 1], p[5, 3] = np.nan, 1e9, np.nan, np.inf
        yield q, p


def test_each_form_is_raised():
    raised = host.optimize(MODULE, "trigon-raise").split("func.func")[1:]
    for name, text in zip(BODIES, raised, strict=True):
        assert text.count("trigon.distance") == text.count("trigon.topk") == 1, name
        assert "memref.load" not in text, name


def test_each_form_keeps_its_bits(tmp_path):
    plain = host.compile_host(MODULE, tmp_path / "plain")
    lowered = host.compile_host(MODULE, tmp_path / "lowered", "trigon-upstream")
    program = trigon.compile(MODULE)
    for name, (q, p) in itertools.product(BODIES, draw_inputs()):
        before = np.full(len(q) + 1, 77, "i4")
        expected, found = before.copy(), before.copy()
        plain[name](q, p, expected)
        lowered[name](q, p, found)
        np.testing.assert_array_equal(found, expected, name)
        if name.startswith(("fused", "o")):
            np.testing.assert_array_equal(getattr(program, name)(q, p, before), expected, name)
